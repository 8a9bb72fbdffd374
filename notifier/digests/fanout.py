"""Queues each subscriber's share of the releases, a batch at a time.

A subscriber's cursor is the last release that was queued for them, and it moves in the transaction that
queues their mail. So a batch can be cut short at any point, or run on several hosts at once, and still each
item reaches each of them once.
"""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from typing import Any

from sqlalchemy import JSON, ColumnElement, Row, Select, func, select, type_coerce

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
# A batch is drawn from so many batches' worth of the subscribers who are due next.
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
        """Returns whether a subscriber with these follows gets the digest."""
        if self.letter:
            return follows.gets_letter_to(self.topics)
        if follows.everything:
            return True
        if not follows.cards.isdisjoint(self.cards):
            return True
        return not follows.topics.isdisjoint(self.topics)


def queue_batch(tx: Tx, cadence: Cadence) -> int:
    """Queues what the next batch of subscribers of this cadence is owed, and moves their cursors.

    Returns how many subscribers that was, and 0 once none is due.
    """
    slot = _slot(tx, cadence)
    target = tx.latest_release(until=slot)
    rows = _claim_due(tx, cadence, slot=slot, target=target)
    if not rows:
        return 0
    ids, _, all_follows, cursors, _, _ = zip(*rows, strict=True)
    audiences = _audiences(tx, first=cursors[0] + 1, last=target, among=set(all_follows))
    # Most subscribers have the same follows and cursor, and are owed the same.
    owed = cache(partial(_owed, tx, audiences, target))
    mails = []
    for subscriber_id, email, follows, cursor, backlog, skipped in rows:
        # Those who get each digest have a roundup only of their backlog: the releases from before they
        # changed their cadence or came back.
        gathered_until = target if slot else min(backlog, target)
        for mail in owed(follows, cursor, gathered_until, skipped):
            digest_and_releases = mail[3:]  # every field after the recipient's
            mails.append(BulkMail(mail.kind, email, subscriber_id, *digest_and_releases))
    mail_queue.add_bulk(tx, mails)
    slot_after = tx.plain.time(slot) if slot else None
    tx.plain.run(_MOVE.format(marks(len(ids))), (target, slot_after, *ids))
    return len(rows)


def lowest_cursors(tx: Tx) -> dict[Cadence, int]:
    """Returns the lowest cursor in each cadence that has an active subscriber who lacks a release."""
    lowest = zip(Cadence, tx.connection().execute(_LOWEST_CURSORS).one(), strict=True)
    return {cadence: cursor for cadence, cursor in lowest if cursor is not None}


def _claim_due(
    tx: Tx, cadence: Cadence, *, slot: datetime | None, target: int
) -> Sequence[Row[*tuple[Any, ...]]]:
    """Locks and returns a batch of the subscribers who lack the release `target`, lowest cursor first."""
    due = select(
        Subscriber.id,
        Subscriber.email,
        Subscriber.follows,
        Subscriber.cursor,
        Subscriber.backlog,
        Subscriber.skipped,
    ).where(_ACTIVE, Subscriber.cadence == cadence, Subscriber.cursor < target)
    if slot:  # each has one roundup for a slot, and none for a slot from before they chose this cadence
        due = due.where(Subscriber.slot_after < slot)
    batch = _from_all_over(tx, due.order_by(Subscriber.cursor, Subscriber.id)).limit(mail_queue.BATCH)
    return tx.connection().execute(batch.with_for_update(skip_locked=True)).all()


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
    """Returns when the latest roundup of this cadence was due, or None for a cadence without roundups."""
    if cadence is Cadence.EACH:
        return None
    roundup = tx.settings.roundup
    weekday = roundup.weekday_number if cadence is Cadence.WEEKLY else None
    return latest_slot(tx.now, tx.settings.newsletter.timezone, roundup.hour, weekday)


def _audiences(tx: Tx, *, first: int, last: int, among: Collection[Follows]) -> dict[int, Audience]:
    """Returns the audiences of the releases from `first` to `last`, by release, less the cancelled ones.

    It reads only what decides `among` these follows, so that a large digest is not read for every batch.
    """
    kept = Digest.release.between(first, last) & (Digest.state != DigestState.CANCELLED)
    lead = select(Item.uid).where(Item.digest_id == Digest.id, Item.position == 0).scalar_subquery()
    outlines = select(Digest.release, Digest.id, Digest.letter, Digest.topics, lead).where(kept)
    digests = tx.connection().execute(outlines).all()
    cards = _followed_cards(tx, kept, among)
    anyone_follows_topics = any(follows.topics for follows in among)
    audiences = {}
    for release, digest_id, letter, addressed, first_uid in digests:
        topics = frozenset(addressed)
        has_news = first_uid and not letter
        if anyone_follows_topics and has_news:
            topics = _topics(tx, digest_id, first_uid)
        audience = Audience(digest_id=digest_id, cards=cards[digest_id], topics=topics, letter=letter)
        audiences[release or 0] = audience
    return audiences


def _followed_cards(
    tx: Tx, digests: ColumnElement[bool], among: Collection[Follows]
) -> defaultdict[int, set[str]]:
    """Returns the cards of these digests that someone follows by name, by the digest's id."""
    followed = {card_id for follows in among for card_id in follows.cards}
    cards = defaultdict(set)
    for batch in batches(sorted(followed)):
        # With + 0, the database goes by the cards and not through the digests.
        found = (
            select(Digest.id, Item.card_id)
            .join(Digest, Digest.id == Item.digest_id + 0)
            .where(digests, Item.card_id.in_(batch))
        )
        for digest_id, card_id in tx.connection().execute(found):
            cards[digest_id].add(card_id)
    return cards


def _topics(tx: Tx, digest_id: int, first_uid: str) -> frozenset[str]:
    """Returns the folded topics of a digest's items, which are read once and then remembered.

    Frozen items never change, and the random id of the first tells this digest from any other.
    """
    known: dict[str, frozenset[str]] = tx.site.remembered.setdefault("topics of digests", (None, {}))[1]
    if first_uid not in known:
        topics_as_json = type_coerce(Item.news, JSON)["topics"].as_string()
        topics: set[str] = set()
        for listed in tx.scalars(select(topics_as_json).where(Item.digest_id == digest_id).distinct()):
            topics.update(map(fold, json.loads(listed or "[]")))
        known[first_uid] = frozenset(topics)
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
    """Returns the mails that a subscriber with this cursor is owed, in order and not yet addressed.

    The releases up to `gathered_until` share a roundup, but a letter always goes by itself.
    """
    mails = []
    gathered = []
    for release in range(cursor + 1, target + 1):
        audience = audiences.get(release)
        if audience is None or not audience.includes(follows):
            continue
        if skipped and release in skipped:
            continue
        if release <= gathered_until and not audience.letter:
            gathered.append(release)
        else:
            mails.append(_unaddressed(Kind.DIGEST, [release], digest_id=audience.digest_id))
    if gathered:
        roundup_id = roundups.register(tx, [audiences[release].digest_id for release in gathered])
        mails.append(_unaddressed(Kind.ROUNDUP, gathered, roundup_id=roundup_id))
    return sorted(mails, key=lambda mail: mail.last_release or 0)


def _unaddressed(
    kind: Kind, releases: Sequence[int], *, digest_id: int | None = None, roundup_id: str | None = None
) -> BulkMail:
    """Returns the mail of these releases with a blank recipient, so that subscribers can share it."""
    return BulkMail(
        kind=kind,
        recipient="",
        subscriber_id=0,
        digest_id=digest_id,
        roundup_id=roundup_id,
        first_release=releases[0],
        last_release=releases[-1],
    )
