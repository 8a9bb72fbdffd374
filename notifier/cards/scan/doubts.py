"""Notices a ledger that looks half loaded or half migrated, so that it publishes and cancels nothing."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sqlalchemy import Text, exists, func, select, update

from notifier.cards.records import hiding_rules
from notifier.cards.records.hiding_rules import Hiding
from notifier.cards.sources.ledger_reading import HOW_TO_ACCEPT, NeedsAcceptance, Reading, RowChanges
from notifier.core.batches import batches
from notifier.core.states import Doubt, ProblemKind
from notifier.core.text import count, listing
from notifier.store import problems
from notifier.store.models import Card
from notifier.store.state_keys import LastScan
from notifier.store.transaction import Tx

# The `about` of the problems that end when someone accepts the ledger as it is.
ABSENT, NULLS, READ = ACCEPTABLE = ("absent", "nulls", "read")
_MANY_ABSENT = 10
_MANY_RECORDS = 5
ANY_IN_DOUBT = exists().where(Card.doubt.is_not(None))


class Accept(Enum):
    """How much of what is in doubt a scan takes as meant."""

    NOTHING = auto()
    LOSS = auto()  # of absent cards
    ALL = auto()  # also what makes hidden cards public


class _HiddenCard(NamedTuple):
    id: str
    title: str
    hiding: dict[str, str]

    @property
    def is_held_by_null(self) -> bool:
        """Whether a hiding value has turned NULL, and no other column plainly hides the card."""
        words = self.hiding.values()
        return Hiding.STANDS in words and Hiding.YES not in words


def check_hiding_columns(tx: Tx, reading: Reading, *, difference: RowChanges, before: LastScan) -> None:
    """Raises NeedsAcceptance if a column of `ledger.hidden` has left the query, or all of many records."""
    for column in reading.ledger.hidden.keys() - set(reading.ledger.watch):
        if reading.layout is not None:
            if column in before.hiding_columns and column not in reading.layout:
                raise _column_gone(column, "Select it again", HOW_TO_ACCEPT)
        elif _left_every_record(tx, column, reading=reading, difference=difference):
            raise _column_gone(column, "Put it back", "--accept does that.")


def held_by_null(tx: Tx) -> list[str]:
    """Returns the ids of the cards that stay hidden because a hiding value has turned NULL."""
    return [card.id for card in _hidden_cards(tx) if card.is_held_by_null]


def mark(tx: Tx, *, vanished: Collection[str], unreadable: Collection[str], accept: Accept) -> None:
    """Stores which cards are in doubt, and tells the editors. `vanished` were public until this scan."""
    _mark_unreadable(tx, unreadable)
    _mark_absent(tx, vanished, accept)
    hidden = _hidden_cards(tx)
    problems.set_to(tx, ProblemKind.DOUBT, _about_nulls(hidden), NULLS)
    problems.set_to(tx, ProblemKind.DOUBT, _about_unreadable_dates(hidden), "dates")
    problems.set_to(tx, ProblemKind.DOUBT, _about_unknown_words(hidden), "words")


def absent_cards(tx: Tx) -> int:
    """Returns how many cards are absent in a way that nobody has accepted yet."""
    return tx.scalar(select(func.count()).where(Card.doubt == Doubt.ABSENT)) or 0


def _mark_unreadable(tx: Tx, unreadable: Collection[str]) -> None:
    """Puts the public cards whose rows cannot be read in doubt, in place of those of the last scan."""
    tx.affected(update(Card).where(Card.doubt == Doubt.UNREADABLE).values(doubt=None))
    for batch in batches(list(unreadable)):
        tx.affected(update(Card).where(Card.id.in_(batch), Card.public).values(doubt=Doubt.UNREADABLE))


def _mark_absent(tx: Tx, vanished: Collection[str], accept: Accept) -> None:
    """Puts the vanished cards in doubt if that calls for a warning. Otherwise it ends all such doubt."""
    message = None
    if accept is Accept.NOTHING:
        message = _about_absence(tx, len(vanished))
    if message:
        for batch in batches(list(vanished)):
            tx.affected(update(Card).where(Card.id.in_(batch)).values(doubt=Doubt.ABSENT))
    else:
        tx.affected(update(Card).where(Card.doubt == Doubt.ABSENT).values(doubt=None))
    problems.set_to(tx, ProblemKind.DOUBT, message, ABSENT)


def _about_absence(tx: Tx, vanished: int) -> str | None:
    """Returns a warning if many cards have just vanished or any are still in doubt, and otherwise None."""
    still_absent = absent_cards(tx)
    absent = vanished + still_absent
    if not absent:
        return None
    still_public = tx.scalar(select(func.count()).where(Card.public)) or 0
    public = absent + still_public
    are_many = absent > max(_MANY_ABSENT, public / 5)
    if still_absent or are_many:
        return (
            f"{absent:,} of {public:,} public cards are absent at once. Their pages are down; "
            "releases, and mail that would lose an item, wait. Bring the rows back, or "
            "accept the ledger as it is."
        )
    return None


def _hidden_cards(tx: Tx) -> list[_HiddenCard]:
    """Returns the cards that are hidden by something other than a plain yes, in the order of their ids.

    Such cards are few, and share few distinct values of `hiding`, so those are looked up first.
    """
    said = Card.hiding.cast(Text)
    hidden = select(Card.id, Card.title, Card.hiding).where(~Card.public, Card.row_hash.is_not(None))
    plain = {Hiding.YES, Hiding.NO, Hiding.NULL}
    distinct = tx.scalars(hidden.with_only_columns(said).distinct())
    odd = [text for text in distinct if not plain.issuperset(json.loads(text).values())]
    cards: list[_HiddenCard] = []
    for batch in batches(odd):
        cards += map(_HiddenCard._make, tx.execute(hidden.where(said.in_(batch))))
    return sorted(cards)


def _about_nulls(hidden: Sequence[_HiddenCard]) -> str | None:
    titles = [f'"{card.title}"' for card in hidden if card.is_held_by_null]
    if not titles:
        return None
    turned_null: set[str] = set()
    for card in hidden:
        turned_null.update(column for column, word in card.hiding.items() if word == Hiding.STANDS)
    columns = sorted(turned_null)
    return (
        f"Still hidden, because {listing(columns)} hid them and is now NULL: {listing(titles, 10)}. If NULL "
        f"means public, write `coalesce({columns[0]}, false)` in ledger.query, or accept it this once."
    )


def _about_unreadable_dates(hidden: Sequence[_HiddenCard]) -> str | None:
    key = hiding_rules.BY_UNREADABLE_DATE
    dates = [f'{card.hiding[key]} in "{card.title}"' for card in hidden if key in card.hiding]
    if not dates:
        return None
    return f"Hidden, since we cannot read the date: {listing(dates, 10)}. Write it like 2026-12-31."


def _about_unknown_words(hidden: Sequence[_HiddenCard]) -> str | None:
    words: Counter[str] = Counter()
    for card in hidden:
        for column, word in card.hiding.items():
            if word.startswith('"') and column != hiding_rules.BY_UNREADABLE_DATE:
                words[f"{column} is {word}"] += 1
    if not words:
        return None
    counted = [f"{word} ({count(cards, 'card')})" for word, cards in words.most_common()]
    return (
        f"Hidden, since we do not know the word as a no: {listing(counted)}. "
        "Write false to publish a card, or add the word to ledger.hidden."
    )


def _left_every_record(tx: Tx, column: str, *, reading: Reading, difference: RowChanges) -> bool:
    """Returns whether many changed records had this key, it hid one of them, and no record has it now."""
    changed = difference.changed
    if len(changed) < _MANY_RECORDS:
        return False
    if any(column in reading.record(row) for row in changed.values()):
        return False
    earlier_words = []
    for batch in batches(list(changed)):
        hidings = tx.scalars(select(Card.hiding).where(Card.id.in_(batch)))
        earlier_words += [said[column] for said in hidings if column in said]
    if len(earlier_words) < _MANY_RECORDS:
        return False
    if not any(hiding_rules.hides({column: word}) for word in earlier_words):
        return False
    return not any(column in reading.record(row) for row in reading.rows)


def _column_gone(column: str, mend: str, hint: str) -> NeedsAcceptance:
    return NeedsAcceptance(
        f'The ledger no longer has "{column}", which hides cards, so nothing was changed.',
        f"{mend}. If every card that it hid is to be public, accept the ledger as it is.",
        hint=hint,
    )
