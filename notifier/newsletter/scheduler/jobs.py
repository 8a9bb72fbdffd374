"""All due work but scanning and sending, shared by `serve` and `send`.

What is due lives in the tables, so any of this can run at any time, twice, or on several hosts.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from notifier.cards.scan import scanning
from notifier.core.errors import NotifierError
from notifier.core.follows import Cadence
from notifier.digests import fanout, stored_images, welcome
from notifier.digests.releases import corrections, digest_actions, digest_progress, release
from notifier.digests.releases.release import Releases
from notifier.digests.review import auto_approval
from notifier.editors import alerts, credentials
from notifier.newsletter.scheduler import clock_repair
from notifier.site import Site
from notifier.store import presence, rate_limits
from notifier.store.engine import empty_log
from notifier.store.outbox import mail_counts, roundups
from notifier.store.state_keys import HOUSEKEEPING_RAN, MAILBOX_POLLED, RESTORE_HOLD, SCHEDULER_RAN, StateKey
from notifier.store.transaction import Tx
from notifier.store.write_access import WRITERS_GAP, writing
from notifier.subscribers import (
    consent,
    directory,
    floods,
    reader_choices,
    reconfirmation,
    spool,
    suppression,
)


@dataclass
class JobResults:
    """What one run released or sent back, and why a release had to wait."""

    releases: Releases = field(default_factory=Releases)
    errors: list[str] = field(default_factory=list)


class Jobs:
    """The scheduler's work. It ends between batches once `stop` is set."""

    def __init__(
        self,
        site: Site,
        stop: threading.Event | None = None,
        on_queued: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._site = site
        self._stop = stop or threading.Event()
        self._on_queued = on_queued

    def run_due(self) -> JobResults:
        """Ends pauses, approves in auto mode, releases, queues mail, and deletes what has expired.

        After a restore it releases and queues nothing for readers.
        """
        done = JobResults()
        spool.apply(self._site)
        with self._site.read() as tx:
            on_hold = tx.state(RESTORE_HOLD)
            went_back = clock_repair.went_back(tx)
        if went_back:
            with writing(self._site) as tx:
                clock_repair.bring_back(tx)
        if not on_hold:
            self._in_batches(reader_choices.end_due_pauses)
            self._release(done)
            with self._site.read() as tx:
                cadences_owed_mail = list(fanout.lowest_cursors(tx))
            for cadence in cadences_owed_mail:
                self._in_batches(partial(self._queue, cadence=cadence))
            self._in_batches(corrections.queue_batch)
        self._in_batches(digest_progress.sweep_batch)
        self._in_batches(reconfirmation.sweep_batch)
        self._in_batches(welcome.sweep_batch)
        self.wrap_up()
        if self._claim_turn(HOUSEKEEPING_RAN, timedelta(minutes=10)):
            self._keep_house()
        return done

    def read_bounces(self, *, now: bool = False) -> list[str]:
        """Polls the bounce mailbox if that is due, or `now`. Returns what went wrong."""
        settings = self._site.settings.imap
        if settings is None:
            return []
        is_due = self._claim_turn(MAILBOX_POLLED, settings.poll_every)
        if not (is_due or now):
            return []
        from notifier.delivery.feedback import bounce_mailbox  # slow to import

        try:
            bounce_mailbox.poll(self._site, settings)
        except NotifierError as error:
            return [str(error)]
        return []

    def wrap_up(self) -> int:
        """Marks finished digests as sent, and queues the alerts that are due. Returns how many it queued."""
        self._claim_turn(SCHEDULER_RAN, presence.BEAT_EVERY)  # claiming the turn is our heartbeat
        with writing(self._site) as tx:
            digest_actions.pause_for_hidden_cards(tx)
            digest_progress.update_states(tx)
            floods.end_if_over(tx)
            return alerts.queue_due(tx)

    def _release(self, done: JobResults) -> None:
        try:
            self._review()
            done.releases = release.release_due(self._site)
            done.errors += done.releases.delayed
        except NotifierError as error:
            done.errors.append(f"Release waits. {error}")

    def _review(self) -> None:
        with self._site.read() as tx:
            needs_a_scan = auto_approval.needs_a_scan(tx)
        if needs_a_scan:
            scanning.scan(self._site)
        with writing(self._site, "auto mode") as tx:
            auto_approval.review(tx, scanned=needs_a_scan)

    def _queue(self, tx: Tx, cadence: Cadence) -> int:
        queued = fanout.queue_batch(tx, cadence)
        self._on_queued(queued)
        return queued

    def _keep_house(self) -> None:
        """Deletes what has expired or is no longer used, and notes the number of subscribers."""
        self._in_batches(consent.forget_expired)
        self._in_batches(mail_counts.shrink_batch)
        with writing(self._site) as tx:
            rate_limits.forget_expired(tx)
            credentials.forget_expired(tx)
            suppression.forget_old(tx)
            roundups.forget_unused(tx)
            directory.note_headcount(tx)
        with writing(self._site) as tx:
            stored_images.forget_unused(tx)
        empty_log(self._site.engine)

    def _in_batches(self, batch: Callable[[Tx], int]) -> None:
        """Repeats `batch`, each time in a transaction of its own, until it returns 0 or `stop` is set."""
        while not self._stop.is_set():
            with writing(self._site) as tx:
                if not batch(tx):
                    return
            time.sleep(WRITERS_GAP)

    def _claim_turn(self, key: StateKey[datetime | None], every: timedelta) -> bool:
        """Returns whether a job is due, and if so claims the turn, so that only one host takes it.

        A clock that was set back makes it due.
        """
        with writing(self._site) as tx:
            tx.lock(key.name)
            last = tx.state(key)
            if last is not None and last <= tx.now < last + every:
                return False
            tx.set_state(key, tx.now)
            return True
