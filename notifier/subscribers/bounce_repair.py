"""Takes back bounces that were counted from the relay's replies, since it may have been at fault itself."""

import hashlib
import re
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from sqlalchemy import ColumnElement, select, update

from notifier.core.batches import batches
from notifier.core.errors import NotFound
from notifier.core.states import Feedback, Status
from notifier.core.text import count
from notifier.site import Site
from notifier.store import audit
from notifier.store.models import Bounce, Subscriber
from notifier.store.transaction import Tx
from notifier.store.write_access import WRITERS_GAP, writing
from notifier.subscribers import directory, leaving, suppression

# The `source` of such a bounce.
RELAY = "relay"

_FROM_REPLIES = (Bounce.source == RELAY) & Bounce.counts & Bounce.kind.in_([Feedback.DEAD, Feedback.SOFT])
# Queue ids, times and host numbers, but not the codes at the start.
_VARYING = re.compile(r"(?<=\s)(?![245]\.\d+\.\d+\b)\S*\d\S*")


@dataclass(frozen=True)
class BounceGroup:
    """The bounces of one day that have the same reason."""

    id: str
    day: date
    reason: str
    bounces: int
    # How many of their readers are suppressed as bounced now.
    suppressed: int


class _Cause(NamedTuple):
    """What the bounces of one group have in common."""

    day: date
    reason: str

    @property
    def group_id(self) -> str:
        return hashlib.sha256(f"{self.day} {self.reason}".encode()).hexdigest()[:8]


class _Counted(NamedTuple):
    """One bounce that still counts against its address."""

    id: int
    key: str
    is_suppressed: bool


def groups(tx: Tx) -> list[BounceGroup]:
    """Returns the groups that can be undone: the newest first, and within a day the largest."""
    found = [_summary(cause, bounces) for cause, bounces in _by_cause(tx).items()]
    return sorted(found, key=lambda group: (group.day, group.bounces), reverse=True)


def undo_group(site: Site, actor: str, group_id: str) -> int:
    """Stops counting a group's bounces. Returns how many readers are subscribed again. Raises NotFound.

    Those stay out who left, complained, or would be suppressed by other reports alone.
    """
    with site.read() as tx:
        cause, bounces = _require_group(tx, group_id)
    reinstated = 0
    for batch in batches([bounce.id for bounce in bounces], 100):
        with writing(site, actor) as tx:
            reinstated += _undo(tx, Bounce.id.in_(batch))
        time.sleep(WRITERS_GAP)
    with writing(site, actor) as tx:
        detail = f"{count(reinstated, 'reader')} back, after: {cause.reason}"
        audit.record(tx, "bounces undone", detail=detail)
    return reinstated


def _summary(cause: _Cause, bounces: list[_Counted]) -> BounceGroup:
    suppressed = {bounce.key for bounce in bounces if bounce.is_suppressed}
    return BounceGroup(
        id=cause.group_id,
        day=cause.day,
        reason=cause.reason,
        bounces=len(bounces),
        suppressed=len(suppressed),
    )


def _require_group(tx: Tx, group_id: str) -> tuple[_Cause, list[_Counted]]:
    for cause, bounces in _by_cause(tx).items():
        if cause.group_id == group_id:
            return cause, bounces
    raise NotFound(
        f'There is no group of bounces "{group_id}".',
        "It may have been undone. See `notifier bounces list`.",
    )


def _undo(tx: Tx, which: ColumnElement[bool]) -> int:
    """Stops counting these bounces, and returns how many readers that brings back."""
    keys = set(tx.scalars(select(Bounce.key).where(which, _FROM_REPLIES)))
    claimed = [directory.claim(tx, key) for key in sorted(keys)]
    tx.affected(update(Bounce).where(which, _FROM_REPLIES).values(counts=False))
    subscribers = filter(None, claimed)
    returning = [subscriber for subscriber in subscribers if _may_come_back(tx, subscriber)]
    for subscriber in returning:
        leaving.reinstate(tx, subscriber, "bounce undone")
    return len(returning)


def _may_come_back(tx: Tx, subscriber: Subscriber) -> bool:
    """Returns whether nothing but the undone bounces kept this reader out."""
    if subscriber.status is not Status.BOUNCED:
        return False
    if not directory.has_consented(subscriber):
        return False
    if subscriber.imported_as is Status.BOUNCED:
        return False
    return not suppression.suppresses(tx, subscriber.key)


def _by_cause(tx: Tx) -> dict[_Cause, list[_Counted]]:
    """Returns the relay's bounces that still count, grouped by their day and reason."""
    from_replies = (
        select(Bounce.id, Bounce.key, Bounce.at, Bounce.detail, Subscriber.status)
        .outerjoin(Subscriber, Subscriber.key == Bounce.key)
        .where(_FROM_REPLIES)
        .execution_options(yield_per=1000)
    )
    found = defaultdict(list)
    for bounce_id, key, at, detail, status in tx.execute(from_replies):
        day = at.astimezone(tx.settings.newsletter.timezone).date()
        cause = _Cause(day, reason=_VARYING.sub("…", detail))
        found[cause].append(_Counted(bounce_id, key, is_suppressed=status is Status.BOUNCED))
    return found
