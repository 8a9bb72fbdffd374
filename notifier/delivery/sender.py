"""The sender: keeps every connection busy, and records each result before that connection goes on.

Database calls run on the event loop's own thread. They are short, and threads would cost more than
they save.
"""

import asyncio
import logging
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy.exc import SQLAlchemyError

from notifier.delivery import retries
from notifier.delivery.dispatch import Dispatcher, Finished, Job, Probe
from notifier.delivery.message_builder import MessageBuilder
from notifier.delivery.pool import Pool
from notifier.delivery.relay_health import RelayHealth
from notifier.delivery.smtp import Connection, Outcome, check_links_can_work
from notifier.domain.replies import Stage, Verdict, clean_reason
from notifier.domain.states import FINISHED, DeliveryState, ProblemKind
from notifier.mail.render import TemplateError
from notifier.providers import PROVIDERS
from notifier.site import Site
from notifier.store.engine import cause

log = logging.getLogger(__name__)

_POLL = 0.2
# A result waits this long for others, so that one commit serves many connections.
_GATHER_FOR = 0.003
# With a slower relay there is time for more commits, and connections that move in step only queue up.
_QUICK = 0.04
# A mail that reaches its last step later than this after its eligibility was checked is checked again.
_FRESH_FOR = 0.15
_GRACE_AT_STOP = 15
_DATABASE_PATIENCE = 20
_BROKEN_TEMPLATE_WAIT = timedelta(seconds=30)
_PAUSE_CHECK_EVERY = 5
_HELD = "The relay failed, {}. Check it and the [smtp] settings. Nothing is lost: sending resumes by itself."


