"""The files of a git branch, read from a bare cache with the `git` program.

Nothing is checked out, so no hook, filter or submodule of the repository can run. Only the newest commit is
fetched, so it does not matter how the branch got there: by a merge, or by being rewritten.
"""

import hashlib
import io
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from notifier.cards.formats.format_types import File
from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.sources import git_program, lookalikes, neighbours
from notifier.cards.sources.fetched_files import Fetched, shown
from notifier.cards.sources.ledger_reading import LedgerError
from notifier.cards.sources.read_deadline import too_slow
from notifier.core.errors import ConfigError

# The cache's own name for the branch that it follows.
BRANCH = "watched"
_REF = f"refs/heads/{BRANCH}"
_FETCH = (
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-recurse-submodules",
    "--no-write-fetch-head",
    "--update-shallow",
)
_COMMIT_MARK = "\x01"
_LOG = ("log", "--first-parent", "-m", "--no-renames", "--name-status", "-z", "--format=%x01%H %ct")
# Git distrusts another user's repository, since its settings can name commands. `upload-pack` runs none of
# them, except to fetch what a partial clone lacks. So it alone may enter, and it may fetch nothing.
_LOCAL_UPLOAD_PACK = "GIT_NO_LAZY_FETCH=1 GIT_ALLOW_PROTOCOL=none git -c 'safe.directory=*' upload-pack"
# What the cache may hold before it is tidied, besides twice its largest pack.
_SPARE_BYTES = 1024**2
_MOST_OBJECT_FILES = 100
_LINK, _SUBMODULE = "120000", "160000"


class Failed(LedgerError):
    """Git ended with an error."""


class _Entry(NamedTuple):
    """A file, link or submodule of a commit."""

    path: str
    mode: str
    blob: str
    size: int

    @property
    def is_file(self) -> bool:
        return self.mode not in (_LINK, _SUBMODULE)


class Commit(NamedTuple):
    """A commit of the branch itself, with the paths that it has added and those that it has edited."""

    id: str
    at: datetime
    added: tuple[str, ...]
    edited: tuple[str, ...]


def is_remote(location: str) -> bool:
    """Returns whether this is a URL or an SSH address, and not a path."""
    return bool(re.match(r"\w+://|[\w.-]+@[\w.-]+:", location))


