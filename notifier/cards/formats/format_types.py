"""What every format is given, and what it gives back."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from notifier.cards.formats import markup
from notifier.core.errors import FileError
from notifier.core.files.decoding import Warn
from notifier.core.files.documents import Tree
from notifier.core.files.table_files import column_name

# The keys by which a record names its card.
NAMING = frozenset({"id", "slug", "title", "name"})


class NoCards(FileError):
    """The file is empty, or is about something else. Among other files it is skipped."""


@dataclass(frozen=True)
class File:
    """A file from any source."""

    # Below the source, with forward slashes. Its suffix tells the format.
    path: str
    # What messages call it.
    name: str
    data: bytes
    # It was named or matched by `include`, and did not merely lie in a folder.
    chosen: bool = False
    # Why there is no `data`.
    flaw: FileError | None = None
    # For a server's reply: where it came from, less any credentials, and the charset declared for `data`.
    address: str = ""
    charset: str = ""
    # The replies that continue this one. Their records count as this file's, wherever a page ends.
    later_pages: Sequence["File"] = ()

    @property
    def suffix(self) -> str:
        return suffix_of(self.path)

    @property
    def version(self) -> str:
        """A hash that changes with the file's records. Times of change are too coarse, and can be set."""
        about = f"{self.name} {self.chosen} {self.flaw}\0".encode(errors="replace")
        digest = hashlib.sha256(about + self.data)
        for page in self.later_pages:
            digest.update(page.version.encode())
        return digest.hexdigest()[:32]


@dataclass(frozen=True)
class FormatOptions:
    """How to find the records in a file."""

    records: str = ""
    encoding: str | None = None
    # One of these marks a table's header, and tells a card from a wrapper around cards.
    naming: Collection[str] = NAMING
    # The keys whose values matter, and so must not be in doubt.
    used: Collection[str] = (*NAMING, "status", "draft")
    # The file may be read while it is being written or sent.
    may_be_cut: bool = False
    warn: Warn = lambda _: None

    def on_repeat(self, key: str, error: FileError) -> None:
        """Refuses a repeated key that matters, and warns of any other."""
        if column_name(key) in self.used:
            raise error
        self.warn(error.cause)


@dataclass(frozen=True)
class Found:
    """A record as its file gives it."""

    where: str
    raw: dict[str, Tree]
    # What its prose, path or place supply where the record itself is silent. It is plain text.
    fallback: dict[str, Tree] = field(default_factory=dict)
    # What else a field's template may use: `parent`, `key` or `heading`.
    context: dict[str, Tree] = field(default_factory=dict)
    # Reduces a value's markup to its text.
    plain: Callable[[str], str] = markup.from_value
    # It is a page's front matter, whose `date` a site generator waits for.
    is_front_matter: bool = False
    # Why its values cannot be trusted, and what it may have been meant as. Only ids are taken from those.
    flaw: FileError | None = None
    guesses: Sequence[dict[str, Tree]] = ()


def suffix_of(path: str) -> str:
    """Returns the suffix in lower case, with its dot, or "" if there is none."""
    # An unchanged scan asks this of every file, so it makes no Path.
    stem, dot, suffix = path.rpartition("/")[2].rpartition(".")
    if not stem:
        return ""
    return (dot + suffix).lower()


def unticked_is_unpublished(raw: dict[str, Tree]) -> dict[str, Tree]:
    """Returns a table's row with "false" for a blank `published`, which is a checkbox or a date there."""
    return {key: value or _blank_under(key) for key, value in raw.items()}


def _blank_under(key: str) -> str:
    if column_name(key).rstrip("?") == "published":
        return "false"
    return ""
