"""How a long digest fits a short mail: which items come in full, which in a line, and under which heading."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import TypeVar

from notifier.core.language.words import Words
from notifier.core.sections import NO_SECTION, Section, sections_for
from notifier.core.text import capitalised
from notifier.mail import result_tables
from notifier.mail.briefs import Brief
from notifier.mail.entries import Entry, moves
from notifier.mail.result_tables import Result, Row, Table

T = TypeVar("T", Brief, Entry)

MOST_LINES = 40
MOST_ROWS = 40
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


@dataclass(frozen=True)
class Block:
    """A section as one reader's mail shows it, or the items that stand in none.

    Templates know it as a section.
    """

    heading: str
    text: str
    items: tuple[Entry, ...]
    groups: Sequence[Group]
    tables: Sequence[Table] = ()


def blocks(
    briefs: Sequence[Brief], sections: Sequence[Section], *, most: int, main_field: str, words: Words
) -> list[Block]:
    """Returns a block for each section, and a last one for the other items.

    Of all items, `most` are in full and some more get a line. Those with only results are rows of tables.
    """
    in_full, rest = split([one for one in briefs if not one.only_results], most)
    full_by_section, rest_by_section = _by_section(in_full, sections), _by_section(rest, sections)
    room = _shared_out(MOST_LINES, {section_id: len(its) for section_id, its in rest_by_section.items()})
    results = _results_by_section([one for one in briefs if one.only_results], sections)
    has_others = NO_SECTION in {*full_by_section, *rest_by_section, *results}
    return [
        Block(
            heading=section.heading,
            text=section.text,
            items=tuple(one.entry() for one in full_by_section.get(section.id, ())),
            groups=in_lines(rest_by_section.get(section.id, ()), main_field, words, room[section.id]),
            tables=result_tables.tables(results.get(section.id, ()), words),
        )
        for section in _with_a_last(sections, words, is_needed=has_others)
    ]


def flattened(blocks: Sequence[Block], *, most: int, words: Words) -> tuple[list[Entry], list[Group]]:
    """Returns the same items without sections or tables: `most` of them in full, and the rest in lines."""
    in_full = [entry for block in blocks for entry in block.items]
    groups = [group for block in blocks for group in block.groups]
    tabled = list({row.item.card_id: row.item for row in rows_of(blocks)}.values())
    room = most - len(in_full)
    if lines := tuple(Line(entry, moves(entry, words)) for entry in tabled[room:]):
        groups.append(Group(words.gettext("New or newly checked results"), lines, len(lines)))
    return in_full + tabled[:room], groups


def rows_of(blocks: Sequence[Block]) -> list[Row]:
    """Returns the rows of all the blocks' tables."""
    return [row for block in blocks for table in block.tables for row in table.rows]


def _results_by_section(briefs: Sequence[Brief], sections: Sequence[Section]) -> dict[int, list[Result]]:
    """Returns as many results as there are rows for. An item is worded only if one of its results fits."""
    by_section = _by_section(briefs, sections)
    every = (
        (section_id, entry, news)
        for section_id, its in by_section.items()
        for entry in (one.entry() for one in its)
        for news in entry.results
    )
    found: dict[int, list[Result]] = {}
    for section_id, entry, news in islice(every, MOST_ROWS):
        found.setdefault(section_id, []).append((entry, news))
    return found


def whole(
    entries: Sequence[Entry], sections: Sequence[Section], words: Words, *, with_text_alone: bool = True
) -> list[Block]:
    """Returns the blocks for a page or a feed, on which every entry is in full or has all its rows."""
    filled = {entry.section_id for entry in entries if not entry.withdrawn}
    shown = sections_for(sections, filled, gets_intro=with_text_alone)
    by_section = _by_section(entries, shown)
    return [
        _whole_block(section, by_section.get(section.id, []), words)
        for section in _with_a_last(shown, words, is_needed=NO_SECTION in by_section)
    ]


def _whole_block(section: Section, entries: Sequence[Entry], words: Words) -> Block:
    in_full, results = [], []
    for entry in entries:
        if entry.kind != "changed" or entry.changes or entry.note or entry.notices or entry.more_results:
            in_full.append(entry)
        else:
            results += [(entry, news) for news in entry.results]
    tables = result_tables.tables(results, words)
    return Block(heading=section.heading, text=section.text, items=tuple(in_full), groups=(), tables=tables)