class Cache:
    """A copy of one branch of one repository. All that is done with it shares one deadline."""

    def __init__(self, caches: Path, location: str, branch: str, timeout: timedelta) -> None:
        self.folder = caches / hashlib.sha256(f"{shown(location)} {branch}".encode()).hexdigest()[:16]
        self._location = location
        self._branch = branch
        self._deadline = time.monotonic() + timeout.total_seconds()

    def fetch(self, within: str, selection: FileSelection, *, known: str = "") -> Fetched:
        """Returns the branch's files below `within`, or no files if its commit is `known`."""
        with self._locked():
            commit = self._fetch_to_depth(1)
            if commit == known:
                return Fetched(commit, None)
            try:
                return self._files(commit, within, selection)
            finally:
                self._tidy()

    def latest_commits(self, most: int) -> list[Commit]:
        """Fetches some history and returns it, the newest commit first. The oldest has added everything."""
        with self._locked():
            self._fetch_to_depth(most)
            log = self._git(*_LOG, f"--max-count={most}", _REF).decode(errors="replace")
        return [_commit(entry) for entry in log.split(_COMMIT_MARK)[1:]]

    def files_at(self, commit: str, within: str, selection: FileSelection) -> Fetched:
        """Returns the files below `within` as they were at a commit that our copy holds."""
        with self._locked():
            return self._files(commit, within, selection)

    def rewind(self, to: datetime) -> str:
        """Fetches all history, and moves our copy back to what it was then. Returns the newest commit.

        If the branch began later than that, our copy moves to its first commit.
        """
        with self._locked():
            newest = self._fetch_history()
            line = ("rev-list", "--first-parent", _REF)
            then = self._git(*line, "-1", f"--before={to.isoformat()}")
            if not then:
                then = self._git(*line, "--max-parents=0")
            self.move_to(then.decode().strip())
        return newest

    def move_to(self, commit: str) -> None:
        """Points our copy's branch at a commit that it holds."""
        self._git("update-ref", _REF, commit)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Keeps other processes out of our copy during the block. Makes the copy if there is none."""
        from filelock import FileLock, Timeout

        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            seconds_left = max(0, self._deadline - time.monotonic())
            lock = FileLock(self.folder.with_suffix(".lock")).acquire(seconds_left)
        except Timeout:
            raise too_slow() from None
        except OSError as error:
            raise ConfigError(
                f"Cannot keep a copy of the repository in {self.folder.parent}: {error.strerror}.",
                "Set ledger.cache to a folder that we may write to.",
            ) from None
        with lock:
            # Left by a git that was killed.
            for pattern in ("*.lock", "refs/heads/*.lock", "objects/pack/tmp_*"):
                for stale in self.folder.glob(pattern):
                    stale.unlink()
            if not (self.folder / "objects").exists():
                self._git("init", "--bare", "--quiet", "--template=")
            yield

    def _fetch_to_depth(self, commits: int) -> str:
        """Fetches what we lack of so many of the latest commits. Returns the newest."""
        try:
            return self._fetch(f"--depth={commits}")
        except Failed as error:
            if "does not support shallow" not in error.cause:
                raise
        # A plain file server can only give everything.
        return self._fetch()

    def _fetch_history(self) -> str:
        if (self.folder / "shallow").exists():
            return self._fetch("--unshallow")
        return self._fetch()

    def _fetch(self, *options: str) -> str:
        """Fetches the branch with these options of `git fetch`, and returns its newest commit."""
        if not is_remote(self._location) or self._location.startswith("file://"):
            options += (f"--upload-pack={_LOCAL_UPLOAD_PACK}",)
        theirs = f"refs/heads/{self._branch}" if self._branch else "HEAD"
        self._git(*_FETCH, *options, "--", self._location, f"+{theirs}:{_REF}")
        return self._git("rev-parse", _REF).decode().strip()

    def _tidy(self) -> None:
        """Deletes what earlier commits have left, once that is worth the work."""
        sizes = [file.stat().st_size for file in (self.folder / "objects").glob("*/*")]
        is_small = sum(sizes) <= 2 * max(sizes, default=0) + _SPARE_BYTES
        if is_small and len(sizes) <= _MOST_OBJECT_FILES:
            return
        # The reading is good all the same, and the next one tries again.
        with suppress(LedgerError):
            self._git("repack", "-a", "-d", "-n", "--quiet", "--no-write-bitmap-index")
            self._git("prune", "--expire=now")

    def _files(self, commit: str, within: str, selection: FileSelection) -> Fetched:
        """Returns a commit's files below `within`, or that one file. Raises LedgerError if it is neither."""
        within = "/".join(part for part in within.split("/") if part not in ("", "."))
        entries = self._entries(commit)
        for entry in entries:
            if f"{within}/".startswith(f"{entry.path}/") and not entry.is_file:
                raise LedgerError(_why_not_entered(entry), "Name the place where the files really are.")
            if entry.path == within:
                alone = entry._replace(path=within.rpartition("/")[2])
                files, passed_over = lookalikes.sift_named(self._read([alone], selection, chosen=True))
                return Fetched(commit, files, passed_over)
        below = _below(within, entries)
        if not below:
            raise LedgerError(
                f'The branch has no "{within or "files"}".', "Check ledger.files and ledger.branch."
            )
        wanted, not_entered = _choose(below, selection)
        beside = self._read(_neighbours(below, wanted, selection), FileSelection(), chosen=False)
        files = self._read(wanted, selection, chosen=selection.by_pattern)
        files, passed_over = lookalikes.sift(files, selection)
        return Fetched(commit, files, [*not_entered, *passed_over], neighbours=beside)

    def _entries(self, commit: str) -> list[_Entry]:
        entries = []
        tree = self._git("ls-tree", "-r", "-z", "-l", commit).decode(errors="replace")
        for line in tree.split("\0")[:-1]:
            about, _, path = line.partition("\t")
            mode, _, blob, size = about.split()
            if mode == _SUBMODULE:
                size = "0"  # git writes a dash
            entries.append(_Entry(path=path, mode=mode, blob=blob, size=int(size)))
        return entries

    def _read(self, entries: list[_Entry], selection: FileSelection, *, chosen: bool) -> list[File]:
        flaws = [selection.weigh(entry.path, entry.path, entry.size) for entry in entries]
        blobs = "".join(f"{entry.blob}\n" for entry, flaw in zip(entries, flaws, strict=True) if not flaw)
        contents = io.BytesIO(self._git("cat-file", "--batch=", given=blobs.encode()))
        files = []
        for entry, flaw in zip(entries, flaws, strict=True):
            # Each comes between two newlines.
            data = b"" if flaw else contents.read(entry.size + 2)[1:-1]
            files.append(File(path=entry.path, name=entry.path, data=data, chosen=chosen, flaw=flaw))
        return files

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        """Returns what the command prints. Raises Failed if it ends with an error."""
        done = git_program.run(self.folder, arguments, deadline=self._deadline, given=given)
        if not done.returncode:
            return done.stdout
        reason = git_program.reason(done.stderr, self._location)
        cause = f"Cannot read the repository {shown(self._location)}: {reason}."
        if arguments[0] == "fetch":
            raise Failed(cause, "Check its address, ledger.branch and our access to it.")
        raise Failed(cause, f"Remove our copy, {self.folder}, and it is fetched again.")


