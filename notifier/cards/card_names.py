"""Finds the cards that a text names, by their present or former title, id or link."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar

from sqlalchemy import Select, select

from notifier.core.batches import batches
from notifier.core.editor_texts import WordIndex
from notifier.mail import markdown
from notifier.store.models import (
    Card,
    FormerName,
)
from notifier.store.transaction import Tx

K = TypeVar("K", bound=Hashable)


def named_in(tx: Tx, texts: Mapping[K, str], among: Collection[str] | None = None) -> dict[K, set[str]]:
    """Returns the ids of the cards whose title, id or link each text holds, hidden cards included.

    Those that a card had earlier count too. With `among`, only the cards with those ids are looked for.
    A text that names none is left out.
    """
    # Marks of emphasis may stand within a name, and a link's address shows only in the source.
    both_ways = {key: f"{text} {markdown.to_text(text)}" for key, text in texts.items() if text}
    if not both_ways:
        return {}
    index = WordIndex(both_ways)
    found = defaultdict(set)
    for card_id, name in _names(tx, among):
        for key in index.holding(name):
            found[key].add(card_id)
    return dict(found)


def record_former_names(tx: Tx, names: Sequence[tuple[str, str]]) -> None:
    """Stores (card id, name) for titles, links and ids that readers may know, and that cards have lost."""
    for batch in batches(names):
        card_ids = {card_id for card_id, _ in batch}
        known = select(FormerName.card_id, FormerName.name).where(FormerName.card_id.in_(card_ids))
        new = set(batch).difference(map(tuple, tx.execute(known)))
        if new:
            tx.insert_many(FormerName, ["card_id", "name"], sorted(new))


def _names(tx: Tx, among: Collection[str] | None) -> Iterator[tuple[str, str]]:
    """Yields (card id, name) for every name of these cards, or with None of all cards."""
    present = select(Card.id, Card.title, Card.url)
    former = select(FormerName.card_id, FormerName.name)
    queries: list[Sequence[Select[*tuple[Any, ...]]]] = [(present, former)]
    if among is not None:
        queries = [
            (present.where(Card.id.in_(batch)), former.where(FormerName.card_id.in_(batch)))
            for batch in batches(list(among))
        ]
    for query in chain.from_iterable(queries):
        for row in tx.connection().execute(query):
            card_id = row[0]
            for name in row:  # its id is a name too
                yield card_id, name
