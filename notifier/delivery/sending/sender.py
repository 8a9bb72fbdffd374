"""The sender: it leases mail in batches, has a worker for each connection send it, and commits the results.

Database calls are short, so they run on the event loop's own thread.
"""

import asyncio
import logging
import secrets
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime, timedelta

from sqlalchemy.exc import SQLAlchemyError

from notifier.core.states import FINISHED, DeliveryState, ProblemKind
from notifier.delivery.sending.attempts import Recorder
from notifier.delivery.sending.committer import Committer
from notifier.delivery.sending.connection_pool import Pool
from notifier.delivery.sending.connection_worker import Worker
from notifier.delivery.sending.eligibility import Eligibility
from notifier.delivery.sending.leasing import Leaser
from notifier.delivery.sending.mail_selection import Batch
from notifier.delivery.sending.ready_mail import ReadyMail
from notifier.delivery.sending.relay_health import RelayHealth
from notifier.delivery.sending.sender_upkeep import Upkeep
from notifier.delivery.sending.sender_writes import Writer
from notifier.delivery.sending.smtp_connection import check_links_can_work
from notifier.site import Site
from notifier.store.commit_watch import CommitWatch
from notifier.store.engine import cause
from notifier.store.outbox import leases

log = logging.getLogger(__name__)

# These are in seconds.
_POLL = 0.2
_IDLE_POLL = 0.5
# While the workers are busy, the outbox is looked at so often for confirmations and for mail that came due.
_LOOK_EVERY = 0.1
_GATHER_FOR = 0.002
_GRACE_AT_STOP = 15
_DATABASE_PATIENCE = 20
# With nothing to do and nothing written by anyone, the outbox is looked at only so often, for retries.
_IDLE_LOOK_EVERY = timedelta(seconds=10)


