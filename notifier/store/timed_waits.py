"""Lets a caller stop waiting for the database, whatever keeps that from answering."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from sqlalchemy import exc

T = TypeVar("T")

_THREADS = 4


class TimedWaits:
    """A few threads that wait in the caller's place, so that a dead server ties up only a few connections."""

    def __init__(self, name: str) -> None:
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix=name)

    def within(self, seconds: float, work: Callable[[], T]) -> T:
        """Returns the result of `work`, or raises what it raises.

        After `seconds` it raises SQLAlchemy's TimeoutError. Work that has begun by then may still finish.
        """
        answer = self._threads.submit(work)
        if not wait([answer], seconds).done:
            answer.cancel()
            raise exc.TimeoutError("It did not answer in time.")
        return answer.result()
