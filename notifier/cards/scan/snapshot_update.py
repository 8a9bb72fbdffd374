"""Works out the new snapshot of each card that a scan touches, and then stores them all in one go."""

from collections import Counter
from collections.abc import Collection
from dataclasses import fields
from datetime import datetime
from typing import Any, cast

from sqlalchemy import Table, insert, literal, select

from notifier.cards import familiar_values
from notifier.cards.records import hiding_rules
from notifier.cards.records.card_parts import Record
from notifier.cards.scan import census
from notifier.cards.scan.doubts import Accept
from notifier.cards.scan.snapshot import Occasion, Quiet, Snapshot, advance, describe, withdraw
from notifier.cards.sources.ledger_reading import Reading, RowChanges
from notifier.core.batches import batches
from notifier.core.states import TargetKind
from notifier.store import audit
from notifier.store.models import Card, Event
from notifier.store.state_keys import LastScan
from notifier.store.transaction import Tx

_CARDS = cast(Table, Card.__table__)
_CARD_COLUMNS = [column.name for column in fields(Snapshot)]
_SNAPSHOTS = select(*(_CARDS.c[name] for name in _CARD_COLUMNS))
_EVENT_COLUMNS = ["actor", "action", "target", "detail"]


class Update:
    """The new snapshots of one scan, and what they mean for readers.

    Making one is the slow part, and writes only to temporary tables. `apply` needs the same connection.
    """

    def __init__(
        self,
        tx: Tx,
        reading: Reading,
        *,
        difference: RowChanges,
        before: LastScan,
        accept: Accept,
        edited: Collection[str] = (),
    ) -> None:
        """The transaction's actor is credited with the cards in `edited`, and the ledger with all others."""
        ledger = reading.ledger
        self._actors = dict.fromkeys(edited, tx.actor)
        self._reading = reading
        self._difference = difference
        self._before = before
        self._is_first = before.generation == 0
        self._baseline = {*before.unbaselined, *reading.baseline}
        self._old = set(reading.old)
        self.evidence_rules = [ledger.evidence_query, *ledger.checked]
        self._occasion = Occasion(
            ledger,
            tx.now,
            accept_nulls=accept is Accept.ALL,
            quiet_results=self.evidence_rules != before.evidence_rules,
        )
        self._baselined_statuses: set[str] = set()
        self.tally = census.Tally(ledger)
        self.actions: Counter[str] = Counter()
        self.evidence_columns: set[str] = set()
        # The cards that were public until now, and those of them that have left the ledger.
        self.taken_down: list[str] = []
        self.vanished: list[str] = []
        # The cards that are public again, each with the time since when it was absent.
        self.returned: dict[str, datetime] = {}
        # The cards that a later baseline lists.
        self.newly_listed: list[str] = []
        # The cards whose record has lost its key for the status.
        self.lost_status: list[str] = []
        # (card id, title or link) for each that readers may know, and that its card no longer has.
        self.former_names: list[tuple[str, str]] = []
        self.touches_cards = False
        touched = [*difference.changed, *difference.gone, *difference.skipped_hidden]
        if touched:
            self._cards = tx.stage(Card, _CARD_COLUMNS)
            self._events = tx.stage(Event, _EVENT_COLUMNS)
            for batch in batches(touched):
                self._stage(tx, batch)

    def apply(self, tx: Tx) -> None:
        """Stores the new snapshots, and what happened to each card."""
        if not self.touches_cards:
            return
        for part in tx.slices(self._cards):
            upsert = tx.upsert(Card).from_select(_CARD_COLUMNS, select(self._cards).where(part))
            replaced = {name: upsert.excluded[name] for name in _CARD_COLUMNS[1:]}
            tx.connection().execute(upsert.on_conflict_do_update(index_elements=["id"], set_=replaced))
        shared = {
            "at": literal(tx.now, Event.at.type),
            "target_kind": literal(str(TargetKind.CARD)),
        }
        tx.connection().execute(
            insert(Event).from_select([*_EVENT_COLUMNS, *shared], select(self._events, *shared.values()))
        )
        familiar_values.learn(tx, self._baselined_statuses)

    def _stage(self, tx: Tx, ids: Collection[str]) -> None:
        """Works out these cards' snapshots and events, and puts them into the temporary tables."""
        found = tx.connection().execute(_SNAPSHOTS.where(_CARDS.c.id.in_(ids)))
        stored = {row.id: Snapshot(*row) for row in found}
        rows: list[tuple[Any, ...]] = []
        events: list[tuple[str, str, str, str]] = []
        for card_id in ids:
            old = stored.get(card_id) or Snapshot(card_id)
            quiet = self._quiet(card_id)
            new = self._next(old, quiet, known=card_id in stored)
            if new is None:
                continue
            rows.append(tuple(vars(new).values()))
            self._note_what_readers_lose(old, new)
            self._note_what_readers_gain(old, new)
            if quiet is not Quiet.NO:
                continue
            if event := describe(old, new, self._reading.ledger):
                action, detail = event
                actor = self._actors.get(card_id, audit.LEDGER)
                events.append((actor, action, card_id, detail))
                self.actions[action] += 1
        if rows:
            tx.insert_many(self._cards, _CARD_COLUMNS, rows)
            self.touches_cards = True
        if events:
            tx.insert_many(self._events, _EVENT_COLUMNS, events)

    def _quiet(self, card_id: str) -> Quiet:
        if self._is_first or card_id in self._baseline:
            return Quiet.BASELINE
        if card_id in self._old:
            return Quiet.OLD
        return Quiet.NO

    def _next(self, old: Snapshot, quiet: Quiet, *, known: bool) -> Snapshot | None:
        """Returns the card's new snapshot, or None if it stays as it is."""
        difference = self._difference
        if old.id in difference.changed:
            if new := self._advance(old, quiet):
                return new
            if old.id not in difference.skipped_hidden:
                return None
        if not known:
            return None
        return withdraw(old, self._occasion, difference.skipped_hidden.get(old.id, {}))

    def _advance(self, old: Snapshot, quiet: Quiet) -> Snapshot | None:
        """Returns the snapshot that the card's changed row gives, or None if the row cannot be read."""
        parsed = self._reading.parse(self._difference, old.id)
        if parsed is None:
            return None
        record, seen = parsed
        new = advance(
            old,
            seen,
            self._occasion,
            row_hash=self._reading.row_hash(old.id, self._difference.changed[old.id]),
            quiet=quiet,
            hidden_by_earlier_rules=self._earlier_rules_hide(record),
        )
        self.tally.add(record, new)
        if any(new.watched[name] != default for name, default in seen.defaults.items()):
            self.lost_status.append(old.id)
        for evidence in seen.detail.evidence:
            self.evidence_columns.update(name for name, value in vars(evidence).items() if value)
        return new

    def _earlier_rules_hide(self, record: Record) -> bool:
        """Returns whether `ledger.hidden` has changed since the last scan, and hid this record then."""
        earlier, ledger = self._before.hidden, self._reading.ledger
        if not earlier or earlier == ledger.hidden:
            return False
        return hiding_rules.is_hidden(record, earlier, ledger.watch)

    def _note_what_readers_lose(self, old: Snapshot, new: Snapshot) -> None:
        if old.public and not new.public:
            self.taken_down.append(old.id)
            if new.absent_since:
                self.vanished.append(old.id)
        readers_may_know_it = old.public or old.settled is not None
        if readers_may_know_it:
            lost = {old.title, old.url} - {new.title, new.url, ""}
            self.former_names += [(old.id, name) for name in lost]

    def _note_what_readers_gain(self, old: Snapshot, new: Snapshot) -> None:
        if not new.public:
            return
        if old.absent_since:
            self.returned[new.id] = old.absent_since
        if not new.listed:
            return
        if not old.listed and not self._is_first:
            self.newly_listed.append(new.id)
        # Only a baseline, or a field that is newly watched, settles a value here.
        status = self._settled_status(new)
        if status and status != self._settled_status(old):
            self._baselined_statuses.add(status)

    def _settled_status(self, card: Snapshot) -> str | None:
        if card.settled is None:
            return None
        return card.settled.get(self._reading.ledger.watch[0])
