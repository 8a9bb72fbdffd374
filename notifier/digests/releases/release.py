"""Release: an approved digest is checked against a fresh scan, numbered and made public."""

from dataclasses import dataclass, field

from sqlalchemy import Select, delete, exists, select, update

from notifier.cards import mentions, objections, visibility
from notifier.cards.scan import doubts, scanning
from notifier.core.states import DigestState, ProblemKind
from notifier.core.text import listing
from notifier.digests import lifecycle, rhythm
from notifier.digests.content import editions, frozen_items
from notifier.digests.drafts import changes_since
from notifier.digests.lifecycle import Action
from notifier.digests.review import returning
from notifier.site import Site
from notifier.store import audit, problems
from notifier.store.models import Card, CardReview, Digest, Feature, Item
from notifier.store.transaction import Tx


@dataclass
class Releases:
    """The ids of the digests that were released, and of those that were sent back with the reason."""

    released: list[int] = field(default_factory=list)
    sent_back: dict[int, str] = field(default_factory=dict)
    # Why others that are due must wait.
    delayed: list[str] = field(default_factory=list)


def release_due(site: Site) -> Releases:
    """Scans the ledger, and against that scan releases or sends back each digest that is due.

    If the scan fails, its error is raised and every digest waits.
    """
    outcome = Releases()
    with site.read() as tx:
        due = tx.scalars(_due(tx).with_only_columns(Digest.id)).all()
    if not due:
        return outcome
    with scanning.scanned(site) as (tx, _):
        # Only those that were due before the ledger was read.
        for digest in tx.scalars(_due(tx).where(Digest.id.in_(due))).all():
            if doubt := _doubt(tx, digest):
                outcome.delayed.append(f"Digest {digest.id} waits, since {doubt}.")
            elif reasons := objections.against(tx, digest):
                outcome.sent_back[digest.id] = _send_back(tx, digest, reasons)
            else:
                _release(tx, digest)
                outcome.released.append(digest.id)
    return outcome


def _due(tx: Tx) -> Select[Digest]:
    approved = select(Digest).where(Digest.state == DigestState.APPROVED, Digest.due_at <= tx.now)
    return approved.order_by(Digest.due_at, Digest.id)


def _doubt(tx: Tx, digest: Digest) -> str | None:
    """Returns why the digest must wait for a better scan, or None if it need not."""
    if doubts.absent_cards(tx):
        return "many cards are absent from the ledger at once"
    if unreadable := editions.cards_in_doubt(tx, digest):
        return f"the row of {mentions.titles(unreadable)} cannot be read"
    return None


def _send_back(tx: Tx, digest: Digest, reasons: list[str]) -> str:
    """Makes the digest a draft again and tells the editors. Returns the reasons as one sentence."""
    reason = f"Sent back because {listing(reasons)}."
    # An editor's note may describe what is no longer so, and auto mode cannot judge that.
    needs_editor = _has_an_editors_note(tx, digest)
    if digest.automatic:
        rhythm.reopen_last_slot(tx)
    draft = returning.to_draft(tx, digest, Action.SEND_BACK, reason, needs_editor=needs_editor)
    about, place = "", "in the draft"
    if not draft.collects:
        about, place = str(draft.id), f"in draft {draft.id}"
    problems.clear(tx, ProblemKind.SENT_BACK, about)
    message = f"{reason} Nobody was mailed. What still holds is {place}."
    problems.report(tx, ProblemKind.SENT_BACK, message, about)
    audit.record(tx, "sent back", digest, reason)
    return reason


def _has_an_editors_note(tx: Tx, digest: Digest) -> bool:
    reviews = select(CardReview).join(Item, Item.card_id == CardReview.card_id)
    with_a_note = reviews.where(Item.digest_id == digest.id, CardReview.note != "")
    return tx.scalar(with_a_note.limit(1)) is not None


def _release(tx: Tx, digest: Digest) -> None:
    """Gives the digest the next number, settles its cards, and frees the news that was held from it."""
    # The editorial lock is held until commit, so numbers follow commit order.
    digest.release = tx.latest_release() + 1
    digest.released_at = tx.now
    lifecycle.move(digest, Action.RELEASE)
    mentions.forget_beside(tx, digest)
    changes_since.forget(tx, digest)
    problems.clear(tx, ProblemKind.AT_RISK, digest.id)
    _settle_cards(tx, digest)
    its_news = (Item.digest_id + 0 == digest.id) & ~Item.featured
    tx.affected(delete(CardReview).where(exists().where(its_news, Item.card_id == CardReview.card_id)))
    tx.affected(update(CardReview).where(CardReview.draft_id == digest.id).values(held=False, draft_id=None))
    tx.affected(delete(Feature).where(Feature.digest_id == digest.id))
    audit.record(tx, "released", digest)


def _settle_cards(tx: Tx, digest: Digest) -> None:
    """Settles each card at the values that the digest tells, and lists its new cards.

    A featured card tells no news, so nothing is settled for it.
    """
    its_news = (Item.digest_id == digest.id) & ~Item.featured
    its_item = its_news & (Item.card_id == Card.id)
    as_frozen = update(Card).where(its_item, objections.same_values())
    settled = tx.affected(as_frozen.values(settled=Card.values, settled_reason=Card.reason, news_since=None))
    if settled < frozen_items.size_of(tx, digest):
        # A card that has changed since approval keeps that later change as news.
        moved_on = select(Item, Card).where(its_item, ~objections.same_values())
        for item, card in tx.execute(moved_on.execution_options(populate_existing=True)):
            told = {**card.values, **(card.settled or {}), **item.values}
            card.settle({name: told[name] for name in card.values}, tx.now)
    visibility.list_cards(tx, Card.id.in_(select(Item.card_id).where(its_news)))
