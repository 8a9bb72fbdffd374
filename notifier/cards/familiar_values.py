"""Tells which news is unlike anything that has been let through. Auto mode leaves that to an editor.

A ledger may mark its drafts in a way that we have never heard of, and this is how such a mark shows.
"""

import json
from collections.abc import Iterable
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
    """Notes the settled statuses of the listed cards that meet this condition as familiar."""
    first = tx.settings.ledger.watch[0]
    settled = select(Card.settled.cast(Text)).where(cards, Card.listed, Card.settled.is_not(None)).distinct()
    statuses = [json.loads(values).get(first) for values in tx.scalars(settled)]
    learn(tx, [status for status in statuses if status])


def unfamiliar(tx: Tx, cards: ColumnElement[bool]) -> dict[str, str]:
    """Returns for each unfamiliar card that meets the condition what is strange in it, as a clause."""
    columns = select(Card.id, Card.values, Card.listed, Card.switches, Card.date)
    found = tx.execute(columns.where(cards).order_by(Card.sort_key)).all()
    if not found:
        return {}
    known = _Known(tx, any_new=not all(card.listed for card in found))
    oddities = {}
    for card in found:
        if oddity := known.oddity(card):
            oddities[card.id] = oddity
    return oddities


class _Known:
    """The statuses and yes/no keys that listed cards have shown, and when we began to read a feed."""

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

    def oddity(self, card: Row[*tuple[Any, ...]]) -> str | None:
        """Returns the first thing that is strange in the card, as a clause, or None if nothing is."""
        status = card._mapping["values"].get(self._field) or ""
        if _is_a_word(status) and comparable(status) not in self._statuses:
            return f'no listed card has had the {self._ledger.label(self._field)} "{status}"'
        if card.listed:
            return None
        switches = card.switches or {}
        for key, answer in sorted(switches.items()):
            if (key, answer) not in self._switches:
                return f'no listed card has "{key}: {answer}"'
        if self._predates_the_feed(card.date):
            return f"it is dated {card.date[:10]}, before we began to read the feed"
        return None

    def _predates_the_feed(self, date: str) -> bool:
        if self._feed_began is None or not date:
            return False
        return date[:10] < self._feed_began.date().isoformat()


def _is_a_word(status: str) -> bool:
    """Returns whether the status is text without digits. Any other, such as a version, is new every time."""
    return bool(status) and not any(map(str.isdigit, status))
