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
        rooms = [(limit, rate_limits.room(tx, limit)) for limit in self._limits]
        total = min([wanted, *(room for _, room in rooms)])
        lasting = min([wanted, *(room - _reserve(limit) for limit, room in rooms if limit.window > _SECOND)])
        return Allowance(total=total, bulk=max(0, min(total, lasting)), frees_up_soon=total < lasting)

    def spend(self, tx: Tx, amount: int) -> None:
        """Counts mails against every limit."""
        for limit in self._limits if amount else ():
            rate_limits.spend(tx, limit, amount)

    def refund(self, tx: Tx, *, refused: int, untried: int) -> None:
        """Gives back what the relay never took. Only the limit per second counts a try that was refused."""
        for limit in self._limits:
            if amount := untried + refused * (limit.window > _SECOND):
                rate_limits.spend(tx, limit, -amount)


def _reserve(limit: Limit) -> int:
    """The part of a limit for a minute or more that is kept for confirmations: a tenth."""
    return min(limit.most - 1, max(1, limit.most // 10))
