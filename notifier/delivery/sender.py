"""The sender: keeps every connection busy, and records each result before that connection's next body.

Database calls are short, so they run on the event loop's own thread.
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
from notifier.delivery.lanes import Lanes
from notifier.delivery.lookahead import Ready
from notifier.delivery.message_builder import MessageBuilder
from notifier.delivery.relay_health import RelayHealth
from notifier.delivery.smtp import Addresses, Connection, Outcome, check_links_can_work
from notifier.domain.replies import Verdict, clean_reason
from notifier.domain.states import FINISHED, DeliveryState, ProblemKind
from notifier.mail.render import TemplateError
from notifier.site import Site
from notifier.store.changes import Changes
from notifier.store.engine import cause

log = logging.getLogger(__name__)

_POLL, _IDLE_POLL = 0.2, 0.5
# With nothing to do and nothing written by anyone, the queue is looked at only so often, for retries.
_IDLE_LOOK_EVERY = timedelta(seconds=10)
# While bulk mail is ready for every connection, confirmations are looked for so often.
_URGENT_LOOK_EVERY = 0.05
# A mail is checked again if its body would leave more than so many seconds after its check.
_FRESH_FOR = 0.15
_GRACE_AT_STOP = 15
_DATABASE_PATIENCE = 20
_BROKEN_TEMPLATE_WAIT = timedelta(seconds=30)
_PAUSE_CHECK_EVERY = 5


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
        self._lanes = Lanes(site, self.health, self._dispatcher.blame)
        self._pool = self._lanes.pool
        self._next_upkeep = self._next_pause_check = self._bulk_resumes = self._next_urgent_look = 0.0
        self._refusals = 0

    @property
    def finished(self) -> int:
        return sum(self.tally[state] for state in FINISHED)

    def run(self, *, until_idle: bool, progress: Callable[[int], None] = lambda _: None) -> None:
        """Sends until stopped, or with `until_idle` until nothing more can go now."""
        if sys.platform == "win32":
            asyncio.run(self._run(until_idle, progress))
        else:
            import uvloop

            uvloop.run(self._run(until_idle, progress))

    async def _run(self, until_idle: bool, progress: Callable[[int], None]) -> None:
        lease = self._site.settings.smtp.lease
        # A lease that ends by then was not renewed, so its sender may be dead: wait and see.
        orphans_by, wait_until = self._site.clock() + lease, time.monotonic() + lease.total_seconds() + 1
        failing_since, reported, more = None, self.finished, True
        self._lanes.wake = asyncio.Event()
        changes = Changes(self._site.engine, self._site.clock, _IDLE_LOOK_EVERY)
        try:
            while not self._stop.is_set():
                try:
                    if until_idle or more or self._is_busy() or changes.any():
                        more = self._step()
                        progress(self.finished - reported)
                        reported = self.finished
                    if until_idle and not more and self._is_done(orphans_by, wait_until):
                        break
                    failing_since = None
                except SQLAlchemyError as error:
                    self._lanes.let_go(())
                    failing_since, more = failing_since or time.monotonic(), True
                    log.warning("Sending waits for the database: %s", cause(error))
                    if until_idle and time.monotonic() - failing_since > _DATABASE_PATIENCE:
                        raise
                    await asyncio.sleep(1)
                    continue
                await self._pause(more)
        finally:
            changes.close()
            await self._wind_down()

    def _has_mail(self) -> bool:
        return bool(self._lanes.tasks or self._lanes.finished or self._lanes.ahead)

    def _is_busy(self) -> bool:
        """Whether there is work, or trouble that ends with time alone."""
        return (
            self._has_mail()
            or bool(self.health.messages or self._dispatcher.blame.evidence.open)
            or self._pool.resting
        )

    def _step(self) -> bool:
        """Takes one turn at the database. Returns whether more is known to be due."""
        self._keep_up()
        lanes, (wanted, bulk) = self._lanes, self._wanted()
        if not (wanted or lanes.finished or lanes.waiting):
            lanes.start()
            return False
        idle, waiting = not (lanes.tasks or lanes.ahead), [job for job, _ in lanes.waiting]
        began = time.monotonic()
        finished = lanes.finished if wanted else lanes.to_record()
        turn = self._dispatcher.turn(finished, wanted, bulk=bulk, idle=idle, waiting=waiting)
        if finished:
            self.tally.update([done.result.state for done in finished])
            lanes.note_recorded()
        put_off = len(lanes.finished)
        lanes.finished += turn.stopped
        if turn.queue_waits or self._pool.resting:
            lanes.give_up(lanes.ahead.shed(0, only_bulk=not self._pool.resting))
        elif lanes.ahead.is_unwanted:
            lanes.give_up(lanes.ahead.shed(self._pool.free() + self._pool.busy))
        for job in turn.jobs:
            self._make_ready(job)
        # Loading and rendering new mail can take long enough for a reader to leave.
        if waiting and time.monotonic() - began > _FRESH_FOR:
            turn.cleared = self._dispatcher.turn([], 0, bulk=False, waiting=waiting).cleared
        lanes.start()
        lanes.let_go(turn.cleared)
        if turn.probe:
            lanes.watch(asyncio.create_task(self._probe(self._pool.take(), turn.probe)))
        self._count_rulings()
        again = len(lanes.finished) > put_off or turn.ruled
        left = len(lanes.ahead) - len(waiting) * lanes.pipelined
        if again or (waiting and lanes.ahead and left < self._stock()[0]):
            lanes.wake.set()
        return again or turn.throttled

    def _wanted(self) -> tuple[int, bool]:
        """How many mails to lease now, and whether bulk mail may be among them."""
        lanes, now = self._lanes, time.monotonic()
        if self._pool.resting:
            return 0, False
        least, most = self._stock()
        # Bodies go first if they can, so that leasing falls into the time that the relay takes to answer.
        if lanes.waiting and not lanes.pipelined:
            least = min(least, self._pool.free() + 1)
        if len(lanes.ahead) < least:
            return most - len(lanes.ahead), self._bulk and now >= self._bulk_resumes
        if now >= self._next_urgent_look and lanes.ahead and next(iter(lanes.ahead)).job.due.bulk:
            self._next_urgent_look = now + _URGENT_LOOK_EVERY
            return self._site.settings.smtp.connections, False
        return 0, False

    def _stock(self) -> tuple[int, int]:
        """With fewer mails ready than the first number, we lease up to the second."""
        lanes, free, busy = self._lanes, self._pool.free(), self._pool.busy
        if self._site.settings.smtp.per_second:  # then mail must leave when it is counted
            return free, free
        ahead = lanes.ahead.size + busy * lanes.pipelined
        # Leasing costs much the same for many as for one, so it waits until at least half have gone.
        return free + min(ahead if lanes.pipelined else ahead // 2, busy), free + ahead

    def _make_ready(self, job: Job) -> None:
        due, kind, now = job.due, job.cleared.content.kind, self._site.clock()
        try:
            self._lanes.ahead.add(Ready(job, self._builder.envelope(due, job.cleared)))
            self.health.note(ProblemKind.TEMPLATE, None, kind)
        except TemplateError as error:
            self.health.note(ProblemKind.TEMPLATE, str(error), kind)
            if due.bulk:
                self._bulk_resumes = time.monotonic() + _BROKEN_TEMPLATE_WAIT.total_seconds()
            at = now if due.bulk else now + _BROKEN_TEMPLATE_WAIT
            self._lanes.finished.append(Finished(due, retries.untried(due, DeliveryState.WAITING, at)))
        except Exception as error:  # a bug, which one mail must not turn into the end of the service
            log.exception("A delivery failed unexpectedly")
            state, at = retries.later(self._site.settings.smtp.retry, due.attempts + 1, now)
            result = retries.untried(due, state, at, clean_reason(f"Unexpected {error!r}"))
            self._lanes.finished.append(Finished(due, result._replace(attempts=due.attempts + 1)))

    def _count_rulings(self) -> None:
        blame = self._dispatcher.blame
        self.tally[DeliveryState.FAILED] = max(0, self.tally[DeliveryState.FAILED] + blame.failed)
        self._refusals, blame.failed = self._refusals + max(0, blame.failed), 0

    def _keep_up(self) -> None:
        now = time.monotonic()
        if now >= self._next_upkeep:
            self._dispatcher.upkeep(self._lanes.leased)
            self._next_upkeep = now + min(1, self._site.settings.smtp.lease.total_seconds() / 3)
        # Sooner after a run of refusals, but less often as the digest grows and counting it gets dear.
        if self._bulk and (
            now >= self._next_pause_check or self._refusals >= min(500, 10 + self.finished // 200)
        ):
            self._dispatcher.check_auto_pause()
            self._next_pause_check, self._refusals = now + _PAUSE_CHECK_EVERY, 0
        if not (self._dispatcher.any_due or self._has_mail()):
            self.health.note(ProblemKind.RELAY, None)
        self.health.store()

    def _is_done(self, orphans_by: datetime, wait_until: float) -> bool:
        if self._has_mail() or self.health.unstored:
            return False
        if self._pool.held or self._dispatcher.on_hold:
            return True
        if self._pool.resting:
            return False
        if self._bulk and time.monotonic() < wait_until and self._dispatcher.others_have_leases(orphans_by):
            return False
        # The other sender may have finished, or left its mail to us, since the last turn.
        return not (self._step() or self._has_mail())

    async def _pause(self, more: bool) -> None:
        if not (self._lanes.tasks or more):
            self._builder.forget()
            await self._pool.close_if_unused()
        wake, poll = self._lanes.wake, _POLL if self._is_busy() else _IDLE_POLL
        timer = asyncio.get_running_loop().call_later(0.02 if more else poll, wake.set)
        if wake.is_set():
            await asyncio.sleep(0)
        await wake.wait()
        timer.cancel()
        wake.clear()

    async def _probe(self, connection: Connection, probe: Probe) -> None:
        try:
            addresses = Addresses(self._site.settings.newsletter.sender.address, probe.address)
            outcome = await connection.offer(addresses, probe=True) or Outcome(Verdict.RETRY, "")
            self._lanes.judge_relay(outcome)
            with suppress(SQLAlchemyError):  # the next inquiry asks again
                self._dispatcher.probed(probe, outcome)
        finally:
            self._pool.give_back(connection)

    async def _wind_down(self) -> None:
        """Lets mail in flight finish, and records it. What it cannot record is freed when its lease ends."""
        lanes, deadline = self._lanes, time.monotonic() + _GRACE_AT_STOP
        while self._has_mail():
            lanes.give_up(lanes.ahead.shed(0, only_bulk=False))
            finished, cleared = lanes.finished, set[int]()
            lanes.note_recorded()
            with suppress(SQLAlchemyError):
                self._keep_up()
                cleared = self._dispatcher.turn(
                    finished, 0, bulk=False, waiting=[job for job, _ in lanes.waiting]
                ).cleared
                self.tally.update(done.result.state for done in finished)
                self._count_rulings()
            lanes.let_go(cleared)
            for task in lanes.tasks if time.monotonic() > deadline else ():
                task.cancel()
            if lanes.tasks:
                await self._pause(more=False)
        with suppress(SQLAlchemyError):
            self._dispatcher.leave()
        await self._pool.close()
