"""What the entries of every kind of feed have in common: their keys, a title and a lasting id. Pure."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from notifier.core.follows import MAX_NAME
from notifier.core.text import one_line, shorten

MOST_TEXT = 2000
_MOST_TITLE = 80
# In an id of our making, it stands between the entry's name and a hash.
_MARK = "#entry-"
_CONTENT = ("title", "published", "summary")
# By these, and in this order, we know an entry again that has neither an id nor a name of its own.
_LIKENESSES = (_CONTENT, ("title", "published"))

# It has at least id, title, summary, published, publish_date, topics and draft.
Entry = Mapping[str, Any]


class ParsedFeed(NamedTuple):
    """An entry as its feed gives it, in which the id and the title may be blank."""

    keys: Entry
    # What stands for a missing id: its link or its title, as the feed writes it.
    name: str


def completed(parsed: Sequence[ParsedFeed], feed_title: str, earlier: Sequence[Entry]) -> list[Entry]:
    """Returns the entries, each with a title and an id. One without an id gets what it had `earlier`."""
    entries = [_titled(one.keys, feed_title) for one in parsed]
    taken = Counter(one.keys["id"] for one in parsed)
    namesakes: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in earlier:
        name, _, _ = entry["id"].partition(_MARK)
        namesakes[_stem(name)].append(entry)
    for name, places in _without_own_ids(parsed, taken).items():
        # An entry that has this name as its own id keeps it.
        is_free = taken[name] != 1
        known = namesakes[_stem(name)]
        if not is_free:
            known = [one for one in known if one["id"] != name]
        ids = _ids([entries[at] for at in places], name, known, name_is_free=is_free)
        for at, entry_id in zip(places, ids, strict=True):
            entries[at] = {**entries[at], "id": entry_id}
    # An entry that the feed has twice, word for word, is one entry.
    distinct = {(one["id"], _values(one, _CONTENT)): one for one in entries}
    return list(distinct.values())


def told_apart(earlier: Sequence[Entry]) -> list[Entry]:
    """Returns the stored entries, with an id for each that was stored without one of its own."""
    taken = Counter(entry["id"] for entry in earlier)
    entries = []
    for stored in earlier:
        entry, name = _titled(stored, ""), stored["id"]
        is_shared = taken[name] > 1 and name in (stored.get("link"), stored["title"])
        if is_shared or not name:
            entry = {**entry, "id": _made_up_id(entry, name)}
        entries.append(entry)
    return entries


def _without_own_ids(parsed: Sequence[ParsedFeed], taken: Counter[str]) -> dict[str, list[int]]:
    """Returns the positions of the entries that need an id, by name. `taken` counts the feed's own ids."""
    by_name: defaultdict[str, list[int]] = defaultdict(list)
    for at, one in enumerate(parsed):
        # Some generators fill the id with the link, and so repeat it.
        is_a_shared_link = one.keys["id"] == one.name and taken[one.name] > 1
        if not one.keys["id"] or is_a_shared_link:
            by_name[one.name].append(at)
    return by_name


def _titled(entry: Entry, feed_title: str) -> Entry:
    """Returns the entry with a title: its own, the start of its text, or the feed's title and the day."""
    if entry["title"]:
        return entry
    words = one_line(re.sub(r"https?://\S+", "", entry["summary"]))
    if words:
        return {**entry, "title": shorten(words, _MOST_TITLE)}
    day = entry["published"][:10]
    title = ", ".join(filter(None, (feed_title, day)))
    return {**entry, "title": title or "Untitled"}


def _ids(entries: Sequence[Entry], name: str, known: Sequence[Entry], *, name_is_free: bool) -> list[str]:
    """Returns an id for each of the entries that go by one name, given the earlier ones that did."""
    if name and name_is_free and _is_one_entry(entries, name, known):
        return [name]
    ids: dict[int, str] = {}
    for likeness in _LIKENESSES:
        claimed = set(ids.values())
        unclaimed = {_values(one, likeness): one["id"] for one in known if one["id"] not in claimed}
        for at, entry in enumerate(entries):
            if at not in ids and _values(entry, likeness) in unclaimed:
                ids[at] = unclaimed.pop(_values(entry, likeness))
    by_content = {_values(entries[at], _CONTENT): entry_id for at, entry_id in ids.items()}
    return [by_content.get(_values(one, _CONTENT)) or _made_up_id(one, name) for one in entries]


def _is_one_entry(entries: Sequence[Entry], name: str, known: Sequence[Entry]) -> bool:
    """Returns whether the name has only ever stood for one entry, which may have been edited."""
    if len(entries) > 1 or any(one["id"] != name for one in known):
        return False
    return all(_is_an_edit(one, entries[0]) for one in known)


def _is_an_edit(before: Entry, now: Entry) -> bool:
    if before["summary"] and before["summary"] == now["summary"]:
        return True
    return any(before[key] == now[key] for key in ("title", "published"))


def _made_up_id(entry: Entry, name: str) -> str:
    content = "\0".join(_values(entry, _CONTENT))
    return _stem(name) + _MARK + hashlib.sha256(content.encode(errors="replace")).hexdigest()[:12]


def _stem(name: str) -> str:
    """Returns as much of a name as leaves room in an id for the hash."""
    return name[: MAX_NAME - 20]


def _values(entry: Entry, keys: Sequence[str]) -> tuple[str, ...]:
    return tuple(entry[key] for key in keys)
