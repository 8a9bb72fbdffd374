"""Approving the draft, and returning an approved digest to it."""

import secrets
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import select

from notifier.cards import mentions
from notifier.core.batches import batches
from notifier.core.editor_texts import INTRO, SUBJECT, TextKey
from notifier.core.errors import Conflict, InvalidInput
from notifier.core.language.words import ENGLISH
from notifier.core.states import DigestState, ProblemKind
from notifier.core.text import count
from notifier.digests import lifecycle
from notifier.digests.content import compose, editions
from notifier.digests.drafts import changes_since
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts.draft import DraftItem
from notifier.digests.lifecycle import Action
from notifier.store import audit, problems
from notifier.store.models import CardReview, Digest, Item
from notifier.store.state_keys import NEEDS_AN_EDITOR
from notifier.store.transaction import Tx

# A time is chosen to the minute, and a little before it is sent in.
_JUST_NOW = timedelta(minutes=2)
_COLUMNS = ("position", "card_id", "news", "watched", "uid")
MERGED = "The next draft had text of its own, so the intro now holds both."


class StaleApproval(Conflict):
    """The draft is no longer what the editor saw."""


class AlreadyApproved(Conflict):
    """The draft with that fingerprint was approved before, as after a double click."""

    def __init__(self, digest_id: int) -> None:
        super().__init__(f"That draft is already approved, as digest {digest_id}.", "It goes out once.")
        self.digest_id = digest_id


def approve(tx: Tx, fingerprint: str, at: datetime | None = None, *, automatic: bool = False) -> Digest:
    """Freezes the draft as a digest that is due at `at`, or now, and opens the next draft.

    Raises StaleApproval unless the draft still has this fingerprint, AlreadyApproved for a repeat, and
    TemplateError if its mail cannot be made.
    """
    tx.lock_editorial()
    draft = drafts.load(tx)
    if draft.fingerprint != fingerprint or draft.empty:
        raise _refusal(tx, fingerprint, draft)
    if draft.unconfirmed_text:
        raise draft.unconfirmed_text
    if not draft.subject:
        raise InvalidInput("A letter needs a subject.", "Write one.", "subject")
    if at and at < tx.now - _JUST_NOW:
        zone = tx.settings.newsletter.timezone
        raise InvalidInput(f"{ENGLISH.moment(at, zone)} is in the past.", "Pick a later time.", "at")
    # A mail that cannot be made is refused now, while someone is looking.
    compose.preview(tx, editions.of_draft(tx, draft))
    digest = drafts.row(tx)
    lifecycle.move(digest, Action.APPROVE)
    digest.fingerprint, digest.automatic = fingerprint, automatic
    digest.approved_at, digest.approved_by, digest.due_at = tx.now, tx.actor, at or tx.now
    tx.flush()
    _freeze(tx, digest, draft.items)
    _open_next_draft(tx, digest, drafts.texts_in_use(draft.items))
    tx.set_state(NEEDS_AN_EDITOR, False)
    for cause in (ProblemKind.DRAFT, ProblemKind.AUTO, ProblemKind.SENT_BACK):
        problems.clear(tx, cause)
    audit.record(tx, "approved", digest, count(len(draft.items), "item"))
    return digest


def return_to_draft(tx: Tx, digest: Digest, action: Action, reason: str, *, needs_editor: bool) -> None:
    """Ends an approved digest unsent, and moves its subject and intro into the draft.

    Its cards were never settled, so they are news again by themselves. With `needs_editor`, auto mode leaves
    them to an editor.
    """
    draft = drafts.row(tx)
    if (draft.subject or draft.intro) and (digest.subject or digest.intro):
        reason += f" {MERGED}"
    # Where both have a subject, the draft's is kept as a line of the intro rather than lost.
    displaced = draft.subject if digest.subject not in ("", draft.subject) else ""
    draft.subject = digest.subject or draft.subject
    draft.intro = "\n\n".join(dict.fromkeys(filter(None, [digest.intro, displaced, draft.intro])))
    cards = tx.scalars(select(Item.card_id).where(Item.digest_id == digest.id)).all()
    _hand_texts_back(tx, digest, draft)
    changes_since.hand_back(tx, digest, draft)
    problems.clear(tx, ProblemKind.AT_RISK, digest.id)
    if needs_editor and cards:
        flag = tx.upsert(CardReview).on_conflict_do_update(
            index_elements=["card_id"], set_={"taken_back": True}
        )
        tx.connection().execute(flag, [{"card_id": card_id, "taken_back": True} for card_id in cards])
    draft.edited_at = tx.now
    lifecycle.move(digest, action)
    digest.reason = reason


def _open_next_draft(tx: Tx, approved: Digest, in_use: Collection[TextKey]) -> None:
    """Adds the next draft, and passes on to it the notes that were not approved."""
    changes_since.forget(tx, approved, only_of=tx.actor)
    following = Digest()
    tx.add(following)
    tx.flush()
    noted = set(tx.scalars(select(CardReview.card_id).where(CardReview.note != "")))
    for key, text in mentions.texts_of(tx, approved).items():
        if key in in_use:
            continue
        if key.card_id in noted:
            text.digest_id = following.id
        else:
            tx.delete(text)


def _hand_texts_back(tx: Tx, digest: Digest, draft: Digest) -> None:
    """Has the draft's texts mention all that those of the returned digest did."""
    returned = mentions.texts_of(tx, digest)
    bodies = {key: text.body for key, text in returned.items()} | {SUBJECT: draft.subject, INTRO: draft.intro}
    for key, text in mentions.record(tx, draft, bodies).items():
        if key in returned:
            mentions.record_beside(tx, text, mentions.mentioned_by(tx, returned[key]))


def _freeze(tx: Tx, digest: Digest, items: Sequence[DraftItem]) -> None:
    """Stores the items a batch at a time, which keeps a huge draft within memory."""
    for positions in batches(range(len(items))):
        rows = [_row_of(items[position], position) for position in positions]
        tx.insert_many(Item, _COLUMNS, rows, digest_id=digest.id)


def _row_of(item: DraftItem, position: int) -> tuple[object, ...]:
    return position, item.news.card_id, item.news, item.values, secrets.token_hex(16)


def _refusal(tx: Tx, fingerprint: str, draft: drafts.Draft) -> Conflict:
    if fingerprint.isalnum():
        same = select(Digest.id).where(
            Digest.fingerprint == fingerprint, Digest.state != DigestState.RETURNED
        )
        if approved := tx.scalar(same):
            return AlreadyApproved(approved)
    if draft.empty:
        return StaleApproval("The draft is empty, so there is nothing to approve.", "Wait for news.")
    return StaleApproval(
        "The draft has changed since you saw it, so nothing was approved.", "Look at it again."
    )
