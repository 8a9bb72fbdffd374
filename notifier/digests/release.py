"""Release: an approved digest is checked against a fresh scan, numbered and made public."""

from dataclasses import dataclass, field

from sqlalchemy import Select, delete, select, update

from notifier.common.text import listing
from notifier.digests import approval, lifecycle
from notifier.digests.lifecycle import Action
from notifier.domain.cards import moved_fields
from notifier.domain.states import DigestState, ProblemKind
from notifier.drafts import draft as drafts
from notifier.ledger import catalogue, scan
from notifier.site import Site, Tx
from notifier.store import audit, problems
from notifier.store.models import Card, CardReview, Digest, Item


@dataclass
class Releases:
    """The ids of the digests that were released, and of those that were sent back with the reason."""

    released: list[int] = field(default_factory=list)
    sent_back: dict[int, str] = field(default_factory=dict)


def release_due(site: Site) -> Releases:
    """Scans the ledger, and against that scan releases or sends back each digest that is due.

    If the scan fails, its error is raised and every digest waits.
    """
    outcome = Releases()
    with site.read() as tx:
        due = tx.scalars(_due(tx).with_only_columns(Digest.id)).all()
    if not due:
        return outcome
    with scan.scanned(site) as (tx, _):
        # Only those that were due before the ledger was read.
        for digest in tx.scalars(_due(tx).where(Digest.id.in_(due))).all():
            items = list(tx.scalars(select(Item).where(Item.digest_id == digest.id).order_by(Item.position)))
            cards = catalogue.by_id(tx, [item.card_id for item in items])
            if objections := [text for item in items if (text := objection(item, cards[item.card_id]))]:
                outcome.sent_back[digest.id] = _send_back(tx, digest, objections)
            else:
                _release(tx, digest, items, cards)
                outcome.released.append(digest.id)
    return outcome


def objection(item: Item, card: Card) -> str | None:
    """Why the frozen item no longer tells the truth about its card, or None if it still does."""
    title = f'"{item.news.title}"'
    if not card.public:
        return f"{title} is no longer public"
    if moved := moved_fields(item.values, card.values):
        return f"the {moved[0]} of {title} is now {card.values[moved[0]]}"
    if drafts.text_hash(card) != item.text_hash:
        return f"the title, summary or link of {title} changed"
    return None


def _due(tx: Tx) -> Select[Digest]:
    approved = select(Digest).where(Digest.state == DigestState.APPROVED, Digest.due_at <= tx.now)
    return approved.order_by(Digest.due_at, Digest.id)


def _send_back(tx: Tx, digest: Digest, objections: list[str]) -> str:
    reason = f"Sent back because {listing(objections)}."
    # An editor's note may describe what is no longer so, and auto mode cannot judge that.
    own_notes = select(CardReview).join(Item, Item.card_id == CardReview.card_id)
    noted = tx.scalar(own_notes.where(Item.digest_id == digest.id, CardReview.note != "").limit(1))
    approval.return_to_draft(tx, digest, Action.SEND_BACK, reason, needs_editor=noted is not None)
    problems.clear(tx, ProblemKind.SENT_BACK)
    problems.report(
        tx, ProblemKind.SENT_BACK, f"{reason} Nobody was mailed. What still holds is in the draft."
    )
    audit.record(tx, "sent back", digest, reason)
    return reason


def _release(tx: Tx, digest: Digest, items: list[Item], cards: dict[str, Card]) -> None:
    # The editorial lock is held until commit, so numbers follow commit order.
    digest.release, digest.released_at = tx.latest_release() + 1, tx.now
    lifecycle.move(digest, Action.RELEASE)
    for item in items:
        card = cards[item.card_id]
        told = {**card.values, **(card.settled or {}), **item.values}
        card.settle({name: told[name] for name in card.values}, tx.now)
    its_cards = select(Item.card_id).where(Item.digest_id == digest.id)
    tx.affected(delete(CardReview).where(CardReview.card_id.in_(its_cards)))
    tx.affected(update(CardReview).where(CardReview.held).values(held=False))
    audit.record(tx, "released", digest)
