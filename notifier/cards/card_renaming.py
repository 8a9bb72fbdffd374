"""What editors do about a card's id: give it a new one, or undo a move that a scan took for one."""

from sqlalchemy import exists, select

from notifier.cards import card_lookup, news_places, scan_generation, visibility
from notifier.cards.builtin import card_editing
from notifier.cards.scan import card_moves
from notifier.core.errors import Conflict, InvalidInput, NotFound
from notifier.core.follows import EVERYTHING, MAX_NAME, is_card_id
from notifier.core.states import DigestState
from notifier.core.text import one_line
from notifier.store import audit
from notifier.store.models import Card, CardMove, CardReview, Digest, Item, Subscriber
from notifier.store.transaction import Tx


def rename(tx: Tx, old: str, new: str) -> int:
    """Changes a card's id everywhere that we store it, and returns how many subscribers follow it.

    It works before or after a scan has seen the new id, as long as that was not announced.
    """
    tx.lock_editorial()
    is_usable = new == one_line(new) and is_card_id(new)
    if new == old or not is_usable:
        raise InvalidInput(
            "That is no new id.", f"Give another, on one line of at most {MAX_NAME} characters."
        )
    card, twin = tx.get(Card, old), tx.get(Card, new)
    if card is None:
        if twin and card_lookup.current_id(tx, old) == new:
            return _followers(tx, new)  # a scan has seen the move already
        raise NotFound(f'No scan has seen a card "{old}".', "Check its id on the desk.")
    if twin:
        _require_one_card(tx, card, twin)
    followers = card_moves.apply(tx, {old: new}, by_a_scan=False)
    visibility.spread(tx)
    scan_generation.invalidate(tx)
    card_editing.rename_card(tx, old, new)
    return followers


def undo_move(tx: Tx, new: str) -> str:
    """Parts a card from the one that a scan took it for, and returns the id of that one.

    The old card gets its history and followers back, and counts as deleted. The new one is news.
    """
    tx.lock_editorial()
    move = card_moves.last_undoable(tx, new)
    if move is None:
        raise NotFound(f'No scan has taken "{new}" for an earlier card.', "Check its id on the desk.")
    _require_nothing_since(tx, move)
    card, old = tx.get_one(Card, new), move.old_id
    as_it_was = move.before or {}
    tx.add(Card(id=old, public=False, hidden_by_editor=card.hidden_by_editor, **as_it_was))
    tx.delete(move)
    card.listed = False
    card.settle(None, tx.now)
    tx.flush()
    card_moves.redirect(tx, {new: old})
    # We cannot tell which of the two a hold was meant for, so it covers both.
    hold = tx.execute(select(CardReview.draft_id).where(CardReview.card_id == old, CardReview.held)).first()
    if hold:
        tx.add(CardReview(card_id=new, held=True, draft_id=hold.draft_id))
    audit.record(tx, "move undone", old, f"to {new}")
    audit.record(tx, "move undone", new, f"from {old}")
    visibility.spread(tx, changed=[new], taken_down=[old])
    scan_generation.overtake(tx)
    return old


def _followers(tx: Tx, card_id: str) -> int:
    choosy = select(Subscriber.follows).where(Subscriber.follows != EVERYTHING)
    return sum(card_id in follows.cards for follows in tx.scalars(choosy))


def _require_one_card(tx: Tx, card: Card, twin: Card) -> None:
    """Raises Conflict if the ledger has both cards, or an approved digest announces the twin."""
    if card.row_hash and twin.row_hash:
        raise Conflict(
            f'The last scan saw both "{card.id}" and "{twin.id}".', "Remove one from the ledger, and scan."
        )
    if twin.id in tx.scalars(news_places.approved_cards()).all():
        raise Conflict(
            f'An approved digest announces "{twin.id}" as new.',
            "Undo its approval first.",
            hint="`notifier digest take-back` does that.",
        )


def _require_nothing_since(tx: Tx, move: CardMove) -> None:
    """Raises Conflict if the old id is in use again, or a digest relies on the move."""
    if tx.get(Card, move.old_id):
        raise Conflict(f'The ledger has had a card "{move.old_id}" again since.', "Leave both as they are.")
    went_or_goes = (Digest.state == DigestState.APPROVED) | (Digest.released_at >= move.at)
    is_told = exists().where(Item.card_id == move.new_id, Item.digest_id == Digest.id, went_or_goes)
    if tx.scalar(select(is_told)):
        raise Conflict(
            f'A digest tells of "{move.new_id}" as the card that "{move.old_id}" was.',
            "Undo its approval first, or correct the item if it has gone out.",
        )
