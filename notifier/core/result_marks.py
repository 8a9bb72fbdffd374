"""Short stand-ins for a card's results, by which a new one is told from one that was corrected. Pure."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple


class Mark(NamedTuple):
    # Hashes of what was measured, and of its score, date and source.
    identity: str
    details: tuple[str, ...]
    checked: bool
    # It has left the ledger.
    gone: bool = False


def of(identity: Sequence[str], details: Sequence[str], *, checked: bool) -> Mark:
    return Mark(_hash(repr(identity), 10), tuple(_hash(one, 4) for one in details), checked)


def dump(current: Sequence[Mark], before: Sequence[Mark]) -> str | None:
    """As text, with those of `before` that have no counterpart now."""
    matched = set(_matches(before, current).values())
    kept = [*current, *(one._replace(gone=True) for at, one in enumerate(before) if at not in matched)]
    words = (".".join([one.identity, *one.details, "c" * one.checked + "g" * one.gone]) for one in kept)
    return " ".join(sorted(words)) or None


def load(text: str | None) -> list[Mark]:
    parts = (word.split(".") for word in (text or "").split())
    return [Mark(identity, tuple(details), "c" in flags, "g" in flags) for identity, *details, flags in parts]


def news(known: Sequence[Mark], current: Sequence[Mark]) -> list[tuple[int, bool]]:
    """The places in `current` of those that are new or newly checked, each with whether it was known."""
    matches = _matches(known, current)
    return [
        (at, at in matches)
        for at, one in enumerate(current)
        if not one.gone and (at not in matches or (one.checked and not known[matches[at]].checked))
    ]


def _matches(known: Sequence[Mark], current: Sequence[Mark]) -> dict[int, int]:
    """Maps each place in `current` to that of its counterpart in `known`, if it has one.

    Of several measurements of one thing, the most alike pair up.
    """
    free: defaultdict[tuple[object, ...], list[int]] = defaultdict(list)
    taken: set[int] = set()
    matches: dict[int, int] = {}
    # Which of the details must be equal, from all of them to none.
    for same in ((0, 1, 2), (0, 1), (0, 2), (1, 2), (0,), (1,), (2,), ()):
        free.clear()
        for at in reversed(range(len(known))):
            if at not in taken:
                free[known[at].identity, *(known[at].details[part] for part in same)].append(at)
        for at, one in enumerate(current):
            if at not in matches and (
                places := free.get((one.identity, *(one.details[part] for part in same)))
            ):
                matches[at] = places.pop()
                taken.add(matches[at])
        if len(matches) == min(len(known), len(current)):
            break
    return matches


def _hash(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
