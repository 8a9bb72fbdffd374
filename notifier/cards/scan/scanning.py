"""A scan: read the ledger, compare it with the snapshot, and store the difference whole."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import delete, func, select, update
from sqlalchemy.exc import OperationalError

from notifier.cards import card_lookup, familiar_values, mentions, sources, visibility
from notifier.cards.scan import card_moves, doubts
from notifier.cards.scan.doubts import Accept
from notifier.cards.scan.scan_results import Scan, Settled
from notifier.cards.scan.snapshot_update import Update
from notifier.cards.sources import builtin_source
from notifier.cards.sources.ledger_reading import STALE, LedgerError, NeedsAcceptance, Reading, RowChanges
from notifier.core.batches import batches
from notifier.core.errors import NotifierError
from notifier.core.states import ProblemKind
from notifier.core.text import count, listing, shorten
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


def scan(site: Site, actor: str = SYSTEM) -> Scan:
    """Scans the ledger once.

    If it cannot be read, nothing changes: that is recorded as a problem, and raised.
    """
    with scanned(site, actor) as (_, found):
        return found


def scan_on_request(site: Site, actor: str, *, accept: bool = False) -> Scan:
    """A scan that a person or a program asked for. Unlike the scheduler's, it goes into the audit trail.

    With `accept`, whatever is in doubt is taken as meant.
    """
    with scanned(site, actor, Accept.ALL if accept else Accept.NOTHING) as (tx, found):
        audit.record(tx, "doubts accepted" if accept else "scanned")
        return found


def baseline(site: Site, actor: str) -> Settled:
    """Accepts the ledger as it is, silently."""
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
                difference = _compare(tx, reading, before, accept)
                changes = Update(tx, reading, difference, before, accept)
            with job.write(actor) as tx:
                tx.lock_editorial()
                if tx.state(LAST_SCAN).generation == before.generation:
                    with _failures_recorded(site, tx):
                        found = _store(tx, reading, difference, changes, before, accept)
                    yield tx, found
                    return
    raise LedgerError(
        "Other scans kept finishing first.", "Raise ledger.scan_every, or scan from fewer hosts."
    )


def scan_builtin(tx: Tx, *, edited: Collection[str] = (), accept: bool = False) -> Scan:
    """Scans the built-in ledger as this transaction has left it. A card leaves that only on purpose.

    What happened to the cards in `edited` is credited to the transaction's actor.
    """
    tx.lock_editorial()
    before, reading, accepted = (
        tx.state(LAST_SCAN),
        builtin_source.read(tx),
        Accept.ALL if accept else Accept.LOSS,
    )
    difference = _compare(tx, reading, before, accepted)
    changes = Update(tx, reading, difference, before, accepted, edited=edited)
    return _store(tx, reading, difference, changes, before, accepted)


def settle_quietly(tx: Tx, only: Collection[str] | None = None) -> Settled:
    """Takes the news of all cards, or of `only` these, out of the draft unannounced, and lists new ones."""
    pending = select(Card.id, Card.listed).where(Card.news_since.is_not(None)).order_by(Card.id)
    cards = [card for card in tx.execute(pending) if only is None or card.id in only]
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
    """Whatever stops a scan leaves hidden cards public, so the editors must hear of it."""
    try:
        yield
    except OperationalError:  # our own database is away, and could not store it
        raise
    except Exception as error:
        if storing:
            storing.rollback()
        if isinstance(error, NotifierError):
            failure = error
        else:
            log.exception("A scan failed unexpectedly")
            failure = LedgerError(
                f"The scan failed: {shorten(cause(error), 200)}.",
                "Check the ledger and its settings.",
                hint="`notifier ledger check` tries it.",
            )
        about = doubts.READ if isinstance(error, NeedsAcceptance) else ""
        with writing(site) as tx:
            problems.report(tx, ProblemKind.LEDGER, failure.message, about)
        raise failure from None


def _compare(tx: Tx, reading: Reading, before: LastScan, accept: Accept) -> RowChanges:
    if reading.unchanged or _is_as_before(reading, before, accept):
        return RowChanges(skipped=before.skipped, unreadable=before.unreadable)
    if before.rows and not reading.rows:
        raise LedgerError(
            f"The ledger gave no rows, where it had {before.rows:,}. Nothing was changed.",
            "Check the ledger and ledger.query; to take every card down, hide them instead.",
        )
    known = dict(iter(tx.connection().execute(select(Card.id, Card.row_hash))))
    known |= dict.fromkeys(tx.scalars(select(Card.id).where(Card.changes_at <= reading.calendar.now)), STALE)
    if accept is Accept.ALL:
        known |= dict.fromkeys(doubts.held_by_null(tx), STALE)
    difference = reading.compare(known)
    if accept is not Accept.ALL:
        doubts.check_hiding_columns(tx, reading, difference, before)
    if reading.ledger.tracked != before.watch:
        # Absent cards must forget a field that is no longer watched, or its return would not be silent.
        difference.gone += [
            key for key, row_hash in known.items() if not row_hash and key not in difference.changed
        ]
    return difference


def _is_as_before(reading: Reading, before: LastScan, accept: Accept) -> bool:
    if accept is Accept.ALL or not before.holds(reading.calendar.now):
        return False
    return reading.checksum == before.checksum


def _store(
    tx: Tx, reading: Reading, difference: RowChanges, changes: Update, before: LastScan, accept: Accept
) -> Scan:
    first = before.generation == 0
    changes.apply(tx)
    moved = _follow_moves(tx, changes) if changes.touches_cards and not first else {}
    doubts_have_changed = difference.unreadable != before.unreadable or (
        accept is not Accept.NOTHING and doubts.absent_cards(tx)
    )
    if changes.touches_cards or doubts_have_changed:
        _spread(tx, difference, changes, moved, accept)
    record = _last_scan(tx, reading, difference, changes, before)
    reading.remember(tx)
    tx.set_state(LAST_SCAN, record)
    _report(tx, difference.skipped)
    if reading.outside:
        problems.report(tx, ProblemKind.OUTSIDE, _about_files_outside(reading), about=record.generation)
    return Scan(
        cards=record.rows,
        baseline=first,
        created=max(0, changes.actions["created"]),
        changed=changes.actions["changed"],
        hidden=max(0, changes.actions["hidden"]),
        skipped=record.skipped,
        notes=_notes(reading, changes, moved, first=first),
        moved=moved,
        listed=changes.newly_listed,
    )


def _follow_moves(tx: Tx, changes: Update) -> dict[str, str]:
    """Makes one card of each that has vanished and the one that it has become. Returns their ids."""
    moved = card_moves.find(tx)
    if not moved:
        return {}
    changes.actions["hidden"] -= card_moves.forget_events(tx, "hidden", moved.keys())
    changes.actions["created"] -= card_moves.forget_events(tx, "created", moved.values())
    absent_since = {old: card.absent_since for old, card in card_lookup.by_id(tx, moved).items()}
    changes.returned |= {moved[old]: since for old, since in absent_since.items() if since}
    card_moves.apply(tx, moved, by_a_scan=True)
    return moved


def _spread(tx: Tx, difference: RowChanges, changes: Update, moved: dict[str, str], accept: Accept) -> None:
    """Brings up to date all that follows from the cards that have changed."""
    vanished = [card_id for card_id in changes.vanished if card_id not in moved]
    taken_down = [moved.get(card_id, card_id) for card_id in changes.taken_down]
    if moved:
        still_public = card_lookup.public_ids(tx, taken_down)
        taken_down = [card_id for card_id in taken_down if card_id not in still_public]
    card_lookup.note_evidence_columns(tx, changes.evidence_columns)
    doubts.mark(tx, vanished, difference.unreadable, accept)
    mentions.record_former_names(tx, changes.former_names)
    visibility.spread(tx, changed=difference.changed, taken_down=taken_down)
    back_soon = {
        card_id: since for card_id, since in changes.returned.items() if tx.now - since <= _RETURN_WITHIN
    }
    if back_soon:
        mail_queue.revive_emptied(tx, back_soon, since=min(back_soon.values()))


def _last_scan(
    tx: Tx, reading: Reading, difference: RowChanges, changes: Update, before: LastScan
) -> LastScan:
    if before.generation == 0:
        unbaselined = difference.repeated + difference.unreadable
    else:
        unbaselined = sorted(set(before.unbaselined) - difference.changed.keys())
    return LastScan(
        generation=before.generation + 1,
        rows=before.rows if reading.unchanged else len(reading.rows),
        checksum=before.checksum if reading.unchanged else reading.checksum,
        until=tx.scalar(select(func.min(Card.changes_at)).where(Card.changes_at.is_not(None))),
        watch=reading.ledger.tracked,
        skipped=difference.skipped[:1000],
        unreadable=difference.unreadable,
        hidden=reading.ledger.hidden,
        hiding_columns=[name for name in reading.layout or () if name in reading.ledger.hidden],
        unbaselined=unbaselined,
        at=tx.now,
        baseline_at=before.baseline_at or tx.now,
        changed_at=tx.now if changes.actions else before.changed_at,
        origin=reading.origin,
        evidence_rules=changes.evidence_rules,
    )


def _notes(reading: Reading, changes: Update, moved: dict[str, str], *, first: bool) -> list[str]:
    census = changes.tally.census(reading.skipped_files)
    notes = list(reading.warnings)
    if reading.outside:
        notes.append(_about_files_outside(reading))
    if changes.lost_status:
        notes.append(
            f"These have lost their status, so their last one stands: {listing(changes.lost_status)}."
        )
    if first:
        notes += census.baseline_lines()
    notes += census.lines()
    if moved:
        pairs = [f'"{old}" is now "{new}"' for old, new in moved.items()]
        notes.append(f"The same card under a new id: {listing(pairs, 10)}.")
    if changes.newly_listed:
        notes.append(f"Listed on our pages without mail: {listing(changes.newly_listed, 10)}.")
    return notes


def _about_files_outside(reading: Reading) -> str:
    return (
        f"These files look like your cards, but ledger.include leaves them out: {listing(reading.outside)}. "
        "If they are cards, widen it. To hear no more of their like, add them to ledger.exclude."
    )


def _report(tx: Tx, skipped: list[str]) -> None:
    standing = {problem.kind for problem in problems.standing(tx)}
    if ProblemKind.LEDGER in standing:
        for about in ("", doubts.READ):
            problems.clear(tx, ProblemKind.LEDGER, about)
    if skipped:
        message = f"Skipped because {listing(skipped)}. Mend that, and give every card its own id."
        problems.report(tx, ProblemKind.ROWS, message)
    elif ProblemKind.ROWS in standing:
        problems.clear(tx, ProblemKind.ROWS)
