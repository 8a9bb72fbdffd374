"""What editors do to the draft's items: reorder, hold and dismiss."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from sqlalchemy import select

from notifier.cards import card_lookup, scan_generation, visibility
from notifier.core.batches import batches
from notifier.core.errors import Conflict, InvalidInput, NotFound
from notifier.core.text import listing
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts.draft import DraftItem
from notifier.store import audit
from notifier.store.models import Card, CardReview
from notifier.store.transaction import Tx

Direction = Literal["top", "up", "down", "bottom"]


def move(tx: Tx, card_ids: Collection[str], direction: Direction) -> None:
    """Moves items within the draft. Those that are moved keep their order among themselves."""
    draft = drafts.open_for_editing(tx)
    chosen = {item.news.card_id for item in items_for(tx, draft.items, card_ids)}
    order = [item.news.card_id for item in draft.items]
    if direction in ("down", "bottom"):
        order.reverse()
    if direction in ("top", "bottom"):
        order.sort(key=lambda card_id: card_id not in chosen)
    for at in range(1, len(order)):
        if order[at] in chosen and order[at - 1] not in chosen:
            order[at - 1], order[at] = order[at], order[at - 1]
    if direction in ("down", "bottom"):
        order.reverse()
    reviews = reviews_of(tx, order)
    for position, card_id in enumerate(order):
        reviews[card_id].position = position
    _record(tx, "items reordered", chosen)


def hold(tx: Tx, card_ids: Collection[str], *, held: bool = True) -> None:
    """Keeps items out of the draft until after the next release, or with `held=False` lets them back in."""
    draft = drafts.open_for_editing(tx)
    items_for(tx, (*draft.items, *draft.held), card_ids)
    for review in reviews_of(tx, card_ids).values():
        review.held = held
    _record(tx, "items held" if held else "items put back", card_ids)


def dismiss(tx: Tx, seen: Mapping[str, str | None], *, listed: bool = False) -> None:
    """Settles cards without telling anyone. A new one stays off our pages, unless it is to be `listed`.

    `seen` maps each id to the `values_mark` that the editor saw, or to None. Raises Conflict if a card has
    changed again since.
    """
    draft = drafts.open_for_editing(tx)
    items = items_for(tx, (*draft.items, *draft.held), seen)
    if moved := [
        item.news.title for item in items if seen[item.news.card_id] not in (None, item.values_mark)
    ]:
        raise Conflict(
            f"{listing(moved)} changed again since you looked, so nothing was dismissed.", "Look again."
        )
    reviews = reviews_of(tx, seen)
    for card in card_lookup.by_id(tx, seen).values():
        review = reviews[card.id]
        if review.dismissed_at:
            review.note = None
        review.dismissed_at, review.settled_before_dismissal, review.held = tx.now, card.settled, False
        review.taken_back = False
        review.listed_by_dismissal = listed and not card.listed
        card.settle(card.values, tx.now)
    if listed:
        for ids in batches(list(seen)):
            visibility.list_cards(tx, Card.id.in_(ids))
    scan_generation.overtake(tx)
    _record(tx, "items listed without mail" if listed else "items dismissed", seen)


def list_without_mail(tx: Tx, card_ids: Collection[str]) -> None:
    """Puts new cards on our pages and tells nobody, whether they are in the draft or were dismissed."""
    tx.lock_editorial()
    in_draft = set(tx.scalars(drafts.cards_with_news())).intersection(card_ids)
    if in_draft:
        dismiss(tx, dict.fromkeys(in_draft), listed=True)
    for card_id in set(card_ids) - in_draft:
        visibility.list_without_mail(tx, card_id)


def undo_dismissal(tx: Tx, card_ids: Collection[str]) -> None:
    """Makes dismissed cards news again, from the values that were settled before."""
    tx.lock_editorial()
    undoable = {card.id: (card, review) for card, review in dismissed(tx)}
    for card_id in set(card_ids):
        if card_id not in undoable:
            raise NotFound(
                f"{_in_words(tx, [card_id])} has no dismissal to undo.", "Look at the draft again."
            )
        card, review = undoable[card_id]
        before, now = review.settled_before_dismissal, card.settled or {}
        card.settle(before and {name: before.get(name, value) for name, value in now.items()}, tx.now)
        review.dismissed_at = review.settled_before_dismissal = None
        card.settled_reason = "" if card.reason_values else card.settled_reason
        if review.listed_by_dismissal:
            card.listed = review.listed_by_dismissal = False
    visibility.spread(tx)
    scan_generation.overtake(tx)
    _record(tx, "dismissal undone", card_ids)


def dismissed(tx: Tx, limit: int | None = None) -> list[tuple[Card, CardReview]]:
    """The dismissals that can be undone, newest first."""
    found = (
        select(Card, CardReview)
        .join(CardReview, CardReview.card_id == Card.id)
        .where(CardReview.dismissed_at.is_not(None), Card.id.not_in(card_lookup.approved_cards()))
        .order_by(CardReview.dismissed_at.desc(), Card.search)
    )
    return [(card, review) for card, review in tx.execute(found.limit(limit))]


def items_for(tx: Tx, items: Sequence[DraftItem], card_ids: Collection[str]) -> list[DraftItem]:
    """Returns the items for these cards. Raises NotFound if one has none, and InvalidInput for no card."""
    by_id = {item.news.card_id: item for item in items}
    if not card_ids:
        raise InvalidInput("Nothing is ticked.", "Choose at least one item first.", "items")
    if missing := [card_id for card_id in card_ids if card_id not in by_id]:
        raise NotFound(
            f"The draft has no item for {_in_words(tx, missing)}, so nothing was changed.",
            "Look at it again.",
        )
    return [by_id[card_id] for card_id in card_ids]


def reviews_of(tx: Tx, card_ids: Collection[str]) -> dict[str, CardReview]:
    """Returns the review of each card, adding one where there is none yet."""
    found = {
        review.card_id: review
        for batch in batches(list(card_ids))
        for review in tx.scalars(select(CardReview).where(CardReview.card_id.in_(batch)))
    }
    new = {card_id: CardReview(card_id=card_id) for card_id in card_ids if card_id not in found}
    tx.add_all(new.values())
    return found | new


def _record(tx: Tx, action: audit.Action, names: Collection[str]) -> None:
    digest = drafts.row(tx)
    digest.edited_at = tx.now
    audit.record(tx, action, digest, _in_words(tx, names))


def _in_words(tx: Tx, card_ids: Collection[str]) -> str:
    """The first few by their titles. An id that no card has stands for itself."""
    ids = sorted(card_ids)
    cards = card_lookup.by_id(tx, ids[:5])
    return listing([f'"{cards[one].title if one in cards else one}"' for one in ids])
