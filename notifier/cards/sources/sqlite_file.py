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
    """Yields the URI parameters with which to open the file.

    Raises LedgerError if it cannot be read. After the block, it raises ChangedWhileRead if the file was
    read without a lock and has changed.
    """
    path, before = _readable(path)
    us = os.geteuid() if hasattr(os, "geteuid") else before.st_uid
    is_ours = us == before.st_uid
    if is_ours and os.access(path.parent, os.W_OK):
        yield {}
    elif _beside(path, "wal").exists() or _beside(path, "journal").exists():
        try:
            yield {"readonly_shm": "1"}
        finally:
            if not is_ours:
                _remove_our_wal(path, us)
    else:
        try:
            yield {"immutable": "1"}
        finally:
            _require_unchanged(path, before)


def _readable(path: Path) -> tuple[Path, os.stat_result]:
    """Returns the file's real path and its status. Raises LedgerError if we cannot read it."""
    try:
        real, status = path.resolve(), path.stat()
    except PermissionError:
        raise LedgerError(f"We may not read {path}.", RIGHTS) from None
    except OSError:
        raise LedgerError(f"There is no ledger at {path}.", "Correct ledger.url.") from None
    if not os.access(real, os.R_OK):
        raise LedgerError(f"We may not read {real}.", RIGHTS)
    return real, status


def _beside(path: Path, suffix: str) -> Path:
    return Path(f"{path}-{suffix}")


def _remove_our_wal(path: Path, us: int) -> None:
    """Deletes the empty -wal file that we make if the site closes its last connection just before ours."""
    wal = _beside(path, "wal")
    with suppress(OSError):
        status = wal.stat()
        is_our_leftover = status.st_uid == us and status.st_size == 0
        if is_our_leftover and not _beside(path, "shm").exists():
            wal.unlink()


def _require_unchanged(path: Path, before: os.stat_result) -> None:
    after = path.stat()
    was_written = (after.st_mtime_ns, after.st_size) != (before.st_mtime_ns, before.st_size)
    if was_written or _beside(path, "journal").exists():
        raise ChangedWhileRead("The ledger kept changing while we read it.", "The next scan tries again.")
