"""Records in JSON and YAML: those that a path of keys leads to, or else those that the shape shows."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from notifier.cards.formats.format_types import File, FormatOptions, Found, NoCards, unticked_is_unpublished
from notifier.cards.records import card_keys
from notifier.core.errors import FileError
from notifier.core.files import documents
from notifier.core.files.documents import Tree
from notifier.core.files.table_files import column_name

JSON, YAML = (".json", ".jsonl", ".ndjson"), (".yaml", ".yml")
_MARKS_A_CARD = {"id", "slug", "status"}

_PAIR = re.compile(r'"([^"]{1,50})"\s*:\s*(?:"([^"]*)"|(\d+))')

# Each with its place, for messages. A line of JSON Lines that is broken comes as a flawed record.
Documents = Sequence[tuple[str, "Tree | Found"]]
_Placed = tuple[Tree, dict[str, Tree]]


def parse(text: str, file: File, options: FormatOptions) -> Documents:
    """The file's documents: one, unless it is JSON Lines or YAML with several."""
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
    """Raises NoCards if the path leads nowhere, or to no records."""
    broken = [one for _, one in parsed if isinstance(one, Found)]
    if broken and len(broken) == len(parsed):
        return broken
    return [*_records(whole(parsed), file, options), *broken]


def _records(trees: Sequence[tuple[str, Tree]], file: File, options: FormatOptions) -> list[Found]:
    keys = [column_name(key) for key in options.records.split(".") if key]
    lists = [
        (where, placed)
        for where, tree in trees
        for placed in (_follow(tree, keys, None) if keys else [_unwrap(tree, options.naming)] if tree else ())
    ]
    if keys and not lists:
        ways = [path for _, tree in trees[:1] for path in paths(tree)]
        raise NoCards(
            f'{file.name} has nothing under "{options.records}".',
            f"It has records under {', '.join(ways[:5])}." if ways else "Correct `records`.",
        )
    rows = [(where, one) for where, placed in lists for one in placed]
    found = [
        _found(f"{where}, card {number}" if len(rows) > 1 and where == file.name else where, *one)
        for number, (where, one) in enumerate(rows, 1)
    ]
    if found and all(one.flaw for one in found):
        raise NoCards(
            found[0].flaw.cause if found[0].flaw else "", "Give a list of cards, each with an id or a title."
        )
    return with_unticked(found)


def paths(tree: Tree, most: int = 5) -> list[str]:
    """Each value of `records` that leads to a list of records in this tree."""
    found: dict[str, None] = {}
    for node in tree if isinstance(tree, list) else [tree]:
        for key, value in node.items() if isinstance(node, dict) and most else ():
            if isinstance(value, list) and any(isinstance(one, dict) for one in value):
                found[key] = None
            found |= dict.fromkeys(f"{key}.{path}" for path in paths(value, most - 1))
    return list(found)


def _follow(
    tree: Tree, keys: Sequence[str], parent: dict[str, Tree] | None, key: str = ""
) -> Iterator[list[_Placed]]:
    """Each list that the keys lead to. The key "*" stands for any."""
    if not keys:
        context: dict[str, Tree] = {"parent": parent or {}}
        if isinstance(tree, dict) and tree and all(isinstance(value, dict) for value in tree.values()):
            yield [(value, {**context, "key": name}) for name, value in tree.items()]
        else:
            yield [(one, context) for one in (tree if isinstance(tree, list) else [tree] if tree else [])]
    elif isinstance(tree, list):
        for one in tree:
            yield from _follow(one, keys, parent, key)
    elif isinstance(tree, dict):
        own: dict[str, Tree] = {
            **({"key": key} if key else {}),
            **tree,
            **({"parent": parent} if parent else {}),
        }
        for name, value in tree.items():
            if keys[0] in ("*", column_name(name)):
                here = {**own, "key": name} if keys == ["*"] else own
                yield from _follow(value, keys[1:], here, name if keys[0] == "*" else "")


def _unwrap(tree: Tree, naming: Collection[str]) -> list[_Placed]:
    """One card, a list of them, a wrapper around a list, or a table of them by id."""
    if not isinstance(tree, dict):
        return [(one, {}) for one in (tree if isinstance(tree, list) else [tree])]
    by_name = {column_name(key): value for key, value in tree.items()}
    if isinstance(by_name.get("cards"), list | dict):
        return _unwrap(by_name["cards"], naming)
    # With only a name of its own, and a list of things with ids or statuses, it is a wrapper and no card.
    wrapped = [value for key, value in by_name.items() if key not in card_keys.LISTS and _lists_cards(value)]
    if len(wrapped) == 1 and _MARKS_A_CARD.isdisjoint(by_name):
        return _unwrap(wrapped[0], naming)
    if any(isinstance(by_name.get(key), str) for key in naming):
        return [(tree, {})]
    if len(lists := [value for value in tree.values() if isinstance(value, list)]) == 1:
        return _unwrap(lists[0], naming)
    if all(isinstance(value, dict) for value in tree.values()):
        return [(value, {"key": key}) for key, value in tree.items()]
    return [(tree, {})]


def _lists_cards(value: Tree) -> bool:
    return isinstance(value, list) and any(
        isinstance(row, dict) and _MARKS_A_CARD.intersection(row) for row in value
    )


def _found(where: str, tree: Tree, context: dict[str, Tree]) -> Found:
    if not isinstance(tree, dict):
        return Found(
            where,
            {},
            flaw=FileError(f"{where} is not a set of keys and values.", "Give it an id or a title."),
        )
    # The APIs of table services wrap a row's own columns.
    inner = next((tree[key] for key in ("fields", "attributes") if key in tree), None)
    if isinstance(inner, dict) and {"title", "name", "status"}.isdisjoint(map(column_name, tree)):
        tree, context = (
            {**tree, **{key: one for key, one in inner.items() if key.lower() != "id" or "id" not in tree}},
            {**context, "row": "true"},
        )
    # Content systems leave the time of publishing empty in a draft.
    if any(tree.get(key) == "" for key in ("publishedAt", "published_at")):
        tree = {**tree, "published": "false"}
    if "key" not in context:
        return Found(where, tree, context=context)
    if "id" in map(column_name, tree):
        return Found(where, tree, {"title": context["key"]}, context)
    return Found(where, {"id": context["key"], **tree}, context=context)


def with_unticked(found: list[Found]) -> list[Found]:
    """Returns the rows with `published` in each, since a table service leaves out an unticked checkbox."""
    box = next(
        (key for one in found if "row" in one.context for key in one.raw if column_name(key) == "published"),
        None,
    )
    return (
        [replace(one, raw=unticked_is_unpublished({box: "", **one.raw})) for one in found] if box else found
    )
