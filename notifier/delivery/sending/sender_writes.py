"""The sender's way of writing. It commits hundreds of times a second, so each transaction must be cheap."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from sqlalchemy import Connection

from notifier.site import Site
from notifier.store.plain_sql import PlainSql
from notifier.store.transaction import SYSTEM, Tx


class Writer:
    """Gives transactions like those of `writing`, on one connection that it keeps until `close`."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self._tx: _OnOneConnection | None = None

    @contextmanager
    def write(self) -> Iterator[Tx]:
        """Commits if the block ends well. After any error, the next transaction gets a new connection."""
        if self._tx is None:
            self._tx = _OnOneConnection(self.site)
        tx = self._tx
        try:
            with tx.connection().begin():
                yield tx
                tx.finish()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Gives up the connection. The next `write` takes a new one."""
        if self._tx:
            self._tx.close()
            self._tx.connection().close()
        self._tx = None


class _OnOneConnection(Tx):
    """A reusable transaction. Its connection begins and commits, so the ORM works only when it is needed."""

    def __init__(self, site: Site) -> None:
        self._kept = site.engine.connect().execution_options(writes=True)
        super().__init__(site, SYSTEM, self._kept)
        if not self.on_postgresql:
            # A digest goes in mixed order, so its readers' rows lie all over the file. This is 16 MB.
            self.plain.run("PRAGMA cache_size = -16000", ())

    def connection(self, *arguments: Any, **options: Any) -> Connection:
        return self._kept

    @cached_property
    def plain(self) -> PlainSql:
        return PlainSql(self._kept, lambda: self.now)

    def finish(self) -> None:
        """Writes what the ORM still holds, and forgets this transaction's rows and time."""
        if self.in_transaction():
            self.flush()
            self.close()
        self._now = None
