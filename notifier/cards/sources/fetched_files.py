"""What a folder, a repository or a URL gives."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from notifier.cards.formats.format_types import File


@dataclass(frozen=True)
class Fetched:
    """The files of one fetch, and what was left out of it."""

    # Equal for equal contents: a commit, or a hash.
    version: str
    # None if the version is the one that the caller knew.
    files: list[File] | None
    # A sentence for each file, link or submodule that was left out although cards may be there.
    passed_over: list[str] = field(default_factory=list)
    # The headers with which to ask a server whether it has changed.
    validators: dict[str, str] = field(default_factory=dict)
    # The files just outside `include`, if they were asked for.
    neighbours: list[File] = field(default_factory=list)


def version_of(files: Iterable[File], passed_over: Iterable[str] = ()) -> str:
    """Returns a hash of the files' contents, since times of change are too coarse and can be set.

    What was passed over counts too, so that the next scan reports it.
    """
    digest = hashlib.sha256("\0".join(passed_over).encode(errors="replace"))
    for file in files:
        digest.update(f"{file.path}\0{len(file.data)}\0{file.flaw}\0".encode(errors="replace"))
        digest.update(file.data)
    return digest.hexdigest()


def shown(text: str) -> str:
    """Returns the text without the user, password and query of any URL in it. Each may be a credential."""
    text = re.sub(r"(?<=://)[^\s/]*@", "", text)
    return re.sub(r"(://[^\s?#]*)[?#][^\s'\"]*", r"\1", text)
