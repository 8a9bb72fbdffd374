"""The files of a folder, or one file, on this machine."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from notifier.cards import formats
from notifier.cards.formats import feeds
from notifier.cards.formats.format_types import File
from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.sources import lookalikes, neighbours
from notifier.cards.sources.fetched_files import Fetched, version_of
from notifier.cards.sources.ledger_reading import LedgerError
from notifier.core.errors import ConfigError, FileError
from notifier.core.text import listing


def fetch(root: Path, selection: FileSelection, *, full_names: bool = False) -> Fetched:
    """Returns the files below `root`, or that one file. Raises a NotifierError if it is neither.

    With `full_names`, messages name each file by a path that includes `root`.
    """
    if not root.exists():
        raise ConfigError(f"There is no file or folder {root}.", "Check the path.")
    if root.is_dir():
        prefix = f"{root}/" if full_names else ""
        return _read_folder(root, selection, prefix=prefix)
    has_known_suffix = root.suffix.lower() in (*formats.SUFFIXES, *feeds.SUFFIXES)
    if not has_known_suffix or not root.is_file():
        raise FileError(
            f"{root} is of no kind that we read.",
            f"Its name must end in one of {listing(formats.SUFFIXES, 20)}.",
        )
    name = str(root) if full_names else root.name
    file = _read(str(root), selection, path=root.name, name=name, chosen=True)
    files, passed_over = lookalikes.sift_named([file])
    return Fetched(version_of(files, passed_over), files, passed_over)


def _read_folder(root: Path, selection: FileSelection, *, prefix: str) -> Fetched:
    entries = dict(_walk(root, selection))
    needed = selection.needed(entries)
    inside = root.resolve()
    files, links = [], []
    for path, entry in entries.items():
        if entry.is_symlink() and os.path.isdir(entry.path):  # noqa: PTH112 (it never raises)
            if selection.may_take_below(path):
                links.append(f"{path} is a link to a folder, which is not followed.")
        elif path not in needed:
            continue
        elif entry.is_symlink() and not _is_the_only_way_in(Path(entry.path), inside, selection):
            links.append(f"{path} is a link that leads out of the folder, or to another of its cards.")
        elif entry.is_file():
            files.append(
                _read(entry.path, selection, path=path, name=prefix + path, chosen=selection.by_pattern)
            )
    files, passed_over = lookalikes.sift(files, selection)
    passed_over = [*links, *passed_over]
    beside = list(_read_neighbours(entries, needed, selection))
    return Fetched(version_of([*files, *beside], passed_over), files, passed_over, neighbours=beside)


def _read_neighbours(
    entries: Mapping[str, os.DirEntry[str]], taken: Collection[str], selection: FileSelection
) -> Iterator[File]:
    for path in sorted(neighbours.among(entries, taken, selection)):
        entry = entries[path]
        # They are not our cards, so one that cannot be read is nobody's problem.
        with suppress(OSError):
            if entry.is_file(follow_symlinks=False) and entry.stat().st_size <= neighbours.MOST_BYTES:
                yield File(path=path, name=path, data=Path(entry.path).read_bytes())


def _walk(root: Path, selection: FileSelection) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yields each file and link in the folders that are entered, with its path below `root`."""
    folders = [""]
    while folders:
        folder = folders.pop()
        try:
            entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError as error:
            # Its cards would look deleted.
            raise LedgerError(
                f"Cannot list {root / folder}: {error.strerror}.", "Check its rights."
            ) from None
        below = []
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield folder + entry.name, entry
            elif selection.enters(entry.name):
                below.append(f"{folder}{entry.name}/")
        folders += reversed(below)


def _is_the_only_way_in(link: Path, inside: Path, selection: FileSelection) -> bool:
    """Returns whether the link leads to a file within the folder that is not read under its own name."""
    target = Path(os.path.realpath(link))
    if not target.is_relative_to(inside) or not target.is_file():
        return False
    return not selection.takes(target.relative_to(inside).as_posix())


def _read(location: str, selection: FileSelection, *, path: str, name: str, chosen: bool) -> File:
    """Returns the file. One that is too large or cannot be read has a flaw, and no data."""
    try:
        with open(location, "rb", buffering=0) as stream:  # noqa: PTH123 (a Path for each would double the cost)
            flaw = selection.weigh(path, name, os.fstat(stream.fileno()).st_size)
            data = b"" if flaw else stream.readall()
    except OSError as error:
        data = b""
        flaw = FileError(f"Cannot read {name}: {error.strerror}.", "Check its rights.")
    return File(path=path, name=name, data=data, chosen=chosen, flaw=flaw)
