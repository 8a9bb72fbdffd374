"""Approving a draft, which freezes it as a digest."""

import secrets
from datetime import datetime, timedelta

from sqlalchemy import select, update

from notifier.cards import mentions
from notifier.core.batches import batches
from notifier.core.editor_texts import CLOSING, Part
from notifier.core.errors import Conflict, InvalidInput, NotifierError
from notifier.core.language.words import ENGLISH
from notifier.core.states import DigestState, ProblemKind
from notifier.core.text import count
from notifier.digests import lifecycle, stored_images
from notifier.digests.content import compose, editions
from notifier.digests.drafts import changes_since, draft_items, review_requests, several_drafts
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts.draft import Draft
from notifier.digests.drafts.item_making import DraftItem
from notifier.digests.lifecycle import Action
from notifier.digests.review import template_losses
from notifier.mail.render import TemplateError
from notifier.store import audit, problems
from notifier.store.models import CardReview, Digest, Item
from notifier.store.state_keys import NEEDS_AN_EDITOR
from notifier.store.transaction import Tx

# A time is chosen to the minute, and a little before it is sent in.
_JUST_NOW = timedelta(minutes=2)
_COLUMNS = ("position", "card_id", "news", "watched", "uid", "featured")


class StaleApproval(Conflict):
    """The draft is no longer what the editor saw."""


class AlreadyApproved(Conflict):
    """The draft with that fingerprint was approved before, as after a double click."""

    def __init__(self, digest_id: int) -> None:
        super().__init__(f"That draft is already approved, as digest {digest_id}.", "It goes out once.")
        self.digest_id = digest_id


def approve(
    tx: Tx,
    fingerprint: str,
    at: datetime | None = None,
    draft_id: int | None = None,
    *,
    automatic: bool = False,
) -> Digest:
    """Freezes a draft as a digest that is due at `at`, or now. The collecting draft gets a successor.

    Raises StaleApproval unless the draft still has this fingerprint, AlreadyApproved for a repeat, and
    whatever `obstacle` finds.
    """
    tx.lock_editorial()
    _refuse_a_repeat(tx, fingerprint)
    draft = drafts.load(tx, draft_id)
    if draft.empty:
        raise StaleApproval("The draft is empty, so there is nothing to approve.", "Wait for news.")
    if draft.fingerprint != fingerprint:
        raise StaleApproval(
            "The draft has changed since you saw it, so nothing was approved.", "Look at it again."
        )
    if error := obstacle(tx, draft):
        raise error
    if at and at < tx.now - _JUST_NOW:
        zone = tx.settings.newsletter.timezone
        raise InvalidInput(f"{ENGLISH.moment(at, zone)} is in the past.", "Pick a later time.", "at")
    digest = drafts.row(tx, draft.id)
    lifecycle.move(digest, Action.APPROVE)
    digest.fingerprint = fingerprint
    digest.automatic = automatic
    digest.approved_at = tx.now
    digest.approved_by = tx.actor
    digest.due_at = at or tx.now
    digest.reason = ""
    if digest.collects:
        several_drafts.start_collecting(tx)
    _freeze(tx, digest, draft)
    _end_waiting(tx, digest)
    audit.record(tx, "approved", digest, count(len(draft.items), "item"))
    return digest


def obstacle(tx: Tx, draft: Draft) -> NotifierError | None:
    """Returns why a draft cannot be approved as it is, or None if it can."""
    if draft.unconfirmed_text:
        return draft.unconfirmed_text
    if not draft.subject:
        return InvalidInput("A letter needs a subject.", "Write one.", "subject")
    in_markdown = [text for key, text in draft.texts.items() if key.is_markdown]
    if too_many := stored_images.excess(in_markdown):
        return too_many
    try:
        for key, text in draft.texts.items():
            stored_images.check_text(tx, key, text)
        # A mail that cannot be made is refused now, while someone is looking.
        edition = editions.of_draft(tx, draft)
        compose.preview(tx, edition)
        template_losses.check(tx, draft, edition)
    except (InvalidInput, TemplateError) as error:
        return error
    return None


def _end_waiting(tx: Tx, digest: Digest) -> None:
    """Ends all that asked an editor to look at the draft."""
    changes_since.forget(tx, digest, only_of=tx.actor)
    review_requests.close(tx, digest)
    problems.clear(tx, ProblemKind.SENT_BACK, digest.id)
    if not digest.collects:
        return
    tx.set_state(NEEDS_AN_EDITOR, False)
    for cause in (ProblemKind.DRAFT, ProblemKind.AUTO, ProblemKind.SENT_BACK):
        problems.clear(tx, cause)


def _freeze(tx: Tx, digest: Digest, draft: Draft) -> None:
    """Stores the draft's items and texts as the digest's own, which no later scan changes."""
    digest.letter = draft.letter
    digest.closing = draft.closing
    # A batch at a time, which keeps a huge draft within memory.
    for positions in batches(range(len(draft.items))):
        rows = [_row_of(draft.items[position], position) for position in positions]
        tx.insert_many(Item, _COLUMNS, rows, digest_id=digest.id)
    shown = {item.card_id for item in draft.items if item.featured}
    draft_items.drop_features(tx, digest, drafts.features_of(tx, digest).keys() - shown)
    # From here on, only a hold ties a card's news to this digest.
    tx.affected(
        update(CardReview).where(CardReview.draft_id == digest.id, ~CardReview.held).values(draft_id=None)
    )
    _freeze_texts(tx, digest, draft)


def _freeze_texts(tx: Tx, digest: Digest, draft: Draft) -> None:
    """Leaves the digest just the texts that go out. Any other note waits in the collecting draft."""
    collecting = drafts.row(tx)
    for key, text in mentions.texts_of(tx, digest).items():
        if key in draft.texts:
            if key.card_id:  # once frozen, a feature's note is a note like any other
                text.part = Part.NOTE
        elif key.part is Part.NOTE:
            text.digest_id = collecting.id
        else:
            tx.delete(text)
    if draft.closing and draft.own_closing is None:
        mentions.copy_to(tx, digest, mentions.texts_of(tx, None)[CLOSING])


def _row_of(item: DraftItem, position: int) -> tuple[object, ...]:
    """Returns an item's values in the order of `_COLUMNS`."""
    return position, item.news.card_id, item.news, item.values, secrets.token_hex(16), item.featured


def _refuse_a_repeat(tx: Tx, fingerprint: str) -> None:
    """Raises AlreadyApproved if a digest with this fingerprint is approved or released."""
    if not fingerprint.isalnum():
        return
    same = select(Digest.id).where(Digest.fingerprint == fingerprint, Digest.state != DigestState.RETURNED)
    if approved := tx.scalar(same):
        raise AlreadyApproved(approved)
