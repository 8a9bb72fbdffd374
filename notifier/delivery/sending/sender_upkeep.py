"""A sender's chores: keeping its leases, saying that it is alive, and noticing trouble that lasts."""

import logging
import time
from collections.abc import Collection
from datetime import datetime, timedelta

from notifier.core.language.words import ENGLISH
from notifier.core.states import ProblemKind
from notifier.delivery.sending.attempts import Recorder
from notifier.digests.releases import auto_pause, digest_actions
from notifier.site import Site
from notifier.store import presence, problems
from notifier.store.outbox import leases, paces
from notifier.store.state_keys import LAST_ACCEPTED, SENDER_RAN
from notifier.store.transaction import Tx
from notifier.store.write_access import writing
from notifier.subscribers import reconfirmation

log = logging.getLogger(__name__)

# The `about` of the problem that the relay has taken nothing for so long.
_REFUSING = "refusing"
_LONG_REFUSED = timedelta(minutes=30)
_PAUSE_CHECK_EVERY = 5


class Upkeep:
    """Each chore is done only when its time has come, so its method can be called at every turn."""

    def __init__(self, site: Site, owner: str, recorder: Recorder) -> None:
        self._site = site
        self._owner = owner
        self._recorder = recorder
        self._every = min(1, site.settings.smtp.lease.total_seconds() / 3)
        self._next_round = self._next_pause_check = 0.0
        self._failed_at_last_check = 0
        self._last_heartbeat: datetime | None = None
        self._has_arrived = False
        # Whether any mail was due or on its way at the last round.
        self.any_due = True

    def keep_up(self, leased: Collection[int]) -> None:
        """Renews our leases, frees those of dead senders, and ends the holds that have no mail left."""
        if time.monotonic() < self._next_round:
            return
        with writing(self._site) as tx:
            self._look_at_the_relay(tx)
            if not self._has_arrived:
                paces.let_holds_try_now(tx)
            leases.renew(tx, self._owner, leased)
            if freed := leases.take_over_expired(tx):
                log.warning("Took over %d deliveries from a sender that stopped answering", freed)
            self.any_due = leases.any_due(tx)
            self._beat(tx)
        self._has_arrived = True
        self._next_round = time.monotonic() + self._every

    def pause_bad_mailings(self, *, failed: int, finished: int) -> None:
        """Pauses bulk mail that is going badly, given how much this sender has `failed` and `finished`."""
        # Sooner after a run of failures, but less often as the digest grows and counting it gets dear.
        many_failed = failed - self._failed_at_last_check >= min(500, 10 + finished // 200)
        if time.monotonic() < self._next_pause_check and not many_failed:
            return
        with self._site.read() as tx:
            digest_must_pause = auto_pause.next_to_pause(tx)
            requests_must_pause = reconfirmation.reason_to_pause(tx)
        if digest_must_pause:
            with writing(self._site) as tx:
                digest_actions.pause_automatically(tx)
        if requests_must_pause:
            with writing(self._site) as tx:
                reconfirmation.pause_automatically(tx)
        self._next_pause_check = time.monotonic() + _PAUSE_CHECK_EVERY
        self._failed_at_last_check = failed

    def leave(self) -> None:
        """Says that this sender has stopped."""
        self._last_heartbeat = None
        self._next_round = 0
        with writing(self._site) as tx:
            self._look_at_the_relay(tx)
            presence.leave(tx, self._owner)

    def _beat(self, tx: Tx) -> None:
        if self._last_heartbeat and abs(tx.now - self._last_heartbeat) <= presence.BEAT_EVERY:
            return
        self._last_heartbeat = tx.now
        tx.set_state(SENDER_RAN, tx.now)
        presence.beat(tx, self._owner)

    def _look_at_the_relay(self, tx: Tx) -> None:
        if paces.any_stored(tx):
            paces.forget_finished(tx)
        self._recorder.share_last_accepted(tx)
        message = _long_refusal(tx)
        if message != problems.message(tx, ProblemKind.RELAY, _REFUSING):
            problems.set_to(tx, ProblemKind.RELAY, message, about=_REFUSING)


def _long_refusal(tx: Tx) -> str | None:
    """Returns what to tell the operator if mail was refused half an hour ago, and none was taken since."""
    last_accepted = tx.state(LAST_ACCEPTED)
    if last_accepted and tx.now - last_accepted < _LONG_REFUSED:
        return None
    oldest = leases.first_refusal_after(tx, last_accepted)
    if oldest is None or tx.now - oldest.at < _LONG_REFUSED:
        return None
    if paces.held(tx):  # a hold is a problem of its own
        return None
    span = ENGLISH.duration(tx.now - oldest.at)
    return f"The relay has taken no mail for {span}, and says: {oldest.words.rstrip('.')}. Check it."