def _below(folder: str, entries: list[_Entry]) -> list[_Entry]:
    """Returns the entries within a folder, with paths that start there."""
    if not folder:
        return entries
    start = f"{folder}/"
    return [one._replace(path=one.path.removeprefix(start)) for one in entries if one.path.startswith(start)]


def _choose(entries: list[_Entry], selection: FileSelection) -> tuple[list[_Entry], list[str]]:
    """Returns the files to read, and a sentence for each link or submodule behind which cards may be."""
    needed = selection.needed([entry.path for entry in entries])
    wanted, not_entered = [], []
    for entry in entries:
        if entry.is_file:
            if entry.path in needed:
                wanted.append(entry)
        elif entry.path in needed or selection.may_take_below(entry.path):
            not_entered.append(_why_not_entered(entry))
    return wanted, not_entered


def _neighbours(entries: list[_Entry], taken: list[_Entry], selection: FileSelection) -> list[_Entry]:
    small_files = {
        entry.path: entry for entry in entries if entry.is_file and entry.size <= neighbours.MOST_BYTES
    }
    paths = neighbours.among(small_files, {entry.path for entry in taken}, selection)
    return [small_files[path] for path in sorted(paths)]


def _commit(entry: str) -> Commit:
    """Reads one entry of the log: its id and time, and then a letter and a path for each file."""
    header, *parts = entry.split("\0")
    commit_id, seconds = header.split()
    files = [(letter.strip(), path) for letter, path in zip(parts[::2], parts[1::2], strict=False)]
    return Commit(
        id=commit_id,
        at=datetime.fromtimestamp(int(seconds), UTC),
        added=tuple(path for letter, path in files if letter == "A"),
        edited=tuple(path for letter, path in files if letter == "M"),
    )


def _why_not_entered(entry: _Entry) -> str:
    if entry.mode == _SUBMODULE:
        return f"{entry.path} is a submodule, whose files are in another repository."
    return f"{entry.path} is a link, which is not followed."
