"""Records in JSON and YAML: those that a path of keys leads to, or else those that the shape shows."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from notifier.cards.formats.format_types import File, FormatOptions, Found, NoCards, unticked_is_unpublished
from notifier.cards.records import card_keys
from notifier.core.errors import FileError
from notifier.core.files import documents
from notifier.core.files.documents import Tree
from notifier.core.files.table_files import column_name

JSON, YAML = (".json", ".jsonl", ".ndjson"), (".yaml", ".yml")
SUFFIXES = (*JSON, *YAML)
# The value of `records` that makes one record of each document, whatever it holds.
WHOLE = "."
# Fewer tables side by side are the parts of one record, rather than records by name.
_FEWEST_BY_NAME = 3
_MARKS_A_CARD = {"id", "slug", "status"}

_PAIR = re.compile(r'"([^"]{1,50})"\s*:\s*(?:"([^"]*)"|(\d+))')

# Each with its place, for messages. A line of JSON Lines that is broken comes as a flawed record.
Documents = Sequence[tuple[str, "Tree | Found"]]
_Placed = tuple[Tree, dict[str, Tree]]


def parse(text: str, file: File, options: FormatOptions) -> Documents:
    """Returns the file's documents: one, unless it is JSON Lines or YAML with several. Raises FileError."""
    if file.suffix in YAML:
        return [(file.name, tree) for tree in documents.from_yaml(text, file.name, options.on_repeat)]
    if not re.match(r"\s*\{[^\n]*\}[ \t]*\n\s*\{", text):  # whatever its name, it is not JSON Lines
        return [(file.name, documents.from_json(text, file.name, on_repeat=options.on_repeat))]
    lines = enumerate(text.split("\n"), 1)
    return [(f"{file.name}, line {at}", _line(line, at, file, options)) for at, line in lines if line.strip()]


def _line(line: str, number: int, file: File, options: FormatOptions) -> "Tree | Found":
    try:
        return documents.from_json(line, file.name, number, options.on_repeat)
    except FileError as error:
        # The line's first word for each key is most likely the record's own.
        guess: dict[str, Tree] = {key: text or digits for key, text, digits in reversed(_PAIR.findall(line))}
        return Found(f"{file.name}, line {number}", {}, flaw=error, guesses=[guess])


def whole(parsed: Documents) -> list[tuple[str, Tree]]:
    """Returns the documents that could be read."""
    return [(where, tree) for where, tree in parsed if not isinstance(tree, Found)]


def read(parsed: Documents, file: File, options: FormatOptions) -> list[Found]:
    """Returns the documents' records. Raises NoCards if the path leads nowhere, or to no records."""
    broken = [one for _, one in parsed if isinstance(one, Found)]
    if broken and len(broken) == len(parsed):
        return broken
    return [*_records(whole(parsed), file, options), *broken]


def _records(trees: Sequence[tuple[str, Tree]], file: File, options: FormatOptions) -> list[Found]:
    lists = [(where, placed) for where, tree in trees for placed in _lists_in(tree, options)]
    if not lists and options.records not in ("", WHOLE):
        raise _nothing_under(options.records, trees, file)
    rows = [(where, one) for where, placed in lists for one in placed]
    found = []
    for number, (where, (tree, context)) in enumerate(rows, 1):
        place = where
        if len(rows) > 1 and where == file.name:
            place = f"{where}, card {number}"
        found.append(_found(place, tree, context))
    flaws = [one.flaw for one in found if one.flaw]
    if found and len(flaws) == len(found):
        raise NoCards(flaws[0].cause, "Give a list of cards, each with an id or a title.")
    return with_unticked(found)


def _lists_in(tree: Tree, options: FormatOptions) -> list[list[_Placed]]:
    """Returns each list of records that `options.records` finds in one document."""
    keys = [column_name(key) for key in options.records.split(".") if key]
    if keys:
        return list(_follow(tree, keys, None))
    if not tree:
        return []
    if options.records == WHOLE and isinstance(tree, dict):
        return [[(tree, {})]]
    return [_unwrap(tree, options.naming)]


def _nothing_under(records: str, trees: Sequence[tuple[str, Tree]], file: File) -> NoCards:
    cause = f'{file.name} has nothing under "{records}".'
    ways = [path for _, tree in trees[:1] for path in paths(tree)]
    if not ways:
        return NoCards(cause, "Correct `records`.")
    return NoCards(cause, f"It has records under {', '.join(ways[:5])}.")


def paths(tree: Tree, most: int = 5) -> list[str]:
    """Returns each value of `records` that leads to records in this tree, through at most `most` keys."""
    if not most:
        return []
    if isinstance(tree, list):
        tables = [node for node in tree if isinstance(node, dict)]
        return list(dict.fromkeys(path for table in tables for path in paths(table, most)))
    if not isinstance(tree, dict):
        return []
    if _holds_records_by_name(tree):
        return [f"*.{path}" for path in paths(list(tree.values()), most - 1)]
    found = []
    for key, value in tree.items():
        if _holds_records(value):
            found.append(key)
        found += [f"{key}.{path}" for path in paths(value, most - 1)]
    return found


def _holds_records(value: Tree) -> bool:
    if isinstance(value, list):
        return any(isinstance(one, dict) for one in value)
    return _holds_records_by_name(value)


def _holds_records_by_name(value: Tree) -> bool:
    if not isinstance(value, dict) or len(value) < _FEWEST_BY_NAME:
        return False
    return _are_alike(list(value.values()))


def _are_alike(values: Sequence[Tree]) -> bool:
    """Returns whether all are tables, and most of them have some key in common."""
    tables = [value for value in values if isinstance(value, dict)]
    if len(tables) < len(values):
        return False
    keys = Counter(key for table in tables for key in table)
    with_the_commonest_key = max(keys.values(), default=0)
    return with_the_commonest_key > max(1, len(tables) / 2)


