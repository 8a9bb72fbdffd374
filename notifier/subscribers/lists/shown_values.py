"""A column's values as they are shown to the person who must judge them, with the rare ones first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from notifier.core.text import one_line, shorten
from notifier.subscribers.lists import vocabulary as words
from notifier.subscribers.lists.column_profiles import Profile
from notifier.subscribers.lists.list_options import ANY, as_option, value_key


@dataclass(frozen=True)
class Value:
    # What an option calls it.
    option: str
    rows: int
    # One row that has it.
    example: str = ""

    def label(self, most: int = 60) -> str:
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
    listed: list[Value]
    # The number of rows whose values were too many to list.
    unlisted: int = 0


def values_of(profiles: Sequence[Profile]) -> Values:
    """Returns the values under one heading, in all tables that have it. Dates are counted together."""
    if all(profile.holds_dates for profile in profiles):
        others = [one for one in _counted(profiles) if one.option and not words.is_only_a_date(one.option)]
        return Values([value for value in (*others, *_filled_and_blank(profiles)) if value.rows])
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


def _counted(profiles: Sequence[Profile]) -> list[Value]:
    """Returns the values that an option can tell apart, with the rare ones first."""
    rows = Counter[str]()
    first: dict[str, tuple[str, str]] = {}
    for profile in profiles:
        for cell, number in profile.values.items():
            key = value_key(cell)
            rows[key] += number
            first.setdefault(key, (as_option(cell), profile.examples.get(cell, "")))
    values = [Value(option, rows[key], example) for key, (option, example) in first.items()]
    return sorted(values, key=lambda value: value.rows)


def _filled_and_blank(profiles: Sequence[Profile]) -> tuple[Value, Value]:
    rows = sum(profile.rows for profile in profiles)
    blanks = sum(profile.values[""] for profile in profiles)
    return Value(ANY, rows - blanks), Value("", blanks)
