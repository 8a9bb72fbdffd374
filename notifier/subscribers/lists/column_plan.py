"""Joins what the rules say of each column with the answers that were given."""

from collections.abc import Sequence
from dataclasses import dataclass

from notifier.core.errors import InvalidInput
from notifier.core.text import listing, suggestion
from notifier.subscribers.lists import cell_checks, place_names
from notifier.subscribers.lists.column_rules import Meaning, Role, meaning_of
from notifier.subscribers.lists.known_exports import PLAIN
from notifier.subscribers.lists.list_options import Answer, ListOptions, column_key, same_column, value_key
from notifier.subscribers.lists.list_survey import Column, Surveyed
from notifier.subscribers.lists.list_tables import FILE, SHEET
from notifier.subscribers.lists.vocabulary import LEFT, UNKNOWN, normalise

# The `field` of an error about what the options say of columns.
COLUMNS = "columns"


@dataclass
class ColumnPlan:
    """How one column is read."""

    column: Column
    meaning: Meaning
    answer: Answer
    # It is ignored by an option, so its own meaning no longer holds.
    switched_off: bool = False

    @property
    def role(self) -> Role:
        if self.switched_off:
            return Role.IGNORED
        return self.meaning.role

    @property
    def check(self) -> cell_checks.Check | None:
        """The check that its cells must pass, if there is one."""
        if self.switched_off and not self.meaning.always:
            return None
        if self.meaning.check is cell_checks.remark and not self.column.profile.speaks_of_leaving:
            return None
        return self.meaning.check

    def status_of(self, cell: str) -> str | None:
        """Returns the status that this cell gives its row, or None if it has nothing against the row."""
        if self.check is None:
            return None
        status = self.check(self.column, cell)
        if status == UNKNOWN and self._is_vouched_for(cell):
            return None
        return status

    def _is_vouched_for(self, cell: str) -> bool:
        """Returns whether an option chose this value, which settles our doubt about it.

        No choice can undo a plain "unsubscribed" in a cell.
        """
        if value_key(cell) not in self.answer.only:
            return False
        return self.column.is_place or normalise(cell) not in LEFT


@dataclass
class Plan:
    """How one table is read."""

    table: Surveyed
    columns: list[ColumnPlan]
    # Why its rows subscribe nobody, if the table as a whole is not the list.
    passed_over: str = ""

    @property
    def name(self) -> str:
        return self.table.file.name

    @property
    def places(self) -> list[ColumnPlan]:
        """The columns that say where a row stands, such as its file and its sheet."""
        return [one for one in self.columns if one.column.is_place]

    @property
    def own_name(self) -> ColumnPlan:
        """The place that tells this table from the others in its upload."""
        file = self.table.file
        if file.sheet and not file.member:
            [place] = self.headed(SHEET)
        else:
            [place] = self.headed(FILE)
        return place

    def headed(self, heading: str) -> list[ColumnPlan]:
        """Returns the columns that an option would name by this heading."""
        return [one for one in self.columns if same_column(one.column.heading, heading)]

    @property
    def is_left_out(self) -> bool:
        """Whether it is passed over, or an option leaves out all of it."""
        if self.passed_over:
            return True
        return any(_leaves_out_every_row(place) for place in self.places)

    @property
    def lists_people_who_are_out(self) -> bool:
        """Whether its place, or a column that marks the whole file, keeps out every row."""
        if any(one.check is cell_checks.whole_file for one in self.columns):
            return True
        return any(_keeps_out_every_row(place) for place in self.places)

    @property
    def subscribes(self) -> bool:
        """Whether any of its rows could become a subscriber."""
        if not self.table.addresses or not self.table.rows:
            return False
        if self.is_left_out:
            return False
        return not self.lists_people_who_are_out


