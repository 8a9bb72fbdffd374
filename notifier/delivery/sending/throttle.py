"""The relay's rate limits, which hold across processes and restarts."""

from datetime import timedelta
from typing import NamedTuple

from notifier.config.settings import Smtp
from notifier.store import rate_limits
from notifier.store.rate_limits import Limit
from notifier.store.transaction import Tx

_SECOND = timedelta(seconds=1)


class Allowance(NamedTuple):
    """How many mails may go now, and how many of those may be bulk."""

    total: int
    bulk: int
    # Only the limit for each second keeps it from being more.
    frees_up_soon: bool


class Throttle:
    """Keeps sending within `smtp.per_second`, `smtp.per_minute`, `smtp.per_hour` and `smtp.per_day`."""

    def __init__(self, smtp: Smtp) -> None:
        windows = (
            (smtp.per_second, _SECOND),
            (smtp.per_minute, timedelta(minutes=1)),
            (smtp.per_hour, timedelta(hours=1)),
            (smtp.per_day, timedelta(days=1)),
        )
        self._limits = [Limit("relay", most, window) for most, window in windows if most]

    def allowance(self, tx: Tx, wanted: int) -> Allowance:
        """Returns how many of the `wanted` mails the limits have room for."""
        total = wanted
        # The room for bulk mail in the limits for a minute or more.
        lasting = wanted
        for limit in self._limits:
            room = rate_limits.room(tx, limit)
            total = min(total, room)
            if limit.window > _SECOND:
                lasting = min(lasting, room - _reserve(limit))
        bulk = max(0, min(total, lasting))
        return Allowance(total=total, bulk=bulk, frees_up_soon=total < lasting)

    def spend(self, tx: Tx, amount: int) -> None:
        """Counts mails against every limit."""
        if not amount:
            return
        for limit in self._limits:
            rate_limits.spend(tx, limit, amount)

    def refund(self, tx: Tx, *, refused: int, untried: int) -> None:
        """Gives back what the relay never took. Only the limit per second counts a try that was refused."""
        for limit in self._limits:
            amount = untried
            if limit.window > _SECOND:
                amount += refused
            if amount:
                rate_limits.spend(tx, limit, -amount)


def _reserve(limit: Limit) -> int:
    """Returns how much of a limit is kept for single mail: a tenth and at least one, but never all."""
    tenth = max(1, limit.most // 10)
    return min(tenth, limit.most - 1)
