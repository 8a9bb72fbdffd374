"""The records of a reply that came in several pages, as if it had come in one."""

import json
from collections.abc import Callable, Sequence

from notifier.cards.formats import nested_records
from notifier.cards.formats.format_types import File, FormatOptions, Found
from notifier.core.errors import FileError
from notifier.core.files.decoding import decode
from notifier.core.files.documents import Tree
from notifier.core.files.table_files import column_name


def read(
    pages: Sequence[File], options: FormatOptions, read_page: Callable[[File, FormatOptions], list[Found]]
) -> list[Found]:
    """Returns the records of all pages. Raises FileError if one is broken, or is unlike the others."""
    for page in pages:
        if page.suffix != pages[0].suffix:
            raise _unlike_the_others(page)
    lists = [_lists_in(page, options) for page in pages]
    # Where the records are: every page must have a list there, or it may be an error message.
    paths = next(filter(None, map(_with_records, lists)), set())
    # Records inside others may be equal, and yet be different cards.
    are_outermost = not options.records or _dotted(options.records) in paths
    found: list[Found] = []
    seen: set[str] = set()
    for page, its_lists in zip(pages, lists, strict=True):
        if paths:
            if paths.isdisjoint(its_lists):
                raise _unlike_the_others(page)
            if not any(its_lists.get(path) for path in paths):  # an empty page
                continue
        # A record that is added while we read pushes another onto the next page, where we meet it again.
        records = [one for one in read_page(page, options) if one.flaw or _content(one) not in seen]
        if are_outermost:
            seen.update(map(_content, records))
        found += records
    return nested_records.with_unticked(found)


def _lists_in(page: File, options: FormatOptions) -> dict[str, list[Tree]]:
    """Returns the outermost lists of a page of JSON or YAML, by their dotted paths."""
    if page.suffix not in (*nested_records.JSON, *nested_records.YAML):
        return {}
    parsed = nested_records.parse(decode(page.data, page.name, options.encoding), page, options)
    # In JSON Lines each line is a record, and a page may have only one.
    if page.suffix in nested_records.JSON[1:] or len(parsed) != 1:
        return {}
    _, tree = nested_records.whole(parsed)[0]
    lists = _lists(tree, "")
    if options.records:
        wanted = _dotted(options.records)
        return {path: one for path, one in lists.items() if not path or f"{wanted}.".startswith(f"{path}.")}
    return lists


def _lists(tree: Tree, path: str) -> dict[str, list[Tree]]:
    if isinstance(tree, list):
        return {path: tree}
    found: dict[str, list[Tree]] = {}
    if isinstance(tree, dict):
        for key, value in tree.items():
            found |= _lists(value, f"{path}.{column_name(key)}".lstrip("."))
    return found


def _with_records(lists: dict[str, list[Tree]]) -> set[str]:
    return {path for path, its in lists.items() if any(isinstance(one, dict) for one in its)}


def _dotted(records: str) -> str:
    return ".".join(column_name(key) for key in records.split(".") if key)


def _content(found: Found) -> str:
    return json.dumps(found.raw, sort_keys=True)


def _unlike_the_others(page: File) -> FileError:
    return FileError(
        f"{page.name} is unlike the other pages, and may be an error message.",
        "If that lasts, tell whoever runs its server.",
    )
