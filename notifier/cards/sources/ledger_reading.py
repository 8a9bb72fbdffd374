"""One read of a ledger, and how its rows differ from those of the last scan."""

import hashlib
import pickle
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from notifier.cards.records import hiding_rules
from notifier.cards.records.card_parts import Record, as_text
from notifier.cards.records.publish_dates import Calendar
from notifier.cards.records.seen_cards import SeenCard, finish
from notifier.config.settings import DEFAULT_HIDDEN, Ledger
from notifier.core.errors import ConfigError, NotifierError
from notifier.core.follows import MAX_NAME, is_card_id
from notifier.core.text import count, listing, shorten, suggestion
from notifier.store.state_keys import Origin
from notifier.store.transaction import Tx

T = TypeVar("T")
# A record in whichever form its source has it cheaply.
Row = tuple[Any, ...]

# Raise it when the same row would give another snapshot, so that every row is parsed again.
_PARSER = 4
# The fix for a NeedsAcceptance that a ledger in files raises, and the hint for any that a scan raises.
ACCEPT_IF_MEANT = "If that is meant, accept the ledger as it is."
HOW_TO_ACCEPT = "`notifier scan --accept` does that."
# No row has this hash, so a card that is known by it is always parsed again.
STALE = "stale"
_ODD_VALUE = (RecursionError, ValueError, TypeError, ArithmeticError)
# The settings by which the same row can give another card.
_SHAPE_CARDS = {
    "watch",
    "watch_evidence",
    "checked",
    "hidden",
    "url_pattern",
    "topic_separator",
    "date_order",
}


class LedgerError(NotifierError):
    """The ledger could not be read."""


class NeedsAcceptance(LedgerError):
    """Going on could do harm, so every scan fails until the ledger is mended or someone accepts it."""


