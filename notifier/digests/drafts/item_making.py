"""Makes a draft's item from a card: its news, or its present values if it is featured."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from notifier.config.settings import Ledger
from notifier.core.card_facts import (
    MOST_NAMED_RESULTS,
    NO_DETAIL,
    RESULTS,
    Change,
    Detail,
    ItemKind,
    News,
    ResultNews,
    Values,
    excerpt,
    fields_only,
    moved_fields,
    reported_results,
    tells_other_news,
)
from notifier.core.editor_texts import TextKey
from notifier.core.result_marks import Mark
from notifier.core.text import comparable, shorten
from notifier.mail import markdown
from notifier.store.models import Card, CardReview, Feature, Placement


@dataclass(frozen=True, slots=True)
class DraftItem:
    """One card in a draft, with what approval freezes beside it."""

    news: News
    values: Values
    reported_results: tuple[Mark, ...]
    detail: Detail
    held: bool
    # Where an editor has put it within its section, if they have.
    position: int | None
    # An editor's note that was written for other values. It is not sent until they confirm it.
    unconfirmed_note: str
    # Whether the note in `news` is an editor's, and not the ledger's reason.
    own_note: bool
    # A hash of all that an editor sees of the item, but for its place.
    mark: str

    @property
    def card_id(self) -> str:
        return self.news.card_id

    @property
    def featured(self) -> bool:
        return self.news.kind == "featured"

    @property
    def note_key(self) -> TextKey:
        if self.featured:
            return TextKey.of_feature(self.card_id)
        return TextKey.of_note(self.card_id)

    @property
    def values_mark(self) -> str:
        """A hash of the watched values that the item tells of. A dismissal and a note cover only these."""
        fields = {name: comparable(value or "") for name, value in fields_only(self.values).items()}
        return hash_of([fields, self.reported_results])[:12]

    def placed(self, *, section_id: int, position: int | None) -> "DraftItem":
        """Returns the same item in this place."""
        return replace(self, news=replace(self.news, section_id=section_id), position=position)


class _Note(NamedTuple):
    """What an item says beyond its values."""

    text: str
    is_an_editors: bool = False
    # An editor's note that was written for other news, and waits until someone confirms it.
    unconfirmed: str = ""


def of_news(card: Card, review: CardReview | None, feature: Feature | None, ledger: Ledger) -> DraftItem:
    """Returns the item for a card's news. If the draft had featured the card, it offers that note."""
    # A card that readers have never seen is new to them, whatever was settled for it.
    settled = card.settled if card.listed else None
    kind: ItemKind = "created" if settled is None else "changed"
    note = _note_on_news(card, review=review, feature=feature, settled=settled)
    held = review is not None and bool(review.held)
    return _item(card, kind, settled=settled, note=note, held=held, ledger=ledger)


def of_feature(card: Card, feature: Feature, ledger: Ledger) -> DraftItem:
    """Returns the item that shows a card's present values, and tells no news."""
    note = _Note("")
    if feature.note:
        note = _editors_note(card, feature, None, otherwise="")
    return _item(card, "featured", settled=None, note=note, held=False, ledger=ledger)


def as_new(card: Card, ledger: Ledger) -> News:
    """Returns the news that a card would make if it had just been created, for a sample."""
    return _item(card, "created", settled=None, note=_Note(""), held=False, ledger=ledger).news


def hash_of(value: object) -> str:
    """Returns a hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _note_on_news(
    card: Card, *, review: CardReview | None, feature: Feature | None, settled: Values | None
) -> _Note:
    """Returns an editor's note if one applies, and otherwise the ledger's reason."""
    reason = markdown.escape(card.fresh_reason)
    # The note on a dismissed item was about other news.
    if review and review.note is not None and not review.dismissed_at:
        return _editors_note(card, review, settled, otherwise=reason)
    if feature and feature.note:
        return _Note(reason, unconfirmed=feature.note)
    return _Note(reason)


def _editors_note(card: Card, placement: Placement, settled: Values | None, *, otherwise: str) -> _Note:
    """Returns the placement's note, or `otherwise` beside it if it was written for other values."""
    text = placement.note or ""
    if tells_other_news(settled, placement.note_values or {}, card.values):
        return _Note(otherwise, unconfirmed=text)
    return _Note(text, is_an_editors=bool(text))


def _item(
    card: Card, kind: ItemKind, *, settled: Values | None, note: _Note, held: bool, ledger: Ledger
) -> DraftItem:
    """Returns the item that tells how a card differs from the `settled` values."""
    changes, results = _differences(card, settled, ledger)
    caveat = None
    if card.detail.caveats:
        first = card.detail.caveats[0]
        caveat = replace(first, text=shorten(first.text, 240))
    news = News(
        card_id=card.id,
        kind=kind,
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
        detail=NO_DETAIL if card.detail == NO_DETAIL else card.detail,  # blank ones share one copy
        held=held,
        position=None,
        unconfirmed_note=note.unconfirmed,
        own_note=note.is_an_editors,
        mark=hash_of(repr(news) + note.unconfirmed)[:12],
    )


def _differences(
    card: Card, settled: Values | None, ledger: Ledger
) -> tuple[tuple[Change, ...], list[ResultNews]]:
    """Returns the fields that have moved from what is `settled`, and the results that are new since."""
    known = dict.fromkeys(card.values) if settled is None else settled
    changes, results = [], []
    for name in moved_fields(known, card.values):
        if name != RESULTS:
            changes.append(_change(ledger, name, old=known[name], new=card.values[name] or ""))
        elif settled:
            results = card.detail.results_since(settled[RESULTS])
    return tuple(changes), results


def _change(ledger: Ledger, name: str, *, old: str | None, new: str) -> Change:
    labels = [ledger.value_label(name, value) for value in (old, new) if value]
    path = tuple(shorten(label, 120) for label in labels)
    return Change(field=name, label=ledger.label(name), old=old, new=new, path=path)


# Many items have the same change or topics, and share one copy.
@lru_cache(maxsize=1024)
def _shared(value: tuple[Any, ...]) -> tuple[Any, ...]:
    return value


@lru_cache(maxsize=1024)
def _shared_values(pairs: tuple[tuple[str, str | None], ...]) -> Values:
    return dict(pairs)
