"""Clocks, times and durations as people type them, and the slots of roundups."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from notifier.core.errors import InvalidInput

Clock = Callable[[], datetime]
Sleep = Callable[[float], None]

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_DURATION = re.compile(r"(\d{1,6}(?:\.\d+)?)\s*([dhms])")


def utc_now() -> datetime:
    return datetime.now(UTC)


def parse_duration(text: str) -> timedelta:
    """Returns the span that text such as "30s", "10m", "2h" or "7d" gives. Raises ValueError."""
    match = _DURATION.fullmatch(text.strip().lower())
    if not match:
        raise ValueError('write a number and a unit, such as "30s", "10m", "2h" or "7d"')
    return timedelta(seconds=float(match[1]) * _SECONDS[match[2]])


def parse_moment(text: str, zone: ZoneInfo) -> datetime:
    """Reads an ISO time and returns it in UTC. Without an offset it is taken to be in `zone`.

    Raises InvalidInput for the field "at", also if the clocks skip that time.
    """
    try:
        moment = datetime.fromisoformat(text.strip())
        if moment.tzinfo:
            return moment.astimezone(UTC)
        exact = moment.replace(tzinfo=zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InvalidInput(f'"{text}" is not a time.', "Write it as 2027-01-15 09:00.", "at") from None
    if exact.astimezone(zone).replace(tzinfo=None) != moment:
        raise InvalidInput(
            f"The clocks skip {moment:%H:%M} on that day in {zone}.", "Pick another time.", "at"
        )
    return exact


def in_largest_unit(span: timedelta) -> tuple[int, str]:
    """Returns a span as an amount and a unit, such as (3, "hour"), rounded down.

    The unit is the largest of which the span is exactly one or at least two.
    """
    seconds = max(0, int(span.total_seconds()))
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size or seconds == size:
            return seconds // size, unit
    return seconds, "second"


def latest_slot(now: datetime, zone: ZoneInfo, at: time, weekday: int | None = None) -> datetime:
    """Returns the last time up to `now` that the clock in `zone` read `at`, on `weekday` if given.

    Each local day has one slot: a repeated hour counts the first time, a skipped one moves on by the gap.
    """
    day = now.astimezone(zone).date()
    while True:
        slot = datetime.combine(day, at, zone).astimezone(UTC)
        if slot <= now and weekday in (None, day.weekday()):
            return slot
        day -= timedelta(days=1)
