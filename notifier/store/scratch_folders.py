"""Temporary folders for copies of the database, which hold every address and so must not be left behind."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

_PREFIX = ".notifier-scratch-"
_IN_USE = "notifier-in-use"


@contextmanager
def folder(parent: Path) -> Iterator[Path]:
    """Yields a private folder in `parent`, and deletes it afterwards. If we are killed, `clear` does."""
    clear(parent)
    with tempfile.TemporaryDirectory(dir=parent, prefix=_PREFIX) as name, _lock(Path(name)):
        yield Path(name)


def clear(parent: Path) -> None:
    """Deletes the folders in `parent` whose process has died. It leaves those that it may not delete."""
    for found in parent.glob(f"{_PREFIX}*"):
        # A lock that is held raises an OSError too.
        with suppress(OSError):
            if _is_abandoned(found):
                shutil.rmtree(found)


def _is_abandoned(found: Path) -> bool:
    # A folder without the file may have been made this instant.
    if not (found / _IN_USE).exists():
        return False
    with _lock(found):
        return True


def _lock(found: Path) -> AbstractContextManager[object]:
    from filelock import FileLock  # slow to import, and every command calls `clear`

    return FileLock(found / _IN_USE, timeout=0)
