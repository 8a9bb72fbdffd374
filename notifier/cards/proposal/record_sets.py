"""Sorts a catalogue's records into sets of one shape and one place, whatever their files' suffixes."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import basename, commonpath, dirname
from typing import NamedTuple

from notifier.cards import formats
from notifier.cards.formats.format_types import File
from notifier.cards.proposal import status_proposal, usual_names
from notifier.cards.proposal.surveyed_records import STEM, Reader, Surveyed, share

# A file of this name stands for its folder, and so does one whose name so many folders have.
_FOLDERS_PAGE = re.compile(r"(?:index|readme)\.", re.IGNORECASE)
_FOLDERS_WITH_ONE_NAME = 5
# A file is of a shape if it has this share of the shape's usual keys, and those are this share of its own.
_OF_THE_USUAL, _OF_ITS_OWN = 0.6, 0.3
# So many folders of one shape are a catalogue's categories. Fewer may be a site's blog and its manual.
_FOLDERS_OF_ONE_CATALOGUE = 5
# So many files of rows are a series, in which one name may well come again.
_FILES_OF_A_SERIES = 5
_FEWEST_IN_A_FOLDER = 3


@dataclass(frozen=True)
class RecordSet:
    """Records of one shape, and the value of `records` that finds them."""

    way: str
    records: Sequence[Surveyed]

    @cached_property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(record.path for record in self.records))

    @cached_property
    def has_a_file_each(self) -> bool:
        return all(record.is_alone_in_its_file for record in self.records)

    @cached_property
    def names(self) -> set[str]:
        return _names_of(self.records)

    @cached_property
    def is_numbered(self) -> bool:
        """Whether most of its files have a number in their path."""
        return _are_numbered(self.records)


@dataclass
class _Shape:
    """The files that have turned out alike so far."""

    files: int = 0
    keys: Counter[str] = field(default_factory=Counter)
    records: list[Surveyed] = field(default_factory=list)

    def fits(self, keys: frozenset[str]) -> bool:
        usual = {key for key, files in self.keys.items() if files >= self.files / 2}
        in_common = len(usual & keys)
        if not usual:
            return not keys
        return in_common >= _OF_THE_USUAL * len(usual) and in_common >= _OF_ITS_OWN * len(keys)

    def add(self, keys: frozenset[str], files: Sequence[Sequence[Surveyed]]) -> None:
        self.files += len(files)
        self.keys.update(dict.fromkeys(keys, len(files)))
        self.records += [record for records in files for record in records]


def survey(files: Sequence[File], reader: Reader, way: str | None) -> list[RecordSet]:
    """Returns every set of like records in the files. Given a `way`, no other value of `records` is tried."""
    sets = []
    for group, its_files in _grouped(files, reader, way).items():
        for records in _by_shape(its_files, group.way):
            parts = _by_folder(records) if group.has_a_file_each else _apart_from_copies(records)
            sets += [RecordSet(group.way, part) for part in parts]
    return sets


class _Group(NamedTuple):
    """What the records of several files must have in common, besides their shape, to be one set."""

    way: str
    has_a_file_each: bool
    place: str


def _grouped(
    files: Sequence[File], reader: Reader, way: str | None
) -> dict[_Group, list[Sequence[Surveyed]]]:
    """Returns each file's records under their group. A file that reads in several ways is in several."""
    names = Counter(basename(file.path) for file in files)
    grouped: defaultdict[_Group, list[Sequence[Surveyed]]] = defaultdict(list)
    for file in files:
        ways = reader.ways_in(file) if way is None else [way]
        for its_way in ways:
            records = reader.records(file, its_way)
            if not records:
                continue
            place = _place(records, its_way, namesakes=names[basename(file.path)])
            group = _Group(way=its_way, has_a_file_each=records[0].is_alone_in_its_file, place=place)
            grouped[group].append(records)
    return grouped


def like_its_siblings(name: str) -> str:
    """Returns a pattern for a name and those that differ from it only from its first digit on."""
    return re.sub(r"\d.*", "*", name)


def top_folder(path: str) -> str:
    """Returns the first folder of a path, or "" if it has none."""
    folder, slash, _ = path.partition("/")
    return folder if slash else ""


def _names_of(records: Sequence[Surveyed]) -> set[str]:
    return {record.name for record in records} - {""}


def _are_numbered(records: Sequence[Surveyed]) -> bool:
    """Returns whether most of the records have a number in their file's path."""
    return share(records, lambda record: re.search(r"\d", record.path)) > 1 / 2


