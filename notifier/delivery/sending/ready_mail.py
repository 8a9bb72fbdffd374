"""The mail that a sender has leased and made ready, until a connection takes it."""

import time
from collections import deque
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from notifier.delivery.sending.eligibility import Cleared
from notifier.delivery.sending.message_builder import Envelope
from notifier.store.outbox.leases import Due

# Leasing many at once is cheap, but keeps them from other senders. So we take only what goes soon.
_MOST = 768
_SECONDS_AHEAD = 0.25


class Job(NamedTuple):
    """A leased delivery that may be sent."""

    due: Due
    cleared: Cleared
    # The content version under which it was cleared.
    version: str
    envelope: Envelope


class ReadyMail:
    """A queue in which confirmations go first. It knows how long it should be, by how fast it empties."""

    def __init__(self, connections: int) -> None:
        self._queue: deque[Job] = deque()
        # With pipelining, each connection offers a second mail before the first is accepted.
        self._least = 2 * connections
        self._size = self._least
        self._taken = 0
        self._counting_since = time.monotonic()

    def __len__(self) -> int:
        return len(self._queue)

    def wanted(self) -> int:
        """Returns how many mails to lease now.

        Leasing many costs about as much as leasing few, so it is 0 until half of the queue has gone.
        """
        self._resize()
        if len(self._queue) > self._size // 2:
            return 0
        return self._size - len(self._queue) + self._least // 2

    def _resize(self) -> None:
        """Sets the queue's size to how many mails will go soon, at the rate at which they went lately."""
        passed = time.monotonic() - self._counting_since
        if passed <= _SECONDS_AHEAD / 4:
            return
        going_soon = int(self._taken / passed * _SECONDS_AHEAD)
        self._size = max(self._least, min(going_soon, _MOST))
        self._taken = 0
        self._counting_since = time.monotonic()

    def add(self, job: Job) -> None:
        """Puts bulk mail at the end, and single mail ahead of all bulk mail."""
        if job.due.bulk:
            self._queue.append(job)
            return
        singles = sum(not queued.due.bulk for queued in self._queue)
        self._queue.insert(singles, job)

    def take(self) -> Job | None:
        """Removes and returns the next mail, or returns None if there is none."""
        if not self._queue:
            return None
        self._taken += 1
        return self._queue.popleft()

    def take_all(self) -> list[Job]:
        """Removes and returns all mail, for its leases to be given up."""
        taken = list(self._queue)
        self._queue.clear()
        return taken

    def take_all_bulk(self) -> list[Job]:
        """Removes and returns the bulk mail, for its leases to be given up."""
        taken = [job for job in self._queue if job.due.bulk]
        self._queue = deque(job for job in self._queue if not job.due.bulk)
        return taken

    def prepare(self) -> None:
        """Makes the bytes of the mails that go next."""
        with suppress(Exception):  # it is raised again in the worker, which records it
            for job in islice(self._queue, self._least):
                job.envelope.prepare()
