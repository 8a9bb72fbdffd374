"""The draft: the net difference between each public card and what was last settled for it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Select, func, select

from notifier.cards import card_lookup, mentions
from notifier.cards.mentions import Concern
from notifier.config.settings import Ledger
from notifier.core.card_facts import (
    MOST_NAMED_RESULTS,
    NO_DETAIL,
    RESULTS,
    Change,
    Detail,
    News,
    ResultNews,
    Values,
    excerpt,
    fields_only,
    moved_fields,
    reported_results,
    tells_other_news,
)
from notifier.core.editor_texts import INTRO, SUBJECT, TextKey
from notifier.core.errors import InvalidInput
from notifier.core.result_marks import Mark
from notifier.core.states import DigestState
from notifier.core.text import comparable, shorten
from notifier.mail import markdown
from notifier.mail.entries import subject_for
from notifier.store.models import Card, CardReview, Digest
from notifier.store.transaction import Tx

A = TypeVar("A")
B = TypeVar("B")


@dataclass(frozen=True)
class DraftItem:
    """One card's news in the draft, with what approval freezes beside it."""

    news: News
    values: Values
    reported_results: tuple[Mark, ...]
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
        """A hash of the watched values that the item tells of. A dismissal and a note cover only these."""
        fields = {name: comparable(value or "") for name, value in fields_only(self.values).items()}
        return _hash([fields, self.reported_results])[:12]


@dataclass(frozen=True)
class Draft:
    """The draft at one moment. Its items are computed from the cards, and stored only by approval."""

    id: int
    own_subject: str
    intro: str
    subject: str
    items: Sequence[DraftItem]
    held: Sequence[DraftItem]
    # What its texts may speak of that readers cannot see. Approval waits until an editor confirms it.
    concerns: Sequence[Concern]
    # Those texts, in words.
    texts_to_confirm: str

    @property
    def empty(self) -> bool:
        return not (self.items or self.intro)

    @property
    def unconfirmed_text(self) -> InvalidInput | None:
        """Why approval must wait for an editor to look at the text, if it must."""
        if not self.concerns:
            return None
        cause = f"Your text may speak of {mentions.titles(self.concerns)}, which readers cannot see."
        return InvalidInput(cause, f"Check {self.texts_to_confirm}, and save it again.", "text")

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that approval would freeze. An approval names it, so it covers only what was seen."""
        unconfirmed = sorted({concern.card_id for concern in self.concerns})
        marks = [item.mark for item in self.items]
        return _hash([self.id, self.subject, self.intro, unconfirmed, marks])[:20]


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
    in_use = texts_in_use(items)
    concerns = [one for one in mentions.concerns_of(tx, digest) if one.key in in_use]
    subject = digest.subject or subject_for(
        items[0].news if items else None, len(items), ledger.watch[0], tx.site.words
    )
    return Draft(
        id=digest.id,
        own_subject=digest.subject,
        intro=digest.intro,
        subject=subject,
        items=items,
        held=held,
        concerns=concerns,
        texts_to_confirm=mentions.texts_in_words(tx, [one.key for one in concerns]),
    )


def open_for_editing(tx: Tx) -> Draft:
    """Takes the editorial lock, and loads the draft."""
    tx.lock_editorial()
    return load(tx)


def texts_in_use(items: Sequence[DraftItem]) -> set[TextKey]:
    """Returns the keys of the editor's texts that would go out with these items."""
    return {SUBJECT, INTRO, *(TextKey.of_note(item.news.card_id) for item in items if item.own_note)}


def holds_taken_back(tx: Tx) -> bool:
    """Whether the draft has an item from a digest that came back, which auto mode must not approve."""
    flagged = _pending(select(Card.id, CardReview.held)).where(CardReview.taken_back, ~CardReview.held)
    return tx.execute(flagged.limit(1)).first() is not None


def holds_an_editors_work(tx: Tx) -> bool:
    """Whether a person has written a note on one of the draft's items, or has put them in order."""
    by_a_person = (
        CardReview.note.is_not(None) & CardReview.dismissed_at.is_(None)
    ) | CardReview.position.is_not(None)
    found = _pending(select(Card.id, CardReview.held)).where(by_a_person, ~CardReview.held)
    return tx.execute(found.limit(1)).first() is not None


