"""Reads frozen items, each with what has happened to it since: its card hidden, or a correction."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Select, Text, func, select, text

from notifier.core.card_facts import News
from notifier.core.editor_texts import TextKey
from notifier.core.links import card_route
from notifier.digests.content import approved_texts
from notifier.digests.content.approved_texts import Medium, Shown
from notifier.mail import briefs
from notifier.mail.briefs import Brief
from notifier.mail.entries import Entry, Notice
from notifier.site import Site
from notifier.store.models import Card, Correction, Digest, Item
from notifier.store.transaction import Tx

# Spelled as in the index of hidden cards, or SQLite would not use that.
_HIDDEN = select(Card.id).where(text("NOT public"))
_NEWS = TypeAdapter(News)


class Stored(NamedTuple):
    """One item. Its `brief` has the note and the corrections that readers may see now."""

    digest_id: int
    public: bool
    withdrawn: bool
    brief: Brief

    @property
    def stands(self) -> bool:
        """Whether it is neither hidden nor withdrawn."""
        return self.public and not self.withdrawn


def in_order(which: ColumnElement[bool]) -> Select[int]:
    """Returns a query for `read`, which may be given a limit or another order."""
    joined = select(Item.id).outerjoin(Card, Card.id == Item.card_id)
    return joined.where(which).order_by(Item.digest_id, Item.position)


def read(tx: Tx, digests: Sequence[Digest], query: Select[int], medium: Medium) -> Iterator[Stored]:
    """Yields the items that `query` finds, all of which must belong to these digests."""
    shown = approved_texts.shown(tx, digests, medium)
    notices = _notices(tx, shown)
    make = partial(_entry, tx.site)
    unreleased = {digest.id for digest in digests if digest.release is None}
    columns = query.add_columns(Item.digest_id, Item.uid, Item.news.cast(Text), Card.public, Card.listed)
    rows = tx.connection().execute(columns, execution_options={"yield_per": 1000})
    for item_id, digest_id, uid, frozen, public, listed in rows:
        news = _NEWS.validate_json(frozen)
        its_notices = tuple(notices.get(item_id, ()))
        if shown[digest_id].replaced:
            note = shown[digest_id].text(TextKey.of_note(news.card_id), news.note)
            news = replace(news, note=note)
            frozen = _NEWS.dump_json(news).decode()
        has_a_page = listed or news.url
        if digest_id in unreleased and not has_a_page:
            news = leading_to_the_desk(tx.site, news)
            frozen = _NEWS.dump_json(news).decode()
        brief = briefs.of(news, make, (frozen, item_id, uid, its_notices), corrected=bool(its_notices))
        withdrawn = any(notice.withdrawn for notice in its_notices)
        yield Stored(digest_id=digest_id, public=bool(public), withdrawn=withdrawn, brief=brief)


def entry_for(site: Site, news: News, **stored: object) -> Entry:
    """Returns the news in words, leading to the card's own address or else to our page for it."""
    url = news.url or site.links.url(card_route(news.card_id))
    return Entry.of(news, url, site.words, **stored)


def leading_to_the_desk(site: Site, news: News) -> News:
    """Returns the news for a preview or a test, while the page that readers will be led to is not up yet."""
    return replace(news, url=site.links.url(card_route(news.card_id, "/desk/cards")))


def size_of(tx: Tx, digest: Digest) -> int:
    """Returns how many items a digest was approved with."""
    return tx.scalar(select(func.max(Item.position) + 1).where(Item.digest_id == digest.id)) or 0


def count_left_out(tx: Tx, digest: Digest) -> int:
    """Returns how many of a digest's items are hidden or withdrawn.

    The cost grows with the number of hidden cards and withdrawals, and not with the digest's size.
    """
    hidden = select(Item.id).where(Item.card_id.in_(_HIDDEN), Item.digest_id + 0 == digest.id)
    return tx.scalar(select(func.count()).select_from(hidden.union(withdrawn_in(digest)).subquery())) or 0


def withdrawn_in(digest: Digest) -> Select[int]:
    """Returns a query for the ids of a digest's withdrawn items."""
    return select(Correction.item_id).join(Item).where(Correction.withdrawn, Item.digest_id + 0 == digest.id)


def _notices(tx: Tx, shown: Mapping[int, Shown]) -> dict[int, list[Notice]]:
    """Returns the corrections by their item's id. One whose note is kept back stays only if it withdraws."""
    its = select(Correction, Item.digest_id, Item.card_id).join(Item).where((Item.digest_id + 0).in_(shown))
    notices = defaultdict(list)
    for row, digest_id, card_id in tx.execute(its.order_by(Correction.id)):
        key = TextKey.of_correction(card_id, row.id, withdrawn=row.withdrawn)
        note = shown[digest_id].text(key, row.note)
        if note or row.withdrawn:
            notices[row.item_id].append(Notice(id=row.id, at=row.at, note=note, withdrawn=row.withdrawn))
    return notices


def _entry(site: Site, source: tuple[str, int, str, tuple[Notice, ...]]) -> Entry:
    frozen, item_id, uid, notices = source
    return entry_for(site, _NEWS.validate_json(frozen), item_ids=(item_id,), notices=notices, uid=uid)
