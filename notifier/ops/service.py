"""`serve`: the web pages, the scheduler's ticks and the sender, each in a thread of one process."""

import asyncio
import logging
import secrets
import socket
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import uvicorn
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.interval import IntervalTrigger
from sqlalchemy.exc import SQLAlchemyError
from starlette.types import ASGIApp

from notifier.cards.scan import scanning
from notifier.core.errors import NotifierError
from notifier.delivery.sending.sender import Sender
from notifier.newsletter import appearance
from notifier.newsletter.scheduler.jobs import Jobs
from notifier.site import Site
from notifier.store import presence
from notifier.store.commit_watch import Changes
from notifier.store.engine import cause
from notifier.store.write_access import writing
from notifier.subscribers import spool
from notifier.web import create_app

log = logging.getLogger(__name__)

ROLES = ("web", "scheduler", "sender")
_TICK = 1
# If nobody has written anything, only time can have made work due, and it may wait this long.
_IDLE_JOBS_EVERY = timedelta(seconds=10)


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Raises NotifierError if the port cannot be had."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise NotifierError(
            f"Cannot listen on {host}:{port}: {error.strerror}.", "Choose another port."
        ) from None


class _WebServer(uvicorn.Server):
    async def main_loop(self) -> None:
        """As uvicorn's own, whose ten rounds a second would be a sixth of all that an idle service does."""
        while not await self.on_tick(0):  # noqa: ASYNC110 (uvicorn has a flag to end it, and no event)
            await asyncio.sleep(0.5)


class _Ticks(IntervalTrigger):  # type: ignore[misc]
    """Counts each interval from now. APScheduler's own lists every tick that a step of the clock skipped."""

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return now + timedelta(seconds=self.interval_length)


class Service:
    """Starts on entering and winds down on leaving. `stop` is set if a role dies, or to ask for the end."""

    def __init__(
        self,
        site: Site,
        roles: Collection[str] = ROLES,
        listener: socket.socket | None = None,
        app: ASGIApp | None = None,
    ) -> None:
        self.stop = threading.Event()
        self.failed = False
        self._name = secrets.token_hex(8)
        self._site, self._roles, self._listener, self._app = site, roles, listener, app
        self._changes = Changes(site.engine, site.clock, _IDLE_JOBS_EVERY)
        self._threads: list[threading.Thread] = []
        self._server: uvicorn.Server | None = None
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})

    def __enter__(self) -> "Service":
        # A release keeps one thread busy, and a reader's request must get its turns quickly all the same.
        sys.setswitchinterval(0.001)
        # Whatever can refuse to start does so before any thread runs.
        appearance.require_usable(self._site)
        for warning in appearance.warnings(self._site):
            log.warning("%s", warning)
        sender = Sender(self._site, self.stop) if "sender" in self._roles else None
        if "web" in self._roles:
            self._start_web()
        if sender:
            self._spawn("sender", lambda: sender.run(until_idle=False))
        if "scheduler" in self._roles:
            self._every(self._site.settings.ledger.scan_every.total_seconds(), self._scan)
            self._every(_TICK, self._run_jobs)
            if imap := self._site.settings.imap:
                self._every(min(15, imap.poll_every.total_seconds()), Jobs(self._site).read_bounces)
            self._scheduler.start()
        self._beat()
        self._spawn("heartbeat", self._keep_time)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop.set()
        if self._server:
            self._server.should_exit = True
        if self._scheduler.running:
            self._scheduler.shutdown()
        self._changes.close()
        for thread in self._threads:
            thread.join()

    def _keep_time(self) -> None:
        """Says that we are alive, empties the spool, and keeps the ticks coming when the clock steps back."""
        next_beat = time.monotonic() + presence.BEAT_EVERY.total_seconds()
        while not self.stop.is_set():
            if time.monotonic() >= next_beat:
                next_beat = time.monotonic() + presence.BEAT_EVERY.total_seconds()
                self._beat()
            with suppress(SQLAlchemyError):
                spool.apply(self._site)
            # APScheduler waits for a time of day, however far off that has become.
            for job in self._scheduler.get_jobs():
                if job.next_run_time - (now := datetime.now(UTC)) > job.trigger.interval + timedelta(
                    seconds=1
                ):
                    job.modify(next_run_time=now)
            self.stop.wait(_TICK)
        with suppress(SQLAlchemyError), writing(self._site) as tx:
            presence.leave(tx, self._name)

    def _beat(self) -> None:
        """Says that we are alive. It may fail, since readers must be able to leave on a full disk too."""
        with suppress(SQLAlchemyError), writing(self._site) as tx:
            presence.beat(tx, self._name)

    def _start_web(self) -> None:
        web = self._site.settings.web
        listener = self._listener or listen(web.host, web.port)
        config = uvicorn.Config(
            self._app or create_app(self._site),
            log_config=None,
            # It would log client addresses, and the tokens in paths.
            access_log=False,
            proxy_headers=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=5,
        )
        server = self._server = _WebServer(config)
        self._spawn("web", lambda: server.run([listener]))

    def _spawn(self, role: str, work: Callable[[], object]) -> None:
        def run() -> None:
            try:
                work()
            except Exception:
                log.exception("The %s stopped", role)
                self.failed = True
            finally:
                # Half a service would look alive, so the rest ends too and a supervisor restarts it.
                self.stop.set()

        self._threads.append(threading.Thread(target=run, name=role))
        self._threads[-1].start()

    def _every(self, seconds: float, work: Callable[[], object]) -> None:
        def tick() -> None:
            try:
                work()
            except SQLAlchemyError as error:
                log.warning("The scheduler waits for the database: %s", cause(error))

        self._scheduler.add_job(tick, _Ticks(seconds=seconds, timezone=UTC), next_run_time=datetime.now(UTC))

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
            self.stop.wait(min(15, self._site.settings.ledger.scan_every.total_seconds()))