def _place(records: Sequence[Surveyed], way: str, *, namesakes: int) -> str:
    """Returns what a file must have in common with another, besides its shape, to be in one set with it."""
    first = records[0]
    folders = [like_its_siblings(name) for name in first.path.split("/")[:-1]]
    if usual_names.is_among_tests(first.path):
        return "/".join(folders)
    if not first.is_alone_in_its_file:
        if folders:
            return folders[0]
        if way == formats.LIST:  # every list of links has the same shape
            return first.path
        return "."
    if len(first.shape) > 1:
        return ""
    # With hardly a shape, only its folder tells which pages belong together.
    stands_for_its_folder = _FOLDERS_PAGE.match(basename(first.path)) or namesakes >= _FOLDERS_WITH_ONE_NAME
    if stands_for_its_folder and len(folders) > 1:
        folders.pop()
    return "/".join(folders) or "."


def _by_shape(files: Sequence[Sequence[Surveyed]], way: str) -> list[list[Surveyed]]:
    by_keys: defaultdict[frozenset[str], list[Sequence[Surveyed]]] = defaultdict(list)
    for records in files:
        keys = _first_column(records[-1]) if way == formats.TABLE else _usual_keys(records)
        by_keys[keys].append(records)
    shapes: list[_Shape] = []
    for keys, its_files in sorted(by_keys.items(), key=lambda pair: -len(pair[1])):
        shape = next((one for one in shapes if one.fits(keys)), None)
        if shape is None:
            shape = _Shape()
            shapes.append(shape)
        shape.add(keys, its_files)
    return [sorted(shape.records, key=lambda record: record.path) for shape in shapes]


def _usual_keys(records: Sequence[Surveyed]) -> frozenset[str]:
    keys = Counter(key for record in records for key in record.shape)
    return frozenset(key for key, times in keys.items() if times >= len(records) / 2)


def _first_column(row: Surveyed) -> frozenset[str]:
    """Returns the column that names a row. Tables of one kind of thing differ freely in the others."""
    return frozenset(key for key, text in row.own.items() if text == row.text("title"))


def _by_folder(records: Sequence[Surveyed]) -> Iterator[list[Surveyed]]:
    """Yields files of one shape as one set or, where their folders may hold different things, as several."""
    root = commonpath([dirname(record.path) for record in records])
    parts: defaultdict[str, list[Surveyed]] = defaultdict(list)
    for record in records:
        below_the_root = record.path.removeprefix(root).lstrip("/")
        parts[like_its_siblings(top_folder(below_the_root))].append(record)
    main, *others = sorted(parts, key=lambda folder: (folder != "en", -len(parts[folder])))
    is_one_catalogue = _are_one_catalogue(records, root=root, folders=parts.keys())
    together = list(parts[main])
    for folder in others:
        if is_one_catalogue and _belongs(parts[folder], beside=parts[main], root=root):
            together += parts[folder]
        else:
            yield parts[folder]
    yield sorted(together, key=lambda record: record.path)


def _are_one_catalogue(records: Sequence[Surveyed], *, root: str, folders: Collection[str]) -> bool:
    """Returns whether the folders below `root` only sort one kind of thing. "" stands for `root` itself."""
    if len(folders) >= _FOLDERS_OF_ONE_CATALOGUE:
        return True
    if root and "" in folders:
        return True
    return status_proposal.has_a_named_status(records)


def _belongs(records: Sequence[Surveyed], *, beside: Sequence[Surveyed], root: str) -> bool:
    """Returns whether a folder's files are more cards like those of the main folder."""
    if not root and _is_a_stray(records, beside=beside):
        return False
    return not _is_a_copy(records, of=beside)


def _is_a_stray(records: Sequence[Surveyed], *, beside: Sequence[Surveyed]) -> bool:
    """Returns whether a folder's few files are far fewer than the others, or lack their numbers."""
    if len(records) >= _FEWEST_IN_A_FOLDER:
        return False
    lacks_numbers = _are_numbered(beside) and not _are_numbered(records)
    return lacks_numbers or len(records) < len(beside) / 10


def _is_a_copy(records: Sequence[Surveyed], *, of: Sequence[Surveyed]) -> bool:
    """Returns whether a folder has mostly the same files as another, as a translation has."""
    stems = {record.text(STEM) for record in of}
    return len(stems) > 1 and share(records, lambda record: record.text(STEM) in stems) > 1 / 2


def _apart_from_copies(rows: Sequence[Surveyed]) -> Iterator[list[Surveyed]]:
    """Yields the rows of some files as one set, and by itself each file that only repeats another.

    Numbered files are editions, and so may repeat each other.
    """
    by_file: defaultdict[str, list[Surveyed]] = defaultdict(list)
    for row in rows:
        by_file[row.path].append(row)
    if len(by_file) >= _FILES_OF_A_SERIES or _are_numbered(rows):
        yield list(rows)
        return
    names: set[str] = set()
    copies = set()
    fullest_first = sorted(by_file, key=lambda path: -sum(len(row.own) for row in by_file[path]))
    for path in fullest_first:
        its = by_file[path]
        if sum(row.name in names for row in its) > len(its) / 2:
            copies.add(path)
        names |= _names_of(its)
    yield [row for row in rows if row.path not in copies]
    yield from (by_file[path] for path in sorted(copies))
