"""Lays out a card's evidence: one table per metric, with gaps left visible and nothing summed up."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from notifier.core.card_facts import Evidence
from notifier.web.public import score_plots

# Beyond this, filling in every absent cell would bury the results and grow quadratically.
_MOST_CELLS = 2000


@dataclass(frozen=True)
class ResultRow:
    subject: str
    scenario: str
    # None where this subject has no result for a scenario that others have.
    result: Evidence | None


@dataclass(frozen=True)
class MetricTable:
    """The results that share a metric and a unit."""

    metric: str
    unit: str
    lines: Sequence[ResultRow]
    plot: score_plots.Plot | None

    def has(self, column: str) -> bool:
        """Returns whether any result has a value in this column."""
        return any(getattr(line.result, column) for line in self.lines if line.result)


def tables(evidence: Sequence[Evidence], decimal_mark: str = ".") -> list[MetricTable]:
    """Returns a table for each metric and unit.

    Rows keep the ledger's order, since sorting by score would name a winner.
    """
    by_metric = defaultdict(list)
    for row in evidence:
        if row.is_result:
            by_metric[row.metric, row.unit].append(row)
    return [
        MetricTable(metric=metric, unit=unit, lines=_lines(rows), plot=score_plots.plot(rows, decimal_mark))
        for (metric, unit), rows in by_metric.items()
    ]


def _lines(rows: Sequence[Evidence]) -> list[ResultRow]:
    """Returns a row for each result, and an empty one for each subject that lacks a scenario.

    A table that would get too large that way has only the results.
    """
    subjects = list(dict.fromkeys(row.subject for row in rows))
    scenarios = list(dict.fromkeys(row.scenario for row in rows))
    if len(subjects) * len(scenarios) > _MOST_CELLS:
        return [ResultRow(row.subject, row.scenario, row) for row in rows]
    cells: defaultdict[tuple[str, str], list[Evidence]] = defaultdict(list)
    for row in rows:
        cells[row.subject, row.scenario].append(row)
    lines = []
    for subject, scenario in product(subjects, scenarios):
        if results := cells[subject, scenario]:
            lines += [ResultRow(subject, scenario, result) for result in results]
        elif subject and scenario:
            lines.append(ResultRow(subject, scenario, None))
    return lines
