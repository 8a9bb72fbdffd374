"""What happens to the collecting draft when its time comes: auto mode approves it, or editors are asked to.

Its time is the next slot of `digest.schedule`, or without one the moment when changes have stopped.
"""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import InstrumentedAttribute

from notifier.cards import card_lookup, familiar_values, news_places
from notifier.config.settings import DigestSettings
from notifier.core.errors import InvalidInput
from notifier.core.language.words import ENGLISH
from notifier.core.states import DigestState, ProblemKind
from notifier.core.text import count, listing
from notifier.digests import rhythm
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts import draft_items
from notifier.digests.review import approval
from notifier.mail.render import TemplateError
from notifier.store import problems
from notifier.store.models import Card, CardReview, Digest, Item, Problem
from notifier.store.state_keys import LAST_SCAN, NEEDS_AN_EDITOR
from notifier.store.transaction import Tx

_DAY = timedelta(hours=24)
_MOST_NAMED = 5


def has_settled(settings: DigestSettings, now: datetime, since: datetime, last_change: datetime) -> bool:
    """Returns whether nothing has changed for `digest.settle`, or `digest.max_wait` has passed."""
    return now - last_change >= settings.settle or now - since >= settings.max_wait


def needs_a_scan(tx: Tx) -> bool:
    """Returns whether auto mode has a slot to fill, for which the ledger must be read first."""
    return tx.settings.digest.review == "auto" and rhythm.due_slot(tx) is not None


def review(tx: Tx, *, scanned: bool = False) -> Digest | None:
    """Approves the collecting draft if its time has come and auto mode may, and returns the digest.

    Otherwise it records that the draft waits for an editor, if it does, and returns None. Auto mode fills a
    slot only if the ledger has just been `scanned`, so that news from a time without service is in it.
    """
    tx.lock_editorial()
    rhythm.follow(tx)
    digest = drafts.row(tx)
    size, since = drafts.size_and_age(tx, digest)
    if since is None:
        _nothing_waits(tx)
    if tx.settings.digest.schedule:
        return _keep_the_rhythm(tx, digest, size, scanned=scanned)
    if since is None or not _is_settled(tx, digest, since):
        return None
    if tx.settings.digest.review == "auto":
        return _approve_or_ask(tx, digest, size)
    message = f"It has {count(size, 'item')}. Nothing goes out until you approve it."
    _ask_editors(tx, ProblemKind.DRAFT, message)
    return None


def _keep_the_rhythm(tx: Tx, digest: Digest, size: int, *, scanned: bool) -> Digest | None:
    """Does what the schedule asks for now, and returns the digest if auto mode has approved one."""
    is_auto = tx.settings.digest.review == "auto"
    slot = rhythm.due_slot(tx)
    if slot is None:
        _remind(tx, digest, size)
        return None
    if is_auto and not scanned:
        return None
    rhythm.mark_done(tx, slot)
    problems.clear(tx, ProblemKind.DRAFT)
    if not is_auto:
        return None
    if not size or rhythm.is_taken(tx, slot):
        return None
    return _approve_or_ask(tx, digest, size)


def _remind(tx: Tx, digest: Digest, size: int) -> None:
    """Tells the editors once ahead of a slot that the draft needs them, if it has anything to send."""
    slot = rhythm.slot_to_remind_of(tx)
    if slot is None:
        return
    if not size and not drafts.has_own_text(tx, digest):
        return
    reason: str | None = "Nothing goes out until you approve it."
    if tx.settings.digest.review == "auto":
        reason = _obstacle(tx, digest, size)
    if reason is None:
        return
    rhythm.mark_reminded(tx, slot)
    when = ENGLISH.moment(slot, tx.settings.newsletter.timezone)
    problems.report(
        tx,
        ProblemKind.DRAFT,
        f"The next digest is due on {when}, and has {count(size, 'item')} of news. {reason}",
    )


def _approve_or_ask(tx: Tx, digest: Digest, size: int) -> Digest | None:
    """Approves what auto mode may, and asks the editors about the rest. Returns the digest, if any."""
    unfamiliar = familiar_values.unfamiliar(tx, news_places.in_draft(digest) & ~news_places.is_held())
    obstacle = _obstacle(tx, digest, size - len(unfamiliar))
    approved = None
    if obstacle is None and len(unfamiliar) < size:
        try:
            approved = _approve_all_but(tx, unfamiliar)
        except (TemplateError, InvalidInput) as error:
            obstacle = error.message
    reason = obstacle or _why_kept_back(tx, unfamiliar)
    if reason:
        _ask_editors(tx, ProblemKind.AUTO, reason)
    return approved