class Sender:
    """Sends what is due in the outbox over a pool of SMTP connections.

    Any number may run at once. Without `bulk` it sends only confirmations, tests and other single mail.
    Raises ConfigError if links in the mail could not work.
    """

    def __init__(self, site: Site, stop: threading.Event | None = None, *, bulk: bool = True) -> None:
        check_links_can_work(site.settings)
        # Deliveries by the state that this sender left them in.
        self.tally: Counter[DeliveryState] = Counter()
        self.health = RelayHealth(site)
        self._site, self._bulk, self._stop = site, bulk, stop or threading.Event()
        self._dispatcher, self._builder = Dispatcher(site), MessageBuilder(site)
        self._pool = Pool(site.settings)
        self._finished: list[Finished] = []
        # Each with its delivery's id, or with 0 for a probe.
        self._tasks: dict[asyncio.Task[None], int] = {}
        self._wake = asyncio.Event()
        self._next_upkeep = self._next_pause_check = self._bulk_resumes = 0.0
        self._refusals = 0
        self._relay_is_quick = False

    @property
    def finished(self) -> int:
        return sum(self.tally[state] for state in FINISHED)

    def run(self, *, until_idle: bool, progress: Callable[[int], None] = lambda _: None) -> None:
        """Send until stopped, or with `until_idle` until nothing more can go now."""
        if sys.platform == "win32":
            asyncio.run(self._run(until_idle, progress))
        else:
            import uvloop

            uvloop.run(self._run(until_idle, progress))

    async def _run(self, until_idle: bool, progress: Callable[[int], None]) -> None:
        lease = self._site.settings.smtp.lease
        # A lease that ends by then was not renewed, so its sender may be dead: wait and see.
        orphans_by, wait_until = self._site.clock() + lease, time.monotonic() + lease.total_seconds() + 1
        failing_since, reported = None, self.finished
        self._wake = asyncio.Event()
        try:
            while not self._stop.is_set():
                try:
                    more = self._step()
                    progress(self.finished - reported)
                    reported = self.finished
                    if until_idle and not more and self._is_done(orphans_by, wait_until):
                        break
                    failing_since = None
                except SQLAlchemyError as error:
                    failing_since = failing_since or time.monotonic()
                    log.warning("Sending waits for the database: %s", cause(error))
                    if until_idle and time.monotonic() - failing_since > _DATABASE_PATIENCE:
                        raise
                    await asyncio.sleep(1)
                    continue
                await self._pause(more)
        finally:
            await self._wind_down()

    def _step(self) -> bool:
        """Returns whether more is known to be due."""
        self._keep_up()
        wanted, bulk = self._pool.free(), self._bulk and time.monotonic() >= self._bulk_resumes
        if not (wanted or self._finished):
            return False
        turn = self._dispatcher.turn(self._finished, wanted, bulk=bulk, idle=not self._tasks)
        recorded, self._finished = self._finished, []
        self.tally.update([*(done.result.state for done in recorded), *(stop.state for stop in turn.stopped)])
        for job in turn.jobs:
            task = asyncio.create_task(self._deliver(self._pool.take(), job, time.monotonic()))
            self._tasks[task] = job.due.id
            task.add_done_callback(self._reap)
        if turn.probe:
            task = asyncio.create_task(self._probe(self._pool.take(), turn.probe))
            self._tasks[task] = 0
            task.add_done_callback(self._reap)
        self._count_rulings()
        if turn.stopped or turn.ruled:
            self._wake.set()
        return bool(turn.stopped or turn.throttled or turn.ruled)

    def _count_rulings(self) -> None:
        blame = self._dispatcher.blame
        self.tally[DeliveryState.FAILED] = max(0, self.tally[DeliveryState.FAILED] + blame.failed)
        self._refusals, blame.failed = self._refusals + max(0, blame.failed), 0

    def _keep_up(self) -> None:
        now = time.monotonic()
        if now >= self._next_upkeep:
            self._dispatcher.upkeep([*self._tasks.values(), *(done.due.id for done in self._finished)])
            self._next_upkeep = now + min(1, self._site.settings.smtp.lease.total_seconds() / 3)
        # Sooner after a run of refusals, but less often as the digest grows and counting it gets dear.
        if self._bulk and (
            now >= self._next_pause_check or self._refusals >= min(500, 10 + self.finished // 200)
        ):
            self._dispatcher.check_auto_pause()
            self._next_pause_check, self._refusals = now + _PAUSE_CHECK_EVERY, 0
        if not (self._dispatcher.any_due or self._tasks or self._finished):
            self.health.note(ProblemKind.RELAY, None)
        self.health.store()

    def _is_done(self, orphans_by: datetime, wait_until: float) -> bool:
        if self._tasks or self._finished or self.health.unstored:
            return False
        if self._pool.held or self._dispatcher.on_hold:
            return True
        if self._pool.resting:
            return False
        if self._bulk and time.monotonic() < wait_until and self._dispatcher.others_have_leases(orphans_by):
            return False
        # The other sender may have finished, or left its mail to us, since the last turn.
        return not (self._step() or self._tasks)

    async def _pause(self, more: bool) -> None:
        if not (self._tasks or more):
            self._builder.forget()
            await self._pool.close_if_unused()
        timer = asyncio.get_running_loop().call_later(0.02 if more else _POLL, self._wake.set)
        await asyncio.sleep(0)
        await self._wake.wait()
        timer.cancel()
        self._wake.clear()

    async def _deliver(self, connection: Connection, job: Job, cleared_at: float) -> None:
        def go_on() -> bool:
            self._pool.note_progress()
            try:
                return time.monotonic() - cleared_at < _FRESH_FOR or self._dispatcher.still_cleared(job)
            except SQLAlchemyError:
                return False

        due, outcome, wait = job.due, None, timedelta()
        connection.stage = Stage.CONNECT
        try:
            envelope = await self._builder.envelope(due, job.cleared)
            self.health.note(ProblemKind.TEMPLATE, None, job.cleared.content.kind)
            outcome = await connection.send(*envelope, go_on)
        except TemplateError as error:
            self.health.note(ProblemKind.TEMPLATE, str(error), job.cleared.content.kind)
            if due.bulk:
                self._bulk_resumes = time.monotonic() + _BROKEN_TEMPLATE_WAIT.total_seconds()
            else:
                wait = _BROKEN_TEMPLATE_WAIT
        except asyncio.CancelledError:
            outcome = connection.failure(InterruptedError("the sender was stopped"))
        except Exception as error:  # a bug, which one mail must not turn into the end of the service
            log.exception("A delivery failed unexpectedly")
            connection.abort()
            outcome = Outcome(Verdict.RETRY, f"Unexpected {error!r}")
        finally:
            self._relay_is_quick = time.monotonic() - cleared_at < _QUICK
            self._finish(connection, job, outcome, wait)

    async def _probe(self, connection: Connection, probe: Probe) -> None:
        try:
            outcome = await connection.probe(self._site.settings.newsletter.sender.address, probe.address)
            self._judge_relay(outcome)
            with suppress(SQLAlchemyError):  # the next inquiry asks again
                self._dispatcher.probed(probe, outcome)
        finally:
            self._pool.give_back(connection)

    def _finish(self, connection: Connection, job: Job, outcome: Outcome | None, wait: timedelta) -> None:
        now, smtp = self._site.clock(), self._site.settings.smtp
        if outcome is None:
            result = retries.untried(job.due, DeliveryState.WAITING, now + wait)
        else:
            result = retries.result(job.due, outcome, job.cleared.content.carried, smtp.retry, now)
            if outcome.verdict is Verdict.SENT and (
                own := PROVIDERS[smtp.provider].own_message_id(outcome.reason)
            ):
                result = result._replace(relay_id=own)
            self._judge_relay(outcome)
        self._finished.append(Finished(job.due, result, outcome, connection.stage, job.began_after))
        self._pool.give_back(connection)

    def _judge_relay(self, outcome: Outcome) -> None:
        if outcome.verdict is Verdict.UNAVAILABLE:
            self._pool.note_fault()
            if self._pool.held:
                self.health.note(ProblemKind.RELAY, _HELD.format(clean_reason(outcome.reason)))
            return
        self._pool.note_success()
        self.health.note(ProblemKind.RELAY, None)

    def _reap(self, task: asyncio.Task[None]) -> None:
        del self._tasks[task]
        if not (self._tasks and self._relay_is_quick):
            self._wake.set()
        elif len(self._finished) == 1:
            asyncio.get_running_loop().call_later(_GATHER_FOR, self._wake_if_gathering, self._finished)

    def _wake_if_gathering(self, gathering: list[Finished]) -> None:
        if gathering is self._finished:
            self._wake.set()

    async def _wind_down(self) -> None:
        """Let mail in flight finish and record it. What cannot be recorded is freed when its lease ends."""
        deadline = time.monotonic() + _GRACE_AT_STOP
        while self._tasks or self._finished:
            if time.monotonic() > deadline:
                for task in self._tasks:
                    task.cancel()
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=_POLL)
            finished, self._finished = self._finished, []
            with suppress(SQLAlchemyError):
                self._keep_up()
                self._dispatcher.turn(finished, 0, bulk=False)
                self.tally.update(done.result.state for done in finished)
                self._count_rulings()
        with suppress(SQLAlchemyError):
            self._dispatcher.leave()
        await self._pool.close()
