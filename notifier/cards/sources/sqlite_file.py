"""Reads a site's SQLite file without leaving anything beside it.

Even a read-only connection makes -wal and -shm files. If they are ours and the database is another user's,
the site can no longer write.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from notifier.cards.sources.ledger_reading import LedgerError

RIGHTS = "We need to read the file, its folder, and its -wal and -shm files. Give our user those rights."


class ChangedWhileRead(LedgerError):
    """The read took no lock, and the site wrote meanwhile."""


@contextmanager
def guest_of(path: Path) -> Iterator[dict[str, str]]:
    """Yields the URI parameters with which to open the file. Raises ChangedWhileRead after the block."""
    try:
        path, before = path.resolve(), path.stat()
    except PermissionError:
        raise LedgerError(f"We may not read {path}.", RIGHTS) from None
    except OSError:
        raise LedgerError(f"There is no ledger at {path}.", "Correct ledger.url.") from None
    if not os.access(path, os.R_OK):
        raise LedgerError(f"We may not read {path}.", RIGHTS)
    us = os.geteuid() if hasattr(os, "geteuid") else before.st_uid
    wal, shared, journal = (Path(f"{path}-{suffix}") for suffix in ("wal", "shm", "journal"))
    if us == before.st_uid and os.access(path.parent, os.W_OK):
        yield {}
    elif wal.exists() or journal.exists():
        try:
            yield {"readonly_shm": "1"}
        finally:
            # The site may have closed its last connection just before we opened ours.
            with suppress(OSError):
                if (
                    us != before.st_uid
                    and (wal.stat().st_uid, wal.stat().st_size) == (us, 0)
                    and not shared.exists()
                ):
                    wal.unlink()
    else:
        try:
            yield {"immutable": "1"}
        finally:
            after = path.stat()
            if (after.st_mtime_ns, after.st_size) != (before.st_mtime_ns, before.st_size) or journal.exists():
                raise ChangedWhileRead(
                    "The ledger kept changing while we read it.", "The next scan tries again."
                )
