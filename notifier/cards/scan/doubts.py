"""Notices a ledger that looks half loaded or half migrated, so that it publishes and cancels nothing."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from enum import Enum, auto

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


def check_hiding_columns(tx: Tx, reading: Reading, difference: RowChanges, before: LastScan) -> None:
    """Raises NeedsAcceptance if a column of `ledger.hidden` has left the query, or all of many records."""
    for column in reading.ledger.hidden.keys() - set(reading.ledger.watch):
        if reading.layout is not None:
            if column in before.hiding_columns and column not in reading.layout:
                raise _column_gone(column, "Select it again", HOW_TO_ACCEPT)
        elif _left_every_record(tx, reading, difference, column):
            raise _column_gone(column, "Put it back", "--accept does that.")


def held_by_null(tx: Tx) -> list[str]:
    """The ids of the cards that are hidden only because a hiding value has turned NULL."""
    return [card_id for card_id, _, said in _hidden_cards(tx) if _only_stands(said)]


def mark(tx: Tx, vanished: Collection[str], unreadable: Collection[str], accept: Accept) -> None:
    """Stores which cards are in doubt, and tells the editors. `vanished` were public until this scan."""
    tx.affected(update(Card).where(Card.doubt == Doubt.UNREADABLE).values(doubt=None))
    for batch in batches(list(unreadable)):
        tx.affected(update(Card).where(Card.id.in_(batch), Card.public).values(doubt=Doubt.UNREADABLE))
    still_absent = absent_cards(tx)
    absent = len(vanished) + still_absent
    public = absent + (tx.scalar(select(func.count()).where(Card.public)) or 0) if absent else 0
    message = None
    if accept is Accept.NOTHING and (still_absent or absent > max(_MANY_ABSENT, public / 5)):
        for batch in batches(list(vanished)):
            tx.affected(update(Card).where(Card.id.in_(batch)).values(doubt=Doubt.ABSENT))
        message = (
            f"{absent:,} of {public:,} public cards are absent at once. Their pages are down; "
            "releases, and mail that would lose an item, wait. Bring the rows back, or "
            "accept the ledger as it is."
        )
    else:
        tx.affected(update(Card).where(Card.doubt == Doubt.ABSENT).values(doubt=None))
    problems.set_to(tx, ProblemKind.DOUBT, message, ABSENT)
    _report_hidden(tx)


def absent_cards(tx: Tx) -> int:
    """How many cards are absent in a way that nobody has accepted yet."""
    return tx.scalar(select(func.count()).where(Card.doubt == Doubt.ABSENT)) or 0


def _hidden_cards(tx: Tx) -> Sequence[tuple[str, str, dict[str, str]]]:
    """The id, title and `hiding` of each card that is hidden by something other than a plain yes.

    Such cards are few, and share few distinct values of `hiding`, so those are looked up first.
    """
    said = Card.hiding.cast(Text)
    hidden = select(Card.id, Card.title, Card.hiding).where(~Card.public, Card.row_hash.is_not(None))
    plain = {Hiding.YES, Hiding.NO, Hiding.NULL}
    odd = [
        text
        for text in tx.scalars(hidden.with_only_columns(said).distinct())
        if not plain.issuperset(json.loads(text).values())
    ]
    return sorted(
        (id_, title, hiding)
        for batch in batches(odd)
        for id_, title, hiding in tx.execute(hidden.where(said.in_(batch)))
    )


def _only_stands(said: dict[str, str]) -> bool:
    return Hiding.STANDS in said.values() and Hiding.YES not in said.values()


def _report_hidden(tx: Tx) -> None:
    found = _hidden_cards(tx)
    titles = [f'"{title}"' for _, title, said in found if _only_stands(said)]
    columns = sorted({column for *_, said in found for column, word in said.items() if word == Hiding.STANDS})
    nulls = titles and (
        f"Still hidden, because {listing(columns)} hid them and is now NULL: {listing(titles, 10)}. If NULL "
        f"means public, write `coalesce({columns[0]}, false)` in ledger.query, or accept it this once."
    )
    problems.set_to(tx, ProblemKind.DOUBT, nulls or None, NULLS)
    _report_unreadable_dates(tx, found)
    words = Counter(
        f"{column} is {word}"
        for *_, said in found
        for column, word in said.items()
        if word.startswith('"') and column != hiding_rules.BY_UNREADABLE_DATE
    )
    counted = [f"{word} ({count(cards, 'card')})" for word, cards in words.most_common()]
    unknown = counted and (
        f"Hidden, since we do not know the word as a no: {listing(counted)}. "
        "Write false to publish a card, or add the word to ledger.hidden."
    )
    problems.set_to(tx, ProblemKind.DOUBT, unknown or None, "words")


def _report_unreadable_dates(tx: Tx, found: Sequence[tuple[str, str, dict[str, str]]]) -> None:
    key, message = hiding_rules.BY_UNREADABLE_DATE, None
    if dates := [f'{said[key]} in "{title}"' for _, title, said in found if key in said]:
        message = f"Hidden, since we cannot read the date: {listing(dates, 10)}. Write it like 2026-12-31."
    problems.set_to(tx, ProblemKind.DOUBT, message, "dates")


def _left_every_record(tx: Tx, reading: Reading, difference: RowChanges, column: str) -> bool:
    rows = difference.changed
    if len(rows) < _MANY_RECORDS or any(column in reading.record(row) for row in rows.values()):
        return False
    had = [
        said[column]
        for batch in batches(list(rows))
        for said in tx.scalars(select(Card.hiding).where(Card.id.in_(batch)))
        if column in said
    ]
    hid_some = any(hiding_rules.hides({column: word}) for word in had)
    return (
        len(had) >= _MANY_RECORDS
        and hid_some
        and not any(column in reading.record(row) for row in reading.rows)
    )


def _column_gone(column: str, mend: str, hint: str) -> NeedsAcceptance:
    return NeedsAcceptance(
        f'The ledger no longer has "{column}", which hides cards, so nothing was changed.',
        f"{mend}. If every card that it hid is to be public, accept the ledger as it is.",
        hint=hint,
    )
