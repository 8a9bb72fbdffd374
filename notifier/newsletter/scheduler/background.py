"""Runs the scheduler's ticks and the sender in threads, under `serve` or inside another program."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Self

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.interval import IntervalTrigger
from sqlalchemy.exc import SQLAlchemyError

from notifier.cards.scan import scanning
from notifier.core.errors import NotifierError
from notifier.delivery.sending.sender import Sender
from notifier.newsletter import appearance
from notifier.newsletter.scheduler.jobs import Jobs
from notifier.site import Site
from notifier.store import presence
from notifier.store.commit_watch import CommitWatch
from notifier.store.engine import cause
from notifier.store.write_access import writing
from notifier.subscribers import spool

log = logging.getLogger(__name__)

# APScheduler logs each tick, and warns of those that it skips while a long job runs, as we ask it to.
# Ours has loggers of its own, so that a site which embeds us keeps the lines of its own scheduler.
_EXECUTOR = "notifier"
_ticks_log = log.getChild("ticks")
_ticks_log.setLevel(logging.ERROR)
logging.getLogger(f"apscheduler.executors.{_EXECUTOR}").setLevel(logging.ERROR)

# These are in seconds.
_TICK = 1
RESTART_AFTER = 15
_LONGEST_WAIT = 15
# If nobody has written anything, only time can have made work due, and it may wait this long.
_IDLE_JOBS_EVERY = timedelta(seconds=10)


class TickTrigger(IntervalTrigger):  # type: ignore[misc]
    """Counts each interval from now. APScheduler's own lists every tick that a step of the clock skipped."""

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return now + timedelta(seconds=self.interval_length)


class Background:
    """Starts on entering, and winds down on leaving or once `stop` is set.

    If a thread dies in a `supervised` process, everything stops, since half a service would look alive. In
    another program's process nothing would restart us, so the thread starts again by itself.
    """

    def __init__(
        self,
        site: Site,
        *,
        supervised: bool,
        scheduler: bool = True,
        sender: bool = True,
        on_tick: Callable[[], object] | None = None,
    ) -> None:
        """Raises NotifierError for whatever would keep it from working, before any thread runs.

        The scheduler calls `on_tick` about once a second. By default, that runs the jobs that are due.
        """
        appearance.require_usable(site)
        for warning in appearance.warnings(site):
            log.warning("%s", warning)
        self.stop = threading.Event()
        self.failed = False
        self._site = site
        self._supervised = supervised
        self._schedules = scheduler
        self._sends = sender
        self._on_tick = on_tick or self._run_jobs
        self._first_sender: Sender | None = None
        if sender:
            # It is made here, so that wrong settings for the relay are raised to the caller.
            self._first_sender = Sender(site, self.stop)
        self._name = secrets.token_hex(8)
        self._changes = CommitWatch(site.engine, site.clock, _IDLE_JOBS_EVERY)
        self._threads: list[threading.Thread] = []
        self._scheduler = BackgroundScheduler(
            timezone=UTC,
            job_defaults={"misfire_grace_time": None},
            logger=_ticks_log,
            executors={_EXECUTOR: ThreadPoolExecutor()},
        )

    def __enter__(self) -> Self:
        if self._sends:
            self.spawn("sender", self._send)
        if self._schedules:
            self._start_ticks()
        self._beat()
        self.spawn("heartbeat", self._keep_time)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop.set()
        if self._scheduler.running:
            self._scheduler.shutdown()
        self._changes.close()
        for thread in self._threads:
            thread.join()

    def spawn(self, role: str, work: Callable[[], object]) -> None:
        """Runs `work` in a thread, for which leaving waits."""
        thread = threading.Thread(target=self._keep_running, args=(role, work), name=role)
        self._threads.append(thread)
        thread.start()

    def _keep_running(self, role: str, work: Callable[[], object]) -> None:
        """Runs `work` until `stop` is set.

        If it ends by itself, a supervised process stops all its roles. Any other restarts it after a pause.
        """
        while True:
            try:
                work()
            except Exception:
                log.exception("The %s stopped", role)
                self.failed = True
            finally:
                if self._supervised:
                    self.stop.set()
            if self.stop.wait(RESTART_AFTER):
                return

    def _send(self) -> None:
        sender = self._first_sender or Sender(self._site, self.stop)
        self._first_sender = None
        sender.run(until_idle=False)

    def _start_ticks(self) -> None:
        self._every(self._site.settings.ledger.scan_every.total_seconds(), self._scan)
        self._every(_TICK, self._on_tick)
        if imap := self._site.settings.imap:
            seconds = min(_LONGEST_WAIT, imap.poll_every.total_seconds())
            self._every(seconds, Jobs(self._site).read_bounces)
        self._scheduler.start()

    def _keep_time(self) -> None:
        """Says that we are alive, empties the spool, and keeps the ticks coming when the clock steps back."""
        next_beat = time.monotonic() + presence.BEAT_EVERY.total_seconds()
        while not self.stop.is_set():
            if time.monotonic() >= next_beat:
                next_beat = time.monotonic() + presence.BEAT_EVERY.total_seconds()
                self._beat()
            with suppress(SQLAlchemyError):
                spool.apply(self._site)
            self._bring_ticks_back()
            self.stop.wait(_TICK)
        with suppress(SQLAlchemyError), writing(self._site) as tx:
            presence.leave(tx, self._name)

    def _bring_ticks_back(self) -> None:
        """Runs each job now that is further off than its interval.

        APScheduler waits for a time of day, however far off a step of the clock has put that.
        """
        for job in self._scheduler.get_jobs():
            now = datetime.now(UTC)
            if job.next_run_time - now > job.trigger.interval + timedelta(seconds=1):
                job.modify(next_run_time=now)

    def _beat(self) -> None:
        """Says that we are alive. It may fail, since readers must be able to leave on a full disk too."""
        with suppress(SQLAlchemyError), writing(self._site) as tx:
            presence.beat(tx, self._name)

    def _every(self, seconds: float, work: Callable[[], object]) -> None:
        def tick() -> None:
            try:
                work()
            except SQLAlchemyError as error:
                log.warning("The scheduler waits for the database: %s", cause(error))

        trigger = TickTrigger(seconds=seconds, timezone=UTC)
        self._scheduler.add_job(tick, trigger, next_run_time=datetime.now(UTC), executor=_EXECUTOR)

    def _scan(self) -> None:
        with suppress(NotifierError):  # the scan has recorded it as a problem
            found = scanning.scan(self._site)
            if found.created or found.changed or found.hidden:
                log.info(
                    "Scan: %d created, %d changed, %d hidden", found.created, found.changed, found.hidden
                )

    def _run_jobs(self) -> None:
        if not self._changes.any():
            return
        done = Jobs(self._site, self.stop).run_due()
        for digest_id in done.releases.released:
            log.info("Released digest %d", digest_id)
        if done.errors:
            # A ledger that is down is not asked again at every tick.
            scan_every = self._site.settings.ledger.scan_every.total_seconds()
            self.stop.wait(min(_LONGEST_WAIT, scan_every))
