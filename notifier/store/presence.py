"""Which processes are running, for the commands that must not work beside one."""

from datetime import datetime, timedelta

from notifier.store.state_keys import RUNNING
from notifier.store.transaction import Tx

BEAT_EVERY = timedelta(seconds=20)
DEAD_AFTER = 3 * BEAT_EVERY


def beat(tx: Tx, name: str) -> None:
    """Says that this process is alive. Call it every BEAT_EVERY."""
    tx.lock("presence")
    tx.set_state(RUNNING, {**alive(tx), name: tx.now})


def leave(tx: Tx, name: str) -> None:
    """Says that this process has stopped."""
    tx.lock("presence")
    tx.set_state(RUNNING, {other: at for other, at in alive(tx).items() if other != name})


def alive(tx: Tx) -> dict[str, datetime]:
    """Returns the names of the running processes, each with the time of its last beat."""
    return {name: at for name, at in tx.state(RUNNING).items() if abs(tx.now - at) < DEAD_AFTER}
