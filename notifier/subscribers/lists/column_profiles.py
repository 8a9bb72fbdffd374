"""What one column's values are like. A profile stays small, however long the list is."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from notifier.core.files.table_files import Row
from notifier.subscribers.lists import vocabulary
from notifier.subscribers.lists.list_options import ANY, value_key
from notifier.subscribers.lists.vocabulary import ADDRESS, NOTHING, normalise

MOST_VALUES = 2000
# A column of dates soon has that many, so there is more room for the remarks among them.
_MOST_REMARKS = 200
# In a shorter list, even a status may differ in every row.
_ROWS_TO_TELL = 20
_NEARLY_ALL = 0.95
# A name, a number or a link is short. More than four words, or a long run of another script, is free text.
_MOST_SPACES = 3
_MOST_LETTERS = 40
_ONE_TOKEN = re.compile(r"[!-~]+")


@dataclass
class Profile:
    """The counts of one column. Add every row before reading a property, since some are cached."""

    # The values that options name are counted even when there are too many others.
    wanted: Collection[str] = ()
    rows: int = 0
    # The first MOST_VALUES different ones, with their counts, and for each a row that has it.
    values: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    # How many cells hold an address, and how many repeat a cell of their batch.
    addresses: int = 0
    repeats: int = 0
    has_free_text: bool = False
    speaks_of_leaving: bool = False
    # A value whose reading depends on the file's encoding. A name before an address does not count.
    beyond_ascii: str = ""

    def add(self, cells: Sequence[str], rows: Sequence[Row]) -> None:
        """Takes in a batch of rows, given this column's cell of each."""
        counts = Counter(cells)
        self.rows += len(cells)
        self.repeats += len(cells) - len(counts)
        for value in self._to_count(counts):
            if value not in self.values:
                self.examples[value] = _example(rows[cells.index(value)])
            self.values[value] += counts[value]
        self._note_text(counts)

    def _to_count(self, counts: Counter[str]) -> list[str]:
        """Returns the batch's values that we count: those we have, and new ones while there is room."""
        known = [value for value in counts if value in self.values]
        new = [value for value in counts if value not in self.values]
        room = max(0, MOST_VALUES - len(self.values))
        surplus = new[room:]
        wanted = filter(self._must_be_counted, surplus)
        remarks = self._remarks_among_dates(surplus)
        extra = dict.fromkeys([*wanted, *remarks])
        return [*known, *new[:room], *extra]

    def _remarks_among_dates(self, surplus: list[str]) -> list[str]:
        """Returns the values that hold words, if the column began with dates and there is room for them."""
        room = MOST_VALUES + _MOST_REMARKS - len(self.values)
        if room <= 0 or not surplus:
            return []
        if not any(map(vocabulary.is_date, islice(self.values, 10))):
            return []
        return list(filter(vocabulary.words_beside_a_date, surplus))[:room]

    def _must_be_counted(self, value: str) -> bool:
        if not value:
            return True
        if not self.wanted:
            return False
        return value_key(value) in self.wanted

    def _note_text(self, counts: Counter[str]) -> None:
        text = "\n".join(counts)
        if "@" in text:
            self.addresses += sum(counts[value] for value in filter(ADDRESS.search, counts))
        if not self.has_free_text:
            self.has_free_text = any(map(_is_free_text, counts))
        if not self.speaks_of_leaving and self.addresses < self.rows:
            self.speaks_of_leaving = vocabulary.speaks_of_leaving(text)
        if not self.beyond_ascii and not text.isascii():
            self.beyond_ascii = _first_beyond_ascii(counts)

    def has(self, option_value: str) -> bool:
        """Returns whether some row has a value that an option names."""
        if option_value == ANY:
            return not self.is_blank
        return option_value in map(value_key, self.values)

    @property
    def uncounted(self) -> int:
        """The number of rows whose values are not among `values`."""
        return self.rows - self.values.total()

    @cached_property
    def filled(self) -> list[str]:
        """The different values, less those that stand for nothing, such as "n/a"."""
        return [value for value in self.values if normalise(value) not in NOTHING]

    @cached_property
    def words(self) -> set[str]:
        """The filled values, normalised."""
        return set(map(normalise, self.filled))

    @cached_property
    def blanks(self) -> int:
        """The number of counted rows whose value stands for nothing, such as a blank or "n/a"."""
        return self.values.total() - sum(self.values[value] for value in self.filled)

    @property
    def is_blank(self) -> bool:
        return not any(self.values)

    @property
    def holds_addresses(self) -> bool:
        """Whether at least a third of the filled cells hold an address."""
        if not self.addresses:
            return False
        filled_rows = self.rows - self.blanks
        return self.addresses * 3 >= filled_rows

    @cached_property
    def holds_dates(self) -> bool:
        """Whether most of the different values are dates."""
        return sum(map(vocabulary.is_date, self.filled)) * 2 > len(self.filled)

    @property
    def holds_flags(self) -> bool:
        """Whether it has values, and each is a yes or a no."""
        if not self.words:
            return False
        return all(map(vocabulary.is_flag, self.words))

    @property
    def differs_in_nearly_every_row(self) -> bool:
        if self.rows < _ROWS_TO_TELL:
            return False
        different = self.rows - self.repeats
        return different >= _NEARLY_ALL * self.rows


def _is_free_text(value: str) -> bool:
    if value.count(" ") > _MOST_SPACES:
        return True
    return len(value) > _MOST_LETTERS and not _ONE_TOKEN.fullmatch(value)


def _first_beyond_ascii(values: Iterable[str]) -> str:
    """Returns the first value that is not ASCII, without any name before its address, or else a blank."""
    for value in values:
        _name, _, without_name = value.rpartition("<")
        if not without_name.isascii():
            return without_name
    return ""


def _example(row: Row) -> str:
    for cell in row.cells:
        if "@" in cell:
            return f"line {row.line}, {cell[:80]}"
    return f"line {row.line}"
