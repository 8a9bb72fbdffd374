"""Looking up cards and topics in the snapshot."""

import json
from collections.abc import Collection, Sequence
from itertools import islice

from sqlalchemy import Select, Text, or_, select

from notifier.config.settings import Ledger
from notifier.core.batches import batches
from notifier.core.text import fold, natural_key, one_line
from notifier.store.models import Card, CardMove
from notifier.store.state_keys import EVIDENCE_COLUMNS, TOPICS
from notifier.store.transaction import Tx

# Readers can find these on our pages.
ON_PAGES = Card.public & Card.listed


def by_id(tx: Tx, ids: Collection[str]) -> dict[str, Card]:
    """Returns the cards with these ids, hidden ones included. Unknown ids are left out."""
    return {card.id: card for batch in batches(list(ids)) for card in tx.scalars(_among(batch))}


def public_ids(tx: Tx, ids: Collection[str]) -> set[str]:
    """Returns those of `ids` that are public, whether or not they are listed."""
    public = select(Card.id).where(Card.public)
    return {one for batch in batches(list(ids)) for one in tx.scalars(public.where(Card.id.in_(batch)))}


def listed_titles(tx: Tx, ids: Collection[str]) -> dict[str, str]:
    """Returns the title by id, for those of `ids` that are on our pages."""
    shown = select(Card.id, Card.title).where(ON_PAGES)
    titles: dict[str, str] = {}
    for batch in batches(list(ids)):
        titles |= dict(tx.execute(shown.where(Card.id.in_(batch))).all())
    return titles


def listed_card(tx: Tx, card_id: str) -> Card | None:
    """Returns the card, or None if it is unknown or not on our pages."""
    return tx.scalar(select(Card).where(Card.id == card_id, ON_PAGES))


def matching(words: str, ledger: Ledger, *, listed_only: bool) -> Select[Card]:
    """Returns a query for the cards that have each word in their title, id, topics, status or summary."""
    labels = ledger.values.get(ledger.watch[0], {})
    found = select(Card).order_by(Card.sort_key, Card.id)
    for word in fold(one_line(words)).split()[:8]:
        # Readers may know a status by its label.
        statuses = [status for status, label in labels.items() if word in fold(label)]
        matches = [Card.search.contains(spelling, autoescape=True) for spelling in (word, *statuses)]
        found = found.where(or_(*matches))
    if listed_only:
        found = found.where(ON_PAGES)
    return found


def showcase(tx: Tx, most: int) -> Sequence[Card]:
    """Returns listed cards for a sample, those with a summary first."""
    fullest = select(Card).where(ON_PAGES).order_by(Card.summary == "", Card.sort_key)
    return tx.scalars(fullest.limit(most)).all()


def topics(tx: Tx) -> dict[str, str]:
    """Returns the topics of listed cards in alphabetical order, each as written under its folded form."""
    return {fold(topic): topic for topic in tx.state(TOPICS)}


def index_topics(tx: Tx) -> None:
    """Stores the topics of the listed cards, for `topics`. Call it after cards have changed."""
    lists = tx.scalars(select(Card.topics.cast(Text)).where(ON_PAGES).distinct())
    found = {fold(topic): topic for own in sorted(lists) for topic in json.loads(own)}
    tx.set_state(TOPICS, [found[key] for key in sorted(found, key=natural_key)])


def evidence_columns(tx: Tx) -> list[str]:
    """Returns the columns that this ledger's evidence has ever filled.

    One that it never uses does not count as missing anywhere.
    """
    return tx.state(EVIDENCE_COLUMNS)


def note_evidence_columns(tx: Tx, used: set[str]) -> None:
    """Adds these columns to the ones that `evidence_columns` returns."""
    if not used:
        return
    known = evidence_columns(tx)
    if not used.issubset(known):
        tx.set_state(EVIDENCE_COLUMNS, sorted(used.union(known)))


def page_of_listed(tx: Tx, words: str, topic: str, skip: int, most: int) -> list[Card]:
    """Returns the listed cards that match the words and have the folded topic, if one is given, by title."""
    found = matching(words, tx.settings.ledger, listed_only=True)
    if not topic:
        return list(tx.scalars(found.offset(skip).limit(most)))
    candidates = found.where(Card.search.contains(topic, autoescape=True))
    rows = tx.execute(candidates.with_only_columns(Card.id, Card.topics))
    with_topic = (card_id for card_id, its_topics in rows if topic in map(fold, its_topics))
    ids = list(islice(with_topic, skip, skip + most))
    cards = by_id(tx, ids)
    return [cards[one] for one in ids]


def current_id(tx: Tx, card_id: str) -> str:
    """Returns the id that a card has now, or `card_id` if we know no other.

    Links in sent mail keep the id that the card had then.
    """
    if tx.get(Card, card_id):
        return card_id
    moved = select(CardMove.new_id).where(CardMove.old_id == card_id).order_by(CardMove.id.desc())
    return tx.scalar(moved.limit(1)) or card_id


def _among(ids: Sequence[str]) -> Select[Card]:
    return select(Card).where(Card.id.in_(ids)).execution_options(populate_existing=True)
