"""The second reading of a list, which makes a person of each row. Columns of no use are dropped here."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import tzinfo
from typing import NamedTuple

from notifier.core import addresses
from notifier.core.errors import FileError, InvalidInput
from notifier.core.files.decoding import UNREADABLE
from notifier.core.files.safe_cells import restore
from notifier.core.files.table_files import Row
from notifier.core.files.written_dates import DateOrder, parse_time
from notifier.core.follows import Cadence
from notifier.core.text import one_line, shorten
from notifier.subscribers.lists import date_orders, vocabulary
from notifier.subscribers.lists.column_plan import Plan
from notifier.subscribers.lists.column_rules import Role
from notifier.subscribers.lists.list_tables import PLACES, ListTable
from notifier.subscribers.lists.row_choices import read_choices
from notifier.subscribers.lists.row_verdicts import MAILABLE, PASSED_OVER, Judge, RowVerdict
from notifier.subscribers.lists.shown_values import say_value
from notifier.subscribers.lists.vocabulary import UNKNOWN

_NAME_AND_ADDRESS = re.compile(r"([^<>]*)<([^<>]+)>")
_IN_AN_ADDRESS = r'[^\s@,;:/<>()\[\]"#]'
_ADDRESS_IN_TEXT = re.compile(rf"(?<!{_IN_AN_ADDRESS}){_IN_AN_ADDRESS}+@{_IN_AN_ADDRESS}+")


class Person(NamedTuple):
    """What we keep of a row. Times are in ISO form, or blank."""

    email: str
    status: str = MAILABLE.status
    # What the file said, where that makes them not mailable.
    because: str = ""
    # The file has a time at which they confirmed.
    proven: bool = False
    follows: str = ""
    cadence: str = Cadence.EACH.value
    consented_at: str = ""
    left_at: str = ""
    paused_until: str = ""
    source: str = ""
    wording: str = ""


class Refused(NamedTuple):
    """A row that gives no person."""

    reason: str
    # What the row held, by which its owner can find it.
    held: str


class RowParser:
    """Reads the rows of one table by its plan."""

    def __init__(self, plan: Plan, date_order: DateOrder | None, zone: tzinfo) -> None:
        self._date_order = date_order
        self._zone = zone
        self._rows_surveyed = plan.table.rows
        self._judge = Judge(plan)
        # The rest are positions among a row's cells.
        self._address = plan.table.addresses[0].at
        self._kept = {one.column.name: one.column.at for one in plan.columns if one.role is Role.KEPT}
        consent_times = [one.column for one in plan.columns if one.role is Role.CONSENT_TIME]
        self._proof = [column.at for column in consent_times if _is_proof(column.name)]
        # A time of confirmation is preferred.
        self._consent = self._proof + [column.at for column in consent_times]
        self._left = [one.column.at for one in plan.columns if date_orders.holds_time_of_leaving(one)]

    def read(self, source: ListTable) -> Iterator[tuple[int, Person | Refused]]:
        """Yields the line and result of each row, and of each line above the header that holds an address.

        Raises FileError if the rows are not those that the plan was made for.
        """
        for line, cells in source.table.above_header:
            if any(map(vocabulary.ADDRESS.search, cells)):
                yield line, Refused("it stands above the header", _held(cells))
        rows_read = 0
        for row in source.rows:
            rows_read += 1
            try:
                yield row.line, self._read_row(row)
            except InvalidInput as error:
                for result in self._read_flawed_row(row, error):
                    yield row.line, result
        if rows_read != self._rows_surveyed:
            raise FileError(
                f"{source.table.name} changed while we read it.", "Import it once it is complete."
            )

    def _read_row(self, row: Row) -> Person | Refused:
        name, email = _name_and_address(row.cells[self._address])
        verdict = self._judge.verdict(row.cells, beside_the_address=name)
        if verdict.status == PASSED_OVER:
            return Refused(verdict.because, email)
        if verdict is not MAILABLE:
            return self._person_who_is_out(email, verdict, row.cells)
        if row.flaw:
            raise row.flaw
        return self._person(email, verdict, row.cells)

    def _read_flawed_row(self, row: Row, error: InvalidInput) -> Sequence[Person | Refused]:
        leavers = self._leavers_in_a_flawed_cell(row)
        if leavers:
            return leavers
        own_cells = row.cells[: -len(PLACES)]
        return [Refused(error.message.rstrip("."), _held(own_cells))]

    def _leavers_in_a_flawed_cell(self, row: Row) -> list[Person]:
        """Returns the people in a cell such as "ann@example.org (by phone)", if the row is out.

        Another row may list them plainly, and would otherwise subscribe them.
        """
        cell = row.cells[self._address]
        remark = _ADDRESS_IN_TEXT.sub("", cell).strip()
        verdict = self._judge.verdict(row.cells, beside_the_address=remark)
        if verdict is MAILABLE or verdict.status == PASSED_OVER:
            return []
        people = []
        for typed in _ADDRESS_IN_TEXT.findall(cell):
            with suppress(InvalidInput):
                email = addresses.parse(_readable(typed.rstrip(".")))
                people.append(Person(email, status=UNKNOWN, because=verdict.because))
        return people

    def _person_who_is_out(self, email: str, verdict: RowVerdict, cells: Sequence[str]) -> Person:
        """Returns the person with what is readable in their row. A flaw must not hide that they left."""
        try:
            person = self._person(email, verdict, cells)
        except InvalidInput:
            person = Person(email, status=verdict.status, because=verdict.because)
        try:
            return person._replace(left_at=self._time(_first_time(cells, self._left)))
        except InvalidInput:
            return person

    def _person(self, email: str, verdict: RowVerdict, cells: Sequence[str]) -> Person:
        kept = {name: _readable(cells[at]) for name, at in self._kept.items() if cells[at]}
        if not kept and not self._consent:
            return Person(email, verdict.status, verdict.because)
        follows, cadence = read_choices(
            topics=kept.get("topics", ""), cards=kept.get("cards", ""), cadence=kept.get("cadence", "")
        )
        return Person(
            email=email,
            status=verdict.status,
            because=verdict.because,
            proven=bool(_first_time(cells, self._proof)),
            follows=follows,
            cadence=cadence,
            consented_at=self._time(_first_time(cells, self._consent)),
            paused_until=self._time(kept.get("paused_until", "")),
            source=_as_typed(kept.get("consent_source", "")),
            wording=_as_typed(kept.get("consent_wording", "")),
        )

    def _time(self, text: str) -> str:
        """Returns the time in ISO form, or a blank for a blank. Raises InvalidInput if it is unclear."""
        if not text:
            return ""
        try:
            return parse_time(text, self._date_order, self._zone).isoformat()
        except ValueError:
            raise InvalidInput(
                f"{say_value(text)} is not a clear date.", "Write it like 2026-04-03."
            ) from None


def _is_proof(name: str) -> bool:
    """Returns whether a time under this heading shows that someone confirmed, and did not just sign up."""
    return name == "consented_at" or "confirm" in name


def _name_and_address(cell: str) -> tuple[str, str]:
    """Splits "Ann Lee <ann@example.org>". The name may be blank. Raises InvalidInput."""
    typed = restore(cell.strip(" \xa0\u200b\ufeff"))
    if not typed:
        raise InvalidInput("There is no address.", "Fill it in.")
    if typed.startswith("#"):
        raise InvalidInput("It is commented out.", "")
    name = ""
    if "<" in typed:  # quicker than the pattern, and most cells have no name
        match = _NAME_AND_ADDRESS.fullmatch(typed)
        if match:
            name, typed = match.groups()
    bare = _readable(typed).removeprefix("mailto:").rstrip(",;")
    return name, addresses.parse(bare)


def _readable(text: str) -> str:
    """Returns the text as it is. Raises InvalidInput if part of it could not be decoded."""
    if UNREADABLE in text:
        raise InvalidInput(f"{say_value(text)} is not in the file's encoding.", "Save the file as UTF-8.")
    return text


def _as_typed(cell: str) -> str:
    if not cell:
        return ""
    return one_line(restore(cell))


def _first_time(cells: Sequence[str], positions: Sequence[int]) -> str:
    """Returns the first of these cells that could be a time, or a blank."""
    for at in positions:
        cell = cells[at]
        if cell.startswith(("19", "20")):
            return cell
        value = vocabulary.normalise(cell)
        if value not in vocabulary.NOTHING and not vocabulary.is_flag(value):
            return cell
    return ""


def _held(cells: Sequence[str]) -> str:
    return shorten(one_line(", ".join(filter(None, cells))), 100)
