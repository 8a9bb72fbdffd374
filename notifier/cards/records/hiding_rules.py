"""Decides whether a record's values hide its card."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any

from notifier.cards.records.card_parts import Record, as_text
from notifier.cards.records.unknown_values import is_unknown
from notifier.core.text import NO, YES, comparable

Rules = Mapping[str, Sequence[str]]

# These stand among the columns for a card that its dates hide, whatever the rules are.
BY_DATE, BY_UNREADABLE_DATE = "(not yet)", "(no date)"
_ORNAMENT = re.compile(r"^\W+|\W+$")


class Hiding(StrEnum):
    """What one column says about its card.

    In place of one of these, a column may say a `quoted` word, which hides the card because we do not know
    it.
    """

    YES = "yes"
    NO = "no"
    NULL = "null"
    # It turned NULL after it had hidden the card, and so hides it still. Only the snapshot can tell.
    STANDS = "stands"
    # A spreadsheet's error. It hides, unless an earlier value takes its place.
    UNKNOWN = "unknown"


def read(record: Record, rules: Rules, watched: Sequence[str]) -> dict[str, str]:
    """Returns what each column of `rules` says, if the record has it."""
    return {
        column: _says(record[column], listed, watched=column in watched)
        for column, listed in rules.items()
        if column in record
    }


def hides(said: Mapping[str, str]) -> bool:
    """Returns whether any of the columns hides the card."""
    return bool(columns_that_hide(said))


def columns_that_hide(said: Mapping[str, str]) -> list[str]:
    return [column for column, word in said.items() if word not in (Hiding.NO, Hiding.NULL)]


def is_hidden(record: Record, rules: Rules, watched: Sequence[str]) -> bool:
    """Returns whether the record's columns hide its card. Its dates are not looked at."""
    return hides(read(record, rules, watched))


def quoted(word: str) -> str:
    """Returns the form in which a word is stored that hides a card because we do not understand it."""
    return f'"{word[:40]}"'


def _says(value: Any, listed: Sequence[str], *, watched: bool) -> str:
    if value is None:
        return Hiding.NULL
    if is_unknown(value):
        return Hiding.UNKNOWN
    texts = tuple(map(as_text, value)) if isinstance(value, list) else (as_text(value),)
    return _texts_say(texts, tuple(listed), watched=watched)


@lru_cache(maxsize=256)  # a ledger has many cards, and few statuses
def _texts_say(texts: tuple[str, ...], listed: tuple[str, ...], *, watched: bool) -> str:
    """Returns YES, NO or a `quoted` word for a column's values. `listed` are the ones that hide a card."""
    words = set(map(comparable, listed))
    given = list(map(comparable, texts))
    if any(_is_among(one, words) for one in given):
        return Hiding.YES
    # A watched column may hold any word. In a column of yes and no, all but a plain no may mean yes.
    is_yes_or_no = not watched and "true" in words
    if not is_yes_or_no:
        return Hiding.NO
    strange = [one for one in given if one and one not in NO]
    if not strange:
        return Hiding.NO
    if strange[-1][0].isdigit():  # a date or a number means "since then"
        return Hiding.YES
    return quoted(strange[-1])


def _is_among(found: str, words: set[str]) -> bool:
    """Returns whether a value means one of the listed words, however it is spelled or decorated."""
    if found in words:
        return True
    # A boolean reads as 1, t or true, depending on the database.
    if found in YES:
        return not words.isdisjoint({"true", "1"})
    if found in NO:
        return not words.isdisjoint({"false", "0"})
    # Marks that touch a word, as in "C++", are part of it.
    if found[:1] in "+-" or found[-1] in "+-#":
        return False
    # "Draft.", "📝 Draft" and "Draft (old)" are drafts too.
    bare = _ORNAMENT.sub("", found.replace("_", " ").partition(" (")[0])
    return bool(bare) and bare in words
