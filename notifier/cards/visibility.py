"""What readers may see of a card beyond what the ledger says: an editor's hiding, and listing."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, update

from notifier.cards import card_lookup, familiar_values, mentions, objections, scan_generation
from notifier.core.card_facts import has_news
from notifier.core.errors import Conflict, NotFound
from notifier.store import audit
from notifier.store.models import Card
from notifier.store.transaction import Tx


def set_hidden(tx: Tx, card_id: str, *, hidden: bool) -> Card:
    """Keeps a card from readers whatever the ledger says, or leaves that to the ledger again.

    Returns the card. Raises NotFound if no scan has seen it.
    """
    card = _require(tx, card_id)
    if card.hidden_by_editor == hidden:
        return card
    taken_down = [card.id] if card.public else []
    card.hidden_by_editor = hidden
    card.public = card.public_in_ledger and not hidden
    card.news_since = None
    if has_news(card.public, card.settled, card.values):
        card.news_since = tx.now
    audit.record(tx, "card hidden" if hidden else "card unhidden", card.id)
    spread(tx, taken_down=taken_down)
    scan_generation.overtake(tx)  # a scan under way would write the card back as it was
    return card


def list_without_mail(tx: Tx, card_id: str) -> None:
    """Puts a dismissed card or a feed's old entry on our pages.

    Raises Conflict if the card is hidden or has news, and NotFound if no scan has seen it.
    """
    card = _require(tx, card_id)
    if not card.public or card.news_since:
        raise Conflict(f'"{card.title}" is hidden, or has news.', "Unhide it, or list it from the draft.")
    if not card.listed:
        list_cards(tx, Card.id == card.id)
        audit.record(tx, "card listed", card.id)


def list_cards(tx: Tx, which: ColumnElement[bool]) -> None:
    """Lets the public cards that meet this condition onto our pages, with the values that are settled."""
    if tx.affected(update(Card).where(which, Card.public, ~Card.listed).values(listed=True)):
        card_lookup.index_topics(tx)
        tx.content_moved()
        scan_generation.overtake(tx)
    familiar_values.learn_from(tx, which)


def spread(tx: Tx, *, changed: Collection[str] = (), taken_down: Collection[str] = ()) -> None:
    """Brings all that depends on cards up to date: topics, editors' texts, approved digests, pages and mail.

    The `changed` cards may be new or have new titles. Those `taken_down` were public until now.
    """
    tx.flush()
    card_lookup.index_topics(tx)
    mentions.follow(tx, changed, taken_down)
    objections.warn(tx)
    tx.content_moved()


def _require(tx: Tx, card_id: str) -> Card:
    """Takes the editorial lock and returns the card, under its present id. Raises NotFound."""
    tx.lock_editorial()
    card = tx.get(Card, card_lookup.current_id(tx, card_id), populate_existing=True)
    if card is None:
        raise NotFound(f'No scan has seen a card "{card_id}".', "Check its id on the desk.")
    return card
