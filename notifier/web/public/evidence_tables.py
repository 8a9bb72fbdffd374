"""Lays out a card's evidence: one table per metric, with gaps left visible and nothing summed up."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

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
    metric: str
    unit: str
    lines: Sequence[ResultRow]
    plot: score_plots.Plot | None

    def has(self, column: str) -> bool:
        return any(getattr(line.result, column) for line in self.lines if line.result)


def tables(evidence: Sequence[Evidence], decimal_mark: str = ".") -> list[MetricTable]:
    """Rows keep the ledger's order: sorting by score would name a winner."""
    by_metric = defaultdict(list)
    for row in evidence:
        if row.is_result:
            by_metric[row.metric, row.unit].append(row)
    return [
        MetricTable(metric, unit, _lines(rows), score_plots.plot(rows, decimal_mark))
        for (metric, unit), rows in by_metric.items()
    ]


def _lines(rows: Sequence[Evidence]) -> list[ResultRow]:
    subjects = list(dict.fromkeys(row.subject for row in rows))
    scenarios = list(dict.fromkeys(row.scenario for row in rows))
    if len(subjects) * len(scenarios) > _MOST_CELLS:
        return [ResultRow(row.subject, row.scenario, row) for row in rows]
    cells: defaultdict[tuple[str, str], list[Evidence | None]] = defaultdict(list)
    for row in rows:
        cells[row.subject, row.scenario].append(row)
    return [
        ResultRow(subject, scenario, result)
        for subject in subjects
        for scenario in scenarios
        for result in cells[subject, scenario] or ([None] if subject and scenario else [])
    ]
