"""Queues each subscriber's share of the releases, a batch at a time.

A subscriber's cursor moves in the transaction that queues their mail. So a batch can be cut short at
any point, or run on several hosts at once, and still each item reaches each of them once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import ColumnElement, and_, select, true, update

from notifier.common.text import fold
from notifier.common.times import latest_slot
from notifier.domain.follows import Cadence, Follows
from notifier.domain.states import DigestState, Kind, Status
from notifier.outbox import queue
from notifier.outbox.queue import BulkMail
from notifier.site import Tx
from notifier.store.models import Digest, Item, Subscriber


@dataclass
class Reach:
    """Whom a digest concerns. Hidden cards count here: sending decides about those, later."""

    digest_id: int
    cards: set[str] = field(default_factory=set)
    topics: set[str] = field(default_factory=set)

    @property
    def letter(self) -> bool:
        return not self.cards

    def includes(self, follows: Follows) -> bool:
        if self.letter:
            return follows.gets_letters
        return follows.everything or not (
            follows.cards.isdisjoint(self.cards) and follows.topics.isdisjoint(self.topics)
        )


def queue_batch(tx: Tx, cadence: Cadence) -> int:
    """Returns how many subscribers it moved on; 0 once none of this cadence is due."""
    slot = _slot(tx, cadence)
    target = tx.latest_release(until=slot)
    columns = (Subscriber.id, Subscriber.email, Subscriber.follows, Subscriber.cursor, Subscriber.backlog)
    due = select(*columns).where(behind(cadence, target), Subscriber.slot_after < slot if slot else true())
    batch = (
        due.order_by(Subscriber.cursor, Subscriber.id).limit(queue.BATCH).with_for_update(skip_locked=True)
    )
    rows = tx.connection().execute(batch).all()
    if not rows:
        return 0
    reaches = _reaches(tx, rows[0].cursor + 1, target)
    mails = [
        BulkMail(kind, email, subscriber_id, digest_id, first, last)
        for subscriber_id, email, follows, cursor, backlog in rows
        for kind, digest_id, first, last in _owed(
            reaches, follows, cursor, target if slot else min(backlog, target), target
        )
    ]
    queue.add_bulk(tx, mails)
    moved = update(Subscriber).where(Subscriber.id.in_([row.id for row in rows])).values(cursor=target)
    tx.affected(moved.values(slot_after=slot) if slot else moved)
    return len(rows)


def behind(cadence: Cadence, release: int) -> ColumnElement[bool]:
    return and_(
        Subscriber.status == Status.ACTIVE, Subscriber.cadence == cadence, Subscriber.cursor < release
    )


def _slot(tx: Tx, cadence: Cadence) -> datetime | None:
    if cadence is Cadence.EACH:
        return None
    roundup = tx.settings.roundup
    weekday = roundup.weekday_number if cadence is Cadence.WEEKLY else None
    return latest_slot(tx.now, tx.settings.newsletter.timezone, roundup.hour, weekday)


def _reaches(tx: Tx, first: int, last: int) -> dict[int, Reach]:
    """By release, leaving out those that were cancelled."""
    found = (
        select(Digest.release, Digest.id, Item.card_id, Item.news["topics"])
        .outerjoin(Item)
        .where(Digest.release.between(first, last), Digest.state != DigestState.CANCELLED)
    )
    reaches: dict[int, Reach] = {}
    for release, digest_id, card_id, topics in tx.connection().execute(found):
        reach = reaches.setdefault(release or 0, Reach(digest_id))
        if card_id is not None:
            reach.cards.add(card_id)
            reach.topics.update(map(fold, topics))
    return reaches


def _owed(
    reaches: dict[int, Reach], follows: Follows, cursor: int, gathered_until: int, target: int
) -> Iterator[tuple[Kind, int | None, int, int]]:
    """One subscriber's mails in release order. Items up to `gathered_until` share a roundup."""
    gathered = False
    for release in range(cursor + 1, target + 1):
        reach = reaches.get(release)
        if reach and reach.includes(follows):
            if release <= gathered_until and not reach.letter:
                gathered = True
            else:
                yield Kind.DIGEST, reach.digest_id, release, release
        if gathered and release == gathered_until:
            yield Kind.ROUNDUP, None, cursor + 1, release
