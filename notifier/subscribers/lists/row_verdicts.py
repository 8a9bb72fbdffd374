"""Decides from all of a row's cells whether its person may be mailed."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from notifier.core.states import Status
from notifier.subscribers.directory import PENDING
from notifier.subscribers.lists import cell_checks
from notifier.subscribers.lists.column_plan import ColumnPlan, Plan
from notifier.subscribers.lists.column_rules import Role
from notifier.subscribers.lists.list_tables import FILE, HIDDEN, SHEET, TITLE
from notifier.subscribers.lists.shown_values import say_value
from notifier.subscribers.lists.vocabulary import UNKNOWN, speaks_of_leaving

# The row does not count, and has nothing against another row with the same address.
PASSED_OVER = "passed over"
# Where a row, or two rows, say several things, the latest in this list holds.
FIRMNESS = (
    PASSED_OVER,
    Status.ACTIVE,
    PENDING,
    UNKNOWN,
    Status.BOUNCED,
    Status.UNSUBSCRIBED,
    Status.COMPLAINED,
)

_PLACE_NAMES = {FILE: "its file", SHEET: "its sheet", TITLE: "the title above it", HIDDEN: '"hidden"'}


class RowVerdict(NamedTuple):
    """A row's status, which is one of FIRMNESS, and what in the row gave it."""

    status: str
    because: str


MAILABLE = RowVerdict(str(Status.ACTIVE), "")
_IS_HIDDEN = RowVerdict(UNKNOWN, "the row is hidden")


class Judge:
    """Judges the rows of one table."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        deciding = [one for one in plan.columns if one.check or one.answer.values]
        self._cell_judges = [(one.column.at, _cell_judge(one)) for one in deciding]
        self._filtered_places = [place for place in plan.places if place.answer.values]

    def verdict(self, cells: Sequence[str], beside_the_address: str) -> RowVerdict:
        """Returns the firmest thing that any cell says, or MAILABLE if none has anything against the row."""
        verdicts = []
        for at, judge in self._cell_judges:
            verdict = judge(cells[at])
            if verdict:
                verdicts.append(verdict)
        if beside_the_address and speaks_of_leaving(beside_the_address):
            because = f"beside the address it says {say_value(beside_the_address)}"
            verdicts.append(RowVerdict(UNKNOWN, because))
        if self._plan.passed_over:
            because = f"its file or sheet is passed over, since {self._plan.passed_over}"
            return _outside_the_list([*verdicts, RowVerdict(PASSED_OVER, because)])
        for place in self._filtered_places:
            if place.answer.leaves_out(cells[place.column.at]):
                return _outside_the_list(verdicts)
        if not verdicts:
            return MAILABLE
        return _firmest(verdicts)


def _cell_judge(one: ColumnPlan) -> Callable[[str], RowVerdict | None]:
    """Returns a function that judges a cell of this column. It is cached, since most values repeat."""
    return lru_cache(maxsize=1024)(partial(_verdict_of_cell, one))


def _firmest(verdicts: Sequence[RowVerdict]) -> RowVerdict:
    return max(verdicts, key=lambda verdict: FIRMNESS.index(verdict.status))


def _outside_the_list(verdicts: Sequence[RowVerdict]) -> RowVerdict:
    """Returns the verdict on a row of another list, which can keep its address out but suppresses nobody."""
    firmest = _firmest([verdict for verdict in verdicts if verdict is not _IS_HIDDEN])
    if firmest.status == PASSED_OVER:
        return firmest
    return RowVerdict(UNKNOWN, firmest.because)


def _verdict_of_cell(one: ColumnPlan, cell: str) -> RowVerdict | None:
    """Returns why this cell keeps its row out, or None if it has nothing against the row."""
    status = one.status_of(cell)
    if one.answer.leaves_out(cell):
        because = f"{_what_it_holds(one, cell)}, which you left out"
        if status is None and _is_in_another_segment(one, cell):
            return RowVerdict(PASSED_OVER, because)
        return RowVerdict(UNKNOWN, because)
    if status is None:
        return None
    if one.check is cell_checks.hidden:
        return _IS_HIDDEN
    if one.check is cell_checks.whole_file:
        return RowVerdict(str(status), f"the file has {one.column.heading}, so it lists people who are out")
    return RowVerdict(str(status), _what_it_holds(one, cell))


def _is_in_another_segment(one: ColumnPlan, cell: str) -> bool:
    """Returns whether the row is out only because an option chose another sheet, town or the like.

    That says nothing against a person who is also listed under the chosen one.
    """
    if one.answer.excepts(cell):
        return False
    if one.column.heading in (FILE, SHEET):
        return True
    return one.meaning.role in (Role.IGNORED, Role.KEPT)


def _what_it_holds(one: ColumnPlan, cell: str) -> str:
    heading = one.column.heading
    return f"{_PLACE_NAMES.get(heading, heading)} is {say_value(cell, 60)}"
