"""Changing the built-in ledger. Each change is scanned at once, in the same transaction."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from notifier import audit
from notifier.errors import Conflict, NotFound
from notifier.ledger import builtin, scan
from notifier.site import Tx

Cards = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Imported:
    added: list[str]
    changed: list[str]
    removed: list[str]
    unchanged: int
    baseline: bool


def import_cards(
    tx: Tx, cards: Cards, *, prune: bool = False, quiet: bool = False, announce: bool = False
) -> Imported:
    """The first import into a ledger that never held a card is quiet, unless `announce`."""
    _prepare(tx)
    quiet = quiet or not (announce or builtin.ever_held_a_card(tx))
    stored = builtin.records(tx)
    added = [card_id for card_id in cards if card_id not in stored]
    changed = [card_id for card_id, card in cards.items() if card_id in stored and stored[card_id] != card]
    removed = [card_id for card_id in stored if card_id not in cards] if prune else []
    _write(tx, {card_id: cards[card_id] for card_id in added + changed}, removed)
    if quiet:
        scan.settle_quietly(tx, only=cards)
    if added or changed or removed:
        detail = f"{len(added)} added, {len(changed)} changed, {len(removed)} removed"
        audit.record(tx, "cards imported", detail=detail)
    return Imported(added, changed, removed, len(cards) - len(added) - len(changed), quiet)


def put_card(tx: Tx, card_id: str, card: Mapping[str, Any]) -> bool:
    """Add or replace one card. Returns whether it is new."""
    _prepare(tx)
    new = builtin.get(tx, card_id) is None
    audit.record(tx, "card added" if new else "card edited", f"card {card_id}")
    _write(tx, {card_id: card}, [])
    return new


def remove_card(tx: Tx, card_id: str) -> None:
    _prepare(tx)
    if builtin.get(tx, card_id) is None:
        raise NotFound(f'The built-in ledger has no card "{card_id}".')
    audit.record(tx, "card removed", f"card {card_id}")
    _write(tx, {}, [card_id])


def _prepare(tx: Tx) -> None:
    builtin.require(tx)
    tx.lock_editorial()
    if not scan.last(tx).generation:
        # Otherwise the change itself would be the silent first scan.
        scan.scan_builtin(tx)


def _write(tx: Tx, cards: Cards, remove: list[str]) -> None:
    builtin.write(tx, cards, remove)
    if remove and not builtin.read(tx).rows:
        raise Conflict("That would leave the ledger empty, so nothing was changed. Hide the cards instead.")
    scan.scan_builtin(tx)
