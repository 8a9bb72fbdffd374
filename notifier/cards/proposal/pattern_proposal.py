"""Proposes `include` and `exclude` from where the cards' files lie and what they are called."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from notifier.cards.proposal.catalogue_survey import SurveyedRecord

_PLACEHOLDER = re.compile(r".*\|.*|<.*>|\{.*\}|\[.*[/,].*\]")
_TEMPLATE = re.compile(r"_?(?:(?:0+|n{3,}|x{3,})[-_])?(?:([^\W\d_]+)[-_])?template", re.IGNORECASE)


def templates(cards: Sequence[SurveyedRecord], status: str) -> list[str]:
    """The files that are a form to fill in: they offer a choice of statuses, or are named as one."""
    numbered = sum(bool(re.search(r"\d", one.path)) for one in cards) > len(cards) / 2
    in_file = Counter(one.path for one in cards)

    def is_one(card: SurveyedRecord) -> bool:
        parts = PurePosixPath(card.path).with_suffix("").parts[-2:]
        # Among cards that are not numbered, "email-template" may well be one.
        named = any((found := _TEMPLATE.fullmatch(part)) and (numbered or not found[1]) for part in parts)
        blank_number = numbered and re.search(r"(?<![a-z])(?:n{4}|x{4})(?![a-z])", card.path, re.IGNORECASE)
        return bool(named or blank_number or _PLACEHOLDER.fullmatch(card.text(status)))

    found = [one.path for one in cards if in_file[one.path] == 1 and is_one(one)]
    return found if len(found) < len(cards) else []


def include(paths: Collection[str], *, one_card_each: bool) -> list[str]:
    """Patterns that match these files, and those that are likely to join them."""
    if (
        not one_card_each
        and len(paths) <= 3
        and len({posixpath.dirname(path) for path in paths}) <= 1
        and (len(paths) == 1 or _has_readme(paths))
    ):
        return [literal(path) for path in sorted(paths)]
    names = Counter(posixpath.basename(path) for path in paths)
    same_name = len(names) == 1 and len(paths) > 1
    folder = _folder(paths, same_name)
    if same_name:
        return [f"{folder}{_escape(name)}" for name in names]
    # Such as "pep-" in pep-0008.rst.
    prefixes = Counter(
        found[1] for path in paths if (found := re.match(r"(\D{3,}|\D+[-_])\d", posixpath.basename(path)))
    )
    prefix = next((one for one, files in prefixes.items() if files == len(paths) > 1), "")
    patterns = [
        f"{folder}{_escape(prefix)}*{suffix}"
        for suffix in sorted({posixpath.splitext(name)[1] for name in names})
    ]
    readmes = sorted(path for path in paths if _has_readme([path]))
    return patterns + ([literal(path) for path in readmes] if len(readmes) < 4 else [f"{folder}README.*"])


def literal(path: str) -> str:
    """The pattern for this one file."""
    return _escape(path if "/" in path else f"/{path}")


def _folder(paths: Collection[str], same_name: bool) -> str:
    folders = [posixpath.dirname(path) for path in paths]
    common = posixpath.commonpath(folders).split("/")
    # The next card may come in a new group's or a new year's folder.
    kept = common[:1] if same_name else list(takewhile(lambda part: not part[:1].isdigit(), common))
    return f"{_escape('/'.join(kept))}/**/" if any(kept) else ""


def _has_readme(paths: Collection[str]) -> bool:
    return any(PurePosixPath(path).stem.upper() == "README" for path in paths)


def _escape(text: str) -> str:
    return re.sub(r"([*?\[\]\\]|^[#!])", r"\\\1", text)
