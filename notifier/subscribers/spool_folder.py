"""The spool's files. A note is an empty file that is named for an address's key.

A full disk may refuse even an empty file, so blank ones wait in a reserve, and are then only renamed.
"""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from notifier.site import Site

BLANKS = 1000
_RESERVE = "reserve"
_NOTE = re.compile(r"(?:[2-7][0-9a-f])+\.[0-9a-f]{8}")


def keys(site: Site) -> set[str]:
    """Returns the address keys of those who have left, though the database may not say so yet."""
    return site.spool_in_memory.union(notes(site.spool).values())


def notes(folder: Path) -> dict[Path, str]:
    """Returns the key that each note stands for."""
    try:
        names = filter(_NOTE.fullmatch, os.listdir(folder))  # noqa: PTH208 (the sender asks at every turn)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    return {folder / name: _key_in(name) for name in names}


def add(folder: Path, key: str) -> None:
    """Returns once a note for this key would survive a power cut. Raises OSError if none can be kept."""
    folder.mkdir(exist_ok=True)
    if key not in notes(folder).values():
        _create(folder, key)
    _sync(folder)
    _sync(folder.parent)


def fill_reserve(folder: Path) -> None:
    """Makes as many blanks as the reserve lacks. Raises OSError if the folder cannot take them."""
    reserve = folder / _RESERVE
    reserve.mkdir(parents=True, exist_ok=True)
    # They start where notes go, with names as long, so that this folder grows enough to list them all.
    for _ in range(BLANKS - len(list(reserve.iterdir()))):
        (folder / f"blank-{secrets.token_hex(24)}").touch()
    for blank in list(folder.glob("blank-*")):
        with suppress(FileNotFoundError):  # another process was quicker
            blank.rename(reserve / blank.name)


def _create(folder: Path, key: str) -> None:
    try:
        _new_name(folder, key).touch()
    except OSError:
        if not _take_blank(folder, key):
            raise


def _take_blank(folder: Path, key: str) -> bool:
    """Renames a blank from the reserve into a note for this key. Returns whether that worked."""
    for blank in (folder / _RESERVE).glob("*"):
        # Another request may have taken this blank, or the name may belong in a full part of the folder.
        with suppress(OSError):
            blank.rename(_new_name(folder, key))
            return True
    return False


def _new_name(folder: Path, key: str) -> Path:
    # In hex, since some file systems ignore case. The suffix lets a caller delete only the notes that it saw.
    return folder / f"{key.encode().hex()}.{secrets.token_hex(4)}"


def _key_in(name: str) -> str:
    in_hex, _, _suffix = name.partition(".")
    return bytes.fromhex(in_hex).decode()


def _sync(folder: Path) -> None:
    if os.name != "posix":  # Windows cannot open a folder
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