def _with_a_last(sections: Sequence[Section], words: Words, *, is_needed: bool) -> list[Section]:
    """Returns the sections, and after them one for the items that stand in none."""
    if not is_needed:
        return list(sections)
    heading = words.gettext("More news") if sections else ""
    return [*sections, Section(id=NO_SECTION, heading=heading, text="", for_items=True)]


def _by_section(items: Sequence[T], sections: Sequence[Section]) -> dict[int, list[T]]:
    known = {section.id for section in sections}
    found: dict[int, list[T]] = {}
    for one in items:
        section_id = one.section_id if one.section_id in known else NO_SECTION
        found.setdefault(section_id, []).append(one)
    return found


def _shared_out(room: int, wanted: Mapping[int, int]) -> Counter[int]:
    """Returns how much of the room each gets, if they take one each in turns."""
    turns = zip_longest(*([key] * min(number, room) for key, number in wanted.items()))
    taken = (key for key in chain.from_iterable(turns) if key is not None)
    return Counter(islice(taken, room))


def split(briefs: Sequence[Brief], most: int) -> tuple[Sequence[Brief], Sequence[Brief]]:
    """Those to show in full, and the rest, each in their order.

    The lead and those with an editor's words go first. Then new and changed cards share the room.
    """
    if len(briefs) <= most:
        return briefs, ()
    by_kind = (
        list(
            islice((at for at, one in enumerate(briefs) if (one.created == briefs[0].created) is same), most)
        )
        for same in (True, False)
    )
    in_turns = (at for at in chain.from_iterable(zip_longest(*by_kind)) if at is not None)
    with_words = islice((at for at, one in enumerate(briefs) if one.has_words), most)
    chosen = set(list(dict.fromkeys([0, *with_words, *in_turns]))[:most])
    return [briefs[at] for at in sorted(chosen)], [one for at, one in enumerate(briefs) if at not in chosen]


def in_lines(rest: Sequence[Brief], main_field: str, words: Words, room: int = MOST_LINES) -> list[Group]:
    """A line each for as many as there is room for, shared between the groups."""
    groups = _grouped(_alike(rest), main_field, words, merge_lone=True)
    in_turns = chain.from_iterable(zip_longest(*(its[:MOST_LINES] for its in groups.values())))
    named = {one.card_id for one in islice(filter(None, in_turns), room)}

    def lines(its: Sequence[Brief]) -> tuple[Line, ...]:
        entries = (one.entry() for one in its[:MOST_LINES] if one.card_id in named)
        return tuple(Line(entry, moves(entry, words, main_field)) for entry in entries)

    return [Group(heading, found, len(its)) for heading, its in groups.items() if (found := lines(its))]


def overview(briefs: Sequence[Brief], main_field: str, words: Words) -> list[tuple[str, int]]:
    """Returns each heading with its number of items, for a publisher's template. A short digest has none."""
    alike = _alike(briefs) if len(briefs) >= _OVERVIEW_FROM else []
    groups = _grouped(alike, main_field, words, merge_lone=len(alike) > _MOST_IN_OVERVIEW)
    return [(heading, len(its)) for heading, its in groups.items()] if len(groups) > 1 else []


def _alike(briefs: Sequence[Brief]) -> list[list[Brief]]:
    """The new ones, and then each move, the commonest first."""
    found: dict[object, list[Brief]] = {}
    for one in briefs:
        found.setdefault((one.kind, one.move), []).append(one)
    return sorted(found.values(), key=lambda its: (not its[0].created, -len(its)))


def _grouped(
    alike: Sequence[list[Brief]], main_field: str, words: Words, *, merge_lone: bool
) -> dict[str, list[Brief]]:
    groups: dict[str, list[Brief]] = {}
    others: list[Brief] = []
    for its in alike:
        if merge_lone and not its[0].created and (len(its) == 1 or len(groups) >= _MOST_IN_OVERVIEW - 1):
            others += its
        else:
            groups.setdefault(_heading(its[0].entry(), main_field, words), []).extend(its)
    return groups | ({words.gettext("Other changes"): others} if others else {})


def _heading(entry: Entry, main_field: str, words: Words) -> str:
    if entry.kind == "created":
        return words.gettext("New")
    if entry.kind == "featured":
        return words.gettext("In focus")
    if not entry.changes:
        return words.gettext("New or newly checked results")
    change = entry.changes[0]
    if change.field == main_field:
        # Translators: a heading for cards with the same new status, as in "Now Final".
        return words.gettext("Now %(value)s", value=change.path[-1])
    return capitalised(words.gettext("%(label)s is now %(value)s", label=change.label, value=change.path[-1]))
