"""What the person who imports a list has said about it."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize

from notifier.common.errors import InvalidInput
from notifier.common.text import fold, one_line
from notifier.files.dates import DateOrder
from notifier.subscribers.lists.vocabulary import normalise

# As a value, it stands for every value but a blank.
ANY = "*"


class Match(NamedTuple):
    column: str
    value: str


@dataclass(frozen=True)
class ListOptions:
    """Settles what a file leaves open. Columns are named by their headings, in any case."""

    email_column: str | None = None
    # A row must have one of the values given for each of these columns.
    only: Sequence[Match] = ()
    excepted: Sequence[Match] = ()
    ignored: Sequence[str] = ()
    encoding: str | None = None
    date_order: DateOrder | None = None

    def columns(self) -> list[str]:
        """Every column that an option names."""
        named = [match.column for match in (*self.only, *self.excepted)]
        return [*named, *self.ignored, *filter(None, [self.email_column])]


def parse_matches(texts: Iterable[str], flag: str) -> list[Match]:
    """Reads COLUMN=VALUE. Raises InvalidInput."""
    matches = []
    for text in texts:
        column, equals, value = text.partition("=")
        if not (equals and column.strip()):
            raise InvalidInput(
                f'{flag} "{text}" is not COLUMN=VALUE.', f"Write it like {flag} Newsletter=yes."
            )
        matches.append(Match(column, value))
    return matches


def column_key(heading: str) -> str:
    """The form in which headings are compared."""
    return "@" * heading.startswith("@") + normalise(heading).replace(" ", "")


def value_key(value: str) -> str:
    """The form in which an option's value is compared with a cell."""
    return fold(one_line(normalize("NFKC", value)))


def values_for(matches: Iterable[Match], heading: str) -> set[str]:
    """The values that `matches` give for one column."""
    return {value_key(value) for column, value in matches if column_key(column) == column_key(heading)}


def spelled(flag: str, heading: str, value: str | None = None) -> str:
    """An option as it is typed into a shell."""
    return f"{flag} {shlex.quote(heading if value is None else f'{heading}={value}')}"