def _follow(
    tree: Tree, keys: Sequence[str], parent: dict[str, Tree] | None, name: str = ""
) -> Iterator[list[_Placed]]:
    """Yields each list that the keys lead to. The key "*" stands for any, and `name` is what it stood for."""
    if not keys:
        yield _placed_under(parent or {}, tree)
    elif isinstance(tree, list):
        for one in tree:
            yield from _follow(one, keys, parent, name)
    elif isinstance(tree, dict):
        as_parent = _as_a_parent(tree, parent, name)
        wanted, *further = keys
        for key, value in tree.items():
            if wanted == "*" and not further:
                yield _placed_under(as_parent | {"key": key}, value)
            elif wanted == "*":
                yield from _follow(value, further, as_parent, name=key)
            elif wanted == column_name(key):
                yield from _follow(value, further, as_parent)


def _as_a_parent(tree: dict[str, Tree], parent: dict[str, Tree] | None, name: str) -> dict[str, Tree]:
    """Returns a record as templates see it from inside: with its `key` and its own `parent`."""
    seen = dict(tree)
    if name:
        seen.setdefault("key", name)
    if parent:
        seen["parent"] = parent
    return seen


def _placed_under(parent: dict[str, Tree], tree: Tree) -> list[_Placed]:
    """Returns the records of a list, of a table of them by name, or the one record that this is."""
    if isinstance(tree, list):
        return [(one, {"parent": parent}) for one in tree]
    if not tree:
        return []
    if isinstance(tree, dict) and all(isinstance(value, dict) for value in tree.values()):
        return [(value, {"parent": parent, "key": name}) for name, value in tree.items()]
    return [(tree, {"parent": parent})]


def _unwrap(tree: Tree, naming: Collection[str]) -> list[_Placed]:
    """Returns the records in one card, a list of them, a wrapper around a list, or a table of them by id."""
    if isinstance(tree, list):
        return [(one, {}) for one in tree]
    if not isinstance(tree, dict):
        return [(tree, {})]
    by_name = {column_name(key): value for key, value in tree.items()}
    if isinstance(by_name.get("cards"), list | dict):
        return _unwrap(by_name["cards"], naming)
    # With only a name of its own, and a list of things with ids or statuses, it is a wrapper and no card.
    wrapped = [value for key, value in by_name.items() if key not in card_keys.LISTS and _lists_cards(value)]
    if len(wrapped) == 1 and _MARKS_A_CARD.isdisjoint(by_name):
        return _unwrap(wrapped[0], naming)
    has_a_name = any(isinstance(by_name.get(key), str) for key in naming)
    if has_a_name or _is_one_cards_status(by_name.get("status", ""), list(tree.values())):
        return [(tree, {})]
    lists = [value for value in tree.values() if isinstance(value, list)]
    if len(lists) == 1 and _may_hold_records(lists[0]):
        return _unwrap(lists[0], naming)
    if all(isinstance(value, dict) for value in tree.values()):
        return [(value, {"key": key}) for key, value in tree.items()]
    return [(tree, {})]


def _may_hold_records(rows: list[Tree]) -> bool:
    return not rows or _holds_records(rows)


def _is_one_cards_status(status: Tree, values: Sequence[Tree]) -> bool:
    """Returns whether a `status` is a table of the card's own, rather than an API's word or a card's name."""
    if not isinstance(status, dict):
        return False
    if any(_holds_records(value) for value in values if isinstance(value, list)):
        return False
    return not _are_alike(values)


def _lists_cards(value: Tree) -> bool:
    if not isinstance(value, list):
        return False
    return any(_MARKS_A_CARD.intersection(row) for row in value if isinstance(row, dict))


def _found(where: str, tree: Tree, context: dict[str, Tree]) -> Found:
    """Returns one record, with a flaw if it is no table. The key above it stands in for its id or title."""
    if not isinstance(tree, dict):
        return Found(
            where,
            {},
            flaw=FileError(f"{where} is not a set of keys and values.", "Give it an id or a title."),
        )
    columns = _wrapped_columns(tree)
    if columns is not None:
        tree = tree | columns
        context = context | {"row": "true"}
    # Content systems leave the time of publishing empty in a draft.
    if any(tree.get(key) == "" for key in ("publishedAt", "published_at")):
        tree = {**tree, "published": "false"}
    if "key" not in context:
        return Found(where, tree, context=context)
    if "id" in map(column_name, tree):
        return Found(where, tree, fallback={"title": context["key"]}, context=context)
    return Found(where, {"id": context["key"], **tree}, context=context)


def _wrapped_columns(tree: dict[str, Tree]) -> dict[str, Tree] | None:
    """Returns the columns that a table service's API has wrapped, or None if this is no such row."""
    inner = tree.get("fields", tree.get("attributes"))
    if not isinstance(inner, dict):
        return None
    if not {"title", "name", "status"}.isdisjoint(map(column_name, tree)):
        return None
    if "id" in tree:  # the service's id wins over a column of that name
        return {key: value for key, value in inner.items() if key.lower() != "id"}
    return inner


def with_unticked(found: list[Found]) -> list[Found]:
    """Returns the rows with `published` in each, since a table service leaves out an unticked checkbox."""
    keys_of_rows = (key for one in found if "row" in one.context for key in one.raw)
    checkbox = next((key for key in keys_of_rows if column_name(key) == "published"), None)
    if checkbox is None:
        return found
    return [replace(one, raw=unticked_is_unpublished({checkbox: "", **one.raw})) for one in found]