class Sender:
    """Sends what is due in the outbox over a pool of SMTP connections.

    Any number may run at once. Without `bulk` it sends only confirmations, tests and other single mail.
    Once `stop` is set, mail in flight has `grace` seconds to finish.
    Raises ConfigError if links in the mail could not work.
    """

    def __init__(
        self,
        site: Site,
        stop: threading.Event | None = None,
        *,
        bulk: bool = True,
        grace: float = _GRACE_AT_STOP,
    ) -> None:
        check_links_can_work(site.settings)
        self._site = site
        self._bulk = bulk
        self._grace = grace
        self._stop = stop or threading.Event()
        owner = secrets.token_hex(8)
        eligibility = Eligibility()
        self.health = RelayHealth(site)
        self._recorder = Recorder(site, owner)
        self._writer = Writer(site)
        self._leaser = Leaser(self._writer, owner, eligibility=eligibility, health=self.health, bulk=bulk)
        self._ready = ReadyMail(site.settings.smtp.connections)
        self._pool = Pool(site.settings)
        self._committer = Committer(
            self._writer, owner, recorder=self._recorder, eligibility=eligibility, wake=self._wake
        )
        self._upkeep = Upkeep(site, owner, self._recorder)
        self._workers: set[asyncio.Task[None]] = set()
        self._woken = asyncio.Event()
        self._gathering: asyncio.TimerHandle | None = None
        # The ids of the deliveries that are in our hands.
        self._leased: set[int] = set()
        self._last_batch = Batch()
        # Whether that batch had fewer mails than we wanted.
        self._ran_short = False
        self._next_look = 0.0

    @property
    def tally(self) -> Counter[DeliveryState]:
        """Deliveries by the state that this sender left them in."""
        return self._committer.tally

    @property
    def finished(self) -> int:
        """How many deliveries this sender has sent, failed or cancelled."""
        return sum(self.tally[state] for state in FINISHED)

    @property
    def refused_everything(self) -> str | None:
        """The relay's last words, if it was offered mail and has accepted none."""
        if self._recorder.accepted:
            return None
        return self._recorder.last_refusal

    def run(self, *, until_idle: bool, progress: Callable[[int], None] = lambda _: None) -> None:
        """Sends until stopped, or with `until_idle` until nothing more can go within the next seconds."""
        if _is_within_a_loop():
            # A thread runs one loop, and this one is the caller's.
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(self.run, until_idle=until_idle, progress=progress).result()
        if sys.platform == "win32":
            return asyncio.run(self._run(until_idle, progress))
        import uvloop

        return uvloop.run(self._run(until_idle, progress))

    async def _run(self, until_idle: bool, progress: Callable[[int], None]) -> None:
        self._woken = asyncio.Event()
        orphans = _Orphans(self._site)
        try:
            with closing(CommitWatch(self._site.engine, self._site.clock, _IDLE_LOOK_EVERY)) as changes:
                await self._take_turns(changes, orphans, until_idle=until_idle, progress=progress)
        finally:
            await self._wind_down()

    async def _take_turns(
        self, changes: CommitWatch, orphans: "_Orphans", *, until_idle: bool, progress: Callable[[int], None]
    ) -> None:
        """Takes turns until stopped or done. Only with `until_idle` does it give up on a failing database."""
        failing_since: float | None = None
        reported = self.finished
        while not self._stop.is_set():
            try:
                if until_idle or self._expects_work() or changes.any():
                    await self._turn()
                progress(self.finished - reported)
                reported = self.finished
                failing_since = None
                if until_idle and self._is_done(orphans):
                    return
            except SQLAlchemyError as error:
                if failing_since is None:
                    failing_since = time.monotonic()
                if until_idle and time.monotonic() - failing_since > _DATABASE_PATIENCE:
                    raise
                await self._wait_for_the_database(error)
            else:
                await self._wait()

    async def _turn(self) -> None:
        await self._commit()
        self._keep_up()
        self._lease()
        self._start_workers()
        self._ready.prepare()

    async def _commit(self) -> None:
        if not self._committer.has_work:
            return
        recorded = self._committer.commit()
        self._leased.difference_update(result.id for result in recorded.results)
        if recorded.slowed:
            self._committer.give_back(self._ready.take_all_bulk())
        self._committer.check_the_rest()
        # The bodies leave now, so that all else falls into the time that the relay takes to answer.
        await asyncio.sleep(0)

    def _keep_up(self) -> None:
        self._upkeep.keep_up(self._leased)
        if self._bulk:
            self._upkeep.pause_bad_mailings(failed=self.tally[DeliveryState.FAILED], finished=self.finished)
        any_mail_left = bool(self._leased) or self._upkeep.any_due
        if not any_mail_left and not self._pool.resting:
            self._pool.forget_trouble()
        self.health.note(ProblemKind.RELAY, self._pool.trouble)
        self.health.store()

    def _lease(self, *, thorough: bool = False) -> None:
        """Tops up the ready mail if it is time to. While the pool rests, it gives all of that back."""
        if self._pool.resting:
            self._committer.give_back(self._ready.take_all())
            return
        wanted = self._wanted()
        if not self._is_time_to_look(wanted):
            return
        if wanted:
            leased = self._leaser.lease(wanted, thorough=thorough)
            self._last_batch = leased.batch
            self._ran_short = len(leased.batch.mails) < wanted
        else:  # enough mail is ready, but single mail goes ahead of it
            leased = self._leaser.lease(
                self._site.settings.smtp.connections, only_single=True, thorough=thorough
            )
        self._next_look = time.monotonic() + _LOOK_EVERY
        self._leased.update(due.id for due in leased.batch.mails)
        self._recorder.expect_paces(any_pace=leased.batch.any_pace)
        self._committer.stop(leased.stopped)
        for job in leased.jobs:
            self._ready.add(job)

    def _is_time_to_look(self, wanted: int) -> bool:
        if not self._workers or time.monotonic() >= self._next_look:
            return True
        if not wanted:
            return False
        # After a short batch, there is nothing more to find until its waits are over.
        return not self._ran_short or self._seconds_to_next_mail() == 0

    def _wanted(self) -> int:
        if self._site.settings.smtp.per_second:  # then mail must leave when it is counted
            return max(0, self._pool.free() - len(self._ready))
        return self._ready.wanted()

    def _start_workers(self) -> None:
        while self._pool.free():
            job = self._ready.take()
            if job is None:
                return
            worker = Worker(self._pool, self._ready, self._committer, self._site.clock)
            task = asyncio.create_task(worker.run(job))
            self._workers.add(task)
            task.add_done_callback(self._worker_ended)

    def _worker_ended(self, task: asyncio.Task[None]) -> None:
        self._workers.discard(task)
        self._wake()

    def _has_mail(self) -> bool:
        return bool(self._workers or self._ready or self._committer.has_work)

    def _expects_work(self) -> bool:
        """Returns whether there is mail in hand, or a wait or trouble that ends with time alone."""
        if self._has_mail() or self.health.messages or self._pool.resting:
            return True
        return self._seconds_to_next_mail() == 0

    def _seconds_to_next_mail(self) -> float | None:
        """Returns how long it is until a quick retry, a pace or a hold lets mail go, or None if none will."""
        at = self._last_batch.next_at
        if at is None:
            return None
        return max(0.0, (at - self._site.clock()).total_seconds())

    def _is_done(self, orphans: "_Orphans") -> bool:
        """Returns whether no more mail can go soon. It looks once more, and starts on what it finds."""
        if self._has_mail():
            return False
        if self._pool.held:
            return True
        if self._pool.resting or self._last_batch.more_at:
            return False
        if self._bulk and orphans.may_come_free():
            return False
        # Another sender may have finished, or left its mail to us, since the last turn.
        self._lease(thorough=True)
        self._start_workers()
        return not (self._has_mail() or self._last_batch.more_at)

    async def _wait(self) -> None:
        """Returns when a worker has something to say, when more mail may go, or after a short while."""
        seconds = self._seconds_to_wait()
        if not self._has_mail():
            if not self._last_batch.more_at:
                await self._go_idle()
            elif not self._pool.resting:
                # No line has anything to say, so only the clock matters.
                self._site.sleep(seconds)
                await asyncio.sleep(0)
                return
        await self._sleep_until_woken(seconds)

    def _seconds_to_wait(self) -> float:
        poll = _POLL if self._expects_work() else _IDLE_POLL
        to_next_mail = self._seconds_to_next_mail()
        if to_next_mail is None or self._pool.resting:
            return poll
        return min(poll, to_next_mail + 0.001)

    async def _go_idle(self) -> None:
        self._leaser.forget()
        self._writer.close()
        await self._pool.close_if_unused()

    async def _sleep_until_woken(self, at_most: float) -> None:
        timer = asyncio.get_running_loop().call_later(at_most, self._woken.set)
        await self._woken.wait()
        timer.cancel()
        self._woken.clear()
        if self._gathering:
            self._gathering.cancel()
            self._gathering = None

    def _wake(self) -> None:
        if self._committer.waiting >= len(self._workers) or not self._pool.relay_is_near:
            self._woken.set()
        elif self._gathering is None:
            # The other workers are likely to follow at once, and then one commit serves them all.
            self._gathering = asyncio.get_running_loop().call_later(_GATHER_FOR, self._woken.set)

    async def _wait_for_the_database(self, error: SQLAlchemyError) -> None:
        log.warning("Sending waits for the database: %s", cause(error))
        self._committer.refuse_all()
        self._committer.give_back(self._ready.take_all())
        await asyncio.sleep(1)

    async def _wind_down(self) -> None:
        """Lets mail in flight finish, and records it. What it cannot record is freed when its lease ends."""
        deadline = time.monotonic() + self._grace
        self._committer.give_back(self._ready.take_all())
        while self._has_mail():
            try:
                await self._commit()
                self._upkeep.keep_up(self._leased)
            except SQLAlchemyError:
                self._committer.refuse_all()
                self._committer.forget_results()
            if time.monotonic() > deadline:
                for task in self._workers:
                    task.cancel()
            if self._workers:
                await self._wait()
        with suppress(SQLAlchemyError):
            self._writer.close()
            self._upkeep.leave()
        await self._pool.close()


class _Orphans:
    """The mail that other senders had leased when we began. A lease that is not renewed shows a dead one."""

    def __init__(self, site: Site) -> None:
        lease = site.settings.smtp.lease
        self._site = site
        self._ending_by: datetime = site.clock() + lease
        self._worth_waiting_until = time.monotonic() + lease.total_seconds() + 1

    def may_come_free(self) -> bool:
        if time.monotonic() >= self._worth_waiting_until:
            return False
        with self._site.read() as tx:
            return leases.any_leased(tx, self._ending_by)


def _is_within_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
