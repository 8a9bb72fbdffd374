"""Short stand-ins for a card's results, by which a new one is told from one that was corrected. Pure."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

# Which of their details two marks must share to pair up, from all of them to none.
_EQUAL_DETAILS = ((0, 1, 2), (0, 1), (0, 2), (1, 2), (0,), (1,), (2,), ())


class Mark(NamedTuple):
    """What we remember of one result."""

    # Hashes of what was measured, and of its score, date and source.
    identity: str
    details: tuple[str, ...]
    checked: bool
    # It has left the ledger.
    gone: bool = False


def of(identity: Sequence[str], details: Sequence[str], *, checked: bool) -> Mark:
    """Returns the mark of a result, given what it measures and its score, date and source."""
    return Mark(_hash(repr(identity), 10), tuple(_hash(one, 4) for one in details), checked)


def dump(current: Sequence[Mark], before: Sequence[Mark]) -> str | None:
    """Returns the marks as text, or None if there are none.

    Those of `before` that have no counterpart now are kept, and marked as gone.
    """
    matched = set(_matches(before, current).values())
    gone = [mark._replace(gone=True) for at, mark in enumerate(before) if at not in matched]
    words = sorted(_as_word(mark) for mark in [*current, *gone])
    return " ".join(words) or None


def _as_word(mark: Mark) -> str:
    flags = ""
    if mark.checked:
        flags += "c"
    if mark.gone:
        flags += "g"
    return ".".join([mark.identity, *mark.details, flags])


def load(text: str | None) -> list[Mark]:
    """Returns the marks that `dump` wrote."""
    if not text:
        return []
    marks = []
    for word in text.split():
        identity, *details, flags = word.split(".")
        marks.append(Mark(identity, tuple(details), checked="c" in flags, gone="g" in flags))
    return marks


def news(known: Sequence[Mark], current: Sequence[Mark]) -> list[tuple[int, bool]]:
    """Returns the place in `current` of each new or newly checked mark, and whether it was known."""
    matches = _matches(known, current)
    found = []
    for at, mark in enumerate(current):
        if mark.gone:
            continue
        if at not in matches:
            found.append((at, False))
        elif mark.checked and not known[matches[at]].checked:
            found.append((at, True))
    return found


def _matches(known: Sequence[Mark], current: Sequence[Mark]) -> dict[int, int]:
    """Maps each place in `current` to that of its counterpart in `known`, if it has one.

    Of several measurements of one thing, the most alike pair up.
    """
    matches: dict[int, int] = {}
    for same in _EQUAL_DETAILS:
        taken = set(matches.values())
        free: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for at in reversed(range(len(known))):
            if at not in taken:
                free[_likeness(known[at], same)].append(at)
        for at, mark in enumerate(current):
            if at in matches:
                continue
            if places := free.get(_likeness(mark, same)):
                matches[at] = places.pop()
        if len(matches) == min(len(known), len(current)):
            break
    return matches


def _likeness(mark: Mark, same: Sequence[int]) -> tuple[str, ...]:
    """Returns a key that is equal for marks with one identity that agree in the details at these places."""
    return (mark.identity, *[mark.details[part] for part in same])


def _hash(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
