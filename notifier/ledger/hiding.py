"""Decides whether a record's values hide its card."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

from notifier.common.text import NO, YES, comparable, shorten
from notifier.ledger.rows import Record, as_text

Rules = Mapping[str, Sequence[str]]


# Stands for the column in a card that was hidden by a release which did not record why.
UNRECORDED = "?"
# A source sets this key in a record whose publish date has not come. It hides whatever the rules are.
NOT_YET = "(not yet)"
_ORNAMENT = re.compile(r"^\W+|\W+$")


class Hiding(StrEnum):
    """What one column says. Any other text in its place is a word that hides because we do not know it."""

    YES = "yes"
    NO = "no"
    NULL = "null"
    # It turned NULL after it had hidden the card, and so hides it still.
    STANDS = "stands"


def read(record: Record, rules: Rules, watched: Sequence[str]) -> dict[str, str]:
    """What each column of `rules` says, if the record has it."""
    said = {
        column: _says(record[column], listed, column in watched)
        for column, listed in rules.items()
        if column in record
    }
    return said | {NOT_YET: Hiding.YES} if NOT_YET in record else said


def cause(record: Record, rules: Rules, watched: Sequence[str]) -> str | None:
    """Why a record makes no public card, in words for a report, or None if it makes one."""
    for column, word in read(record, rules, watched).items():
        if hides({column: word}):
            return (
                "its publish date has not come, or is no date"
                if column == NOT_YET
                else f'{column} is "{shorten(as_text(record[column]), 30)}"'
            )
    return None if comparable(as_text(record.get(watched[0]))) else f"it has no {watched[0]}"


def hides(said: Mapping[str, str]) -> bool:
    return any(one not in (Hiding.NO, Hiding.NULL) for one in said.values())


def columns_that_hid(
    said: Mapping[str, str], values: Record, rules: Rules, watched: Sequence[str]
) -> set[str]:
    """By a card's stored `hiding` and watched values."""
    if UNRECORDED not in said:
        return {column for column, word in said.items() if hides({column: word})}
    by_its_values = not values.get(watched[0]) or is_hidden(values, rules, watched)
    return set() if by_its_values else rules.keys() - set(watched)


def is_hidden(record: Record, rules: Rules, watched: Sequence[str]) -> bool:
    return hides(read(record, rules, watched))


def _says(value: Any, listed: Sequence[str], watched: bool) -> str:
    if value is None:
        return Hiding.NULL
    words, unknown = set(map(comparable, listed)), ""
    for found in map(comparable, map(as_text, value if isinstance(value, list) else [value])):
        # A boolean reads as 1, t or true, depending on the database.
        alike = YES if found in YES else NO if found in NO else {found}
        # "Draft.", "📝 Draft" and "Draft (old)" are drafts too.
        # Marks that touch a word, as in "C++", are part of it.
        bare = (
            _ORNAMENT.sub("", found.replace("_", " ").partition(" (")[0])
            if found[:1] not in "+-" and found[-1] not in "+-#"
            else found
        )
        if found in words or (bare and bare in words) or words & alike & {"true", "false", "1", "0"}:
            return Hiding.YES
        if found and found not in NO and "true" in words and not watched:
            unknown = found
    # A date or a number there plainly means "since then", and needs no report.
    return Hiding.NO if not unknown else Hiding.YES if unknown[0].isdigit() else f'"{unknown[:40]}"'