def make_plans(tables: Sequence[Surveyed], options: ListOptions) -> list[Plan]:
    """Returns a plan for each table.

    Raises InvalidInput if an option names what the file does not have, or if no column holds addresses.
    """
    _check_options(tables, options)
    plans = [_plan(table, options) for table in tables]
    _switch_off_ignored_columns(plans)
    lists = [plan for plan in plans if plan.subscribes]
    has_known_export = any(plan.table.layout is not PLAIN for plan in lists)
    for plan in lists:
        lacking = [heading for heading, _ in options.only if not plan.headed(heading)]
        if lacking:
            plan.passed_over = f'it has no column "{lacking[0]}" to choose rows by'
        elif has_known_export and _holds_an_exports_records(plan):
            plan.passed_over = "it holds the export's other records"
    return plans


def _plan(table: Surveyed, options: ListOptions) -> Plan:
    columns = [
        ColumnPlan(column, meaning_of(column), options.answer_for(column.heading)) for column in table.columns
    ]
    return Plan(table, columns)


def _switch_off_ignored_columns(plans: Sequence[Plan]) -> None:
    """Switches off the columns that an option ignores.

    An option names a heading in every table, so it may reach further than its author means. To ignore the
    sheet name "Cleaned" must not switch off the sheet name "Unsubscribed" beside it.
    """
    every = [one for plan in plans for one in plan.columns]
    unclear = {column_key(one.column.heading) for one in every if one.meaning.role is Role.UNCLEAR}
    for one in every:
        if not one.answer.ignored:
            continue
        is_one_of_several_names = one.column.heading in (FILE, SHEET) and len(plans) > 1
        if is_one_of_several_names or column_key(one.column.heading) in unclear:
            one.switched_off = one.meaning.role is Role.UNCLEAR
        else:
            one.switched_off = True


def _holds_an_exports_records(plan: Plan) -> bool:
    """Returns whether the table is named like "opens.csv", and no option has chosen it by that name."""
    if plan.table.layout is not PLAIN:
        return False
    if plan.own_name.answer.only:
        return False
    return place_names.is_name_of_records(plan.own_name.column)


def _leaves_out_every_row(place: ColumnPlan) -> bool:
    values = place.column.profile.values
    if not values:
        return False
    return all(map(place.answer.leaves_out, values))


def _keeps_out_every_row(place: ColumnPlan) -> bool:
    values = place.column.profile.values
    if not values:
        return False
    return all(map(place.status_of, values))


def _check_options(tables: Sequence[Surveyed], options: ListOptions) -> None:
    """Raises InvalidInput if an option names an absent column or value, or there are no addresses."""
    every = [column for table in tables for column in table.columns]
    for heading in options.columns():
        if not _headed(heading, every):
            raise _no_such_column(heading, every)
    for heading, value in options.only:
        named = _headed(heading, every)
        if not _has_any(named, options.answer_for(heading).only):
            raise _no_such_value(heading, value, named)
    if not any(table.addresses for table in tables):
        raise InvalidInput(
            "No column of the file holds addresses.",
            'Give the right one the heading "email".',
            hint="Or name it with --email-column.",
        )


def _headed(heading: str, columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if same_column(column.heading, heading)]


def _has_any(columns: Sequence[Column], values: frozenset[str]) -> bool:
    return any(column.profile.has(value) for column in columns for value in values)


def _no_such_value(heading: str, value: str, named: Sequence[Column]) -> InvalidInput:
    present = dict.fromkeys(f'"{cell}"' for column in named for cell in column.profile.values)
    return InvalidInput(
        f'No row has "{value}" under "{heading}".', f"Choose among {listing(list(present), 12)}.", COLUMNS
    )


def _no_such_column(heading: str, every: Sequence[Column]) -> InvalidInput:
    headings = [column.heading for column in every]
    own = dict.fromkeys(f'"{column.heading}"' for column in every if not column.is_place)
    return InvalidInput(
        f'The file has no column "{heading}".{suggestion(heading, headings)}',
        f"It has {listing(list(own), 20)}.",
        COLUMNS,
    )
