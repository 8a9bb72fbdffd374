"""All due work but scanning and sending, shared by `serve` and `send`.

What is due lives in the tables, so any of this can run at any time, twice, or on several hosts.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

from notifier.common.errors import NotifierError
from notifier.digests import actions, auto_approval, corrections, fanout, release
from notifier.digests.release import Releases
from notifier.domain.follows import Cadence
from notifier.editors import alerts, credentials
from notifier.outbox import counts
from notifier.site import WRITERS_GAP, Site, Tx
from notifier.store import problems, rate_limits
from notifier.store.problems import Cause
from notifier.subscribers import choices, consent, directory, feedback

HEARTBEAT = "scheduler_alive"


@dataclass
class Done:
    releases: Releases = field(default_factory=Releases)
    errors: list[str] = field(default_factory=list)


class Jobs:
    def __init__(
        self,
        site: Site,
        stop: threading.Event | None = None,
        progress: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._site, self._stop, self._progress = site, stop or threading.Event(), progress

    def run_due(self) -> Done:
        done = Done()
        with self._site.read() as tx:
            held = problems.stands(tx, Cause.RESTORED)
        if not held:
            self._in_batches(choices.end_due_pauses)
            self._release(done)
            for cadence in Cadence:
                self._in_batches(partial(self._queue, cadence=cadence))
            self._in_batches(corrections.queue_batch)
        self._in_batches(actions.sweep_batch)
        self.wrap_up()
        if self._is_time_for("housekeeping", timedelta(minutes=10)):
            self._keep_house()
        return done

    def read_bounces(self, *, now: bool = False) -> list[str]:
        """Poll the bounce mailbox if that is due, or `now`. Returns what went wrong."""
        settings = self._site.settings.imap
        if settings is None or not (self._is_time_for("mailbox_polled", settings.poll_every) or now):
            return []
        from notifier.bounces import imap  # slow to import

        try:
            imap.poll(self._site, settings)
        except NotifierError as error:
            return [str(error)]
        return []

    def wrap_up(self) -> int:
        """What follows from sending. Returns how many alerts it queued."""
        self._is_time_for(HEARTBEAT, timedelta(seconds=15))
        with self._site.write() as tx:
            actions.close_finished(tx)
            return alerts.queue_due(tx)

    def _release(self, done: Done) -> None:
        with self._site.write("auto mode") as tx:
            auto_approval.review(tx)
        try:
            done.releases = release.release_due(self._site)
        except NotifierError as error:
            done.errors.append(f"Release waits. {error}")

    def _queue(self, tx: Tx, cadence: Cadence) -> int:
        queued = fanout.queue_batch(tx, cadence)
        self._progress(queued)
        return queued

    def _keep_house(self) -> None:
        self._in_batches(consent.forget_expired)
        self._in_batches(counts.shrink_batch)
        with self._site.write() as tx:
            rate_limits.forget_expired(tx)
            credentials.forget_expired(tx)
            feedback.forget_old(tx)
            directory.note_headcount(tx)

    def _in_batches(self, batch: Callable[[Tx], int]) -> None:
        while not self._stop.is_set():
            with self._site.write() as tx:
                if not batch(tx):
                    return
            time.sleep(WRITERS_GAP)

    def _is_time_for(self, name: str, every: timedelta) -> bool:
        """Claims the turn, so that one host takes it. A clock that was set back makes it due."""
        with self._site.write() as tx:
            tx.lock(name)
            now = tx.now.timestamp()
            if 0 <= now - tx.state(name, 0) < every.total_seconds():
                return False
            tx.set_state(name, now)
            return True
