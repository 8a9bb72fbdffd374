"""A record as the proposal sees it: its shape, and each text that a field's template could take from it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from posixpath import basename, dirname

from notifier.cards import formats
from notifier.cards.formats import nested_records, page_records, table_records
from notifier.cards.formats.format_types import NAMING, File, FormatOptions, Found
from notifier.cards.proposal.usual_names import LIKELY
from notifier.cards.records import card_keys
from notifier.core.errors import NotifierError
from notifier.core.files.documents import Tree
from notifier.core.files.table_files import column_name
from notifier.core.text import fold

# What a record's place says. Each is written as a template would ask for it.
PATH = "file.id"  # which is the path without its suffix
STEM = "file.stem"
FOLDER = "file.folder"
FOLDER_NAME = "file.folder.split('/')[-1]"
HEADING, KEY = "heading", "key"
PARENT_NAMES = ("parent.title", "parent.name", "parent.key")

_MOST_NESTED = 2
# A wider table is a list of things, such as results by browser, and its keys are not the record's.
_MOST_NESTED_KEYS = 12
_LONGEST_VALUE = 300
_NOT_A_VARIABLE = ("file", "record", "in", "if", "else", "not", "is", "and", "or", "true", "false", "none")


@dataclass(frozen=True)
class Surveyed:
    """One record. A *key* here is an expression for a template, such as `status.baseline`."""

    path: str
    # The names of its own keys, blank or not.
    shape: frozenset[str]
    # Its own texts, and the keys that hold a list or a table instead.
    own: Mapping[str, str]
    lists: frozenset[str]
    # What its prose, its path and the records around it supply.
    implied: Mapping[str, str]
    is_alone_in_its_file: bool
    has_front_matter: bool
    reduce_markup: Callable[[str], str]

    def text(self, key: str) -> str:
        """Returns the key's value as it is written, or "" if it has no single one."""
        return self.own.get(key) or self.implied.get(key, "")

    def plain(self, key: str) -> str:
        """Returns the start of the key's value, without markup."""
        return self.reduce_markup(self.text(key)[:_LONGEST_VALUE])

    def has(self, key: str) -> bool:
        return bool(self.text(key)) or key in self.lists

    @property
    def name(self) -> str:
        """Its title in lower case, or "" if no usual key gives one."""
        own = self.own.get("title") or self.own.get("name")
        if own:
            return fold(own)
        return fold(self.text("title") or self.text("label"))


class Reader:
    """Reads files into surveyed records, and parses the same bytes only once."""

    def __init__(self, encoding: str | None) -> None:
        self._options = FormatOptions(encoding=encoding, used=())
        self._records: dict[tuple[str, str, int], list[Surveyed]] = {}
        self.bytes_parsed = 0

    def ways_in(self, file: File) -> list[str]:
        """Returns the values of `records` that are worth trying on the file, the default one first."""
        try:
            ways = ["", *formats.ways_in(file, self._options)]
        except NotifierError:
            return []
        by_default = self.records(file, "")
        is_taken_apart = len(by_default) != 1 or not by_default[0].is_alone_in_its_file
        if file.suffix in nested_records.SUFFIXES and is_taken_apart:
            ways.append(nested_records.WHOLE)
        return ways

    def records(self, file: File, way: str) -> list[Surveyed]:
        """Returns the file's sound records. What is broken is reported when the proposal is tried."""
        known_by = (file.path, way, hash(file.data))
        if known_by not in self._records:
            self.bytes_parsed += len(file.data)
            self._records[known_by] = self._read(file, way)
        return self._records[known_by]

    def _read(self, file: File, way: str) -> list[Surveyed]:
        options = replace(self._options, records=way)
        if file.suffix in table_records.SUFFIXES:
            # A table whose first column we do not know still shows its header by its status.
            options = replace(options, naming={*NAMING, *LIKELY["status"]})
        try:
            found = [one for one in formats.read(file, options) if not one.flaw]
            is_alone = len(found) == 1 and _may_be_one_card(file, way)
            return [_surveyed(file.path, one, is_alone=is_alone) for one in found]
        except NotifierError:
            return []


def share(records: Sequence[Surveyed], test: Callable[[Surveyed], object]) -> float:
    """Returns the share of the records that pass the test."""
    return sum(bool(test(record)) for record in records) / max(len(records), 1)


def share_with(records: Sequence[Surveyed], key: str) -> float:
    """Returns the share of the records that have a value for the key."""
    return share(records, lambda record: record.has(key))


def own_keys(records: Sequence[Surveyed]) -> list[str]:
    """Returns the keys that hold a text in any of the records, in the order in which they first come."""
    return list(dict.fromkeys(key for record in records for key in record.own))


def template(*keys: str) -> str:
    """Returns a field's template that gives the first of these keys with a value."""
    return "{{ " + " or ".join(keys) + " }}"


def words_of(key: str) -> list[str]:
    """Returns the words in a key's name."""
    return re.findall(r"[^\W_]+", key.removeprefix("record["))


def _may_be_one_card(file: File, way: str) -> bool:
    """Returns False for a table or a list, which is no card's own file even if it has only one record."""
    return way in ("", nested_records.WHOLE) and file.suffix not in table_records.SUFFIXES


def _surveyed(path: str, found: Found, *, is_alone: bool) -> Surveyed:
    keyed = card_keys.keyed(found.raw)
    own = {key: text for name, value in keyed.items() for key, text in _texts(_variable(name), value)}
    implied = {
        name: value for name, value in (found.fallback | found.context).items() if isinstance(value, str)
    }
    shape = set(keyed)
    if implied.get("status"):  # a page's Status section
        own.setdefault("status", implied["status"])
        shape.add("status")
    return Surveyed(
        path=path,
        shape=frozenset(shape),
        own=own,
        lists=frozenset(name for name, value in keyed.items() if value and not isinstance(value, str)),
        implied=implied | _of_the_parent(found.context.get("parent", "")) | _of_the_path(path),
        is_alone_in_its_file=is_alone,
        has_front_matter=found.is_front_matter,
        reduce_markup=found.plain,
    )


def _texts(key: str, value: Tree, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yields each text in a value, and in the small tables inside it, with the key that reaches it."""
    if isinstance(value, str) and value.strip():
        yield key, value.strip()
    if depth >= _MOST_NESTED:
        return
    if isinstance(value, dict) and len(value) <= _MOST_NESTED_KEYS:
        for name, inner in value.items():
            if column_name(name).isidentifier():
                yield from _texts(f"{key}.{column_name(name)}", inner, depth + 1)


def _variable(name: str) -> str:
    if name.isidentifier() and name not in _NOT_A_VARIABLE:
        return name
    return f"record[{name!r}]"


def _of_the_parent(parent: Tree) -> dict[str, str]:
    if not isinstance(parent, dict):
        return {}
    names = {key: value for key, value in parent.items() if key.lower() in ("title", "name", KEY)}
    return {f"parent.{key.lower()}": value for key, value in names.items() if isinstance(value, str)}


def _of_the_path(path: str) -> dict[str, str]:
    without_suffix = page_records.without_suffix(path)
    return {
        "file.path": path,
        PATH: without_suffix,
        STEM: basename(without_suffix),
        FOLDER: dirname(path),
        FOLDER_NAME: basename(dirname(path)),
    }
