"""A scan: read the ledger, compare it with the snapshot, and store the difference whole."""

import logging
from collections import Counter
from collections.abc import Collection, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from typing import Any, cast

from sqlalchemy import Table, delete, insert, select, update
from sqlalchemy.exc import OperationalError

from notifier.common.errors import NotifierError
from notifier.common.text import count, listing, shorten
from notifier.domain.states import ProblemKind, TargetKind
from notifier.ledger import catalogue, doubts, mentions, sources
from notifier.ledger.doubts import Accept
from notifier.ledger.reading import Difference, LedgerError, NeedsAcceptance, Reading
from notifier.ledger.snapshot import Snapshot, advance, describe, withdraw
from notifier.ledger.sources import builtin
from notifier.site import SYSTEM, Site, Tx
from notifier.store import audit, problems
from notifier.store.engine import cause
from notifier.store.models import Card, CardReview, Event
from notifier.store.state_keys import LAST_SCAN, LEDGER_FILES, NEEDS_AN_EDITOR, LastScan

log = logging.getLogger(__name__)

_TRIES = 20
_CARDS = cast(Table, Card.__table__)


@dataclass(frozen=True)
class Scan:
    """What one scan found."""

    cards: int
    baseline: bool
    created: int = 0
    changed: int = 0
    hidden: int = 0
    skipped: list[str] = field(default_factory=list)
    # Of a ledger in files that was read anew: its hidden cards, its defaults and its stray files.
    notes: list[str] = field(default_factory=list)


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


def baseline(site: Site, actor: str) -> int:
    """Accept the ledger as it is, silently. Returns how many items that took out of the draft."""
    with scanned(site, actor, Accept.LOSS) as (tx, _):
        settled = settle_quietly(tx)
        tx.set_state(NEEDS_AN_EDITOR, False)
        audit.record(tx, "ledger baselined", detail=count(settled, "item"))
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
            with site.read() as tx:
                difference = _compare(tx, reading, before, accept)
        with site.write(actor) as tx:
            tx.lock_editorial()
            if tx.state(LAST_SCAN).generation == before.generation:
                with _failures_recorded(site, tx):
                    found = _store(tx, reading, difference, before, accept)
                yield tx, found
                return
    raise LedgerError(
        "Other scans kept finishing first.", "Raise ledger.scan_every, or scan from fewer hosts."
    )


def scan_builtin(tx: Tx, *, accept: bool = False) -> Scan:
    """Scans the built-in ledger as this transaction has left it. A card leaves that only on purpose."""
    tx.lock_editorial()
    before, reading, accepted = tx.state(LAST_SCAN), builtin.read(tx), Accept.ALL if accept else Accept.LOSS
    return _store(tx, reading, _compare(tx, reading, before, accepted), before, accepted)


def settle_quietly(tx: Tx, only: Collection[str] | None = None) -> int:
    """Takes the news of all cards, or of `only` these, out of the draft unannounced. Returns how many."""
    pending = tx.scalars(select(Card.id).where(Card.news_since.is_not(None))).all()
    ids = [card_id for card_id in pending if only is None or card_id in only]
    for batch in catalogue.batches(ids):
        tx.affected(
            update(Card)
            .where(Card.id.in_(batch))
            .values(settled=Card.values, settled_reason=Card.reason, news_since=None)
        )
        tx.affected(delete(CardReview).where(CardReview.card_id.in_(batch)))
    return len(ids)


def invalidate(tx: Tx) -> None:
    """Makes scans under way start again, and the next compare every row.

    Call it after editing the snapshot.
    """
    before = tx.state(LAST_SCAN)
    if before.generation:
        tx.set_state(LAST_SCAN, replace(before, generation=before.generation + 1, checksum=""))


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
        failure = error
        if not isinstance(error, NotifierError):
            log.exception("A scan failed unexpectedly")
            failure = LedgerError(
                f"The scan failed: {shorten(cause(error), 200)}.", "`notifier ledger check` tries it."
            )
        about = doubts.READ if isinstance(error, NeedsAcceptance) else ""
        with site.write() as tx:
            problems.report(tx, ProblemKind.LEDGER, str(failure), about)
        raise failure from None


