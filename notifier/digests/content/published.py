"""What the archive, card pages and feeds may show: released digests, less what is hidden now."""

import json
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import JSON, Row, select, type_coerce

from notifier.core.editor_texts import Part
from notifier.core.sections import sections_for
from notifier.core.text import fold
from notifier.digests.content import approved_texts, editions, frozen_items
from notifier.digests.content.approved_texts import Medium
from notifier.digests.content.editions import Edition
from notifier.digests.drafts import draft as drafts
from notifier.mail.entries import Entry
from notifier.store.models import Card, Digest, EditorText, Item
from notifier.store.transaction import Tx

_RELEASED = Digest.release.is_not(None)
_IS_PUBLIC = select(Card.public).where(Card.id == Item.card_id).scalar_subquery()
# A digest's items after this position are read only if a feed gets that far.
_LAST_SORTED = 200
# A search for an edition with something to show gives up after so many releases.
_MOST_SEARCHED = 20


class Announced(NamedTuple):
    """An item of a released digest, with the time of that release."""

    digest_id: int
    at: datetime
    entry: Entry


def newest_first(tx: Tx, before: int | None = None, *, at_a_time: int, most: int = 500) -> Iterator[Edition]:
    """Yields the beginnings of editions with something to show, among the `most` releases before `before`."""
    top = tx.latest_release()
    if before:
        top = min(top, before - 1)
    for last in range(top, max(0, top - most), -at_a_time):
        released = select(Digest).where(Digest.release.between(last - at_a_time + 1, last))
        found = editions.beginnings(tx, tx.scalars(released.order_by(Digest.release.desc())).all())
        yield from (edition for edition in found if not edition.empty)


def latest(tx: Tx) -> Edition | None:
    """Returns the newest edition that has a standing item or is a letter, or None if no recent one does."""
    for edition in newest_first(tx, at_a_time=1, most=_MOST_SEARCHED):
        if edition.briefs or edition.letter:
            return edition
    return None


def neighbours(tx: Tx, edition: Edition) -> tuple[Edition | None, Edition | None]:
    """Returns the nearest editions before and after this one that have something to show."""
    return _shown_before(tx, edition.number), _shown_after(tx, edition.number)


def page_of(tx: Tx, digest_id: int, skip: int, most: int) -> tuple[Edition, list[Entry]] | None:
    """Returns a released digest's beginning and some public entries, or None if it has nothing to show."""
    digest = tx.scalar(select(Digest).where(Digest.id == digest_id, _RELEASED))
    if digest is None:
        return None
    [edition] = editions.beginnings(tx, [digest])
    if edition.empty:
        return None
    some = frozen_items.in_order((Item.digest_id == digest.id) & Card.public).offset(skip).limit(most)
    return edition, [one.brief.entry() for one in frozen_items.read(tx, [digest], some, Medium.WEB)]


def card_history(tx: Tx, card_id: str, most: int) -> list[Announced]:
    """Returns what was announced about a card, newest first."""
    its = (
        select(Item.id, Item.digest_id)
        .join(Digest)
        .where(Item.card_id == card_id, _RELEASED, _IS_PUBLIC, ~Item.featured)
    )
    return _announced(tx, tx.execute(its.order_by(Digest.release.desc()).limit(most)))


def announced(tx: Tx, topic: str, most: int) -> list[Announced]:
    """Returns the newest public news of a folded topic, however long ago. A blank topic stands for all."""

    @cache
    def has_topic(topics_as_json: str | None) -> bool:
        if not topic:
            return True
        return topic in map(fold, json.loads(topics_as_json or "[]"))

    with closing(_released_items(tx)) as rows:
        public_news = (row for row in rows if row.public and not row.featured)
        of_the_topic = (row for row in public_news if has_topic(row.topics))
        chosen = list(islice(of_the_topic, most))
    return _announced(tx, chosen)


