"""The second step of sending: a worker hands ready mail to the relay, over one connection."""

import asyncio
import logging
import time
from datetime import datetime
from typing import NamedTuple

from notifier.core.relay.smtp_replies import Verdict
from notifier.core.times import Clock
from notifier.delivery.sending.attempts import Attempt
from notifier.delivery.sending.committer import Committer
from notifier.delivery.sending.connection_pool import Pool
from notifier.delivery.sending.ready_mail import Job, ReadyMail
from notifier.delivery.sending.smtp_connection import Addresses, Outcome

log = logging.getLogger(__name__)


class _Begun(NamedTuple):
    """A mail that a worker has taken, and when it did."""

    job: Job
    at: datetime


class Worker:
    """Takes a connection from the pool, and gives it back once it is lost or no mail is ready.

    It never touches the database. Each body waits until the committer clears it.
    """

    def __init__(self, pool: Pool, ready: ReadyMail, committer: Committer, clock: Clock) -> None:
        self._pool = pool
        self._ready = ready
        self._committer = committer
        self._clock = clock
        self._connection = pool.take()
        # With pipelining, the mail whose offer went with the last body.
        self._offered: _Begun | None = None

    async def run(self, job: Job) -> None:
        """Sends this mail, and then one ready mail after another."""
        following: _Begun | None = _Begun(job, self._clock())
        try:
            while following:
                await self._send(following.job, following.at)
                following = self._next()
        finally:
            if self._offered:
                self._connection.abort()
                self._committer.give_back([self._offered.job])
            self._pool.give_back(self._connection)

    async def _send(self, job: Job, began: datetime) -> None:
        """Tries one mail, and gives the committer its outcome, or the mail back if it may no longer go."""
        try:
            outcome = await self._hand_over(job)
        except asyncio.CancelledError:
            self._finish(job, began, self._connection.failure(InterruptedError("the sender was stopped")))
            raise
        except Exception as error:  # a bug, which one mail must not turn into the end of the service
            log.exception("A delivery failed unexpectedly")
            outcome = self._connection.failure(RuntimeError(f"Unexpected {error!r}"))
        if outcome is None:
            self._connection.abort()
            self._committer.give_back([job])
        else:
            self._finish(job, began, outcome)

    async def _hand_over(self, job: Job) -> Outcome | None:
        """Returns how the attempt ended, or None if the mail may no longer go as it is."""
        if refusal := await self._connection.offer(job.envelope.addresses):
            return refusal
        self._pool.note_progress()
        data = await job.envelope.data()
        if not await self._committer.clear(job):
            return None
        following = self._take_one_ahead()
        began = time.monotonic()
        outcome = await self._connection.send_body(data, following)
        self._pool.note_wait(time.monotonic() - began)
        return outcome

    def _take_one_ahead(self) -> Addresses | None:
        """Takes the mail to offer along with this body, and returns its addresses. None means no offer."""
        if not self._connection.pipelines:
            return None
        self._offered = self._take()
        if self._offered is None:
            return None
        return self._offered.job.envelope.addresses

    def _finish(self, job: Job, began: datetime, outcome: Outcome) -> None:
        self._pool.note(outcome)
        may_have_arrived = outcome.verdict in (Verdict.SENT, Verdict.UNCERTAIN)
        carried = job.cleared.content.carried if may_have_arrived else None
        self._committer.finish(Attempt(job.due, outcome, began=began, carried=carried))

    def _next(self) -> _Begun | None:
        """Returns the mail to send next, or None if none is ready or the connection is lost."""
        if not self._connection.is_open:
            return None
        if self._offered:
            offered, self._offered = self._offered, None
            return offered
        return self._take()

    def _take(self) -> _Begun | None:
        job = self._ready.take()
        if job is None:
            return None
        return _Begun(job, self._clock())