def _approve_all_but(tx: Tx, card_ids: Collection[str]) -> Digest:
    """Approves the collecting draft without these cards, and returns the digest.

    They are held for this approval alone, so that an editor finds them in the next draft.
    """
    for review in draft_items.reviews_of(tx, card_ids).values():
        review.held = True
    try:
        return approval.approve(tx, drafts.load(tx).fingerprint, automatic=True)
    finally:
        for review in draft_items.reviews_of(tx, card_ids).values():
            review.held = False
            review.draft_id = None


def _why_kept_back(tx: Tx, unfamiliar: Mapping[str, str]) -> str | None:
    if not unfamiliar:
        return None
    cards = card_lookup.by_id(tx, list(unfamiliar)[:_MOST_NAMED])
    titles = {card.id: card.title for card in cards.values()}
    named = [f'"{titles.get(card_id)}", since {oddity}' for card_id, oddity in unfamiliar.items()]
    return (
        f"Auto mode has kept back {listing(named, _MOST_NAMED)}. It may be a draft. "
        "Approve it once, and its like will go by itself."
    )


def _is_settled(tx: Tx, digest: Digest, since: datetime) -> bool:
    moments = [since, tx.state(LAST_SCAN).changed_at, digest.edited_at]
    last_change = max(moment for moment in moments if moment)
    return has_settled(tx.settings.digest, tx.now, since=since, last_change=last_change)


def _obstacle(tx: Tx, digest: Digest, size: int) -> str | None:
    """Returns why auto mode may not approve `size` items of this draft, or None if it may."""
    if tx.state(NEEDS_AN_EDITOR):
        return "A backup was restored, so some of it may have gone out already. Review it."
    if _has_item_with(tx, digest, CardReview.needs_editor):
        return "It holds news that came back or was moved there, so it waits for your approval."
    if digest.review:
        return "A colleague has asked for a review, so it waits for your approval."
    if drafts.has_own_text(tx, digest):
        # Only a person can tell whether that is finished, and still true.
        return "It has an editor's own subject or intro, or the like, so it waits for your approval."
    has_a_note = CardReview.note.is_not(None) & CardReview.dismissed_at.is_(None)
    if _has_item_with(tx, digest, has_a_note | CardReview.position.is_not(None)):
        return "It has an editor's own note or order, so it waits for your approval."
    return _over_the_limit(tx, size)


def _over_the_limit(tx: Tx, size: int) -> str | None:
    limit = tx.settings.digest.auto_limit
    recent = _approved_automatically(tx)
    if recent + size <= limit:
        return None
    amount = count(size, "item")
    if recent:
        amount += f", after {recent:,} approved automatically in the last 24 hours"
    return f"It has {amount}, which is over digest.auto_limit ({limit}). Review it."


def _has_item_with(
    tx: Tx, digest: Digest, review_is: ColumnElement[bool] | InstrumentedAttribute[bool]
) -> bool:
    its_item = (CardReview.card_id == Card.id) & news_places.in_draft(digest) & ~CardReview.held
    return bool(tx.scalar(select(exists().where(its_item, review_is))))


def _approved_automatically(tx: Tx) -> int:
    """Returns how many items auto mode has approved within a day, in digests after an editor's last."""
    by_editor = select(func.max(Digest.id)).where(~Digest.automatic, Digest.approved_at.is_not(None))
    last_by_an_editor = tx.scalar(by_editor) or 0
    recent = (
        select(func.count())
        .select_from(Item)
        .join(Digest)
        .where(Digest.automatic, Digest.state != DigestState.RETURNED)
        .where(Digest.approved_at > tx.now - _DAY, Digest.id > last_by_an_editor)
    )
    return tx.scalar(recent) or 0


def _ask_editors(tx: Tx, kind: ProblemKind, message: str) -> None:
    if not problems.message(tx, ProblemKind.SENT_BACK):  # of which they know already
        problems.report(tx, kind, message)


def _nothing_waits(tx: Tx) -> None:
    """Clears the requests to look at the draft, now that it has no news."""
    if not tx.settings.digest.schedule:  # a reminder may be about a letter
        problems.clear(tx, ProblemKind.DRAFT)
    problems.clear(tx, ProblemKind.AUTO)
    sent_back = tx.get(Problem, (ProblemKind.SENT_BACK, ""))
    if sent_back and tx.now - sent_back.since > _DAY:
        problems.clear(tx, ProblemKind.SENT_BACK)
