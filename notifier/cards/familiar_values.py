"""Tells which news is unlike anything that has been let through. Auto mode leaves that to an editor.

A ledger may mark its drafts in a way that we have never heard of, and this is how such a mark shows.
"""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, Text, exists, select

from notifier.core.text import comparable
from notifier.store.models import Card, FamiliarStatus, FeedEntry
from notifier.store.state_keys import LAST_SCAN
from notifier.store.transaction import Tx


def learn(tx: Tx, statuses: Iterable[str]) -> None:
    """Notes that listed cards have had these values in their first watched field."""
    words = {comparable(status) for status in statuses if _is_a_word(status)}
    if words:
        rows = [{"word": word} for word in sorted(words)]
        tx.connection().execute(tx.upsert(FamiliarStatus).on_conflict_do_nothing(), rows)


def learn_from(tx: Tx, cards: ColumnElement[bool]) -> None:
    """Does `learn` for what is settled of the listed cards that meet this condition."""
    first = tx.settings.ledger.watch[0]
    settled = select(Card.settled.cast(Text)).where(cards, Card.listed, Card.settled.is_not(None)).distinct()
    learn(tx, (json.loads(values).get(first) or "" for values in tx.scalars(settled).all()))


def unfamiliar(tx: Tx, cards: ColumnElement[bool]) -> dict[str, str]:
    """Returns for each unfamiliar card that meets the condition what is strange in it, as a clause."""
    columns = select(Card.id, Card.values, Card.listed, Card.switches, Card.date)
    found = tx.execute(columns.where(cards).order_by(Card.sort_key)).all()
    if not found:
        return {}
    known = _Known(tx, any_new=not all(card.listed for card in found))
    oddities = ((card.id, next(known.oddities(card), None)) for card in found)
    return {card_id: oddity for card_id, oddity in oddities if oddity}


class _Known:
    """What listed cards have shown."""

    def __init__(self, tx: Tx, *, any_new: bool) -> None:
        self._ledger = tx.settings.ledger
        self._field = self._ledger.watch[0]
        named = self._ledger.values.get(self._field, {})
        self._statuses = {*tx.scalars(select(FamiliarStatus.word)), *map(comparable, named)}
        self._switches: set[tuple[str, str]] = set()
        self._feed_began: datetime | None = None
        if not any_new:
            return
        with_switches = select(Card.switches.cast(Text)).where(Card.listed, Card.switches.is_not(None))
        for switches in tx.scalars(with_switches.distinct()):
            self._switches.update(json.loads(switches).items())
        if tx.scalar(select(exists().select_from(FeedEntry))):
            self._feed_began = tx.state(LAST_SCAN).baseline_at

    def oddities(self, card: Row[*tuple[Any, ...]]) -> Iterator[str]:
        status = card._mapping["values"].get(self._field) or ""
        if _is_a_word(status) and comparable(status) not in self._statuses:
            yield f'no listed card has had the {self._ledger.label(self._field)} "{status}"'
        if card.listed:
            return
        for key, answer in sorted((card.switches or {}).items()):
            if (key, answer) not in self._switches:
                yield f'no listed card has "{key}: {answer}"'
        if self._feed_began and card.date and card.date[:10] < self._feed_began.date().isoformat():
            yield f"it is dated {card.date[:10]}, before we began to read the feed"


def _is_a_word(status: str) -> bool:
    """A value with a digit, such as a version, is new every time."""
    return bool(status) and not any(map(str.isdigit, status))
