"""The first reading of a list, which finds each table's columns and what their values are like."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from notifier.core.errors import FileError
from notifier.core.files.table_files import HEADER_WITHIN, Table, column_name
from notifier.subscribers.lists import vocabulary
from notifier.subscribers.lists.column_profiles import Profile
from notifier.subscribers.lists.known_exports import ADDRESS_NAMES, Layout, layout_of
from notifier.subscribers.lists.list_options import ListOptions
from notifier.subscribers.lists.list_tables import FILE, PLACES, SHEET, ListTable

_BATCH = 2000


@dataclass(eq=False)
class Column:
    """One column of a table, or one of its places, with what its values are like."""

    table: "Surveyed"
    # Its position among a row's cells.
    at: int
    # What options and reports call it. A repeated heading has a number here.
    heading: str
    # What the file calls it.
    given_heading: str
    profile: Profile

    @cached_property
    def name(self) -> str:
        """The heading as a key, such as "email_address"."""
        return column_name(self.given_heading)

    @cached_property
    def phrase(self) -> str:
        """The heading as plain words, such as "email address"."""
        return vocabulary.normalise(self.given_heading)

    @property
    def core(self) -> str:
        """The heading without its filler, such as "unsubscribed" for "Unsubscribed on"."""
        return vocabulary.core(self.phrase)

    def has_word(self, words: set[str]) -> bool:
        """Returns whether the heading has one of these words."""
        return not words.isdisjoint(self.phrase.split())

    @property
    def is_place(self) -> bool:
        """Whether we added it to say where a row stands, such as in which file."""
        return self.heading in PLACES

    @property
    def neighbours(self) -> list["Column"]:
        """The table's other columns, without the places."""
        return [column for column in self.table.own_columns if column is not self]


@dataclass(eq=False)
class Surveyed:
    """A file or sheet after its first reading."""

    file: Table
    columns: list[Column] = field(default_factory=list)
    # Those that could be the address. With none the table is not read, and with several we ask.
    addresses: list[Column] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return self.columns[0].profile.rows

    @property
    def own_columns(self) -> list[Column]:
        """The columns that the file has, without the places."""
        return self.columns[: -len(PLACES)]

    @cached_property
    def layout(self) -> Layout:
        return layout_of([column.name for column in self.own_columns])

    @cached_property
    def evident_addresses(self) -> list[Column]:
        """The columns that could be the address, by their headings or else by their values."""
        holding = [column for column in self.own_columns if column.profile.holds_addresses]
        candidates = holding or self.own_columns
        for name in ADDRESS_NAMES:
            named = [column for column in candidates if column.name == name]
            if not named:
                continue
            if all(column.profile == named[0].profile for column in named):  # they are copies
                return named[:1]
            return named
        return holding


def survey(
    sources: Iterable[ListTable], name: str, *, options: ListOptions, progress: Callable[[int], None]
) -> list[Surveyed]:
    """Returns every table of the list. Raises FileError if none of them has a header or an address."""
    tables = [_survey(source, options, progress) for source in sources]
    if not any(table.own_columns for table in tables):
        raise FileError(
            f'{name} has no header with an "email" column, and no address in its first {HEADER_WITHIN} rows.',
            'Check that it is the list, and give its addresses the heading "email".',
            hint="Or name their column with --email-column.",
        )
    if len(tables) > 1:
        for table in tables:
            _forget_empty_address_columns(table)
    return tables


def _forget_empty_address_columns(table: Surveyed) -> None:
    """Leaves a table unread if its rows hold no address. An export's list of its fields says "email" too."""
    if not table.rows:
        return
    if not any(column.profile.addresses for column in table.addresses):
        table.addresses = []


def _survey(source: ListTable, options: ListOptions, progress: Callable[[int], None]) -> Surveyed:
    table = Surveyed(source.table)
    table.columns = [_column(table, source, at=at, options=options) for at in range(len(source.headings))]
    while rows := list(islice(source.rows, _BATCH)):
        cells_by_column = zip(*(row.cells for row in rows), strict=True)
        for column, cells in zip(table.columns, cells_by_column, strict=True):
            column.profile.add(cells, rows)
        progress(len(rows))
    chosen = [column for column in table.own_columns if options.names_as_address(column.heading)]
    table.addresses = chosen or table.evident_addresses
    return table


def _column(table: Surveyed, source: ListTable, *, at: int, options: ListOptions) -> Column:
    heading = source.headings[at]
    profile = Profile(wanted=options.answer_for(heading).values)
    # A table has its names even if it has no rows.
    if heading == FILE:
        profile.values[source.file] = 0
    if heading == SHEET:
        profile.values[source.sheet] = 0
    given_heading = "".join(source.table.headings[at : at + 1]).strip()
    return Column(table, at, heading=heading, given_heading=given_heading or heading, profile=profile)