def letters(tx: Tx, most: int) -> list[Edition]:
    """Returns the newest digests without news that have something to show."""
    found = select(Digest).where(_RELEASED, Digest.letter).order_by(Digest.release.desc())
    digests = tx.scalars(found.limit(most)).all()
    return [edition for edition in editions.beginnings(tx, digests) if not edition.empty]


def shows_image(tx: Tx, name: str) -> bool:
    """Returns whether readers can see a text with this image on a released digest's page."""
    holding = (
        select(EditorText).join(Digest).where(_RELEASED, EditorText.body.contains(name, autoescape=True))
    )
    return any(_is_on_the_pages(tx, text, name) for text in tx.scalars(holding).all())


def digests_about(tx: Tx, card_id: str) -> Sequence[Digest]:
    """Returns the released digests that had an item about this card, newest first."""
    released = select(Digest).join(Item).where(Item.card_id == card_id, _RELEASED, ~Item.featured)
    return tx.scalars(released.order_by(Digest.release.desc())).all()


def _shown_before(tx: Tx, release: int) -> Edition | None:
    if release <= 1:
        return None
    return next(newest_first(tx, release, at_a_time=1, most=_MOST_SEARCHED), None)


def _shown_after(tx: Tx, release: int) -> Edition | None:
    following = select(Digest).where(Digest.release > release).order_by(Digest.release)
    for digest in tx.scalars(following.limit(_MOST_SEARCHED)).all():
        [edition] = editions.beginnings(tx, [digest])
        if not edition.empty:
            return edition
    return None


def _is_on_the_pages(tx: Tx, text: EditorText, name: str) -> bool:
    """Returns whether the version of this text that readers see now has the image."""
    digest = tx.get_one(Digest, text.digest_id)
    shown = approved_texts.shown(tx, [digest], Medium.WEB)[digest.id]
    if name not in shown.text(text.key, text.body):
        return False
    standing = (Item.digest_id == digest.id) & Card.public
    if text.card_id:
        its_item = frozen_items.in_order(standing & (Item.card_id == text.card_id))
        found = frozen_items.read(tx, [digest], its_item, Medium.WEB)
        return any(text.part is not Part.NOTE or not one.withdrawn for one in found)
    if text.section_id:
        filled = _filled_sections(tx, digest)
        sections = sections_for(drafts.sections_of(tx, digest), filled, gets_intro=True)
        return any(section.id == text.section_id for section in sections)
    return not editions.beginnings(tx, [digest])[0].empty


def _filled_sections(tx: Tx, digest: Digest) -> set[int]:
    """Returns the ids of the sections in which an item still stands."""
    standing = (Item.digest_id == digest.id) & _IS_PUBLIC & Item.id.not_in(frozen_items.withdrawn_in(digest))
    section_ids = select(type_coerce(Item.news, JSON)["section_id"].as_integer()).where(standing).distinct()
    return set(tx.scalars(section_ids))


def _released_items(tx: Tx) -> Generator[Row[int, int, int, bool, bool, Any]]:
    """Yields outlines of all released items, newest digest first, reading them as they are asked for."""
    topics = type_coerce(Item.news, JSON)["topics"].as_string().label("topics")
    outlines = select(
        Item.id, Item.digest_id, Item.position, _IS_PUBLIC.label("public"), Item.featured, topics
    )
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
    """Returns the whole items for rows that have an `id` and a `digest_id`, in the rows' order."""
    chosen = {row.id: row.digest_id for row in rows}
    digests = tx.scalars(select(Digest).where(Digest.id.in_(set(chosen.values())))).all()
    times = {digest.id: digest.released_at or tx.now for digest in digests}
    stored = frozen_items.read(tx, digests, frozen_items.in_order(Item.id.in_(chosen)), Medium.WEB)
    entries = (one.brief.entry() for one in stored)
    by_id = {entry.item_ids[0]: entry for entry in entries}
    return [Announced(digest_id, times[digest_id], by_id[item_id]) for item_id, digest_id in chosen.items()]
