"""How a long digest fits a short mail: which items come in full, which in a line, and under which heading."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from notifier.common.text import capitalised, comparable
from notifier.language.words import Words
from notifier.mail.entries import Entry, moves

MOST_LINES = 40
# With fewer items, the items themselves are the overview.
_OVERVIEW_FROM = 5
_MOST_IN_OVERVIEW = 6


@dataclass(frozen=True)
class Line:
    """An item in brief."""

    item: Entry
    moves: str


@dataclass(frozen=True)
class Group:
    """Items with like news, such as those that are "Now Final". `size` also counts those without a line."""

    heading: str
    lines: tuple[Line, ...]
    size: int


def in_full(entries: Sequence[Entry], most: int) -> list[Entry]:
    """In their order. The lead and those with an editor's words go first; then new and changed share the
    room.
    """
    if len(entries) <= most:
        return list(entries)
    places = range(len(entries))
    by_kind = (
        [at for at in places if (entries[at].kind == entries[0].kind) is same] for same in (True, False)
    )
    in_turns = (at for at in chain.from_iterable(zip_longest(*by_kind)) if at is not None)
    wanted = sorted(in_turns, key=lambda at: not (at == 0 or entries[at].note or entries[at].notices))
    return [entries[at] for at in sorted(wanted[:most])]


def in_lines(rest: Sequence[Entry], main_field: str, words: Words) -> list[Group]:
    """A line each for as many as there is room for, shared between the groups."""
    groups = _grouped(rest, main_field, words, merge_lone=True)
    in_turns = (
        entry
        for entry in chain.from_iterable(zip_longest(*(its[:MOST_LINES] for its in groups.values())))
        if entry
    )
    named = {entry.card_id for entry, _ in zip(in_turns, range(MOST_LINES), strict=False)}
    found = (
        Group(
            heading,
            tuple(
                Line(one, moves(one, words, main_field)) for one in its[:MOST_LINES] if one.card_id in named
            ),
            len(its),
        )
        for heading, its in groups.items()
    )
    return [group for group in found if group.lines]


def overview(entries: Sequence[Entry], main_field: str, words: Words) -> list[tuple[str, int]]:
    """Each heading with its number of items, if that says more at a glance than the items do."""
    groups = _grouped(entries, main_field, words, merge_lone=False) if len(entries) >= _OVERVIEW_FROM else {}
    if len(groups) > _MOST_IN_OVERVIEW:
        groups = _grouped(entries, main_field, words, merge_lone=True)
    return [(heading, len(its)) for heading, its in groups.items()] if len(groups) > 1 else []


def _grouped(
    entries: Sequence[Entry], main_field: str, words: Words, *, merge_lone: bool
) -> dict[str, list[Entry]]:
    alike: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
        first = entry.changes[0] if entry.changes and entry.kind == "changed" else None
        alike.setdefault((first.field, comparable(first.new)) if first else ("", entry.kind), []).append(
            entry
        )
    largest = sorted(alike.values(), key=lambda its: (its[0].kind != "created", -len(its)))
    groups: dict[str, list[Entry]] = {}
    others: list[Entry] = []
    for its in largest:
        if (
            merge_lone
            and its[0].kind == "changed"
            and (len(its) == 1 or len(groups) >= _MOST_IN_OVERVIEW - 1)
        ):
            others += its
        else:
            groups.setdefault(_heading(its[0], main_field, words), []).extend(its)
    return groups | ({words.gettext("Other changes"): others} if others else {})


def _heading(entry: Entry, main_field: str, words: Words) -> str:
    if entry.kind == "created":
        return words.gettext("New")
    if not entry.changes:
        return words.gettext("New or newly checked results")
    change = entry.changes[0]
    if change.field == main_field:
        # Translators: a heading for cards with the same new status, as in "Now Final".
        return words.gettext("Now %(value)s", value=change.path[-1])
    return capitalised(words.gettext("%(label)s is now %(value)s", label=change.label, value=change.path[-1]))
