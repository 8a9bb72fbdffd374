"""The draft: the net difference between each public card and what was last settled for it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Select, Text, func, literal, select

from notifier.common.errors import InvalidInput
from notifier.common.text import comparable, listing, shorten
from notifier.config.settings import Ledger
from notifier.domain.cards import (
    MOST_NAMED_RESULTS,
    NO_DETAIL,
    RESULTS,
    Change,
    Detail,
    News,
    Values,
    excerpt,
    moved_fields,
    results_were_altered,
)
from notifier.domain.states import DigestState
from notifier.ledger import mentions
from notifier.mail import markdown
from notifier.mail.entries import subject_for
from notifier.site import Site, Tx
from notifier.store.models import Card, CardReview, Digest, Item

A = TypeVar("A")
B = TypeVar("B")

# With more items than this, work on the draft is prepared before the write lock is taken.
LARGE = 1000


@dataclass(frozen=True)
class DraftItem:
    """One card's news in the draft, with what approval freezes beside it."""

    news: News
    values: Values
    detail: Detail
    held: bool
    # An editor's note that was written for other values. It is not sent until they confirm it.
    unconfirmed_note: str
    # Whether the note in `news` is an editor's, and not the ledger's reason.
    own_note: bool
    # A hash of all that an editor sees of the item.
    mark: str

    @property
    def values_mark(self) -> str:
        """A hash of the watched values alone, which is what a dismissal covers."""
        return _hash({name: comparable(value or "") for name, value in self.values.items()})[:12]


@dataclass(frozen=True)
class Draft:
    """The draft at one moment. Its items are computed from the cards, and stored only by approval."""

    id: int
    own_subject: str
    intro: str
    subject: str
    items: Sequence[DraftItem]
    held: Sequence[DraftItem]
    # Id -> title of the cards that the editor's text may speak of, and that were hidden since.
    hidden_since: Mapping[str, str]

    @property
    def empty(self) -> bool:
        return not (self.items or self.intro)

    @property
    def unconfirmed_text(self) -> InvalidInput | None:
        """Why approval must wait for an editor to look at the subject and intro, if it must."""
        hidden = listing([f'"{title}"' for title in self.hidden_since.values()])
        cause = f"Your text may speak of {hidden}, hidden since it was written."
        return InvalidInput(cause, "Check the text, and save it again.", "intro") if hidden else None

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that approval would freeze. An approval names it, so it covers only what was seen."""
        return _hash(
            [self.id, self.subject, self.intro, list(self.hidden_since), [item.mark for item in self.items]]
        )[:20]


def row(tx: Tx) -> Digest:
    """The draft's one row in `digests`, which always exists and holds the editor's subject and intro."""
    found = select(Digest).where(Digest.state == DigestState.DRAFT)
    return tx.scalars(found.execution_options(populate_existing=True)).one()


def load(tx: Tx) -> Draft:
    """Computes the draft from the cards that have news: in the editors' order, else new ones first."""
    digest, ledger = row(tx), tx.settings.ledger
    every = _items(tx)
    items = [item for item in every if not item.held]
    held = [item for item in every if item.held]
    in_use = [
        mentions.TEXT,
        mentions.DRAFT,
        *(mentions.note_key(item.news.card_id) for item in items if item.own_note),
    ]
    hidden = mentions.hidden_among(tx, {one for key in in_use for one in digest.mentions.get(key, ())})
    subject = digest.subject or subject_for(
        items[0].news if items else None, len(items), ledger.watch[0], tx.site.words
    )
    return Draft(
        digest.id,
        digest.subject,
        digest.intro,
        subject,
        items,
        held,
        {card.id: card.title for card in hidden},
    )


def warm_up(site: Site) -> None:
    """Call it before a transaction that edits the draft. If that is large, the transaction will be short."""
    with site.read() as tx:
        if size_and_age(tx)[0] > LARGE:
            load(tx)


def holds_taken_back(tx: Tx) -> bool:
    """Whether the draft has an item from a digest that came back, which auto mode must not approve."""
    flagged = _pending(select(Card.id, CardReview.held)).where(CardReview.taken_back, ~CardReview.held)
    return tx.execute(flagged.limit(1)).first() is not None


def size_and_age(tx: Tx) -> tuple[int, datetime | None]:
    """How many items the draft has and since when, without building them."""
    unheld = _pending(select(func.count(), func.min(Card.news_since)).select_from(Card))
    size, since = tx.execute(unheld.where(CardReview.held.is_not(True))).one()
    return size, since


