"""A scan: read the ledger, compare it with the snapshot, and store the difference whole."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, func, select, update
from sqlalchemy.exc import OperationalError

from notifier.cards import card_lookup, card_names, familiar_values, sources, visibility
from notifier.cards.scan import card_moves, doubts, scan_reports
from notifier.cards.scan.doubts import Accept
from notifier.cards.scan.scan_results import Scan, Settled
from notifier.cards.scan.snapshot_update import Update
from notifier.cards.sources import builtin_source
from notifier.cards.sources.ledger_reading import STALE, LedgerError, NeedsAcceptance, Reading, RowChanges
from notifier.core.batches import batches
from notifier.core.errors import NotifierError
from notifier.core.states import ProblemKind
from notifier.core.text import count, shorten
from notifier.site import Site
from notifier.store import audit, problems
from notifier.store.engine import cause
from notifier.store.models import Card, CardReview
from notifier.store.outbox import mail_queue
from notifier.store.state_keys import LAST_SCAN, NEEDS_AN_EDITOR, LastScan
from notifier.store.transaction import SYSTEM, Tx
from notifier.store.write_access import large_job, writing

log = logging.getLogger(__name__)

_TRIES = 20
# Mail that was emptied because its cards were absent goes after all if they return within this time.
_RETURN_WITHIN = timedelta(days=1)


@dataclass(frozen=True, kw_only=True)
class _Prepared:
    """A scan that is worked out, but not stored yet."""

    reading: Reading
    before: LastScan
    accept: Accept
    difference: RowChanges
    changes: Update

    @property
    def is_first(self) -> bool:
        return self.before.generation == 0


def scan(site: Site, actor: str = SYSTEM) -> Scan:
    """Scans the ledger once, and returns what it found.

    If the ledger cannot be read, no card changes. The failure is recorded as a problem, and raised.
    """
    with scanned(site, actor) as (_, found):
        return found


def scan_on_request(site: Site, actor: str, *, accept: bool = False) -> Scan:
    """Scans for a person or a program. Unlike the scheduler's scans, this one goes into the audit trail.

    With `accept`, whatever is in doubt is taken as meant.
    """
    accepted = Accept.ALL if accept else Accept.NOTHING
    with scanned(site, actor, accepted) as (tx, found):
        audit.record(tx, "doubts accepted" if accept else "scanned")
        return found


def baseline(site: Site, actor: str) -> Settled:
    """Scans, accepts the loss of absent cards, and settles all news unannounced. Returns what it settled."""
    with scanned(site, actor, Accept.LOSS) as (tx, _):
        settled = settle_quietly(tx)
        tx.set_state(NEEDS_AN_EDITOR, False)
        audit.record(tx, "ledger baselined", detail=count(settled.items, "item"))
        return settled


@contextmanager
def scanned(site: Site, actor: str = SYSTEM, accept: Accept = Accept.NOTHING) -> Iterator[tuple[Tx, Scan]]:
    """Scans, and yields the transaction that stores the scan, with its result.

    Whatever the caller does in that transaction commits together with this very scan.
    """
    for _ in range(_TRIES):
        # The slow part holds no lock, so the generation tells whether another scan got in first.
        with site.read() as tx:
            before = tx.state(LAST_SCAN)
        with _failures_recorded(site):
            reading = sources.of(site.settings).read(site, before, accept=accept is not Accept.NOTHING)
        with large_job(site) as job:
            with _failures_recorded(site), job.prepare() as tx:
                prepared = _prepare(tx, reading, before=before, accept=accept)
            with job.write(actor) as tx:
                tx.lock_editorial()
                if tx.state(LAST_SCAN).generation == before.generation:
                    with _failures_recorded(site, tx):
                        found = _store(tx, prepared)
                    yield tx, found
                    return
    raise LedgerError(
        "Other scans kept finishing first.", "Raise ledger.scan_every, or scan from fewer hosts."
    )


def scan_builtin(tx: Tx, *, edited: Collection[str] = (), accept: bool = False) -> Scan:
    """Scans the built-in ledger as this transaction has left it, and returns what it found.

    Cards leave this ledger only on purpose, so their absence raises no doubt. What happened to the cards in
    `edited` is credited to the transaction's actor.
    """
    tx.lock_editorial()
    before = tx.state(LAST_SCAN)
    reading = builtin_source.read(tx)
    accepted = Accept.ALL if accept else Accept.LOSS
    return _store(tx, _prepare(tx, reading, before=before, accept=accepted, edited=edited))


def settle_quietly(tx: Tx, only: Collection[str] | None = None) -> Settled:
    """Takes the news of all cards, or of `only` these, out of the draft unannounced, and lists new ones."""
    pending = select(Card.id, Card.listed).where(Card.news_since.is_not(None)).order_by(Card.id)
    cards = tx.execute(pending).all()
    if only is not None:
        cards = [card for card in cards if card.id in only]
    for ids in batches([card.id for card in cards]):
        these = update(Card).where(Card.id.in_(ids))
        tx.affected(
            these.values(settled=Card.values, settled_reason=Card.reason, news_since=None, listed=True)
        )
        tx.affected(delete(CardReview).where(CardReview.card_id.in_(ids)))
        familiar_values.learn_from(tx, Card.id.in_(ids))
    newly_listed = [card.id for card in cards if not card.listed]
    if newly_listed:
        visibility.spread(tx)
    return Settled(len(cards), newly_listed)


@contextmanager
def _failures_recorded(site: Site, storing: Tx | None = None) -> Iterator[None]:
    """Rolls `storing` back if the block fails, records the failure, and raises it as a NotifierError.

    Whatever stops a scan leaves hidden cards public, so the editors must hear of it.
    """
    try:
        yield
    except OperationalError:  # our own database is away, and could not store it
        raise
    except Exception as error:
        if storing:
            storing.rollback()
        failure = _explained(error)
        about = doubts.READ if isinstance(error, NeedsAcceptance) else ""
        with writing(site) as tx:
            problems.report(tx, ProblemKind.LEDGER, failure.message, about)
        raise failure from None


def _explained(error: Exception) -> NotifierError:
    """Returns the error in a form for editors. One that we did not expect is logged too."""
    if isinstance(error, NotifierError):
        return error
    log.error("A scan failed unexpectedly", exc_info=error)
    return LedgerError(
        f"The scan failed: {shorten(cause(error), 200)}.",
        "Check the ledger and its settings.",
        hint="`notifier ledger check` tries it.",
    )


def _prepare(
    tx: Tx, reading: Reading, *, before: LastScan, accept: Accept, edited: Collection[str] = ()
) -> _Prepared:
    difference = _compare(tx, reading, before=before, accept=accept)
    changes = Update(tx, reading, difference=difference, before=before, accept=accept, edited=edited)
    return _Prepared(reading=reading, before=before, accept=accept, difference=difference, changes=changes)


def _compare(tx: Tx, reading: Reading, *, before: LastScan, accept: Accept) -> RowChanges:
    """Returns how the reading differs from the snapshot. Raises LedgerError if it cannot be trusted."""
    if _is_as_before(reading, before, accept):
        return RowChanges(skipped=before.skipped, unreadable=before.unreadable)
    if before.rows and not reading.rows:
        raise LedgerError(
            f"The ledger gave no rows, where it had {before.rows:,}. Nothing was changed.",
            "Check the ledger and ledger.query; to take every card down, hide them instead.",
        )
    known = _row_hashes(tx, reading, accept)
    difference = reading.compare(known)
    if accept is not Accept.ALL:
        doubts.check_hiding_columns(tx, reading, difference=difference, before=before)
    if reading.ledger.tracked != before.watch:
        # Absent cards must forget a field that is no longer watched, or its return would not be silent.
        absent = [card_id for card_id, row_hash in known.items() if not row_hash]
        difference.gone += [card_id for card_id in absent if card_id not in difference.changed]
    return difference


def _row_hashes(tx: Tx, reading: Reading, accept: Accept) -> dict[str, str | None]:
    """Returns each card's row hash: None if it is absent, and STALE if its row must be parsed anyway."""
    known = dict(iter(tx.connection().execute(select(Card.id, Card.row_hash))))
    due = tx.scalars(select(Card.id).where(Card.changes_at <= reading.calendar.now))
    known |= dict.fromkeys(due, STALE)
    if accept is Accept.ALL:
        known |= dict.fromkeys(doubts.held_by_null(tx), STALE)
    return known


