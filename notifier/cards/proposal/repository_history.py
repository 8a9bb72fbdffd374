"""As much of a repository's history as is cheap to read."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path

from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.sources import git_files
from notifier.cards.sources.fetched_files import Fetched
from notifier.cards.sources.git_files import Commit
from notifier.cards.sources.ledger_reading import LedgerError

_MOST_COMMITS = 500
_MOST_MOMENTS = 10
_PATIENCE = timedelta(minutes=2)


class History:
    """The latest commits, the newest first, with paths that start at `ledger.files`.

    It has none for a source that is no repository, or whose history cannot be had in time.
    """

    def __init__(self, where: Mapping[str, str], caches: Path) -> None:
        self._where, self._caches = where, caches
        self._within = where.get("files", "").strip("/")
        self.commits = self._read() if "git" in where else []

    def files_at(self, commit: Commit, selection: FileSelection) -> Fetched | None:
        """Returns the files as they were at a commit, or None if they cannot be read or were not there."""
        try:
            return self._cache().files_at(commit.id, self._within, selection)
        except LedgerError:
            return None

    def moments(self, selection: FileSelection) -> Iterator[Commit]:
        """Yields some earlier commits, the newest first, between each two of which these files changed."""
        touching = [one for one in self.commits if any(map(selection.takes, (*one.added, *one.edited)))]
        earlier = touching[1:]
        step = max(1, len(earlier) // _MOST_MOMENTS)
        yield from earlier[step - 1 :: step][:_MOST_MOMENTS]

    def _read(self) -> list[Commit]:
        try:
            commits = self._cache().latest_commits(_MOST_COMMITS)
        except LedgerError:
            return []
        return [one._replace(added=self._below(one.added), edited=self._below(one.edited)) for one in commits]

    def _below(self, paths: Sequence[str]) -> tuple[str, ...]:
        start = f"{self._within}/" if self._within else ""
        return tuple(path.removeprefix(start) for path in paths if path.startswith(start))

    def _cache(self) -> git_files.Cache:
        return git_files.Cache(self._caches, self._where["git"], self._where.get("branch", ""), _PATIENCE)