def size_and_age(tx: Tx) -> tuple[int, datetime | None]:
    """How many items the draft has and since when, without building them."""
    unheld = _pending(select(func.count(), func.min(Card.news_since)).select_from(Card))
    size, since = tx.execute(unheld.where(CardReview.held.is_not(True))).one()
    return size, since


def item_for(card: Card, review: CardReview | None, ledger: Ledger, *, as_new: bool = False) -> DraftItem:
    """The item for a card's news. With `as_new`, the card is shown as if it had just been created."""
    settled = card.settled if card.listed and not as_new else None
    changes, results = _differences(card, settled, ledger)
    caveat = next((replace(one, text=shorten(one.text, 240)) for one in card.detail.caveats), None)
    note = _note(card, review, settled)
    news = News(
        card_id=card.id,
        kind="created" if settled is None else "changed",
        title=card.title,
        changes=_shared(changes),
        summary=excerpt(card.summary),
        url=card.url,
        topics=_shared(tuple(card.topics)),
        caveat=caveat,
        evidence=card.detail.evidence_summary,
        note=note.text,
        results=tuple(results[:MOST_NAMED_RESULTS]),
        more_results=len(results[MOST_NAMED_RESULTS:]),
    )
    return DraftItem(
        news=news,
        values=_shared_values(tuple(card.values.items())),
        reported_results=reported_results(settled, card.values),
        detail=card.detail if card.detail != NO_DETAIL else NO_DETAIL,
        held=bool(review and review.held),
        unconfirmed_note=note.unconfirmed,
        own_note=note.is_an_editors,
        mark=_hash(repr(news) + note.unconfirmed)[:12],
    )


def cards_with_news() -> Select[str]:
    """A query for the ids of the cards in the draft, held ones included."""
    return select(Card.id).where(Card.news_since.is_not(None), Card.id.not_in(card_lookup.approved_cards()))


def _differences(
    card: Card, settled: Values | None, ledger: Ledger
) -> tuple[tuple[Change, ...], list[ResultNews]]:
    """Returns the fields that have moved from what is `settled`, and the results that are new since."""
    known = dict.fromkeys(card.values) if settled is None else settled
    changes, results = [], []
    for name in moved_fields(known, card.values):
        if name != RESULTS:
            old, new = known[name], card.values[name] or ""
            path = tuple(shorten(ledger.value_label(name, value), 120) for value in (old, new) if value)
            changes.append(Change(field=name, label=ledger.label(name), old=old, new=new, path=path))
        elif settled:
            results = card.detail.results_since(settled[RESULTS])
    return tuple(changes), results


class _Note(NamedTuple):
    """What an item says beyond its values."""

    text: str
    is_an_editors: bool = False
    # An editor's note that was written for other news, and waits until someone confirms it.
    unconfirmed: str = ""


def _note(card: Card, review: CardReview | None, settled: Values | None) -> _Note:
    """Returns the editor's note if it was written for this news, and otherwise the ledger's reason."""
    # The note on a dismissed item was about other news.
    if review is None or review.note is None or review.dismissed_at:
        return _Note(markdown.escape(card.fresh_reason))
    if tells_other_news(settled, review.note_values or {}, card.values):
        return _Note(markdown.escape(card.fresh_reason), unconfirmed=review.note)
    return _Note(review.note, is_an_editors=bool(review.note))


def _items(tx: Tx) -> list[DraftItem]:
    order = (
        CardReview.position.asc().nulls_last(),
        Card.listed & Card.settled.is_not(None),
        Card.search,
        Card.id,
    )
    found = (
        _pending(select(Card, CardReview))
        .order_by(*order)
        .execution_options(yield_per=500, populate_existing=True)
    )
    tx.flush()
    return [item_for(card, review, tx.settings.ledger) for card, review in tx.execute(found)]


# Many items have the same change or topics, and share one copy.
@lru_cache(maxsize=1024)
def _shared(value: tuple[Any, ...]) -> tuple[Any, ...]:
    return value


@lru_cache(maxsize=1024)
def _shared_values(pairs: tuple[tuple[str, str | None], ...]) -> Values:
    return dict(pairs)


def _pending(query: Select[A, B]) -> Select[A, B]:
    joined = query.outerjoin(CardReview, CardReview.card_id == Card.id)
    return joined.where(Card.news_since.is_not(None), Card.id.not_in(card_lookup.approved_cards()))


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
