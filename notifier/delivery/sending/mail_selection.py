"""Chooses which mail goes next: single mail, then what was refused and is due again, then the rest.

It keeps within the relay's stated limits, and within the pace of each mailing and domain.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from notifier.config.settings import Smtp
from notifier.core.relay import pacing
from notifier.core.relay.pacing import Pace
from notifier.delivery.sending.throttle import Throttle
from notifier.store.outbox import leases, paces
from notifier.store.outbox.leases import Due
from notifier.store.state_keys import RESTORE_HOLD
from notifier.store.transaction import Tx

# Seconds after which the queue is read from its head again, where mail that had to wait may have become free.
_FROM_THE_HEAD_EVERY = 2
# A look that finds nothing after so many seconds is dear, and may take only a twentieth of our time.
_DEAR_LOOK = 0.005
_REST_AFTER_A_DEAR_LOOK = 20
_WHILE_THROTTLED = timedelta(seconds=0.05)


@dataclass
class Batch:
    """Mail that was just leased."""

    mails: list[Due] = field(default_factory=list)
    # When more can go so soon that `notifier send` stays for it: after a quick retry's second, or at the
    # pace that is allowed.
    more_at: datetime | None = None
    # When a hold tries its next mail.
    probe_at: datetime | None = None
    # Whether any mailing or domain has met refusals lately.
    any_pace: bool = False

    @property
    def next_at(self) -> datetime | None:
        """The earlier of `more_at` and `probe_at`, or None if there is neither."""
        return _earliest([self.more_at, self.probe_at])


@dataclass
class _Bookmark:
    """How far the queue was read. The mail before it waits behind other mail, and is not looked at again."""

    place: leases.Place = leases.START
    # By `time.monotonic`: when to start from the head again, and until when not to look at all.
    valid_until: float = 0
    rest_until: float = 0


class MailSelection:
    """Leases mail in the name of one sender."""

    def __init__(self, owner: str, smtp: Smtp) -> None:
        self._owner = owner
        self._throttle = Throttle(smtp)
        # One for each set of scopes that a look leaves out.
        self._bookmarks: dict[frozenset[str], _Bookmark] = {}

    def take(self, tx: Tx, most: int, *, bulk: bool, thorough: bool = False) -> Batch:
        """Leases up to `most` mails that may go now, or none while sending is on hold after a restore.

        Without `bulk`, it takes only single mail. If `thorough`, it reads the queue from its head.
        """
        if tx.state(RESTORE_HOLD):
            return Batch()
        if thorough:
            self._bookmarks.clear()
        batch = Batch(any_pace=paces.any_stored(tx))
        claimed = None
        in_force: dict[str, Pace] = {}
        if batch.any_pace and bulk:
            claimed = paces.Claimed(tx)
            in_force = claimed.by_scope
        allowed = self._throttle.allowance(tx, most)
        self._lease(tx, batch, leases.due_singly(tx, allowed.total))
        if bulk:
            self._take_bulk(tx, batch, most=allowed.bulk, in_force=in_force, look=self._retries)
            self._take_bulk(tx, batch, most=allowed.bulk, in_force=in_force, look=self._queue)
        self._throttle.spend(tx, len(batch.mails))
        if claimed:
            claimed.store()
        if len(batch.mails) < most:
            throttled = allowed.frees_up_soon and len(batch.mails) == allowed.total
            self._note_waits(tx, batch, in_force.values(), bulk=bulk, throttled=throttled)
        return batch

    def _take_bulk(
        self,
        tx: Tx,
        batch: Batch,
        *,
        most: int,
        in_force: dict[str, Pace],
        look: Callable[[Tx, int, dict[str, Pace]], list[Due]],
    ) -> None:
        """Fills the batch from what `look` finds, and looks again whenever a scope has used up its room."""
        while len(batch.mails) < most:
            admitted = []
            found = look(tx, most - len(batch.mails), in_force)
            for due in found:
                if not pacing.admit(due.paces_among(in_force), tx.now, first=due.refused_at is None):
                    break
                admitted.append(due)
            self._lease(tx, batch, admitted)
            if len(admitted) == len(found):
                return
            # What was found and not taken lies before the bookmarks now, so only the rests are kept.
            self._bookmarks = {scopes: one for scopes, one in self._bookmarks.items() if one.rest_until}

    def _retries(self, tx: Tx, most: int, in_force: dict[str, Pace]) -> list[Due]:
        """Returns refused mail that is due again, in the scopes that have room and are not held."""
        # A hold tries mail that the relay has not seen yet, since a run of dead addresses may have caused it.
        closed = [scope for scope, pace in in_force.items() if pace.held or not pace.has_room(tx.now)]
        return leases.due_again(tx, most, leave_out=frozenset(closed))

    def _queue(self, tx: Tx, most: int, in_force: dict[str, Pace]) -> list[Due]:
        """Returns the next bulk mail in the scopes that have room, and moves the bookmark past it."""
        closed = frozenset(scope for scope, pace in in_force.items() if not pace.has_room(tx.now))
        bookmark = self._bookmarks.get(closed, _Bookmark())
        began = time.monotonic()
        if began < bookmark.rest_until:
            return []
        if began >= bookmark.valid_until:
            bookmark = _Bookmark(valid_until=began + _FROM_THE_HEAD_EVERY)
        found = leases.due_in_bulk(tx, most, after=bookmark.place, leave_out=closed)
        took = time.monotonic() - began
        if len(found) == most:
            bookmark.place = found[-1].due_at, found[-1].id
        elif took > _DEAR_LOOK and not found:
            bookmark = _Bookmark(rest_until=began + took * _REST_AFTER_A_DEAR_LOOK)
        else:
            bookmark = _Bookmark()
        self._bookmarks[closed] = bookmark
        return found

    def _lease(self, tx: Tx, batch: Batch, mails: list[Due]) -> None:
        leases.lease(tx, self._owner, [due.id for due in mails])
        batch.mails += mails

    def _note_waits(
        self, tx: Tx, batch: Batch, in_force: Iterable[Pace], *, bulk: bool, throttled: bool
    ) -> None:
        """Sets the batch's `more_at` and `probe_at`."""
        closed = [pace for pace in in_force if not pace.has_room(tx.now)]
        soon = [pace.next_at for pace in closed if not pace.held]
        soon.append(leases.next_quick_retry(tx, bulk=bulk))
        if throttled:
            soon.append(tx.now + _WHILE_THROTTLED)
        batch.more_at = _earliest(soon)
        batch.probe_at = _earliest(pace.next_at for pace in closed if pace.held)


def _earliest(times: Iterable[datetime | None]) -> datetime | None:
    return min(filter(None, times), default=None)
