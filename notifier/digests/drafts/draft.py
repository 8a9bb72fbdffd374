"""A draft as it is now: its texts, its share of the cards' news, and the cards that it features.

News is the net difference between a public card and what was last settled for it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlalchemy import Select, func, select

from notifier.cards import card_lookup, mentions, news_places
from notifier.cards.mentions import Concern
from notifier.core.card_facts import importance
from notifier.core.editor_texts import CLOSING, INTRO, SUBJECT, TextKey
from notifier.core.errors import Conflict, InvalidInput
from notifier.core.reviews import Review
from notifier.core.sections import NO_SECTION, Section, sections_for
from notifier.core.states import DigestState
from notifier.digests import lifecycle, standing_texts
from notifier.digests.drafts import item_making
from notifier.digests.drafts.item_making import DraftItem
from notifier.mail.entries import subject_for
from notifier.store.models import Card, CardReview, Digest, DigestSection, Feature, Placement
from notifier.store.transaction import Tx


@dataclass(frozen=True)
class Draft:
    """A draft at one moment. Its items are computed from the cards, and stored only by approval."""

    id: int
    collects: bool
    # Those to which it is addressed, which only a letter can be.
    topics: tuple[str, ...]
    own_subject: str
    subject: str
    intro: str
    sections: Sequence[Section]
    # In the order of the mail: those of each section, and then those in none.
    items: Sequence[DraftItem]
    held: Sequence[DraftItem]
    # None leaves the closing to the standing one.
    own_closing: str | None
    closing: str
    review: Review | None
    # What its texts may speak of that readers cannot see. Approval waits until an editor confirms it.
    concerns: Sequence[Concern]
    # Those texts, in words.
    texts_to_confirm: str

    @property
    def empty(self) -> bool:
        """Whether its mail would have nothing between the subject and the closing."""
        if self.items or self.intro:
            return False
        return not any(section.is_text_alone for section in self.sections)

    @property
    def letter(self) -> bool:
        """Whether it has no news, whatever it features."""
        return all(item.featured for item in self.items)

    @property
    def every_item(self) -> list[DraftItem]:
        return [*self.items, *self.held]

    @property
    def sections_for_nobody(self) -> list[str]:
        """A sentence for each section that no reader would get."""
        filled = {item.news.section_id for item in self.items}
        going = sections_for(self.sections, filled, gets_intro=True)
        sentences = []
        for section in self.sections:
            if section in going:
                continue
            why = "has lost its items" if section.for_items else "has no text and no items"
            sentences.append(f'The section "{section.heading}" {why}, so it goes to nobody.')
        return sentences

    @cached_property
    def texts(self) -> dict[TextKey, str]:
        """Every text by an editor that approval would freeze, blank ones included."""
        texts = {SUBJECT: self.own_subject, INTRO: self.intro}
        for section in self.sections:
            texts |= section.texts
        texts |= {item.note_key: item.news.note for item in self.items if item.own_note}
        return texts | {CLOSING: self.closing}

    @property
    def unconfirmed_text(self) -> InvalidInput | None:
        """The refusal to approve until an editor has looked at the text, or None if none has to."""
        if not self.concerns:
            return None
        cause = f"Your text may speak of {mentions.titles(self.concerns)}, which readers cannot see."
        return InvalidInput(cause, f"Check {self.texts_to_confirm}, and save it again.", "text")

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that approval would freeze. An approval names it, so it covers only what was seen."""
        unconfirmed = sorted({concern.card_id for concern in self.concerns})
        texts = [self.subject, self.intro, repr(self.sections), self.closing]
        marks = [item.mark for item in self.items]
        places = [item.news.section_id for item in self.items]
        return item_making.hash_of([self.id, self.topics, texts, unconfirmed, marks, places])[:20]


def open_drafts() -> Select[Digest]:
    """Returns a query for the rows of all drafts: the collecting one, and then the others, oldest first."""
    drafts = (
        select(Digest).where(Digest.state == DigestState.DRAFT).order_by(Digest.collects.desc(), Digest.id)
    )
    return drafts.execution_options(populate_existing=True)


# The scheduler reads this at every tick, so it is built once.
_COLLECTING = open_drafts().where(Digest.collects)


def row(tx: Tx, draft_id: int | None = None) -> Digest:
    """Returns a draft's row in `digests`, or without an id that of the collecting one, which always exists.

    Raises NotFound, or Conflict if that digest is no longer a draft.
    """
    if draft_id is None:
        return tx.scalars(_COLLECTING).one()
    digest = lifecycle.require(tx, draft_id)
    if digest.state is not DigestState.DRAFT:
        raise Conflict(
            f"Digest {draft_id} is {lifecycle.shown_state(digest)}, and only a draft can be changed.",
            "Look at the drafts again.",
            hint="`notifier digest list` shows them.",
        )
    return digest


