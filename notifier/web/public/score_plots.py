"""Where one metric's scores land on a line. Each scenario has its own, and nothing is sorted or summed up."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from notifier.core.card_facts import Evidence

_MOST_DOTS = 1000
# A number, and what stands around it. "<5", "3 of 5" and "1-2" are none.
_SCORE = re.compile(r"([$€£¥]?)\s*([-−+]?(?:\d[\d.,\s']{0,30})?\.?\d)\s*([^\d.,]{0,12})")


@dataclass(frozen=True)
class Dot:
    result: Evidence
    # From 0 to 100.
    at: float


@dataclass(frozen=True)
class Strip:
    scenario: str
    dots: Sequence[Dot]
    low: str
    high: str


@dataclass(frozen=True)
class Plot:
    """`low` and `high` are the scores at its ends, as the ledger writes them."""

    strips: Sequence[Strip]
    low: str
    high: str
    # The scores that are no number, or one in another unit than most.
    left_out: int


def plot(rows: Sequence[Evidence], decimal_mark: str) -> Plot | None:
    """None unless there are two scores to compare. `decimal_mark` settles what "1,234" is."""
    scored = [row for row in rows if row.score]
    read = [(row, *found) for row in scored if (found := _read(row, decimal_mark))]
    units = Counter(unit for *_, unit in read).most_common(1)
    points = [(row, value) for row, value, unit in read if unit == units[0][0]]
    if not 2 <= len(points) <= _MOST_DOTS:
        return None
    low, high = min(value for _, value in points), max(value for _, value in points)
    strips = []
    for scenario in dict.fromkeys(row.scenario for row, _ in points):
        its = [(row, value) for row, value in points if row.scenario == scenario]
        dots = [
            Dot(row, round(100 * (value - low) / (high - low), 1) if high > low else 50) for row, value in its
        ]
        strips.append(Strip(scenario, dots, *_ends(its)))
    return Plot(strips, *_ends(points), len(scored) - len(points))


def _ends(points: Sequence[tuple[Evidence, float]]) -> tuple[str, str]:
    low, high = (end(points, key=lambda point: point[1])[0].score_with_unit for end in (min, max))
    return low, high


def _read(row: Evidence, decimal_mark: str) -> tuple[float, str] | None:
    found = _SCORE.fullmatch(row.score)
    if not found:
        return None
    digits = re.sub(r"[\s']", "", found[2]).replace("−", "-")
    mark = next((char for char in reversed(digits) if char in ".,"), ".")
    grouped = bool(re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+", digits))
    if grouped and (digits.count(mark) > 1 or mark == "," != decimal_mark):
        digits = digits.replace(mark, "")
    elif grouped and mark != decimal_mark:
        # A German editor's 1.234 is a thousand times a database's.
        return None
    else:
        digits = digits.replace(",.".replace(mark, ""), "").replace(mark, ".")
    try:
        return float(digits), (found[1] + found[3]).strip() or row.unit
    except ValueError:
        return None
