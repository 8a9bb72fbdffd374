"""Opens the transactions that change stored data. Only the sender has a way of its own.

It is a module of its own so that import-linter can keep the command line and the web away from it.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from notifier.store.transaction import SYSTEM, Tx, staging

if TYPE_CHECKING:
    from notifier.site import Site

# Seconds between the batches of a long job: enough for a waiting writer to get SQLite's lock.
WRITERS_GAP = 0.003


@contextmanager
def writing(site: "Site", actor: str = SYSTEM, *, patience: float | None = None) -> Iterator[Tx]:
    """Opens a transaction that commits if the block ends well. `actor` is whom the audit trail names.

    `patience` is how many seconds it waits for SQLite's write lock, if less than usual.
    """
    engine = site.engine_for_writers
    if patience is not None:
        engine = engine.execution_options(patience=patience)
    with Tx(site, actor, engine) as tx, tx.begin():
        yield tx


@contextmanager
def large_job(site: "Site") -> Iterator["LargeJob"]:
    """Yields a job that is prepared without the write lock, then applied whole in one short transaction."""
    with site.engine.connect() as connection, staging(connection):
        yield LargeJob(site, connection)


class LargeJob:
    """Two transactions on one connection, so that the second sees what the first has staged."""

    def __init__(self, site: "Site", connection: Connection) -> None:
        self._site = site
        self._connection = connection

    def prepare(self) -> AbstractContextManager[Tx]:
        """Opens a transaction as `Site.read` does, but what it puts into `tx.stage` tables stays."""
        return self._transaction(SYSTEM, "REPEATABLE READ", writes=False)

    def write(self, actor: str) -> AbstractContextManager[Tx]:
        """Opens a transaction as `writing` does, which sees the staged tables."""
        return self._transaction(actor, "READ COMMITTED", writes=True)

    @contextmanager
    def _transaction(self, actor: str, isolation: str, *, writes: bool) -> Iterator[Tx]:
        options: dict[str, Any] = {"writes": writes}
        if self._connection.dialect.name != "sqlite":
            options["isolation_level"] = isolation
        connection = self._connection.execution_options(**options)
        with Tx(self._site, actor, connection) as tx, tx.begin():
            yield tx
