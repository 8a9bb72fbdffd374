"""How a long digest fits a short mail: which items come in full, which in a line, and under which heading."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat, zip_longest
from typing import TypeVar

from notifier.core.language.words import Words
from notifier.core.sections import NO_SECTION, Section, sections_for
from notifier.core.text import capitalised
from notifier.mail import result_tables
from notifier.mail.briefs import Brief
from notifier.mail.entries import Entry, moves
from notifier.mail.result_tables import Result, Row, Table

T = TypeVar("T", Brief, Entry)
V = TypeVar("V")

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
    full_by_section = _by_section(in_full, sections)
    rest_by_section = _by_section(rest, sections)
    room = _shared_out(MOST_LINES, {section_id: len(its) for section_id, its in rest_by_section.items()})
    results = _results_by_section([one for one in briefs if one.only_results], sections)
    has_others = NO_SECTION in {*full_by_section, *rest_by_section, *results}
    return [
        Block(
            heading=section.heading,
            text=section.text,
            items=tuple(one.entry() for one in full_by_section.get(section.id, ())),
            groups=_in_lines(rest_by_section.get(section.id, ()), main_field, words, room=room[section.id]),
            tables=result_tables.tables(results.get(section.id, ()), words),
        )
        for section in _with_a_last(sections, words, is_needed=has_others)
    ]


def flattened(blocks: Sequence[Block], *, most: int, words: Words) -> tuple[list[Entry], list[Group]]:
    """Returns the same items without sections or tables: `most` of them in full, and the rest in lines."""
    in_full = [entry for block in blocks for entry in block.items]
    groups = [group for block in blocks for group in block.groups]
    # A card may have several rows, and comes only once.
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
    found: dict[int, list[Result]] = {}
    for section_id, result in islice(_each_result(briefs, sections), MOST_ROWS):
        found.setdefault(section_id, []).append(result)
    return found


def _each_result(briefs: Sequence[Brief], sections: Sequence[Section]) -> Iterator[tuple[int, Result]]:
    """Yields each result with the id of its section."""
    for section_id, its in _by_section(briefs, sections).items():
        for brief in its:
            entry = brief.entry()
            for news in entry.results:
                yield section_id, (entry, news)


def whole(
    entries: Sequence[Entry], sections: Sequence[Section], words: Words, *, with_text_alone: bool = True
) -> list[Block]:
    """Returns the blocks for a page or a feed, on which every entry is in full or has all its rows.

    `with_text_alone` says whether to keep the sections that have a text and have never held an item.
    """
    filled = {entry.section_id for entry in entries if not entry.withdrawn}
    shown = sections_for(sections, filled, gets_intro=with_text_alone)
    by_section = _by_section(entries, shown)
    return [
        _whole_block(section, by_section.get(section.id, []), words)
        for section in _with_a_last(shown, words, is_needed=NO_SECTION in by_section)
    ]


def _whole_block(section: Section, entries: Sequence[Entry], words: Words) -> Block:
    in_full = []
    results = []
    for entry in entries:
        if _fits_in_rows(entry):
            results += [(entry, news) for news in entry.results]
        else:
            in_full.append(entry)
    tables = result_tables.tables(results, words)
    return Block(heading=section.heading, text=section.text, items=tuple(in_full), groups=(), tables=tables)


def _fits_in_rows(entry: Entry) -> bool:
    """Returns whether the rows of its results say all that there is to say of an entry."""
    if entry.kind != "changed" or entry.changes:
        return False
    if entry.note or entry.notices:
        return False
    return not entry.more_results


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
    wishes = [repeat(key, min(number, room)) for key, number in wanted.items()]
    return Counter(islice(_in_turns(wishes), room))


def _in_turns(queues: Iterable[Iterable[V]]) -> Iterator[V]:
    """Yields the first of each queue, then the second of each, and so on."""
    for turn in zip_longest(*queues):
        yield from (one for one in turn if one is not None)


def split(briefs: Sequence[Brief], most: int) -> tuple[Sequence[Brief], Sequence[Brief]]:
    """Returns up to `most` items to show in full, and the rest. Both keep the digest's order.

    The lead, which is the first item, is chosen first, and then those with an editor's words. New cards and
    the others take turns at the room that is left.
    """
    if len(briefs) <= most:
        return briefs, ()
    lead_is_new = briefs[0].created
    with_words = (at for at, one in enumerate(briefs) if one.has_words)
    like_the_lead = (at for at, one in enumerate(briefs) if one.created == lead_is_new)
    unlike_the_lead = (at for at, one in enumerate(briefs) if one.created != lead_is_new)

    chosen: set[int] = set()
    for at in chain([0], with_words, _in_turns([like_the_lead, unlike_the_lead])):
        if len(chosen) == most:
            break
        chosen.add(at)
    in_full = [briefs[at] for at in sorted(chosen)]
    rest = [one for at, one in enumerate(briefs) if at not in chosen]
    return in_full, rest


def _in_lines(rest: Sequence[Brief], main_field: str, words: Words, *, room: int) -> list[Group]:
    """Returns the items in groups, which share the room for lines. A group that gets none is left out."""
    by_heading = _grouped(_alike(rest), main_field, words, merge_lone=True)
    in_turns = _in_turns(its[:MOST_LINES] for its in by_heading.values())
    named = {one.card_id for one in islice(in_turns, room)}
    groups = []
    for heading, its in by_heading.items():
        entries = [one.entry() for one in its[:MOST_LINES] if one.card_id in named]
        if entries:
            lines = tuple(Line(entry, moves(entry, words, main_field)) for entry in entries)
            groups.append(Group(heading, lines, size=len(its)))
    return groups


def overview(briefs: Sequence[Brief], main_field: str, words: Words) -> list[tuple[str, int]]:
    """Returns each heading with its number of items, for a publisher's template.

    A short digest has no overview, nor has one whose items all stand under one heading.
    """
    if len(briefs) < _OVERVIEW_FROM:
        return []
    alike = _alike(briefs)
    groups = _grouped(alike, main_field, words, merge_lone=len(alike) > _MOST_IN_OVERVIEW)
    if len(groups) < 2:
        return []
    return [(heading, len(its)) for heading, its in groups.items()]


def _alike(briefs: Sequence[Brief]) -> list[list[Brief]]:
    """Returns lists of like items: the new cards, and then each move, the commonest first."""
    found: dict[object, list[Brief]] = {}
    for one in briefs:
        found.setdefault((one.kind, one.move), []).append(one)
    return sorted(found.values(), key=lambda its: (not its[0].created, -len(its)))


def _grouped(
    alike: Sequence[list[Brief]], main_field: str, words: Words, *, merge_lone: bool
) -> dict[str, list[Brief]]:
    """Returns the items by heading. With `merge_lone`, rare moves share a last one."""
    groups: dict[str, list[Brief]] = {}
    others: list[Brief] = []
    for its in alike:
        if merge_lone and not _deserves_a_heading(its, headings_so_far=len(groups)):
            others += its
        else:
            heading = _heading(its[0].entry(), main_field, words)
            groups.setdefault(heading, []).extend(its)
    if others:
        groups[words.gettext("Other changes")] = others
    return groups


def _deserves_a_heading(alike: Sequence[Brief], *, headings_so_far: int) -> bool:
    if alike[0].created:
        return True
    return len(alike) > 1 and headings_so_far < _MOST_IN_OVERVIEW - 1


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
