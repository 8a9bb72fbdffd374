"""The report of an import, which accounts for every table, column and row of the file."""

import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from notifier.common.errors import FileError
from notifier.common.text import count, listing
from notifier.subscribers.lists import findings
from notifier.subscribers.lists.columns import Role
from notifier.subscribers.lists.findings import Finding
from notifier.subscribers.lists.origins import FILE, ORIGINS, SHEET
from notifier.subscribers.lists.plan import Column, Plan

_ROLES = {
    Role.ADDRESS: "the address",
    Role.STATUS: "says who is in and who is out",
    Role.LEAVING: "says who is out",
    Role.CONSENT: "says who agreed",
    Role.CONSENT_TIME: "the time of consent",
    Role.LEAVING_TIME: "the time of leaving",
    Role.KEPT: "kept",
    Role.UNCLEAR: "unclear",
    Role.DOUBTFUL: "ignored, though it may say who is out",
    Role.IGNORED: "ignored",
}
_TAKEN_FOR = {"list": "", "leavers": " of people who are out", "passed-over": ", passed over"}


class Skipped(NamedTuple):
    file: str
    line: int
    reason: str
    # The row's address, or its text if it has none.
    held: str


class SkippedRows:
    """The rows that were not subscribed, by file and line. They may be millions, so they are on disk."""

    def __init__(self) -> None:
        # An empty name gives a private file that is gone when it is closed.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute(f"CREATE TABLE skipped ({', '.join(Skipped._fields)})")
        self._size = 0
        weakref.finalize(self, self._db.close)

    def add(self, row: Skipped) -> None:
        self._db.execute("INSERT INTO skipped VALUES (?, ?, ?, ?)", row)
        self._size += 1

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Skipped]:
        yield from map(Skipped._make, self._db.execute("SELECT * FROM skipped ORDER BY file, line"))


@dataclass(frozen=True)
class ColumnReport:
    heading: str
    role: Role
    meaning: str
    # With their counts, if there are few.
    values: dict[str, int]


@dataclass(frozen=True)
class TableReport:
    name: str
    rows: int
    # "list", "leavers", "passed-over" or "not-read".
    taken_for: str
    columns: list[ColumnReport]

    def in_words(self) -> list[str]:
        if self.taken_for == "not-read":
            return [f"{self.name}: not read, since we found no addresses in it."]
        what = _TAKEN_FOR[self.taken_for]
        lines = [
            f"  {one.heading}: {one.meaning}" for one in self.columns if one.meaning != _ROLES[Role.IGNORED]
        ]
        ignored = [
            one.heading
            for one in self.columns
            if one.meaning == _ROLES[Role.IGNORED] and one.heading not in ORIGINS
        ]
        return [
            f"{self.name}: {count(self.rows, 'row')}{what}",
            *lines,
            *[f"  Ignored: {', '.join(ignored)}"] * bool(ignored),
        ]


@dataclass
class ImportReport:
    """`rows` is the sum of `added`, `asked`, `unchanged`, `suppressed`, `unsubscribed` and `left_out`."""

    dry_run: bool
    rows: int = 0
    layouts: list[str] = field(default_factory=list)
    added: int = 0
    asked: int = 0
    unchanged: int = 0
    # Leavers who are new to us, and current readers who leave.
    suppressed: int = 0
    unsubscribed: int = 0
    left_out: int = 0
    # Of those added or asked.
    without_proof: int = 0
    tables: list[TableReport] = field(default_factory=list)
    unsettled: list[Finding] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    # The rows behind `suppressed`, `unsubscribed` and `left_out`.
    skipped: SkippedRows = field(default_factory=SkippedRows)

    @classmethod
    def of(cls, plans: Sequence[Plan], *, dry_run: bool) -> "ImportReport":
        """What can be said before any row is judged."""
        return cls(
            dry_run,
            layouts=list(
                dict.fromkeys(one.layout.name for one in plans if one.candidates and not one.not_the_list)
            ),
            tables=[_table(plan, several=len(plans) > 1) for plan in plans],
            unsettled=findings.unsettled(plans),
            doubts=findings.doubts(plans),
            notes=list(findings.notes(plans)),
        )

    @property
    def warnings(self) -> list[str]:
        return [str(finding) for finding in (*self.doubts, *self.notes)]

    def in_words(self) -> list[str]:
        amounts = {
            "asked to confirm": self.asked,
            "already known": self.unchanged,
            "kept as suppressions": self.suppressed,
            "left out, each with its line and reason": self.left_out,
        }
        lines = [f"Read {count(self.rows, 'row')} ({listing(self.layouts)}): {self.added:,} subscribed."]
        lines += [f"{number:,} {what}." for what, number in amounts.items() if number]
        readers = count(self.unsubscribed, "current reader")
        lines.append(f"{readers} {'would leave' if self.dry_run else 'left through this import'}.")
        if self.without_proof:
            lines.append(f"The file has no proof of confirmation for {self.without_proof:,} of the new ones.")
        return lines


class Unsettled(FileError):
    """Nobody was imported, since the file leaves open who may be mailed. `report` says what is in it."""

    def __init__(self, report: ImportReport) -> None:
        *others, last = report.unsettled
        super().__init__("\n".join(["Nobody was imported.", *map(str, others), last.cause]), last.fix)
        self.report = report


def _table(plan: Plan, *, several: bool) -> TableReport:
    table = plan.found.table

    def worth_showing(column: Column) -> bool:
        if column.heading not in ORIGINS:  # but for what a stray separator adds
            return bool(column.profile.filled or "".join(table.headings[column.at : column.at + 1]).strip())
        telling = several and bool({FILE: table.member, SHEET: table.sheet}.get(column.heading))
        return telling or column.meaning.role is not Role.IGNORED or column.settled

    passed_over = plan.not_the_list or plan.left_out or table.hidden
    taken_for = (
        "list" if plan.subscribes or not plan.found.size else "passed-over" if passed_over else "leavers"
    )
    shown = [_column(column) for column in plan.columns if worth_showing(column)]
    return TableReport(plan.name, plan.found.size, taken_for if plan.candidates else "not-read", shown)


def _column(column: Column) -> ColumnReport:
    filters = [
        f"{lead} {listing([findings.say_value(value) for value in sorted(values)], 12)}"
        for lead, values in (("only rows with", column.only), ("not rows with", column.excepted))
        if values
    ]
    role = Role.IGNORED if column.settled and column.role in (Role.UNCLEAR, Role.DOUBTFUL) else column.role
    meaning = _ROLES[role]
    if role in (Role.IGNORED, Role.DOUBTFUL) and column.meaning.rule and not column.ignored:
        meaning = "keeps out the rows in which it speaks of leaving"
    elif role is Role.IGNORED and filters:
        meaning = ""
    sorts = column.heading in ORIGINS or column.profile.sorts_rows or column.role is Role.UNCLEAR
    # Names and other personal values stay out of the report, unless they may be why someone is out.
    telling = column.meaning.role not in (Role.ADDRESS, Role.IGNORED) or column.heading in ORIGINS or filters
    values = findings.shown_values(column.profile) if sorts and telling else {}
    return ColumnReport(column.heading, role, "; ".join(filter(None, [meaning, *filters])), values)