@dataclass
class RowChanges:
    """How a reading differs from the snapshot."""

    # The rows that are new or differ. `Reading.parse` reads them one at a time, to spare memory.
    changed: dict[str, Row] = field(default_factory=dict)
    gone: list[str] = field(default_factory=list)
    # These keep their snapshot, except that a row which is plainly hidden hides the card.
    repeated: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    skipped_hidden: dict[str, dict[str, str]] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The rows that a source gave. They stay unparsed until they prove to have changed."""

    ledger: Ledger
    calendar: Calendar
    rows: Sequence[Row]
    # By default a row is an id and its record.
    id_at: int = 0
    record: Callable[[Row], Record] = lambda row: row[1]
    # What the places in a row stand for, unless each row says so itself.
    layout: Sequence[str] | None = None
    evidence: Mapping[str, list[Record]] = field(default_factory=dict)
    # A clause for each record or file that could not become rows, and the ids of the cards that may be there.
    skipped: Sequence[str] = ()
    unreadable: Sequence[str] = ()
    # The ids that are no news although they are new to us: those of a file that the first scan could not
    # read, and a feed's old entries.
    baseline: Collection[str] = ()
    old: Collection[str] = ()
    # For the report: a sentence for each file that holds no cards, and what else a person should know.
    skipped_files: Sequence[str] = ()
    warnings: Sequence[str] = ()
    # The files that have appeared just outside `include`, and look like the cards.
    outside: Sequence[str] = ()
    # What the source must know at its next reading. Both are stored with this scan, or not at all.
    origin: Origin | None = None
    remember: Callable[[Tx], None] = lambda _: None
    # It is as at the last scan, and so was not parsed: there are no `rows`.
    unchanged: bool = False

    @cached_property
    def checksum(self) -> str:
        """A hash that is equal for equal readings, so that an unchanged ledger needs no look at its rows."""
        digest = hashlib.sha256(pickle.dumps((self._rules, self.evidence, self.skipped, self.unreadable)))
        for start in range(0, len(self.rows), 1000):
            digest.update(pickle.dumps(self.rows[start : start + 1000]))
        return digest.hexdigest()[:32]

    @cached_property
    def _rules(self) -> str:
        used = self.ledger.model_dump_json(include=_SHAPE_CARDS)
        return _hash(repr((_PARSER, used, str(self.calendar.zone), self.layout)).encode())

    def check_columns(self, columns: Collection[str], fix: str) -> None:
        """Raises ConfigError with `fix` if `ledger.watch` or `ledger.hidden` names an unknown column."""
        names_by_key = {"watch": self.ledger.watch}
        if self.ledger.hidden != DEFAULT_HIDDEN:
            names_by_key["hidden"] = list(self.ledger.hidden)
        for key, names in names_by_key.items():
            missing = next((name for name in names if name not in columns), None)
            if missing:
                known = sorted(columns)
                raise ConfigError(
                    f'ledger.{key} names the column "{missing}", but the ledger has only '
                    f"{listing(known, 12)}.{suggestion(missing, known)}",
                    fix,
                )

    def compare(self, known: Mapping[str, str | None]) -> RowChanges:
        """Returns how the rows differ from the snapshot. `known` gives the row hash of each card in it.

        Raises LedgerError if no row has an id.
        """
        difference = RowChanges(skipped=list(self.skipped), unreadable=list(self.unreadable))
        single, repeated = by_id(self._rows_with_ids(difference))
        has_ids = bool(single or repeated)
        if self.rows and not has_ids:
            raise LedgerError("No row of the ledger has an id.", "Check the id column of ledger.query.")
        for card_id, its_rows in repeated.items():
            difference.skipped.append(f'the id "{card_id}" is on {count(len(its_rows), "row")}')
            difference.repeated.append(card_id)
            self._note_hiding(difference, card_id, its_rows)
        kept = {*repeated, *self.unreadable}
        missing = [card_id for card_id, row_hash in known.items() if row_hash and card_id not in single]
        difference.gone = [card_id for card_id in missing if card_id not in kept]
        # They are deleted in place, since a second table of all rows would raise the peak of a large scan.
        unchanged = [card_id for card_id, row in single.items() if self._is_known(card_id, row, known)]
        for card_id in unchanged:
            del single[card_id]
        difference.changed = single
        return difference

    def parse(self, difference: RowChanges, card_id: str) -> tuple[Record, SeenCard] | None:
        """Returns the record and the card of a changed row.

        If the row cannot be read, it returns None and moves the row to the skipped ones in `difference`.
        """
        row = difference.changed[card_id]
        evidence = self.evidence.get(card_id)
        try:
            record = self.record(row)
            if evidence:
                record = {**record, "evidence": evidence}
            return record, finish(card_id, record, self.ledger, self.calendar)
        except RecursionError:
            why = "a value is nested too deeply"
        except _ODD_VALUE as error:
            why = shorten(str(error), 80)
        difference.skipped.append(f'the row "{card_id}" cannot be read ({why})')
        difference.unreadable.append(card_id)
        del difference.changed[card_id]
        self._note_hiding(difference, card_id, [row])
        return None

    def row_hash(self, card_id: str, row: Row) -> str:
        """Returns a hash of the row, and of the settings by which it becomes a card."""
        try:
            return _hash(repr((self._rules, row, self.evidence.get(card_id))).encode(errors="replace"))
        except _ODD_VALUE:  # then `parse` gets to say what is wrong
            return STALE

    def _is_known(self, card_id: str, row: Row, known: Mapping[str, str | None]) -> bool:
        stored = known.get(card_id)
        if stored in (None, STALE):
            return False
        return self.row_hash(card_id, row) == stored

    def _rows_with_ids(self, difference: RowChanges) -> Iterable[tuple[str, Row]]:
        """Yields each row with its id. One without a usable id is noted in `difference` as skipped."""
        for number, row in enumerate(self.rows, 1):
            card_id = as_text(row[self.id_at])
            if is_card_id(card_id):
                yield card_id, row
                continue
            title = shorten(as_text(self.record(row).get("title")), 60)
            what = f"an id longer than {MAX_NAME} characters" if card_id else "no id"
            difference.skipped.append(f'row {number} ("{title}") has {what}')

    def _note_hiding(self, difference: RowChanges, card_id: str, rows: Sequence[Row]) -> None:
        """Notes in `difference` if any of a card's skipped rows plainly hides it."""
        with suppress(*_ODD_VALUE):
            for row in rows:
                said = hiding_rules.read(self.record(row), self.ledger.hidden, self.ledger.watch)
                if hiding_rules.hides(said):
                    difference.skipped_hidden[card_id] = said


def by_id(pairs: Iterable[tuple[str, T]]) -> tuple[dict[str, T], dict[str, list[T]]]:
    """Returns two tables by id: the values whose id comes once, and the lists of those that share one."""
    single: dict[str, T] = {}
    repeated: defaultdict[str, list[T]] = defaultdict(list)
    for card_id, one in pairs:
        if card_id in single:
            repeated[card_id].append(single.pop(card_id))
        if card_id in repeated:
            repeated[card_id].append(one)
        else:
            single[card_id] = one
    return single, dict(repeated)


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
