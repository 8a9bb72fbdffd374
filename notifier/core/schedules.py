"""A weekly rhythm, such as "monday, thursday 09:00", and its slots. Pure."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from notifier.core.times import latest_slot

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_TIME = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)")
_FILLERS = ("and", "at", "every")
_HOW = 'write days and a time, such as "friday 09:00" or "monday, thursday 09:00"'


@dataclass(frozen=True)
class Schedule:
    """A time of day on some days of the week, of which 0 is Monday.

    Each such day has one slot: a repeated hour counts the first time, and a skipped one moves on by the gap.
    """

    weekdays: frozenset[int]
    at: time

    @classmethod
    def parse(cls, text: str) -> "Schedule":
        """Reads a schedule as it is typed. Raises ValueError, which says how to write one."""
        words = [word for word in text.lower().replace(",", " ").split() if word not in _FILLERS]
        if len(words) < 2:
            raise ValueError(_HOW)
        *days, clock = words
        match = _TIME.fullmatch(clock)
        if match is None:
            raise ValueError(_HOW)
        return cls(frozenset(map(_weekday, days)), time(int(match[1]), int(match[2])))

    def __str__(self) -> str:
        days = ", ".join(WEEKDAYS[day] for day in sorted(self.weekdays))
        return f"{days} {self.at:%H:%M}"

    def latest_slot(self, now: datetime, zone: ZoneInfo) -> datetime:
        """Returns the last slot up to and including `now`."""
        return max(latest_slot(now, zone, self.at, weekday) for weekday in self.weekdays)

    def next_slot(self, now: datetime, zone: ZoneInfo) -> datetime:
        """Returns the first slot after `now`."""
        day = now.astimezone(zone).date()
        while True:
            slot = datetime.combine(day, self.at, zone).astimezone(UTC)
            if slot > now and day.weekday() in self.weekdays:
                return slot
            day += timedelta(days=1)


def _weekday(word: str) -> int:
    for number, name in enumerate(WEEKDAYS):
        if word in (name, f"{name}s", name[:3]):
            return number
    raise ValueError(f'"{word}" is no day of the week: {_HOW}')