def _compare(tx: Tx, reading: Reading, before: LastScan, accept: Accept) -> Difference:
    if reading.unchanged or (reading.checksum == before.checksum and accept is not Accept.ALL):
        return Difference(skipped=before.skipped, unreadable=before.unreadable)
    if before.rows and not reading.rows:
        raise LedgerError(
            f"The ledger gave no rows, where it had {before.rows:,}. Nothing was changed.",
            "Check the ledger and ledger.query; to take every card down, hide them instead.",
        )
    known = dict(tx.connection().execute(select(Card.id, Card.row_hash)).all())
    if accept is Accept.ALL:
        known |= dict.fromkeys(doubts.held_by_null(tx), "to be parsed again")
    difference = reading.compare(known, before.hidden if before.hidden != reading.ledger.hidden else None)
    if accept is not Accept.ALL:
        doubts.check_hiding_columns(tx, reading, difference, before)
    if reading.ledger.tracked != before.watch:
        # Absent cards must forget a field that is no longer watched, or its return would not be silent.
        difference.gone += [
            key for key, row_hash in known.items() if not row_hash and key not in difference.changed
        ]
    return difference


def _store(tx: Tx, reading: Reading, difference: Difference, before: LastScan, accept: Accept) -> Scan:
    first = before.generation == 0
    actions: Counter[str] = Counter()
    touched = [*difference.changed, *difference.gone, *difference.skipped_hidden]
    quiet = {*(touched if first else before.unbaselined), *reading.quiet}
    vanished = catalogue.public_titles(tx, difference.gone)
    for batch in catalogue.batches(touched):
        actions += _store_batch(tx, batch, difference, quiet, accept)
    if (
        touched
        or difference.unreadable != before.unreadable
        or (accept is not Accept.NOTHING and doubts.absent_cards(tx))
    ):
        catalogue.index_topics(tx)
        catalogue.note_evidence_columns(tx, (row.card.detail for row in difference.changed.values()))
        doubts.mark(tx, vanished, difference.unreadable, accept)
        mentions.follow(tx, difference.changed)
        mentions.warn(tx)
        tx.content_moved()
    record = LastScan(
        generation=before.generation + 1,
        rows=before.rows if reading.unchanged else len(reading.rows),
        checksum=before.checksum if reading.unchanged else reading.checksum,
        watch=reading.ledger.tracked,
        skipped=difference.skipped[:1000],
        unreadable=difference.unreadable,
        hidden=reading.ledger.hidden,
        hiding_columns=[name for name in reading.layout or () if name in reading.ledger.hidden],
        unbaselined=difference.repeated + difference.unreadable
        if first
        else sorted(set(before.unbaselined) - difference.changed.keys()),
        at=tx.now,
        changed_at=tx.now if actions else before.changed_at,
        origin=reading.origin,
    )
    if reading.files:
        tx.set_state(LEDGER_FILES, reading.files)
    tx.set_state(LAST_SCAN, record)
    _report(tx, difference.skipped)
    notes = [*reading.warnings, *(reading.census.lines() if reading.census else ())]
    return Scan(
        record.rows, first, actions["created"], actions["changed"], actions["hidden"], record.skipped, notes
    )


def _store_batch(
    tx: Tx, ids: Collection[str], difference: Difference, quiet: Container[str], accept: Accept
) -> Counter[str]:
    ledger, connection = tx.settings.ledger, tx.connection()
    found = connection.execute(select(_CARDS).where(_CARDS.c.id.in_(ids))).mappings()
    stored = {row["id"]: Snapshot(**row) for row in found}
    rows: list[dict[str, Any]] = []
    events: list[dict[str, str]] = []
    for card_id in ids:
        old = stored.get(card_id) or Snapshot(card_id)
        if card_id in difference.changed:
            row = difference.changed[card_id]
            new = advance(old, row, ledger, tx.now, quiet=card_id in quiet, accept_nulls=accept is Accept.ALL)
        elif card_id in stored:
            new = withdraw(old, ledger, difference.skipped_hidden.get(card_id, {}))
        else:
            continue
        rows.append(vars(new))
        if card_id not in quiet and (news := describe(old, new, ledger)):
            events.append({"action": news[0], "target": card_id, "detail": news[1]})
    if rows:
        upsert = tx.upsert(Card)
        replaced = {column.name: upsert.excluded[column.name] for column in fields(Snapshot)}
        connection.execute(upsert.on_conflict_do_update(index_elements=["id"], set_=replaced), rows)
    if events:
        connection.execute(
            insert(Event).values(at=tx.now, actor=audit.LEDGER, target_kind=TargetKind.CARD), events
        )
    return Counter(event["action"] for event in events)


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
