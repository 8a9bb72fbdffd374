"""Which of a folder's or a repository's files are read."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from pathspec import GitIgnoreSpec

from notifier.cards import formats
from notifier.cards.formats import page_records
from notifier.cards.formats.format_types import suffix_of
from notifier.cards.mapping import site_generators
from notifier.core.errors import ConfigError, FileError

MOST_FILES = 200_000
MOST_BYTES_IN_ALL = 500 * 1024**2
_USUALLY_LEFT_OUT = re.compile(r"\..*|~\$.*|node_modules|_drafts|(?i:readme)\.\w+")


class FileSelection:
    """Applies `include` and `exclude`, and the limits on size. Use one for each reading."""

    def __init__(
        self, include: Sequence[str] = (), exclude: Sequence[str] = (), *, readmes: bool = False
    ) -> None:
        try:
            self._include = GitIgnoreSpec.from_lines(include)
            self._exclude = GitIgnoreSpec.from_lines(exclude)
        except ValueError as error:
            raise ConfigError(f"{error}.", "Write patterns as in .gitignore.") from None
        self.by_pattern = bool(include)
        self._patterns = [pattern for pattern in include if not pattern.startswith("!")]
        self._named = {
            part.casefold().partition(".*")[0] for pattern in include for part in pattern.split("/")
        }
        if readmes:
            self._named.add("readme")
        self._files = self._bytes = 0

    def enters(self, name: str) -> bool:
        """Returns whether to look at a file or folder of this name. Some need a pattern that names them."""
        if not _USUALLY_LEFT_OUT.fullmatch(name):
            return True
        if name == ".git":
            return False
        folded = name.casefold()
        stem = folded.rpartition(".")[0] or name
        return folded in self._named or stem in self._named

    def takes(self, path: str) -> bool:
        """Returns whether this file is read. `path` is below the source, with forward slashes."""
        if not self.by_pattern:
            return self.would_take_if_included(path)
        if not self._is_in_reach(path):
            return False
        return self._is_of_a_kind_to_read(path) and self._include.match_file(path)

    def would_take_if_included(self, path: str) -> bool:
        """Returns whether this file would be read if there were no `include`."""
        return suffix_of(path) in formats.SUFFIXES and self._is_in_reach(path)

    def _is_in_reach(self, path: str) -> bool:
        if not all(map(self.enters, path.split("/"))):
            return False
        return not (self._exclude and self._exclude.match_file(path))

    def _is_of_a_kind_to_read(self, path: str) -> bool:
        """Returns whether we know the file's suffix, or a pattern names the suffix or the file.

        A pattern for a whole folder does not mean its pictures.
        """
        suffix = suffix_of(path)
        if suffix in formats.SUFFIXES or path.rpartition("/")[2].casefold() in self._named:
            return True
        return bool(suffix) and any(part.endswith(suffix) for part in self._named)

    def needed(self, paths: Collection[str]) -> set[str]:
        """Returns the paths that are taken, and the files that may hide a page among them.

        A section's file or a site's configuration counts whatever `include` and `exclude` say of it.
        """
        taken = set(filter(self.takes, paths))
        governing = [path for path in paths if path not in taken and site_generators.governs(path)]
        if not governing:
            return taken
        with_pages = {_folder_of(path) for path in taken if page_records.is_markdown(path)}
        above_pages = {above for folder in with_pages for above in _and_above(folder)}
        return taken.union(path for path in governing if _folder_of(path) in above_pages)

    def may_take_below(self, folder: str) -> bool:
        """Returns whether files in this folder could be taken, without knowing their names."""
        if not all(map(self.enters, folder.split("/"))):
            return False
        if self._exclude.match_file(f"{folder}/"):
            return False
        return not self.by_pattern or any(_may_reach(pattern, folder) for pattern in self._patterns)

    def names(self, path: str) -> bool:
        """Returns whether a pattern of `include` spells out this file's name."""
        name = path.rpartition("/")[2]
        return any(pattern.rpartition("/")[2].replace("\\", "") == name for pattern in self._patterns)

    def weigh(self, path: str, name: str, size: int) -> FileError | None:
        """Counts a file towards the limits. Returns why it is too large to read, or None if it is not.

        Raises FileError if all the files so far are too many or too large together.
        """
        most = formats.most_bytes(suffix_of(path))
        if size > most:
            return FileError(f"{name} is larger than {most // 1024**2} MB.", "Split it.")
        self._files += 1
        self._bytes += size
        if self._files > MOST_FILES or self._bytes > MOST_BYTES_IN_ALL:
            raise FileError(
                f"There are over {MOST_FILES:,} files or {MOST_BYTES_IN_ALL // 1024**2} MB to read.",
                "Choose the cards' files with `include`.",
            )
        return None


def _folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def _and_above(folder: str) -> list[str]:
    """Returns the folder, and each that holds it. The topmost is ""."""
    names = folder.split("/")
    return ["/".join(names[:depth]) for depth in range(len(names) + 1)]


def _may_reach(pattern: str, folder: str) -> bool:
    # As in .gitignore, a pattern with no slash before its end applies at any depth.
    if "/" not in pattern.rstrip("/"):
        return True
    for wanted, name in zip(pattern.strip("/").split("/"), folder.split("/"), strict=False):
        if wanted == "**":
            return True
        if not fnmatchcase(name, wanted):
            return False
    return True
