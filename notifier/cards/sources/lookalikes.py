"""Tells the files that only look like cards: a sync tool's conflict copies, and Git LFS pointers. Pure.

Some tools write into a copy's name that it is one. Others only add a number or a computer's name, as people
do for real cards too, so such a file is a copy only if it also reads like the one that it is named after.
"""

import re
from collections.abc import Iterator, Mapping

from notifier.cards.formats.format_types import NAMING, File
from notifier.cards.mapping.file_selection import FileSelection

_POINTER = re.compile(rb"version https://\S+\r?\n(?:ext-.*\n)*oid sha256:[0-9a-f]{64}\r?\nsize \d+\s*")
_CONFLICT = re.compile(r"[ck]onfli[ckt]|конфл[иі]кт|競合|冲突|衝突|충돌", re.IGNORECASE)
_DAY = r"20\d\d-?[01]\d-?[0-3]\d"
# How a tool dates a copy: in brackets at the end of its name, or to the second.
_STAMP = re.compile(rf"\([^()]*{_DAY}.*\)(?:\.\w+)?$|{_DAY}[-_ ]\d{{6}}|\d{{6}}-20\d\d")
# Where an addition to a name may begin: a count, a remark in brackets, a computer's name, or "conflict".
_ADDITION = re.compile(r" \d\d?$| ?[(\[]|-(?=.*[A-Z])|[ ._-](?=.*(?i:conflict))")
_NAMING_LINE = re.compile(
    rf"""(?:^|[{{,])[ \t]*["']?({"|".join(sorted(NAMING))})["']?[ \t]*[:=](.{{1,200}}?)(?:",|$)|^(#) (.+)""",
    re.IGNORECASE | re.MULTILINE,
)
_COMPARED_BYTES = 200_000
# Files without a title that have less than this in common may only share a template.
_TELLING_LENGTH = 80
_TELLING_SHARE = 0.6


def sift(files: list[File], selection: FileSelection) -> tuple[list[File], list[str]]:
    """Returns the files that may hold cards, and a sentence for each of the others."""
    files, passed_over = sift_named(files)
    by_path = {file.path: file for file in files}
    kept = []
    for file in files:
        why = _why_a_copy(file, by_path)
        if why and not selection.names(file.path):
            passed_over.append(f"{file.name} {why}. If it is a card, rename it or name it in `include`.")
        else:
            kept.append(file)
    return kept, passed_over


def sift_named(files: list[File]) -> tuple[list[File], list[str]]:
    """Returns what `sift` does, but leaves out only LFS pointers: a file that was named is no stray copy."""
    kept, passed_over = [], []
    for file in files:
        if _POINTER.fullmatch(file.data):
            passed_over.append(f"{file.name} is a Git LFS pointer, whose contents are kept elsewhere.")
        else:
            kept.append(file)
    return kept, passed_over


def _why_a_copy(file: File, by_path: Mapping[str, File]) -> str | None:
    """Returns why the file is taken for a copy, as the rest of a sentence, or None if it is not."""
    if _CONFLICT.search(file.path) and any(map(_says_it_is_a_copy, file.path.split("/"))):
        return "is a sync tool's conflict copy"
    for path in _possible_originals(file):
        if path in by_path and _reads_like(file, by_path[path]):
            return f"looks like a sync tool's copy of {path}"
    return None


def _says_it_is_a_copy(name: str) -> bool:
    stamp = _STAMP.search(name)
    if stamp is None:
        return False
    # In "Conflict (as of 2026-01-31)" the word belongs to the name, and not to what was added.
    if stamp[0].startswith("("):
        return _CONFLICT.search(stamp[0]) is not None
    return _CONFLICT.search(name) is not None


def _possible_originals(file: File) -> Iterator[str]:
    """Yields the file's path without each thing that may have been added to its name or to a folder's."""
    stem_ends = len(file.path) - len(file.suffix)
    names, suffix = file.path[:stem_ends].split("/"), file.path[stem_ends:]
    for at, name in enumerate(names):
        for addition in _ADDITION.finditer(name, 1):
            original = name[: addition.start()]
            yield "/".join([*names[:at], original, *names[at + 1 :]]) + suffix


def _reads_like(copy: File, original: File) -> bool:
    """Returns whether both have the same id and title and mostly the same words.

    Files with neither, such as sheets, must mostly have the same lines.
    """
    one, other = (file.data[:_COMPARED_BYTES].decode(errors="replace") for file in (copy, original))
    names = _own_names(one)
    if names != _own_names(other):
        return False
    if names:
        return _share(set(re.findall(r"\w+", one)), set(re.findall(r"\w+", other))) >= _TELLING_SHARE
    lines, other_lines = set(one.splitlines()), set(other.splitlines())
    if _length(lines & other_lines) < _TELLING_LENGTH:
        return False
    return _share(lines, other_lines) >= _TELLING_SHARE


def _own_names(text: str) -> dict[str, str]:
    """Returns the first id, title, heading and the like that a text gives itself."""
    names: dict[str, str] = {}
    for key, value, mark, heading in _NAMING_LINE.findall(text):
        if mark:
            names.setdefault(mark, heading.strip())
        else:
            names.setdefault(key.lower(), value.strip())
    return names


def _share(one: set[str], other: set[str]) -> float:
    """Returns how much of the longer text the two have in common, from 0 to 1."""
    return _length(one & other) / max(_length(one), _length(other), 1)


def _length(parts: set[str]) -> int:
    return sum(map(len, parts))
