"""A column's values as they are shown to the person who must judge them, with the rare ones first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from notifier.core.text import one_line, shorten
from notifier.subscribers.lists import vocabulary as words
from notifier.subscribers.lists.column_profiles import Profile
from notifier.subscribers.lists.list_options import ANY, as_option, value_key


@dataclass(frozen=True)
class Value:
    """One value of a column, with the number of rows that have it."""

    # What an option calls it.
    option: str
    rows: int
    # One row that has it.
    example: str = ""

    def label(self, most: int = 60) -> str:
        """Returns the value as it stands in a sentence, cut to `most` characters."""
        if self.option == ANY:
            return "anything but a blank"
        return say_value(self.option, most)

    @property
    def may_mean_out(self) -> bool:
        """Whether our words would propose leaving it out."""
        status = words.STATUSES.get(words.normalise(self.option), "active")
        return status != "active" or words.hints_at_leaving(self.option)


@dataclass(frozen=True)
class Values:
    """The values under one heading, in the order in which they are shown."""

    listed: list[Value]
    # The number of rows whose values were too many to list.
    unlisted: int = 0


def values_of(profiles: Sequence[Profile]) -> Values:
    """Returns the values under one heading, in all tables that have it. Dates are counted together."""
    if all(profile.holds_dates for profile in profiles):
        return _values_of_dates(profiles)
    listed = _counted(profiles)
    filled, blank = _filled_and_blank(profiles)
    if blank.rows and len(listed) > 2:
        listed.append(filled)
    return Values(listed, unlisted=sum(profile.uncounted for profile in profiles))


def say_value(value: str, most: int = 40) -> str:
    """Returns a cell as it stands in a sentence."""
    if not value:
        return "blank"
    return f'"{shorten(one_line(value), most)}"'


def _values_of_dates(profiles: Sequence[Profile]) -> Values:
    """Returns the values that are more than a date, and then the counts of filled and of blank cells."""
    filled = [value for value in _counted(profiles) if value.option]
    remarks = [value for value in filled if not words.is_only_a_date(value.option)]
    listed = [*remarks, *_filled_and_blank(profiles)]
    return Values([value for value in listed if value.rows])


def _counted(profiles: Sequence[Profile]) -> list[Value]:
    """Returns the values that an option can tell apart, with the rare ones first."""
    rows = Counter[str]()
    first_seen: dict[str, Value] = {}
    for profile in profiles:
        for cell, number in profile.values.items():
            key = value_key(cell)
            rows[key] += number
            if key not in first_seen:
                first_seen[key] = Value(as_option(cell), rows=0, example=profile.examples.get(cell, ""))
    values = [replace(value, rows=rows[key]) for key, value in first_seen.items()]
    return sorted(values, key=lambda value: value.rows)


def _filled_and_blank(profiles: Sequence[Profile]) -> tuple[Value, Value]:
    rows = sum(profile.rows for profile in profiles)
    blanks = sum(profile.values[""] for profile in profiles)
    return Value(ANY, rows - blanks), Value("", blanks)
