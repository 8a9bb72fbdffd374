"""Queues each subscriber's share of the releases, a batch at a time.

A subscriber's cursor moves in the transaction that queues their mail. So a batch can be cut short at
any point, or run on several hosts at once, and still each item reaches each of them once.
"""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Set
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from typing import Any

from sqlalchemy import JSON, Select, func, select, true, type_coerce

from notifier.core.batches import batches
from notifier.core.follows import Cadence, Follows
from notifier.core.release_spans import Spans
from notifier.core.states import DigestState, Status
from notifier.core.text import fold
from notifier.core.times import latest_slot
from notifier.mail.mail_kinds import Kind
from notifier.store.models import Digest, Item, Subscriber
from notifier.store.outbox import mail_queue, roundups
from notifier.store.outbox.mail_queue import BulkMail
from notifier.store.plain_sql import marks
from notifier.store.transaction import Tx

# Neighbours are queued together in runs of this many ids, which share a page of the table.
_RUN = 16
_MOST_STRIDES = 20
_ACTIVE = Subscriber.status == Status.ACTIVE
_BEHIND = select(func.min(Subscriber.cursor)).where(
    _ACTIVE, Subscriber.cursor < select(func.max(Digest.release)).scalar_subquery()
)
_MOVE = "UPDATE subscribers SET cursor = ?, slot_after = coalesce(?, slot_after) WHERE id IN ({})"
_LOWEST_CURSORS = select(*(_BEHIND.where(Subscriber.cadence == one).scalar_subquery() for one in Cadence))


@dataclass
class Audience:
    """The cards and topics of one digest, which decide who gets it.

    Hidden cards count here, and drop out when the mail is sent.
    """

    digest_id: int
    # Only those that somebody in question follows are needed.
    cards: Set[str]
    # Those of its items, or of a letter those to which it is addressed.
    topics: Set[str]
    letter: bool

    def includes(self, follows: Follows) -> bool:
        """Whether a subscriber with these follows gets the digest."""
        if self.letter:
            return follows.gets_letter_to(self.topics)
        return follows.everything or not (
            follows.cards.isdisjoint(self.cards) and follows.topics.isdisjoint(self.topics)
        )


def queue_batch(tx: Tx, cadence: Cadence) -> int:
    """Queues what the next batch of subscribers of this cadence is owed, and moves their cursors.

    Returns how many subscribers that was, and 0 once none is due.
    """
    slot = _slot(tx, cadence)
    target = tx.latest_release(until=slot)
    columns = (
        Subscriber.id,
        Subscriber.email,
        Subscriber.follows,
        Subscriber.cursor,
        Subscriber.backlog,
        Subscriber.skipped,
    )
    due = select(*columns).where(
        _ACTIVE,
        Subscriber.cadence == cadence,
        Subscriber.cursor < target,
        Subscriber.slot_after < slot if slot else true(),
    )
    batch = _from_all_over(tx, due.order_by(Subscriber.cursor, Subscriber.id)).limit(mail_queue.BATCH)
    rows = tx.connection().execute(batch.with_for_update(skip_locked=True)).all()
    if not rows:
        return 0
    ids, _, all_follows, cursors, _, _ = zip(*rows, strict=True)
    audiences = _audiences(tx, cursors[0] + 1, target, set(all_follows))
    owed = cache(partial(_owed, tx, audiences, target))
    mails = [
        BulkMail(mail.kind, email, subscriber_id, *mail[3:])
        for subscriber_id, email, follows, cursor, backlog, skipped in rows
        for mail in owed(follows, cursor, target if slot else min(backlog, target), skipped)
    ]
    mail_queue.add_bulk(tx, mails)
    sql = tx.plain
    sql.run(_MOVE.format(marks(len(ids))), (target, slot and sql.time(slot), *ids))
    return len(rows)


def lowest_cursors(tx: Tx) -> dict[Cadence, int]:
    """The lowest cursor in each cadence that has an active subscriber who lacks a release."""
    lowest = zip(Cadence, tx.connection().execute(_LOWEST_CURSORS).one(), strict=True)
    return {cadence: cursor for cadence, cursor in lowest if cursor is not None}


