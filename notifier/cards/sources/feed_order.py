"""Tells from position and date what is new in a feed, what has scrolled off, and what was taken down. Pure.

Entries are listed from the feed's newest end, and one that comes earlier is said to stand above the others.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any, NamedTuple

from notifier.cards.records import card_identity

# An unknown entry below all known ones is still new if its date is as recent as this.
_RECENT = timedelta(days=14)


@dataclass(frozen=True)
class ComparedEntry:
    """One entry of a feed, now or earlier."""

    # Its keys, as the format gives them.
    keys: Mapping[str, Any]
    # It has stayed above a newer entry.
    pinned: bool = False
    scrolled_off: bool = False

    @property
    def id(self) -> str:
        return str(self.keys["id"])

    @property
    def date(self) -> datetime | None:
        return datetime.fromisoformat(self.keys["published"]) if self.keys["published"] else None

    @property
    def traits(self) -> card_identity.Traits:
        keys = self.keys
        return card_identity.Traits(
            self.id, keys.get("link", ""), keys["title"], keys["summary"], keys["published"]
        )

    def is_older_than(self, other: "ComparedEntry") -> bool:
        return bool(self.date and other.date and self.date < other.date)


class History(NamedTuple):
    # The feed's entries, and below them those that have scrolled off.
    entries: list[ComparedEntry]
    # The ids of those that are no news, although we see them for the first time.
    old: set[str]


def advance(earlier: Sequence[ComparedEntry], feed: Sequence[Mapping[str, Any]], now: datetime) -> History:
    """Returns what counts once we have read `feed`, whose entries are in the order of its file."""
    present = _newest_first([ComparedEntry(keys) for keys in feed])
    earlier = _under_present_ids(earlier, present)
    known = {entry.id: entry for entry in earlier}
    present = _with_pins(present, known)
    return History(
        entries=[*present, *_scrolled_off(earlier, present)], old=_old(present, known, since=now - _RECENT)
    )


def _newest_first(entries: list[ComparedEntry]) -> list[ComparedEntry]:
    """Turns a feed round whose dates mostly rise."""
    rising = sum(upper.is_older_than(lower) for upper, lower in pairwise(entries))
    falling = sum(lower.is_older_than(upper) for upper, lower in pairwise(entries))
    # One pinned entry makes one rise, and so does one wrong date.
    if rising > max(falling, 1):
        return entries[::-1]
    return entries


def _under_present_ids(
    earlier: Sequence[ComparedEntry], present: Sequence[ComparedEntry]
) -> list[ComparedEntry]:
    """Gives entries whose id has changed their new one, so that they neither arrive nor go missing."""
    earlier_ids, present_ids = {one.id for one in earlier}, {one.id for one in present}
    new_ids = card_identity.moves(
        vanished=(one.traits for one in earlier if one.id not in present_ids),
        arrived=(one.traits for one in present if one.id not in earlier_ids),
        others=(one.traits for one in present if one.id in earlier_ids),
    )
    return [replace(one, keys={**one.keys, "id": new_ids.get(one.id, one.id)}) for one in earlier]


def _with_pins(present: Sequence[ComparedEntry], known: Mapping[str, ComparedEntry]) -> list[ComparedEntry]:
    """Marks the known entries that stand above a newer one which came after them."""
    marked: list[ComparedEntry] = []
    newest_below: ComparedEntry | None = None
    newest_unknown_below: ComparedEntry | None = None
    for entry in reversed(present):
        before = known.get(entry.id)
        rival = newest_below if before and before.pinned else newest_unknown_below
        marked.append(replace(entry, pinned=bool(before and rival and entry.is_older_than(rival))))
        newest_below = _newer(newest_below, entry)
        if before is None:
            newest_unknown_below = _newer(newest_unknown_below, entry)
    return marked[::-1]


def _newer(one: ComparedEntry | None, other: ComparedEntry) -> ComparedEntry | None:
    if other.date is None:
        return one
    return other if one is None or one.is_older_than(other) else one


def _old(
    present: Sequence[ComparedEntry], known: Mapping[str, ComparedEntry], *, since: datetime
) -> set[str]:
    anchors = [at for at, entry in enumerate(present) if entry.id in known and not entry.pinned]
    if anchors:
        below = present[anchors[-1] + 1 :]
    else:
        # Position says nothing. The feed has turned over since we last read it, or this is an old copy.
        latest = max((entry.date for entry in known.values() if entry.date), default=None)
        below = [entry for entry in present if latest and entry.date and entry.date <= latest]
    return {entry.id for entry in below if entry.id not in known and entry.date and entry.date < since}


def _scrolled_off(earlier: Sequence[ComparedEntry], present: Sequence[ComparedEntry]) -> list[ComparedEntry]:
    """Returns the missing entries that were not taken down."""
    present_ids = {entry.id for entry in present}
    in_feed = [entry for entry in earlier if not entry.scrolled_off]
    pinned = {entry.id for entry in (*in_feed, *present) if entry.pinned}
    in_line = [entry.id for entry in in_feed if entry.id not in pinned]
    taken_down = set(in_line[: _end_of_what_remains(in_line, [entry.id for entry in present])])
    # An entry that is no longer pinned returns to its place, which its date tells.
    taken_down.update(
        entry.id
        for entry in in_feed
        if entry.pinned and any(one.is_older_than(entry) and not one.pinned for one in present)
    )
    missing = [entry for entry in earlier if entry.id not in present_ids and entry.id not in taken_down]
    return [replace(entry, pinned=False, scrolled_off=True) for entry in missing]


def _end_of_what_remains(before: Sequence[str], now: Sequence[str]) -> int:
    """Returns how many of `before` stood above the lowest entry that remains.

    One that has moved, as after an edit, no longer shows where the feed ends.
    """
    blocks = SequenceMatcher(a=before, b=now, autojunk=False).get_matching_blocks()
    return max((block.a + block.size for block in blocks if block.size), default=0)
