"""What the archive, card pages and feeds may show: released digests, less what is hidden now."""

import json
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import JSON, Row, exists, select, type_coerce

from notifier.core.text import fold
from notifier.digests.content import editions, frozen_items
from notifier.digests.content.approved_texts import Medium
from notifier.digests.content.editions import Edition
from notifier.mail.entries import Entry
from notifier.store.models import Card, Digest, Item
from notifier.store.transaction import Tx

_RELEASED = Digest.release.is_not(None)
_IS_PUBLIC = select(Card.public).where(Card.id == Item.card_id).scalar_subquery()
# A digest's items after this position are read only if a feed gets that far.
_LAST_SORTED = 200


class Announced(NamedTuple):
    digest_id: int
    at: datetime
    entry: Entry


def newest_first(tx: Tx, before: int | None = None, *, at_a_time: int, most: int = 500) -> Iterator[Edition]:
    """The beginnings of editions with something to show, among the `most` releases before `before`."""
    top = min(before - 1, tx.latest_release()) if before else tx.latest_release()
    for last in range(top, max(0, top - most), -at_a_time):
        released = select(Digest).where(Digest.release.between(last - at_a_time + 1, last))
        found = editions.beginnings(tx, tx.scalars(released.order_by(Digest.release.desc())).all())
        yield from (edition for edition in found if not edition.empty)


def latest(tx: Tx) -> Edition | None:
    """The newest edition with a standing item or a letter, for the front page."""
    return next((one for one in newest_first(tx, at_a_time=1, most=20) if one.briefs or one.letter), None)


def page_of(tx: Tx, digest_id: int, skip: int, most: int) -> tuple[Edition, list[Entry]] | None:
    """A released digest's beginning and some of its public entries, or None if nothing of it may be shown."""
    digest = tx.scalar(select(Digest).where(Digest.id == digest_id, _RELEASED))
    edition = editions.beginnings(tx, [digest])[0] if digest else None
    if digest is None or edition is None or edition.empty:
        return None
    some = frozen_items.in_order((Item.digest_id == digest.id) & Card.public).offset(skip).limit(most)
    return edition, [one.brief.entry() for one in frozen_items.read(tx, [digest], some, Medium.WEB)]


def card_history(tx: Tx, card_id: str, most: int) -> list[Announced]:
    """What was announced about a card, newest first."""
    its = select(Item.id, Item.digest_id).join(Digest).where(Item.card_id == card_id, _RELEASED, _IS_PUBLIC)
    return _announced(tx, tx.execute(its.order_by(Digest.release.desc()).limit(most)))


def announced(tx: Tx, topic: str, most: int) -> list[Announced]:
    """The newest public items, however long ago: those of a folded topic, or with none all."""
    has_topic = cache(lambda topics: not topic or topic in map(fold, json.loads(topics or "[]")))
    with closing(_released_items(tx)) as rows:
        chosen = list(islice((row for row in rows if row.public and has_topic(row.topics)), most))
    return _announced(tx, chosen)


def letters(tx: Tx, most: int) -> list[Edition]:
    """The newest digests that have no items."""
    found = (
        select(Digest)
        .where(_RELEASED, ~exists().where(Item.digest_id == Digest.id))
        .order_by(Digest.release.desc())
    )
    return [one for one in editions.beginnings(tx, tx.scalars(found.limit(most)).all()) if one.letter]


def digests_about(tx: Tx, card_id: str) -> Sequence[Digest]:
    """The released digests that had an item about this card, newest first."""
    released = select(Digest).join(Item).where(Item.card_id == card_id, _RELEASED)
    return tx.scalars(released.order_by(Digest.release.desc())).all()


def _released_items(tx: Tx) -> Generator[Row[int, int, int, bool, Any]]:
    """Outlines of all released items, newest digest first, read as they are asked for."""
    topics = type_coerce(Item.news, JSON)["topics"].as_string().label("topics")
    outlines = select(Item.id, Item.digest_id, Item.position, _IS_PUBLIC.label("public"), topics)
    outlines = outlines.execution_options(yield_per=_LAST_SORTED)
    # PostgreSQL sorts all that this finds, so it leaves out the rest of a large digest.
    beginnings = (
        outlines.select_from(Digest)
        # With + 0, the database goes from the digests to their items.
        .join(Item, Item.digest_id == Digest.id + 0)
        .where(_RELEASED, Item.position <= _LAST_SORTED)
        # With the id, SQLite sees that its indexes give this order, and does not sort at all.
        .order_by(Digest.release.desc(), Digest.id.desc(), Item.position)
    )
    with tx.connection().execute(beginnings) as rows:
        for row in rows:
            yield row
            if row.position == _LAST_SORTED:
                later = outlines.where(Item.digest_id == row.digest_id, Item.position > _LAST_SORTED)
                with tx.connection().execute(later.order_by(Item.position)) as rest:
                    yield from rest


def _announced(tx: Tx, rows: Iterable[Row[*tuple[Any, ...]]]) -> list[Announced]:
    chosen = {row.id: row.digest_id for row in rows}
    digests = tx.scalars(select(Digest).where(Digest.id.in_(set(chosen.values())))).all()
    times = {digest.id: digest.released_at or tx.now for digest in digests}
    stored = frozen_items.read(tx, digests, frozen_items.in_order(Item.id.in_(chosen)), Medium.WEB)
    entries = (one.brief.entry() for one in stored)
    by_id = {entry.item_ids[0]: entry for entry in entries}
    return [Announced(digest_id, times[digest_id], by_id[item_id]) for item_id, digest_id in chosen.items()]
