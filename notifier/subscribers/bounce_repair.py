"""Takes back bounces that were counted from the relay's replies, since it may have been at fault itself."""

import hashlib
import re
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import date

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


def groups(tx: Tx) -> list[BounceGroup]:
    """Newest first, and within a day the largest."""
    found = [
        BounceGroup(
            _group_id(day, reason), day, reason, len(rows), len({key for _, key, bounced in rows if bounced})
        )
        for (day, reason), rows in _grouped(tx).items()
    ]
    return sorted(found, key=lambda group: (group.day, group.bounces), reverse=True)


def undo_group(site: Site, actor: str, group_id: str) -> int:
    """Stops counting a group's bounces. Returns how many readers are subscribed again. Raises NotFound.

    Those stay out who left, complained, or would be suppressed by other reports alone.
    """
    with site.read() as tx:
        found = [(name[1], rows) for name, rows in _grouped(tx).items() if _group_id(*name) == group_id]
    if not found:
        raise NotFound(
            f'There is no group of bounces "{group_id}".',
            "It may have been undone. See `notifier bounces list`.",
        )
    [(reason, rows)], back = found, 0
    for batch in batches([bounce_id for bounce_id, *_ in rows], 100):
        with writing(site, actor) as tx:
            back += _undo(tx, Bounce.id.in_(batch))
        time.sleep(WRITERS_GAP)
    with writing(site, actor) as tx:
        audit.record(tx, "bounces undone", detail=f"{count(back, 'reader')} back, after: {reason}")
    return back


def _undo(tx: Tx, which: ColumnElement[bool]) -> int:
    subscribers = [
        directory.claim(tx, key)
        for key in sorted(set(tx.scalars(select(Bounce.key).where(which, _FROM_REPLIES))))
    ]
    tx.affected(update(Bounce).where(which, _FROM_REPLIES).values(counts=False))
    back = [
        one
        for one in subscribers
        if one
        and one.status is Status.BOUNCED
        and (one.consent_wording or one.consented_at)
        and one.imported_as is not Status.BOUNCED
        and not suppression.suppresses(tx, one.key)
    ]
    for subscriber in back:
        leaving.reinstate(tx, subscriber, "bounce undone")
    return len(back)


def _grouped(tx: Tx) -> dict[tuple[date, str], list[tuple[int, str, bool]]]:
    found = defaultdict(list)
    rows = select(Bounce.id, Bounce.key, Bounce.at, Bounce.detail, Subscriber.status).outerjoin(
        Subscriber, Subscriber.key == Bounce.key
    )
    for bounce_id, key, at, detail, status in tx.execute(
        rows.where(_FROM_REPLIES).execution_options(yield_per=1000)
    ):
        day = at.astimezone(tx.settings.newsletter.timezone).date()
        found[day, _VARYING.sub("…", detail)].append((bounce_id, key, status is Status.BOUNCED))
    return found


def _group_id(day: date, reason: str) -> str:
    return hashlib.sha256(f"{day} {reason}".encode()).hexdigest()[:8]