def item_for(card: Card, review: CardReview | None, ledger: Ledger, *, as_new: bool = False) -> DraftItem:
    """The item for a card's news. With `as_new`, the card is shown as if it had just been created."""
    settled = None if as_new else card.settled
    fields = moved_fields(dict.fromkeys(card.values) if settled is None else settled, card.values)
    changes = []
    results = card.detail.results_since(settled[RESULTS]) if settled and RESULTS in fields else []
    for name in (one for one in fields if one != RESULTS):
        old, new = (settled or {}).get(name), card.values[name] or ""
        path = tuple(shorten(ledger.value_label(name, value), 120) for value in (old, new) if value)
        changes.append(Change(name, ledger.label(name), old, new, path))
    caveat = next((replace(one, text=shorten(one.text, 240)) for one in card.detail.caveats), None)
    # The note on a dismissed item was about other news.
    own_note = review.note if review and not review.dismissed_at else None
    written_for = (review and review.note_values) or {}
    outdated = own_note is not None and (
        moved_fields(written_for, card.values) or results_were_altered(written_for, card.values)
    )
    news = News(
        card_id=card.id,
        kind="created" if settled is None else "changed",
        title=card.title,
        changes=_shared(tuple(changes)),
        summary=excerpt(card.summary),
        url=card.url,
        topics=_shared(tuple(card.topics)),
        caveat=caveat,
        evidence=card.detail.evidence_summary,
        note=markdown.escape(card.fresh_reason) if own_note is None or outdated else own_note,
        results=tuple(results[:MOST_NAMED_RESULTS]),
        more_results=len(results[MOST_NAMED_RESULTS:]),
    )
    return DraftItem(
        news,
        _shared_values(tuple(card.values.items())),
        card.detail if card.detail != NO_DETAIL else NO_DETAIL,
        bool(review and review.held),
        own_note or "" if outdated else "",
        bool(own_note and not outdated),
        _hash(repr(news))[:12],
    )


def approved_cards() -> Select[str]:
    """A query for the ids of cards in approved, unreleased digests. These stay out of the draft."""
    return select(Item.card_id).join(Digest).where(Digest.state == DigestState.APPROVED)


def _items(tx: Tx) -> list[DraftItem]:
    """A large draft is remembered, so that whoever holds the write lock next need not work it out again."""
    stamp, items = tx.site.remembered.get("draft", (None, []))
    if stamp is not None and stamp == _stamp(tx):
        return list(items)
    tx.site.remembered.pop("draft", None)
    order = (CardReview.position.asc().nulls_last(), Card.settled.is_not(None), Card.search, Card.id)
    found = (
        _pending(select(Card, CardReview))
        .order_by(*order)
        .execution_options(yield_per=500, populate_existing=True)
    )
    tx.flush()
    items = [item_for(card, review, tx.settings.ledger) for card, review in tx.execute(found)]
    if len(items) > LARGE:
        tx.site.remembered["draft"] = _stamp(tx), items
    return list(items)


def _stamp(tx: Tx) -> bytes:
    """A hash of all that the items are made from, as it is stored. A card's own text follows from its row."""
    of_the_card = (
        Card.id,
        Card.row_hash,
        Card.title,
        Card.values,
        Card.settled,
        Card.settled_reason,
        Card.reason_values,
    )
    digest = hashlib.sha256()
    joined: ColumnElement[str] = literal("")
    for column in of_the_card:
        joined += func.coalesce(column.cast(Text), "") + "\x1f"
    reviews = select(*CardReview.__table__.columns).order_by(CardReview.card_id)
    approved = select(Digest.id).where(Digest.state == DigestState.APPROVED).order_by(Digest.id)
    tx.flush()
    cards = select(joined).where(Card.news_since.is_not(None))
    for texts in tx.connection().scalars(cards, execution_options={"yield_per": 2000}).partitions():
        digest.update("".join(texts).encode(errors="replace"))
    for query in (reviews, approved):
        digest.update(repr(list(map(tuple, tx.connection().execute(query)))).encode(errors="replace"))
    return digest.digest()


# Many items have the same change or topics, and share one copy.
@lru_cache(maxsize=1024)
def _shared(value: tuple[Any, ...]) -> tuple[Any, ...]:
    return value


@lru_cache(maxsize=1024)
def _shared_values(pairs: tuple[tuple[str, str | None], ...]) -> Values:
    return dict(pairs)


def _pending(query: Select[A, B]) -> Select[A, B]:
    joined = query.outerjoin(CardReview, CardReview.card_id == Card.id)
    return joined.where(Card.news_since.is_not(None), Card.id.not_in(approved_cards()))


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