def load(tx: Tx, draft_id: int | None = None) -> Draft:
    """Computes a draft, or without an id the collecting one. Raises as `row` does."""
    tx.flush()
    digest = row(tx, draft_id)
    sections = sections_of(tx, digest)
    every = list(_items(tx, digest, sections))
    _sort(every, sections, main_field=tx.settings.ledger.watch[0])
    items = [item for item in every if not item.held]
    concerns = _concerns(tx, digest, items)
    closing = digest.own_closing
    if closing is None:
        closing = standing_texts.body_of(tx, CLOSING)
    return Draft(
        id=digest.id,
        collects=digest.collects,
        topics=tuple(digest.topics),
        own_subject=digest.subject,
        subject=digest.subject or _subject_from(tx, items),
        intro=digest.intro,
        sections=sections,
        items=items,
        held=[item for item in every if item.held],
        own_closing=digest.own_closing,
        closing=closing,
        review=digest.review,
        concerns=concerns,
        texts_to_confirm=_in_words(tx, concerns),
    )


def open_for_editing(tx: Tx, draft_id: int | None) -> Draft:
    """Takes the editorial lock, and loads a draft."""
    tx.lock_editorial()
    return load(tx, draft_id)


def section_rows(tx: Tx, digest: Digest) -> Sequence[DigestSection]:
    """Returns the rows of a digest's sections, in order."""
    its = select(DigestSection).where(DigestSection.digest_id == digest.id).order_by(DigestSection.position)
    return tx.scalars(its.execution_options(populate_existing=True)).all()


def sections_of(tx: Tx, digest: Digest) -> list[Section]:
    """Returns a digest's sections as they were written, in order."""
    return [stored.section for stored in section_rows(tx, digest)]


def features_of(tx: Tx, digest: Digest) -> dict[str, Feature]:
    """Returns what a digest features by card id, also cards that are hidden or have news now."""
    its = select(Feature).where(Feature.digest_id == digest.id).execution_options(populate_existing=True)
    return {feature.card_id: feature for feature in tx.scalars(its)}


def has_own_text(tx: Tx, digest: Digest) -> bool:
    """Returns whether an editor has composed anything for the digest, beyond notes on its news."""
    if digest.subject or digest.intro:
        return True
    if digest.own_closing is not None:  # even a blank one, which switches the standing closing off
        return True
    return bool(section_rows(tx, digest) or features_of(tx, digest))


def size_and_age(tx: Tx, digest: Digest) -> tuple[int, datetime | None]:
    """Returns how many items of news a draft has and since when, without building them."""
    unheld = news_places.in_draft(digest) & ~news_places.is_held()
    size, since = tx.execute(select(func.count(), func.min(Card.news_since)).where(unheld)).one()
    return size, since


def _items(tx: Tx, digest: Digest, sections: Sequence[Section]) -> Iterator[DraftItem]:
    """Yields one item for each card, by title. A featured card's news takes the feature's place."""
    ledger = tx.settings.ledger
    features = features_of(tx, digest)
    with_news = (
        select(Card, CardReview)
        .outerjoin(CardReview, CardReview.card_id == Card.id)
        .where(news_places.in_draft(digest))
        .order_by(Card.sort_key, Card.id)
        .execution_options(yield_per=500, populate_existing=True)
    )
    for card, review in tx.execute(with_news):
        feature = features.pop(card.id, None)
        item = item_making.of_news(card, review, feature, ledger)
        yield _placed(item, [review, feature], sections)
    for card_id, card in sorted(card_lookup.by_id(tx, features).items()):
        if card.public and card.listed:
            item = item_making.of_feature(card, features[card_id], ledger)
            yield _placed(item, [features[card_id]], sections)


def _placed(
    item: DraftItem, placements: Sequence[Placement | None], sections: Sequence[Section]
) -> DraftItem:
    """Returns the item in the first of these places that an editor has chosen."""
    for placement in placements:
        if placement is None or placement.position is None:
            continue
        for section in sections:
            if section.id == placement.section_id:
                return item.placed(section_id=section.id, position=placement.position)
        return item.placed(section_id=NO_SECTION, position=placement.position)
    return item


def _sort(items: list[DraftItem], sections: Sequence[Section], main_field: str) -> None:
    """Sorts by section, then by the editors' order, and then by the kind of news."""
    ranks = {section.id: rank for rank, section in enumerate(sections)}
    items.sort(key=lambda item: importance(item.news.kind, item.news.first_field, main_field))
    items.sort(key=lambda item: math.inf if item.position is None else item.position)
    items.sort(key=lambda item: ranks.get(item.news.section_id, len(ranks)))


def _subject_from(tx: Tx, items: Sequence[DraftItem]) -> str:
    if not items:
        return ""
    return subject_for(items[0].news, len(items), tx.settings.ledger.watch[0], tx.site.words)


def _concerns(tx: Tx, digest: Digest, items: Sequence[DraftItem]) -> list[Concern]:
    """Returns the concerns of the texts that would go out with these items."""
    notes = {item.note_key for item in items if item.own_note}
    concerns = [one for one in mentions.concerns_of(tx, digest) if not one.key.card_id or one.key in notes]
    if digest.own_closing is None:
        concerns += standing_texts.concerns_of(tx, CLOSING)
    return concerns


def _in_words(tx: Tx, concerns: Sequence[Concern]) -> str:
    if not concerns:
        return ""
    return mentions.texts_in_words(tx, [concern.key for concern in concerns])