def _is_as_before(reading: Reading, before: LastScan, accept: Accept) -> bool:
    if reading.unchanged:
        return True
    if accept is Accept.ALL:
        return False
    return before.holds(reading.calendar.now) and reading.checksum == before.checksum


def _store(tx: Tx, prepared: _Prepared) -> Scan:
    reading, changes = prepared.reading, prepared.changes
    changes.apply(tx)
    moved = {}
    if changes.touches_cards and not prepared.is_first:
        moved = _follow_moves(tx, changes)
    if changes.touches_cards or _doubts_have_changed(tx, prepared):
        _spread(tx, prepared, moved)
    record = _last_scan(tx, prepared)
    reading.remember(tx)
    tx.set_state(LAST_SCAN, record)
    scan_reports.update_problems(tx, reading, prepared.difference.skipped, generation=record.generation)
    return Scan(
        cards=record.rows,
        baseline=prepared.is_first,
        created=max(0, changes.actions["created"]),
        changed=changes.actions["changed"],
        hidden=max(0, changes.actions["hidden"]),
        skipped=record.skipped,
        notes=scan_reports.notes(reading, changes, moved, first=prepared.is_first),
        moved=moved,
        listed=changes.newly_listed,
    )


def _doubts_have_changed(tx: Tx, prepared: _Prepared) -> bool:
    if prepared.difference.unreadable != prepared.before.unreadable:
        return True
    accepts_loss = prepared.accept is not Accept.NOTHING
    return accepts_loss and doubts.absent_cards(tx) > 0


