"""What one file gave. It is stored, so that a file is parsed again only when it has changed."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from notifier.core.errors import FileError, NotifierError


class Flaw(NamedTuple):
    """Why a file, or one record in it, gave no card."""

    cause: str
    fix: str
    hint: str = ""
    # The cards that may be there. None stands for any that the file has held.
    ids: list[str] | None = None

    @classmethod
    def of(cls, error: NotifierError, *, where: str = "", ids: list[str] | None = None) -> Self:
        cause = f"{where}: {error.cause}" if where else error.cause
        return cls(cause=cause, fix=error.fix, hint=error.hint, ids=ids)

    @property
    def error(self) -> FileError:
        return FileError(self.cause, self.fix, hint=self.hint)

    @property
    def clause(self) -> str:
        """The cause and the fix as part of a sentence."""
        return f"{self.cause.rstrip('.')} ({self.fix.rstrip('.')})"


class Inherited(NamedTuple):
    """What a section's file says about publishing the pages below it. Dates are as they are written."""

    hides: bool = False
    starts: Sequence[str] = ()
    ends: Sequence[str] = ()
    # A default holds for the section's own page too. A page overrides it by giving this key, if there is one.
    is_a_default: bool = False
    yields_to: str = ""
    # The kinds of page that it is aimed at, as a glob, and what their paths on the site begin with.
    kinds: str = ""
    beginnings: Sequence[str] = ("",)
    # If given, it is aimed only at these, written as in a .gitignore in its own folder.
    patterns: Sequence[str] = ()
    # The folders that the site publishes although their names start with an underscore.
    collections: Sequence[str] = ()
    # Set if the section's file cannot be read, so that we cannot tell what it says.
    doubt: str = ""


@dataclass
class FileContents:
    """The records of one file, under our own keys and each with its id."""

    records: list[dict[str, Any]] = field(default_factory=list)
    # Where each record stands, for messages.
    places: list[str] = field(default_factory=list)
    flaws: list[Flaw] = field(default_factory=list)
    # Set if the file is about something else than cards.
    stray: Flaw | None = None
    warnings: list[str] = field(default_factory=list)
    # The keys that templates could use.
    keys: list[str] = field(default_factory=list)
    # For a table, those of its columns that decide what is public.
    deciding: list[str] | None = None
    # For the file of a section or a bundle, what holds for the files below it.
    handed_down: list[Inherited] = field(default_factory=list)
    # For a page, the names in its path that keep it off the site unless they are collections.
    private_names: list[str] = field(default_factory=list)
    # For a page, the records that their own values hide.
    hidden_ids: list[str] = field(default_factory=list)
    # It is a page whose title is only its file's name.
    untitled: bool = False

    @property
    def ids(self) -> list[str]:
        return [record["id"] for record in self.records]

    def add(self, record: dict[str, Any], *, where: str) -> None:
        self.records.append(record)
        self.places.append(where)

    def dump(self) -> str:
        """Returns JSON for `load`. Blanks are left out, but for `deciding`, where [] is not None."""
        given = {name: value for name, value in vars(self).items() if value or name == "deciding"}
        return json.dumps(given, separators=(",", ":"))

    @classmethod
    def load(cls, text: str) -> Self:
        contents = cls(**json.loads(text))
        contents.flaws = [Flaw(*flaw) for flaw in contents.flaws]
        if contents.stray:
            contents.stray = Flaw(*contents.stray)
        contents.handed_down = [Inherited(*one) for one in contents.handed_down]
        return contents
