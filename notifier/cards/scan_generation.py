"""Makes a scan start again if the snapshot changes under it. That can happen, since it prepares unlocked."""

from dataclasses import replace

from notifier.store.state_keys import LAST_SCAN
from notifier.store.transaction import Tx


def overtake(tx: Tx) -> None:
    """Makes scans under way start again. Call it after changing a card, which they would otherwise undo."""
    before = tx.state(LAST_SCAN)
    if before.generation:
        tx.set_state(LAST_SCAN, replace(before, generation=before.generation + 1))


def invalidate(tx: Tx) -> None:
    """Does `overtake`, and makes the next scan compare every row even if the ledger is as it was."""
    before = tx.state(LAST_SCAN)
    if before.generation:
        tx.set_state(LAST_SCAN, replace(before, generation=before.generation + 1, checksum=""))
