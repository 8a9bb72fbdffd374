"""The mail that a sender has leased and made ready before a connection is free for it."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from notifier.delivery.dispatch import Job
from notifier.delivery.message_builder import Envelope

# Leasing many at once is cheap, but keeps them from other senders. So we take only what goes soon.
_MOST, _SECONDS_AHEAD = 128, 0.1
_STUCK_AFTER = 1


class Ready(NamedTuple):
    job: Job
    envelope: Envelope


class Lookahead:
    """A queue in which confirmations go first. It is short while mail is slow or meets refusals."""

    def __init__(self) -> None:
        self._queue: deque[Ready] = deque()
        self._streak = self._sent = self._size = 0
        self._measured_at = self._moved_at = time.monotonic()

    def __len__(self) -> int:
        return len(self._queue)

    def __iter__(self) -> Iterator[Ready]:
        return iter(self._queue)

    @property
    def size(self) -> int:
        """How many it should hold beyond one for each connection."""
        if (passed := time.monotonic() - self._measured_at) > _SECONDS_AHEAD / 2:
            self._size, self._sent = int(self._sent / passed * _SECONDS_AHEAD), 0
            self._measured_at += passed
        return min(_MOST, self._size, self._streak // 4)

    @property
    def is_unwanted(self) -> bool:
        """Whether what it holds was leased for a pace that has ended."""
        return not self._streak or time.monotonic() - self._moved_at > _STUCK_AFTER

    def note(self, *, sent: bool) -> None:
        """Takes note of a mail's result."""
        self._streak, self._sent = (self._streak + 1) * sent, self._sent + sent

    def add(self, ready: Ready) -> None:
        at = len(self._queue) if ready.job.due.bulk else sum(not one.job.due.bulk for one in self._queue)
        self._queue.insert(at, ready)

    def prepare(self, count: int) -> None:
        """Makes the bytes of the first few."""
        for ready in islice(self._queue, count):
            with suppress(Exception):  # it is raised again in its lane, which records it
                ready.envelope.prepare()

    def put_back(self, ready: Ready) -> None:
        self._queue.appendleft(ready)

    def take(self) -> Ready | None:
        self._moved_at = time.monotonic()
        return self._queue.popleft() if self._queue else None

    def shed(self, keep: int, *, only_bulk: bool = True) -> list[Job]:
        """Takes out all but the first `keep`, for their leases to be given up."""
        shed = []
        while len(self._queue) > keep and (self._queue[-1].job.due.bulk or not only_bulk):
            shed.append(self._queue.pop().job)
        return shed