def _follow_moves(tx: Tx, changes: Update) -> dict[str, str]:
    """Joins each vanished card with the one that it has become. Returns the new id for each old one."""
    moved = card_moves.find(tx)
    if not moved:
        return {}
    changes.actions["hidden"] -= card_moves.forget_events(tx, "hidden", moved.keys())
    changes.actions["created"] -= card_moves.forget_events(tx, "created", moved.values())
    absent_since = {old: card.absent_since for old, card in card_lookup.by_id(tx, moved).items()}
    changes.returned |= {moved[old]: since for old, since in absent_since.items() if since}
    card_moves.apply(tx, moved, by_a_scan=True)
    return moved


def _spread(tx: Tx, prepared: _Prepared, moved: dict[str, str]) -> None:
    """Brings up to date all that follows from the cards that have changed."""
    difference, changes = prepared.difference, prepared.changes
    vanished = [card_id for card_id in changes.vanished if card_id not in moved]
    taken_down = [moved.get(card_id, card_id) for card_id in changes.taken_down]
    if moved:
        still_public = card_lookup.public_ids(tx, taken_down)
        taken_down = [card_id for card_id in taken_down if card_id not in still_public]
    card_lookup.note_evidence_columns(tx, changes.evidence_columns)
    doubts.mark(tx, vanished=vanished, unreadable=difference.unreadable, accept=prepared.accept)
    card_names.record_former_names(tx, changes.former_names)
    visibility.spread(tx, changed=difference.changed, taken_down=taken_down)
    back_soon = {
        card_id: since for card_id, since in changes.returned.items() if tx.now - since <= _RETURN_WITHIN
    }
    if back_soon:
        mail_queue.revive_emptied(tx, back_soon, since=min(back_soon.values()))


def _last_scan(tx: Tx, prepared: _Prepared) -> LastScan:
    """Returns what this scan leaves for the next one."""
    reading, before, difference = prepared.reading, prepared.before, prepared.difference
    if prepared.is_first:
        unbaselined = difference.repeated + difference.unreadable
    else:
        unbaselined = sorted(set(before.unbaselined) - difference.changed.keys())
    if reading.unchanged:
        rows, checksum = before.rows, before.checksum
    else:
        rows, checksum = len(reading.rows), reading.checksum
    changed_at = tx.now if prepared.changes.actions else before.changed_at
    return LastScan(
        generation=before.generation + 1,
        rows=rows,
        checksum=checksum,
        until=tx.scalar(select(func.min(Card.changes_at)).where(Card.changes_at.is_not(None))),
        watch=reading.ledger.tracked,
        skipped=difference.skipped[:1000],
        unreadable=difference.unreadable,
        hidden=reading.ledger.hidden,
        hiding_columns=[name for name in reading.layout or () if name in reading.ledger.hidden],
        unbaselined=unbaselined,
        at=tx.now,
        baseline_at=before.baseline_at or tx.now,
        changed_at=changed_at,
        origin=reading.origin,
        evidence_rules=prepared.changes.evidence_rules,
    )
