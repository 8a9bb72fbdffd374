"""Gives a read from outside its deadline, whatever its driver or file system does."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from datetime import timedelta
from typing import TypeVar

from notifier.cards.sources.ledger_reading import LedgerError

T = TypeVar("T")

# Seconds in which a source may name the cause itself.
_GRACE = 2


def within(timeout: timedelta, work: Callable[[], T]) -> T:
    """Returns the result of `work`, or raises what it raises. Raises LedgerError if it takes too long."""
    answer = Future[T]()

    def run() -> None:
        try:
            answer.set_result(work())
        except Exception as error:
            answer.set_exception(error)

    # A daemon, so that one which is stuck does not keep the process from ending.
    threading.Thread(target=run, name="ledger", daemon=True).start()
    if not wait([answer], timeout.total_seconds() + _GRACE).done:
        raise too_slow()
    return answer.result()


def too_slow() -> LedgerError:
    """Returns the error for a ledger that has not answered in time."""
    return LedgerError("The ledger took too long to answer.", "Check the way to it, or raise ledger.timeout.")
