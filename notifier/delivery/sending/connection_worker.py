"""The second step of sending: a worker hands ready mail to the relay, over one connection."""

import asyncio
import logging
import time
from datetime import datetime

from notifier.core.relay.smtp_replies import Verdict
from notifier.core.times import Clock
from notifier.delivery.sending.attempts import Attempt
from notifier.delivery.sending.committer import Committer
from notifier.delivery.sending.connection_pool import Pool
from notifier.delivery.sending.ready_mail import Job, ReadyMail
from notifier.delivery.sending.smtp_connection import Outcome

log = logging.getLogger(__name__)


class Worker:
    """Takes a connection from the pool, and gives it back once it is lost or no mail is ready.

    It never touches the database. Each body waits until the committer clears it.
    """

    def __init__(self, pool: Pool, ready: ReadyMail, committer: Committer, clock: Clock) -> None:
        self._pool, self._ready, self._committer, self._clock = pool, ready, committer, clock
        self._connection = pool.take()
        # With pipelining, the mail whose offer went with the last body, and when that was.
        self._offered: tuple[Job, datetime] | None = None

    async def run(self, job: Job) -> None:
        """Sends this mail, and then one ready mail after another."""
        following: tuple[Job, datetime] | None = job, self._clock()
        try:
            while following:
                await self._send(*following)
                following = self._next()
        finally:
            if self._offered:
                self._connection.abort()
                self._committer.give_back([self._offered[0]])
            self._pool.give_back(self._connection)

    async def _send(self, job: Job, began: datetime) -> None:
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
        following = self._ready.take() if self._connection.pipelines else None
        if following:
            self._offered = following, self._clock()
        began = time.monotonic()
        outcome = await self._connection.send_body(data, following.envelope.addresses if following else None)
        self._pool.note_wait(time.monotonic() - began)
        return outcome

    def _finish(self, job: Job, began: datetime, outcome: Outcome) -> None:
        self._pool.note(outcome)
        carried = (
            job.cleared.content.carried if outcome.verdict in (Verdict.SENT, Verdict.UNCERTAIN) else None
        )
        self._committer.finish(Attempt(job.due, outcome, began=began, carried=carried))

    def _next(self) -> tuple[Job, datetime] | None:
        if not self._connection.is_open:
            return None
        if self._offered:
            offered, self._offered = self._offered, None
            return offered
        job = self._ready.take()
        return (job, self._clock()) if job else None
