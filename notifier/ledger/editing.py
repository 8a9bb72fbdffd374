"""Changing the built-in ledger. Each change is scanned at once, in the same transaction."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from notifier.common.errors import Conflict, NotFound
from notifier.ledger import scan
from notifier.ledger.sources import builtin
from notifier.site import Site, Tx
from notifier.store import audit

Cards = Mapping[str, Mapping[str, Any]]

DEFAULT_STATUS = "published"


@dataclass(frozen=True)
class How:
    prune: bool = False
    quiet: bool = False
    # Without it, the first import into a ledger that never held a card is quiet.
    announce: bool = False
    dry_run: bool = False


@dataclass(frozen=True)
class Imported:
    added: int
    changed: int
    unchanged: int
    removed: int
    baseline: bool
    dry_run: bool
    added_ids: list[str]
    changed_ids: list[str]
    removed_ids: list[str]


def import_cards(site: Site, actor: str, cards: Cards, how: How | None = None) -> Imported:
    """All of them or none. A dry run does all the same work, and then undoes it."""
    how = how or How()
    with site.write(actor) as tx:
        _prepare(tx)
        quiet = how.quiet or not (how.announce or builtin.ever_held_a_card(tx))
        stored = builtin.records(tx)
        cards = {key: _complete(card, stored.get(key)) for key, card in cards.items()}
        added = [key for key in cards if key not in stored]
        changed = [key for key in cards if key in stored and stored[key] != builtin.compact(cards[key])]
        removed = [key for key in stored if key not in cards] if how.prune else []
        _write(tx, {key: cards[key] for key in added + changed}, removed)
        if quiet:
            scan.settle_quietly(tx, only=cards)
        if added or changed or removed:
            audit.record(
                tx,
                "cards imported",
                detail=f"{len(added)} added, {len(changed)} changed, {len(removed)} removed",
            )
        if how.dry_run:
            tx.rollback()
    unchanged = len(cards) - len(added) - len(changed)
    return Imported(
        len(added), len(changed), unchanged, len(removed), quiet, how.dry_run, added, changed, removed
    )


def put_card(tx: Tx, card_id: str, card: Mapping[str, Any]) -> None:
    """Add or replace one card."""
    _prepare(tx)
    stored = builtin.get(tx, card_id)
    audit.record(tx, "card edited" if stored else "card added", f"card {card_id}")
    _write(tx, {card_id: _complete(card, stored)}, [])


def remove_card(tx: Tx, card_id: str) -> None:
    _prepare(tx)
    if builtin.get(tx, card_id) is None:
        raise NotFound(f'The built-in ledger has no card "{card_id}".', "Check its id.")
    audit.record(tx, "card removed", f"card {card_id}")
    _write(tx, {}, [card_id])


def _complete(card: Mapping[str, Any], stored: Mapping[str, Any] | None) -> Mapping[str, Any]:
    # A status that was blanked is unknown, so the last one stands. It must not publish a draft.
    last = stored.get("status") if stored and "status" in card else None
    return {**card, "status": card.get("status") or last or DEFAULT_STATUS}


def _prepare(tx: Tx) -> None:
    builtin.require(tx)
    tx.lock_editorial()
    if not scan.last(tx).generation:
        # Otherwise the change itself would be the silent first scan.
        scan.scan_builtin(tx)


def _write(tx: Tx, cards: Cards, remove: list[str]) -> None:
    builtin.write(tx, cards, remove)
    if remove and not builtin.read(tx).rows:
        raise Conflict(
            "That would leave the ledger empty, so nothing was changed.", "Hide the cards instead."
        )
    scan.scan_builtin(tx)