def _from_all_over(tx: Tx, due: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
    """Narrows the subscribers who are due to about a batch, taken in short runs from all over the list.

    Addresses that were imported together die together, and must not all be tried together.
    """
    ahead = due.with_only_columns(Subscriber.id).limit(_MOST_STRIDES * mail_queue.BATCH).subquery()
    size, first = tx.connection().execute(select(func.count(), func.min(ahead.c.id))).one()
    stride = math.ceil(size / mail_queue.BATCH)
    if stride <= 1:
        return due
    return due.where(Subscriber.id // _RUN % stride == first // _RUN % stride)


def _slot(tx: Tx, cadence: Cadence) -> datetime | None:
    if cadence is Cadence.EACH:
        return None
    roundup = tx.settings.roundup
    weekday = roundup.weekday_number if cadence is Cadence.WEEKLY else None
    return latest_slot(tx.now, tx.settings.newsletter.timezone, roundup.hour, weekday)


def _audiences(tx: Tx, first: int, last: int, among: Collection[Follows]) -> dict[int, Audience]:
    """By release, leaving out those that were cancelled. A large digest is not read again for every batch."""
    kept = Digest.release.between(first, last) & (Digest.state != DigestState.CANCELLED)
    lead = select(Item.uid).where(Item.digest_id == Digest.id, Item.position == 0).scalar_subquery()
    digests = (
        tx.connection()
        .execute(select(Digest.release, Digest.id, Digest.letter, Digest.topics, lead).where(kept))
        .all()
    )
    cards = defaultdict(set)
    for batch in batches(sorted({card for follows in among for card in follows.cards})):
        # With + 0, the database goes by the cards and not through the digests.
        found = (
            select(Digest.id, Item.card_id)
            .join(Digest, Digest.id == Item.digest_id + 0)
            .where(kept, Item.card_id.in_(batch))
        )
        for digest_id, card_id in tx.connection().execute(found):
            cards[digest_id].add(card_id)
    by_topic = any(follows.topics for follows in among)
    audiences = {}
    for release, digest_id, letter, addressed, first_uid in digests:
        topics = frozenset(addressed)
        if by_topic and first_uid and not letter:
            topics = _topics(tx, digest_id, first_uid)
        audiences[release or 0] = Audience(
            digest_id=digest_id, cards=cards[digest_id], topics=topics, letter=letter
        )
    return audiences


def _topics(tx: Tx, digest_id: int, first_uid: str) -> frozenset[str]:
    """Frozen items never change, and the random id of the first tells this digest from any other."""
    known: dict[str, frozenset[str]] = tx.site.remembered.setdefault("topics of digests", (None, {}))[1]
    if first_uid not in known:
        lists = (
            select(type_coerce(Item.news, JSON)["topics"].as_string())
            .where(Item.digest_id == digest_id)
            .distinct()
        )
        known[first_uid] = frozenset(
            fold(topic) for its in tx.scalars(lists) for topic in json.loads(its or "[]")
        )
    return known[first_uid]


def _owed(
    tx: Tx,
    audiences: dict[int, Audience],
    target: int,
    follows: Follows,
    cursor: int,
    gathered_until: int,
    skipped: Spans | None,
) -> list[BulkMail]:
    """One subscriber's mails in order, unaddressed. Items up to `gathered_until` share a roundup."""
    releases = [
        one
        for one in range(cursor + 1, target + 1)
        if one in audiences and audiences[one].includes(follows) and one not in (skipped or ())
    ]
    gathered = [one for one in releases if one <= gathered_until and not audiences[one].letter]
    mails: list[BulkMail] = [
        BulkMail(Kind.DIGEST, "", 0, audiences[one].digest_id, None, one, one)
        for one in set(releases).difference(gathered)
    ]
    if gathered:
        roundup_id = roundups.register(tx, [audiences[one].digest_id for one in gathered])
        mails.append(BulkMail(Kind.ROUNDUP, "", 0, None, roundup_id, gathered[0], gathered[-1]))
    return sorted(mails, key=lambda mail: mail.last_release or 0)
