"""What happens to a draft once changes have stopped: auto mode approves it, or the editors are asked to."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from sqlalchemy import func, select

from notifier.cards import card_lookup, familiar_values
from notifier.config.settings import DigestSettings
from notifier.core.errors import InvalidInput
from notifier.core.states import DigestState, ProblemKind
from notifier.core.text import count, listing
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts import draft_items
from notifier.digests.review import approval
from notifier.mail.render import TemplateError
from notifier.store import problems
from notifier.store.models import Card, CardReview, Digest, Item
from notifier.store.state_keys import LAST_SCAN, NEEDS_AN_EDITOR
from notifier.store.transaction import Tx

_DAY = timedelta(hours=24)
_MOST_NAMED = 5


def has_settled(settings: DigestSettings, now: datetime, since: datetime, last_change: datetime) -> bool:
    """Whether no change has come for `digest.settle`, or the draft has waited for `digest.max_wait`."""
    return now - last_change >= settings.settle or now - since >= settings.max_wait


def review(tx: Tx) -> Digest | None:
    """Approves a settled draft if auto mode may, and returns the digest.

    Otherwise it records that the draft waits for an editor, and why, and returns None.
    """
    tx.lock_editorial()
    digest = drafts.row(tx)
    size, since = drafts.size_and_age(tx)
    if since is None:
        _nothing_waits(tx)
        return None
    if not _is_settled(tx, digest, since):
        return None
    if tx.settings.digest.review == "manual":
        _ask_editors(
            tx, ProblemKind.DRAFT, f"It has {count(size, 'item')}. Nothing goes out until you approve it."
        )
        return None
    unfamiliar = _unfamiliar(tx)
    obstacle = _obstacle(tx, digest, size - len(unfamiliar))
    approved = None
    if obstacle is None and len(unfamiliar) < size:
        try:
            approved = _approve_all_but(tx, unfamiliar)
        except (TemplateError, InvalidInput) as error:
            obstacle = error.message
    if reason := obstacle or _why_kept_back(tx, unfamiliar):
        _ask_editors(tx, ProblemKind.AUTO, reason)
    return approved


def _unfamiliar(tx: Tx) -> dict[str, str]:
    held = select(CardReview.card_id).where(CardReview.held)
    return familiar_values.unfamiliar(tx, Card.id.in_(drafts.cards_with_news()) & Card.id.not_in(held))


def _approve_all_but(tx: Tx, card_ids: Collection[str]) -> Digest:
    """They are held for this approval alone, so that an editor finds them in the next draft."""
    reviews = draft_items.reviews_of(tx, card_ids).values()
    for review in reviews:
        review.held = True
    try:
        return approval.approve(tx, drafts.load(tx).fingerprint, automatic=True)
    finally:
        for review in draft_items.reviews_of(tx, card_ids).values():
            review.held = False


def _why_kept_back(tx: Tx, unfamiliar: Mapping[str, str]) -> str | None:
    if not unfamiliar:
        return None
    titles = {card.id: card.title for card in card_lookup.by_id(tx, list(unfamiliar)[:_MOST_NAMED]).values()}
    named = [f'"{titles.get(card_id)}", since {oddity}' for card_id, oddity in unfamiliar.items()]
    return (
        f"Auto mode has kept back {listing(named, _MOST_NAMED)}. It may be a draft. "
        "Approve it once, and its like will go by itself."
    )


def _is_settled(tx: Tx, digest: Digest, since: datetime) -> bool:
    changed = tx.state(LAST_SCAN).changed_at or since
    return has_settled(tx.settings.digest, tx.now, since, max(since, changed, digest.edited_at or since))


def _obstacle(tx: Tx, digest: Digest, size: int) -> str | None:
    if tx.state(NEEDS_AN_EDITOR):
        return "A backup was restored, so some of it may have gone out already. Review it."
    if drafts.holds_taken_back(tx):
        return "It holds a digest that came back, so it waits for your approval."
    if digest.subject or digest.intro:
        # Only a person can tell whether they are finished, and still true.
        return "It has an editor's own subject or intro, so it waits for your approval."
    if drafts.holds_an_editors_work(tx):
        return "It has an editor's own note or order, so it waits for your approval."
    limit, recent = tx.settings.digest.auto_limit, _approved_automatically(tx)
    if recent + size > limit:
        earlier = f", after {recent:,} approved automatically in the last 24 hours" if recent else ""
        return f"It has {count(size, 'item')}{earlier}, which is over digest.auto_limit ({limit}). Review it."
    return None


def _approved_automatically(tx: Tx) -> int:
    by_editor = select(func.max(Digest.id)).where(~Digest.automatic, Digest.approved_at.is_not(None))
    recent = (
        select(func.count())
        .select_from(Item)
        .join(Digest)
        .where(Digest.automatic, Digest.state != DigestState.RETURNED)
        .where(Digest.approved_at > tx.now - _DAY, Digest.id > (tx.scalar(by_editor) or 0))
    )
    return tx.scalar(recent) or 0


def _ask_editors(tx: Tx, kind: ProblemKind, message: str) -> None:
    if not problems.find(tx, ProblemKind.SENT_BACK):  # of which they know already
        problems.report(tx, kind, message)


def _nothing_waits(tx: Tx) -> None:
    problems.clear(tx, ProblemKind.DRAFT)
    problems.clear(tx, ProblemKind.AUTO)
    sent_back = problems.find(tx, ProblemKind.SENT_BACK)
    if sent_back and tx.now - sent_back.since > _DAY:
        problems.clear(tx, ProblemKind.SENT_BACK)
