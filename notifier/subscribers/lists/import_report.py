"""The report of an import, which accounts for every table, column and row of the file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from notifier.core.errors import FileError
from notifier.core.text import count, listing
from notifier.subscribers.lists import cell_checks
from notifier.subscribers.lists.column_plan import ColumnPlan, Plan
from notifier.subscribers.lists.column_profiles import Profile
from notifier.subscribers.lists.column_rules import Role
from notifier.subscribers.lists.list_options import ANY
from notifier.subscribers.lists.list_tables import PLACES
from notifier.subscribers.lists.open_questions import Question
from notifier.subscribers.lists.scratch_table import Scratch, Skipped
from notifier.subscribers.lists.shown_values import Value

_IGNORED = "ignored"
_MEANINGS = {
    Role.ADDRESS: "the address",
    Role.STATUS: "says who is in and who is out",
    Role.LEAVING: "says who is out",
    Role.CONSENT: "says who agreed",
    Role.CONSENT_TIME: "the time of consent",
    Role.LEAVING_TIME: "the time of leaving",
    Role.KEPT: "kept",
    Role.UNCLEAR: "not understood",
    Role.IGNORED: _IGNORED,
}
_TAKEN_FOR = {"list": "", "leavers": " of people who are out", "passed-over": ", passed over"}
_MOST_COUNTS = 12

TakenFor = Literal["list", "leavers", "passed-over", "not-read"]


@dataclass(frozen=True)
class ColumnReport:
    """What the import took one column for."""

    heading: str
    role: Role
    meaning: str
    # The counts of its values, if they are few and may be why someone is out.
    values: dict[str, int]
    profile: Profile


@dataclass(frozen=True)
class TableReport:
    """What the import took one file or sheet for, and each of its columns."""

    name: str
    rows: int
    taken_for: TakenFor
    columns: list[ColumnReport]

    def in_words(self) -> list[str]:
        """Returns lines of text: one for the table, and then what its columns mean."""
        if self.taken_for == "not-read":
            return [f"{self.name}: not read, since we found no addresses in it."]
        lines = [f"{self.name}: {count(self.rows, 'row')}{_TAKEN_FOR[self.taken_for]}"]
        ignored = []
        for column in self.columns:
            if column.meaning != _IGNORED:
                lines.append(f"  {column.heading}: {column.meaning}")
            elif column.heading not in PLACES:
                ignored.append(column.heading)
        if ignored:
            lines.append(f"  Ignored: {', '.join(ignored)}")
        return lines


@dataclass
class ImportReport:
    """What an import did, or would do.

    `rows` is the sum of `added`, `asked`, `unchanged`, `suppressed`, `unsubscribed` and `left_out`.
    """

    dry_run: bool
    layouts: list[str]
    tables: list[TableReport]
    questions: list[Question]
    rows: int = 0
    added: int = 0
    asked: int = 0
    unchanged: int = 0
    # Leavers who are new to us, and current readers who leave.
    suppressed: int = 0
    unsubscribed: int = 0
    left_out: int = 0
    # Of those added or asked.
    without_proof: int = 0
    # What follows from the import for some readers, and is not in the counts.
    warnings: list[str] = field(default_factory=list)
    scratch: Scratch = field(default_factory=Scratch)

    @classmethod
    def of(cls, plans: Sequence[Plan], questions: list[Question], *, dry_run: bool) -> "ImportReport":
        """Returns what can be said before any row is judged."""
        read = [plan for plan in plans if plan.table.addresses and not plan.passed_over]
        return cls(
            dry_run=dry_run,
            layouts=list(dict.fromkeys(plan.table.layout.name for plan in read)),
            tables=[_table(plan, among_several=len(plans) > 1) for plan in plans],
            questions=questions,
        )

    @property
    def unsettled(self) -> list[Question]:
        """The questions that the options do not answer."""
        return [question for question in self.questions if not question.answered]

    @property
    def skipped(self) -> Iterator[Skipped]:
        """The rows behind `suppressed`, `unsubscribed` and `left_out`. They may be millions."""
        return self.scratch.skipped()

    def in_words(self) -> list[str]:
        """Returns the counts as sentences."""
        amounts = {
            "asked to confirm": self.asked,
            "already known": self.unchanged,
            "kept as suppressions": self.suppressed,
            "left out, each with its line and reason": self.left_out,
        }
        lines = [f"Read {count(self.rows, 'row')} ({listing(self.layouts)}): {self.added:,} subscribed."]
        lines += [f"{number:,} {what}." for what, number in amounts.items() if number]
        leavers = count(self.unsubscribed, "current reader")
        if self.dry_run:
            lines.append(f"{leavers} would leave.")
        else:
            lines.append(f"{leavers} left through this import.")
        if self.without_proof:
            lines.append(f"The file has no proof of confirmation for {self.without_proof:,} of the new ones.")
        return lines


class Unsettled(FileError):
    """Nobody was imported, since the file raises questions. `report` has them."""

    def __init__(self, report: ImportReport) -> None:
        causes = [question.cause for question in report.unsettled]
        super().__init__(" ".join(["Nobody was imported.", *causes]), "Answer this, and import again.")
        self.report = report


def _table(plan: Plan, *, among_several: bool) -> TableReport:
    shown = []
    for one in plan.columns:
        tells_it_apart = among_several and one is plan.own_name
        if tells_it_apart or _is_worth_showing(one):
            shown.append(_column(one))
    return TableReport(name=plan.name, rows=plan.table.rows, taken_for=_taken_for(plan), columns=shown)


def _taken_for(plan: Plan) -> TakenFor:
    if not plan.table.addresses:
        return "not-read"
    if plan.subscribes or not plan.table.rows:
        return "list"
    if plan.is_left_out or plan.table.file.hidden:
        return "passed-over"
    return "leavers"


def _is_worth_showing(one: ColumnPlan) -> bool:
    column = one.column
    if column.is_place:
        return one.meaning.role is not Role.IGNORED or bool(one.answer.values)
    # A stray separator adds a column with no heading and no values.
    has_a_heading = any(column.table.file.headings[column.at : column.at + 1])
    return has_a_heading or not column.profile.is_blank


def _column(one: ColumnPlan) -> ColumnReport:
    role = one.role
    if role is Role.UNCLEAR and one.answer.values:
        role = Role.IGNORED
    return ColumnReport(
        heading=one.column.heading,
        role=role,
        meaning=_meaning(one, role),
        values=_counts(one),
        profile=one.column.profile,
    )


def _meaning(one: ColumnPlan, role: Role) -> str:
    parts = []
    if role is not Role.IGNORED:
        parts.append(_MEANINGS[role])
    if one.answer.only:
        parts.append(f"only rows with {_said(one.answer.only)}")
    if one.answer.excepted:
        parts.append(f"not rows with {_said(one.answer.excepted)}")
    if parts:
        return "; ".join(parts)
    if one.check is cell_checks.remark:
        return 'ignored, but for words such as "unsubscribe"'
    return _IGNORED


def _said(values: frozenset[str]) -> str:
    return listing([Value(option, rows=0).label() for option in sorted(values)], _MOST_COUNTS)


def _counts(one: ColumnPlan) -> dict[str, int]:
    """Returns how many rows have each of the commonest values. Personal values stay out of the report."""
    profile = one.column.profile
    if _is_personal(one):
        return {}
    if profile.holds_dates:
        blanks = profile.values[""]
        return {ANY: profile.rows - blanks, "": blanks}
    if profile.is_blank:
        return {}
    return dict(profile.values.most_common(_MOST_COUNTS))


def _is_personal(one: ColumnPlan) -> bool:
    """Returns whether it may hold names or the like, and no option sorts the rows by it."""
    if one.column.is_place or one.answer.values:
        return False
    return one.meaning.role in (Role.ADDRESS, Role.IGNORED)
