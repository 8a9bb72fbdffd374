"""Says in SQL where a card's news is: in one approved digest, or else in one draft.

The conditions that never vary are cached, since the scheduler needs them at every tick.
"""

from functools import cache

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import InstrumentedAttribute, aliased

from notifier.core.states import DigestState
from notifier.store.models import Card, CardReview, Digest, Item

_DRAFT = aliased(Digest)
_REVIEW = aliased(CardReview)
_IS_OPEN = _DRAFT.state == DigestState.DRAFT


def approved_cards() -> Select[str]:
    """Returns a query for the ids of the cards whose news is in an approved, unreleased digest."""
    return select(Item.card_id).join(Digest).where(Digest.state == DigestState.APPROVED, ~Item.featured)


@cache
def in_some_draft() -> ColumnElement[bool]:
    """Returns the condition that a card has news which is not approved yet. It may be held."""
    return Card.news_since.is_not(None) & Card.id.not_in(approved_cards())


def draft_of(card_id: InstrumentedAttribute[str]) -> ColumnElement[int]:
    """Returns the id of the draft that has this card's news.

    That is the one which it was moved to or held from, while that is a draft, and otherwise the collecting
    one.
    """
    chosen = (
        select(_DRAFT.id)
        .join(_REVIEW, _REVIEW.draft_id == _DRAFT.id)
        .where(_IS_OPEN, _REVIEW.card_id == card_id)
    )
    collecting = select(_DRAFT.id).where(_IS_OPEN, _DRAFT.collects)
    return func.coalesce(
        chosen.correlate_except(_DRAFT, _REVIEW).scalar_subquery(), collecting.scalar_subquery()
    )


def in_draft(draft: Digest) -> ColumnElement[bool]:
    """Returns the condition that a card has news in this draft. It may be held."""
    if draft.collects:
        return _in_the_collecting_draft()
    return in_some_draft() & Card.id.in_(select(_REVIEW.card_id).where(_REVIEW.draft_id == draft.id))


@cache
def _in_the_collecting_draft() -> ColumnElement[bool]:
    others = select(_DRAFT.id).where(_IS_OPEN, ~_DRAFT.collects)
    return in_some_draft() & Card.id.not_in(select(_REVIEW.card_id).where(_REVIEW.draft_id.in_(others)))


@cache
def is_held() -> ColumnElement[bool]:
    """Returns the condition that an editor holds a card's news."""
    return Card.id.in_(select(_REVIEW.card_id).where(_REVIEW.held))
