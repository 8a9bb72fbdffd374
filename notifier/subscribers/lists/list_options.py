"""What the person who imports a list has said about it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple
from unicodedata import normalize

from notifier.core.errors import InvalidInput
from notifier.core.files.written_dates import DateOrder
from notifier.core.text import fold, one_line
from notifier.subscribers.lists.vocabulary import normalise

Mode = Literal["consented", "reconfirm"]
# As an option's value, it stands for every value but a blank.
ANY = "*"
# A cell that holds just an asterisk is named like this.
_ASTERISK = "\\*"


class Match(NamedTuple):
    """A column's heading and a value under it, as an option names them."""

    column: str
    value: str


@dataclass(frozen=True)
class Answer:
    """What the options say about one column. Values are in the form that `value_key` gives."""

    only: frozenset[str] = frozenset()
    excepted: frozenset[str] = frozenset()
    ignored: bool = False

    @property
    def values(self) -> frozenset[str]:
        return self.only | self.excepted

    def excepts(self, cell: str) -> bool:
        """Returns whether an option names this cell's value as one to leave out."""
        return _is_among(cell, self.excepted)

    def does_not_choose(self, cell: str) -> bool:
        """Returns whether options choose some values of the column, and this cell's is not among them."""
        if not self.only:
            return False
        return not _is_among(cell, self.only)

    def leaves_out(self, cell: str) -> bool:
        return self.excepts(cell) or self.does_not_choose(cell)


@dataclass(frozen=True)
class ListOptions:
    """Answers what a file leaves open. Columns are named by their headings, in any case."""

    email_column: str | None = None
    # A row must have one of the values given for each of these columns.
    only: Sequence[Match] = ()
    excepted: Sequence[Match] = ()
    ignored: Sequence[str] = ()
    # Attests that an export which cannot show who left was filtered before.
    filtered: bool = False
    encoding: str | None = None
    date_order: DateOrder | None = None

    def columns(self) -> list[str]:
        """Returns every column that an option names."""
        named = [match.column for match in (*self.only, *self.excepted)]
        named += self.ignored
        if self.email_column:
            named.append(self.email_column)
        return named

    def answer_for(self, heading: str) -> Answer:
        """Returns all that the options say about the column with this heading."""
        return Answer(
            only=_values_for(self.only, heading),
            excepted=_values_for(self.excepted, heading),
            ignored=any(same_column(ignored, heading) for ignored in self.ignored),
        )

    def names_as_address(self, heading: str) -> bool:
        """Returns whether this is the heading that `email_column` names."""
        if self.email_column is None:
            return False
        return same_column(self.email_column, heading)


def parse_matches(texts: Iterable[str], flag: str) -> list[Match]:
    """Returns a match for each COLUMN=VALUE. Raises InvalidInput, which names the `flag`, for other text."""
    matches = []
    for text in texts:
        column, equals, value = text.partition("=")
        if not equals or not column.strip():
            raise InvalidInput(
                f'{flag} "{text}" is not COLUMN=VALUE.', f"Write it like {flag} Newsletter=yes."
            )
        matches.append(Match(column, value))
    return matches


def column_key(heading: str) -> str:
    """Returns the form in which headings are compared."""
    key = normalise(heading).replace(" ", "")
    if heading.startswith("@"):
        return f"@{key}"
    return key


def same_column(heading: str, other: str) -> bool:
    return column_key(heading) == column_key(other)


def value_key(cell: str) -> str:
    """Returns the form in which a cell is compared with an option's value."""
    return _comparable(as_option(cell))


def as_option(cell: str) -> str:
    """Returns the option's value that names this cell's text and no other."""
    if _comparable(cell) == ANY:
        return _ASTERISK
    return one_line(cell)


def _comparable(value: str) -> str:
    return fold(one_line(normalize("NFKC", value)))


def _is_among(cell: str, values: frozenset[str]) -> bool:
    if not values:
        return False
    if cell and ANY in values:
        return True
    return value_key(cell) in values


def _values_for(matches: Iterable[Match], heading: str) -> frozenset[str]:
    return frozenset(_comparable(value) for column, value in matches if same_column(column, heading))
