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
        published = self.keys["published"]
        return datetime.fromisoformat(published) if published else None

    @property
    def traits(self) -> card_identity.Traits:
        keys = self.keys
        return card_identity.Traits(
            id=self.id,
            link=keys.get("link", ""),
            title=keys["title"],
            summary=keys["summary"],
            date=keys["published"],
        )

    def is_older_than(self, other: "ComparedEntry | None") -> bool:
        """Returns whether both have a date, and this one's is the earlier."""
        if other is None or other.date is None:
            return False
        return self.is_dated_before(other.date)

    def is_dated_before(self, moment: datetime) -> bool:
        date = self.date
        return date is not None and date < moment


class History(NamedTuple):
    """All entries that count as cards after one reading of a feed."""

    # The feed's entries, and below them those that have scrolled off.
    entries: list[ComparedEntry]
    # The ids of those that are no news, although we see them for the first time.
    old: set[str]


def advance(earlier: Sequence[ComparedEntry], feed: Sequence[Mapping[str, Any]], now: datetime) -> History:
    """Returns the history after reading `feed`, whose entries are in the order of its file."""
    present = _newest_first([ComparedEntry(keys) for keys in feed])
    earlier = _under_present_ids(earlier, present)
    known = {entry.id: entry for entry in earlier}
    present = _with_pins(present, known)
    return History(
        entries=[*present, *_scrolled_off(earlier, present)], old=_old(present, known, since=now - _RECENT)
    )


def _newest_first(entries: list[ComparedEntry]) -> list[ComparedEntry]:
    """Returns the entries, in reverse if their dates mostly rise."""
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
        if before is None:
            pinned = False
            newest_unknown_below = _newer(newest_unknown_below, entry)
        elif before.pinned:
            pinned = entry.is_older_than(newest_below)
        else:
            pinned = entry.is_older_than(newest_unknown_below)
        marked.append(replace(entry, pinned=pinned))
        newest_below = _newer(newest_below, entry)
    return marked[::-1]


def _newer(one: ComparedEntry | None, other: ComparedEntry) -> ComparedEntry | None:
    if other.date is None:
        return one
    if one is None or one.is_older_than(other):
        return other
    return one


def _old(
    present: Sequence[ComparedEntry], known: Mapping[str, ComparedEntry], *, since: datetime
) -> set[str]:
    """Returns the ids of the unknown entries that stand below the known ones, and predate `since`."""
    unknown = [entry for entry in _below_the_known(present, known) if entry.id not in known]
    return {entry.id for entry in unknown if entry.is_dated_before(since)}


def _below_the_known(
    present: Sequence[ComparedEntry], known: Mapping[str, ComparedEntry]
) -> Sequence[ComparedEntry]:
    anchors = [at for at, entry in enumerate(present) if entry.id in known and not entry.pinned]
    if anchors:
        return present[anchors[-1] + 1 :]
    # Position says nothing. The feed has turned over since we last read it, or this is an old copy.
    latest = max((entry.date for entry in known.values() if entry.date), default=None)
    if latest is None:
        return []
    return [entry for entry in present if entry.date and entry.date <= latest]


def _scrolled_off(earlier: Sequence[ComparedEntry], present: Sequence[ComparedEntry]) -> list[ComparedEntry]:
    """Returns the missing entries that were not taken down."""
    present_ids = {entry.id for entry in present}
    missing = [entry for entry in earlier if entry.id not in present_ids]
    within_reach = _within_reach(earlier, present)
    scrolled_off = [entry for entry in missing if entry.id not in within_reach]
    return [replace(entry, pinned=False, scrolled_off=True) for entry in scrolled_off]


def _within_reach(earlier: Sequence[ComparedEntry], present: Sequence[ComparedEntry]) -> set[str]:
    """Returns the ids of the earlier entries that the feed would still show, unless they were taken down."""
    in_feed = [entry for entry in earlier if not entry.scrolled_off]
    pinned = {entry.id for entry in (*in_feed, *present) if entry.pinned}
    in_line = [entry.id for entry in in_feed if entry.id not in pinned]
    end = _end_of_what_remains(in_line, [entry.id for entry in present])
    ids = set(in_line[:end])
    # An entry that is no longer pinned returns to its place, which its date tells.
    unpinned = [entry for entry in present if not entry.pinned]
    for entry in in_feed:
        if entry.pinned and any(one.is_older_than(entry) for one in unpinned):
            ids.add(entry.id)
    return ids


def _end_of_what_remains(before: Sequence[str], now: Sequence[str]) -> int:
    """Returns how many of `before` stood above the lowest entry that remains.

    One that has moved, as after an edit, no longer shows where the feed ends.
    """
    blocks = SequenceMatcher(a=before, b=now, autojunk=False).get_matching_blocks()
    return max((block.a + block.size for block in blocks if block.size), default=0)
