"""The last step on the way from any source: a record becomes a card. Pure.

Databases, files, feeds, imports, the API and the desk all pass through `finish`, so they agree on what is
public.
"""

from datetime import datetime
from typing import Any, NamedTuple

from notifier.cards.records import card_parts, hiding_rules, publish_dates
from notifier.cards.records.card_parts import Record, as_text
from notifier.cards.records.hiding_rules import Hiding
from notifier.cards.records.publish_dates import Calendar, Timing
from notifier.cards.records.unknown_values import is_unknown
from notifier.config.settings import Ledger
from notifier.core.card_facts import DEFAULT_STATUS, Detail
from notifier.core.text import NO, YES, comparable, shorten

# A card's text, in which a lone "no" or "1" is no switch.
_NEVER_SWITCHES = frozenset({"id", "slug", "title", "name", "summary", "url", "reason", "topic", "topics"})
_OTHER_DATES = ("date", "published", "created", "created_at")
_DATES = (*publish_dates.KEYS, *_OTHER_DATES)


class SeenCard(NamedTuple):
    """A card as one record shows it. What is None is unknown, so that its last known value stands."""

    title: str | None
    summary: str | None
    url: str | None
    reason: str | None
    topics: list[str] | None
    detail: Detail
    date: str
    values: dict[str, str | None]
    # For the watched fields that the record has no key for, what they are if they have never had a value.
    defaults: dict[str, str]
    # What its dates and the columns of `ledger.hidden` say.
    hiding: dict[str, str]
    # Its yes/no keys, each with "yes" or "no". One of them may mark a draft in a way that we do not know.
    switches: dict[str, str]
    # When time alone will hide or show it.
    changes_at: datetime | None


def finish(card_id: str, record: Record, ledger: Ledger, calendar: Calendar) -> SeenCard:
    """Returns the card that a record gives now, with its text cleaned and cut to length."""
    timing = publish_dates.timing(record, calendar)
    return SeenCard(
        title=_prose(record.get("title"), 300) or None,
        summary=_prose(record.get("summary"), 2000),
        url=_link(card_id, record, ledger),
        reason=_prose(record.get("reason"), 1000),
        topics=_topics(record, ledger),
        detail=card_parts.detail(record, ledger.checked),
        date=_date(record),
        values={name: _watched(record.get(name)) for name in ledger.watch},
        defaults=_defaults(record, ledger),
        hiding=hiding_rules.read(record, ledger.hidden, ledger.watch) | _hiding_by_date(timing),
        switches=_switches(record, ledger),
        changes_at=timing.changes_at,
    )


def _prose(value: Any, limit: int) -> str | None:
    if is_unknown(value):
        return None
    return card_parts.prose(value, limit)


def _link(card_id: str, record: Record, ledger: Ledger) -> str | None:
    if is_unknown(record.get("url")):
        return None
    return card_parts.link(card_id, as_text(record.get("url")), ledger.url_pattern)


def _topics(record: Record, ledger: Ledger) -> list[str] | None:
    topics = card_parts.topics(record, ledger.topic_separator)
    if any(map(is_unknown, topics)):
        return None
    return topics


def _watched(value: Any) -> str | None:
    text = shorten(as_text(value), 1000)
    if is_unknown(text) or not comparable(text):
        return None
    return text


def _defaults(record: Record, ledger: Ledger) -> dict[str, str]:
    if "status" in ledger.watch and "status" not in record:
        return {"status": DEFAULT_STATUS}
    return {}


def _date(record: Record) -> str:
    """Returns the first of the record's dates that has digits enough for a year, or "" if none has."""
    if record.keys().isdisjoint(_DATES):
        return ""
    for text in (publish_dates.publish_date(record), *(as_text(record.get(key)) for key in _OTHER_DATES)):
        if sum(map(str.isdigit, text[:40])) >= 4:
            return text[:40]
    return ""


def _hiding_by_date(timing: Timing) -> dict[str, str]:
    if timing.unreadable:
        return {hiding_rules.BY_UNREADABLE_DATE: hiding_rules.quoted(timing.unreadable)}
    if timing.hides:
        return {hiding_rules.BY_DATE: Hiding.YES}
    return {}


def _switches(record: Record, ledger: Ledger) -> dict[str, str]:
    switches = {}
    for key, value in record.items():
        if key in _NEVER_SWITCHES or key in ledger.watch:
            continue
        if not isinstance(value, str | int | bytes):
            continue
        if isinstance(value, str) and len(value) > len("false"):
            continue
        word = as_text(value).lower()
        if word in YES:
            switches[key] = "yes"
        elif word in NO:
            switches[key] = "no"
    return switches
