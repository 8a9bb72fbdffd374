"""Finds out whether a list writes the day or the month first."""

from collections.abc import Iterator, Sequence

from notifier.core.files.written_dates import AmbiguousDate, DateOrder, as_written, evident_order
from notifier.subscribers.lists.column_plan import ColumnPlan, Plan
from notifier.subscribers.lists.column_rules import Role


def holds_time_of_leaving(one: ColumnPlan) -> bool:
    """Returns whether the column says, by dates, when people left."""
    if one.column.is_place:
        return False
    if one.role not in (Role.LEAVING, Role.LEAVING_TIME):
        return False
    return one.column.profile.holds_dates


def evident_date_order(plans: Sequence[Plan]) -> DateOrder | None:
    """Returns the order that a date such as 25/04/2026 shows, or None if none does or they disagree."""
    orders = set(map(evident_order, _kept_times(plans)))
    orders.discard(None)
    if len(orders) != 1:
        return None
    return orders.pop()


def ambiguous_date(plans: Sequence[Plan]) -> str | None:
    """Returns a date that we would keep and that could be either of two days, if there is one."""
    for time in _kept_times(plans):
        try:
            as_written(time)
        except AmbiguousDate:
            return time
        except ValueError:  # its row is reported later
            continue
    return None


def _kept_times(plans: Sequence[Plan]) -> Iterator[str]:
    for plan in plans:
        if plan.is_left_out:
            continue
        for one in plan.columns:
            if _holds_kept_times(one):
                yield from one.column.profile.filled


def _holds_kept_times(one: ColumnPlan) -> bool:
    if one.role is Role.KEPT:
        return one.column.name == "paused_until"
    if one.role is Role.CONSENT_TIME:
        return True
    return holds_time_of_leaving(one)
