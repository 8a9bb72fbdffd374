"""Decides whether a card's own dates keep it hidden: its publish date, and the date at which it expires."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from notifier.cards.records.card_parts import as_text, several
from notifier.core.files.written_dates import DateOrder, parse_time

PUBLISH_DATE = "publish_date"
# Our own key for that date, and then what others call it.
KEYS = (PUBLISH_DATE, "publishdate", "pubdate", "pub_date", "publish_at", "published_at", "publishedat")
EXPIRY = "expiry_date"
# Lists of the dates that a page has from the sections around it. They count beside its own.
SECTION_STARTS, SECTION_ENDS = "section_publish_dates", "section_expiry_dates"


class Calendar(NamedTuple):
    """What it takes to judge a date: the present, and how the ledger writes its dates."""

    now: datetime
    zone: tzinfo
    order: DateOrder | None


class Timing(NamedTuple):
    """What a card's dates say at one moment."""

    # Its publish date has not come, or it has expired.
    hides: bool = False
    # The date that hides it although it may have passed, since it names no day that we can read.
    unreadable: str = ""
    # When these dates will next say something else.
    changes_at: datetime | None = None


def timing(record: Mapping[str, Any], calendar: Calendar) -> Timing:
    """Returns whether the record's dates hide its card now, and until when that holds."""
    for published in _with_inherited(publish_date(record), record.get(SECTION_STARTS)):
        start = latest_meaning(published, calendar)
        if start is not None and start <= calendar.now:
            continue
        if _meanings(published, calendar):
            return Timing(hides=True, changes_at=start)
        return Timing(hides=True, unreadable=published, changes_at=start)
    ends = []
    for expiry in _with_inherited(as_text(record.get(EXPIRY)), record.get(SECTION_ENDS)):
        meanings = _meanings(expiry, calendar)
        if not meanings:
            return Timing(hides=True, unreadable=expiry)
        ends += meanings
    if not ends:
        return Timing()
    if min(ends) <= calendar.now:
        return Timing(hides=True)
    return Timing(changes_at=min(ends))


def last_to_come(texts: Iterable[str], calendar: Calendar) -> str:
    """Returns the date that keeps a card waiting longest, or "" if all of them have passed.

    One that cannot be read never passes.
    """
    last, last_moment = "", calendar.now
    for text in filter(None, texts):
        moment = latest_meaning(text, calendar)
        if moment is None:
            return text
        if moment > last_moment:
            last, last_moment = text, moment
    return last


def publish_date(record: Mapping[str, Any]) -> str:
    """Returns the record's publish date as it is written, or "" if it has none."""
    for key in KEYS:
        if record.get(key):
            return as_text(record[key])
    return ""


def latest_meaning(text: str, calendar: Calendar) -> datetime | None:
    """Returns the latest moment that this text could mean, so that no card is published early.

    For a month or a year that is its end. A text without so much as a year gives None.
    """
    if meanings := _meanings(text, calendar):
        return max(meanings)
    with suppress(ValueError):
        return _end_of_month(text, calendar.zone)
    years = re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", text)
    if not years:
        return None
    return datetime(int(max(years)) + 1, 1, 1, tzinfo=calendar.zone)


def _end_of_month(text: str, zone: tzinfo) -> datetime:
    """Returns when a month such as "2026-03" or "March 2026" is over. Raises ValueError for other text."""
    first_day = f"{text}-01" if re.fullmatch(r"\d{4}-\d\d", text) else f"1 {text}"
    start = parse_time(first_day, "dmy", zone).astimezone(zone)
    if start.month == 12:
        return datetime(start.year + 1, 1, 1, tzinfo=zone)
    return datetime(start.year, start.month + 1, 1, tzinfo=zone)


def _with_inherited(own: str, inherited: Any) -> list[str]:
    dates = []
    if own:
        dates.append(own)
    if inherited:
        dates += several(inherited, "")
    return dates


def _meanings(text: str, calendar: Calendar) -> list[datetime]:
    """Returns the moments that a full date can mean: two if its order of day and month is open."""
    orders: list[DateOrder] = [calendar.order] if calendar.order else ["dmy", "mdy"]
    try:
        return [parse_time(text, order, calendar.zone) for order in orders]
    except ValueError:
        return []
