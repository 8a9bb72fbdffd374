"""Where one metric's scores land on a line. Each scenario has its own, and nothing is sorted or summed up."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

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
    """The line of one scenario, with its own lowest and highest score."""

    scenario: str
    dots: Sequence[Dot]
    low: str
    high: str


@dataclass(frozen=True)
class Plot:
    """The strips of one metric. `low` and `high` are the scores at its ends, as the ledger writes them."""

    strips: Sequence[Strip]
    low: str
    high: str
    # The scores that are no number, or one in another unit than most.
    left_out: int


@dataclass(frozen=True)
class _Point:
    """A result whose score is a number."""

    result: Evidence
    value: float
    unit: str


def plot(rows: Sequence[Evidence], decimal_mark: str) -> Plot | None:
    """Returns the plot of these results, or None if fewer than two or too many can be compared.

    `decimal_mark` settles what "1,234" is.
    """
    scored = [row for row in rows if row.score]
    points = _comparable_points(scored, decimal_mark)
    if not 2 <= len(points) <= _MOST_DOTS:
        return None
    lowest, highest = _ends(points)
    by_scenario = defaultdict(list)
    for point in points:
        by_scenario[point.result.scenario].append(point)
    return Plot(
        strips=[_strip(own, lowest.value, highest.value) for own in by_scenario.values()],
        low=lowest.result.score_with_unit,
        high=highest.result.score_with_unit,
        left_out=len(scored) - len(points),
    )


def _comparable_points(rows: Sequence[Evidence], decimal_mark: str) -> list[_Point]:
    """Returns the scores that are numbers, and are in the unit that most of those have."""
    points = []
    for row in rows:
        if point := _read(row, decimal_mark):
            points.append(point)
    if not points:
        return []
    usual_unit, _ = Counter(point.unit for point in points).most_common(1)[0]
    return [point for point in points if point.unit == usual_unit]


def _strip(points: Sequence[_Point], low: float, high: float) -> Strip:
    """Returns one scenario's strip, on the scale from `low` to `high` that all strips share."""
    lowest, highest = _ends(points)
    return Strip(
        scenario=points[0].result.scenario,
        dots=[Dot(point.result, _position(point.value, low, high)) for point in points],
        low=lowest.result.score_with_unit,
        high=highest.result.score_with_unit,
    )


def _position(value: float, low: float, high: float) -> float:
    if high == low:
        return 50
    return round(100 * (value - low) / (high - low), 1)


def _ends(points: Sequence[_Point]) -> tuple[_Point, _Point]:
    by_value = attrgetter("value")
    return min(points, key=by_value), max(points, key=by_value)


def _read(row: Evidence, decimal_mark: str) -> _Point | None:
    """Returns the row as a point, or None if its score is not clearly one number."""
    found = _SCORE.fullmatch(row.score)
    if not found:
        return None
    currency, written, suffix = found.groups()
    digits = _with_decimal_point(re.sub(r"[\s']", "", written).replace("−", "-"), decimal_mark)
    if digits is None:
        return None
    try:
        value = float(digits)
    except ValueError:
        return None
    unit = (currency + suffix).strip()
    return _Point(row, value, unit or row.unit)


def _with_decimal_point(digits: str, decimal_mark: str) -> str | None:
    """Returns a number without marks for thousands and with "." for decimals, or None if it is ambiguous."""
    last_mark, other_mark = ".", ","
    if digits.rfind(",") > digits.rfind("."):
        last_mark, other_mark = ",", "."
    if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:\{last_mark}\d{{3}})+", digits):
        # The mark could stand for thousands. It does if it is repeated, or is a comma where that is usual.
        if digits.count(last_mark) > 1:
            return digits.replace(last_mark, "")
        if last_mark == "," and decimal_mark != ",":
            return digits.replace(",", "")
        if last_mark != decimal_mark:
            # A German editor's 1.234 is a thousand times a database's.
            return None
    return digits.replace(other_mark, "").replace(last_mark, ".")
