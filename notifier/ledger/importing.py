"""Reads cards from files and folders. Nothing is stored here, so one bad file stops the whole import."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from notifier.common.errors import ConfigError, FileError, InvalidInput
from notifier.common.text import listing, slug, suggestion
from notifier.domain.cards import check_id
from notifier.files import documents
from notifier.files.cells import restore
from notifier.files.dates import AmbiguousDate, DateOrder, as_written, evident_order
from notifier.files.decoding import UNREADABLE, Warn, decode, guess_warning, unreadable
from notifier.files.documents import Tree
from notifier.files.tables import HEADER_WITHIN, Header, Row, Table, column_name, read_tables
from notifier.ledger import records
from notifier.ledger.formats import markdown
from notifier.ledger.rows import as_text

MOST_BYTES = 100 * 1024**2
MOST_MARKDOWN_BYTES = 2 * 1024**2
_MARKDOWN = (".md", ".markdown", ".mdx")
_SUFFIXES = (*_MARKDOWN, ".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson", ".yaml", ".yml")
_MARKS_A_CARD = {"id", "slug", "status"}
_NAMING = {"id", "slug", "title", "name"}


@dataclass(frozen=True)
class Found:
    """A card as its file gives it."""

    where: str
    raw: dict[str, Tree]
    # What a Markdown file's prose and path supply where its front matter does not.
    fallback: dict[str, Tree] = field(default_factory=dict)


def read_cards(
    paths: Sequence[Path],
    *,
    id_from: str = "id",
    renames: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    warn: Warn = lambda _: None,
    progress: Callable[[int, int], None] = lambda _done, _total: None,
) -> dict[str, dict[str, Any]]:
    """`id_from` is "path" or a key. `renames` is {our key: their key}."""
    renames = {column_name(ours): column_name(theirs) for ours, theirs in (renames or {}).items()}
    if id_from not in ("id", "path"):
        renames["id"] = column_name(id_from)
    files = list({file.resolve(): (file, stem) for path in paths for file, stem in _files(path)}.values())
    cards: dict[str, dict[str, Any]] = {}
    places = defaultdict(list)
    keys: set[str] = set()
    for file, stem in files:
        found = list(_read(file, stem, _NAMING | set(renames.values()), encoding, warn))
        order = date_order or _order_in(found)
        for one in found:
            card = _card(one, renames, order)
            if id_from == "path":
                card["id"] = as_text(stem if len(found) == 1 else f"{stem}/{card['id']}")
            cards[card["id"]] = card
            places[card["id"]].append(one.where)
            keys.update(map(column_name, one.raw) if renames else ())
        progress(1, len(files))
    if not cards:
        raise FileError(
            f"There are no cards in {listing([str(path) for path in paths])}.",
            f"We read {listing(_SUFFIXES, 12)}.",
        )
    for missing in set(renames.values()) - keys:
        raise ConfigError(
            f'No card has the key "{missing}".{suggestion(missing, sorted(keys))}', "Correct --map."
        )
    if repeats := [
        f'"{card_id}" is in {listing(where)}' for card_id, where in places.items() if len(where) > 1
    ]:
        way_out = (
            "import their common folder"
            if id_from == "path"
            else "use --id-from path to name cards by their files"
        )
        raise FileError(
            f"Nothing was imported, because ids repeat: {'; '.join(repeats[:10])}.",
            f"Change one, or {way_out}.",
        )
    return cards


def _files(path: Path) -> Iterator[tuple[Path, str]]:
    """Each file with its path below `path`, less the suffix."""
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            inside = file.relative_to(path)
            skipped = file.stem.upper() == "README" or any(
                re.match(r"\.|~\$|(?:node_modules|_drafts)$", part) for part in inside.parts
            )
            if file.suffix.lower() in _SUFFIXES and file.is_file() and not skipped:
                yield file, inside.with_suffix("").as_posix()
    elif not path.exists():
        raise ConfigError(f"There is no file or folder {path}.", "Check the path.")
    elif path.suffix.lower() not in (*_SUFFIXES, ".txt"):
        raise FileError(
            f"{path} is of no kind that we read.", f"Its name must end in one of {listing(_SUFFIXES, 12)}."
        )
    else:
        yield path, path.stem


def _read(file: Path, stem: str, naming: set[str], encoding: str | None, warn: Warn) -> Iterator[Found]:
    name, suffix = str(file), file.suffix.lower()
    most = MOST_MARKDOWN_BYTES if suffix in _MARKDOWN else MOST_BYTES
    if file.stat().st_size > most:
        raise FileError(f"{name} is larger than {most // 1024**2} MB.", "Split it.")
    data = file.read_bytes()
    if suffix in (".csv", ".tsv", ".txt", ".xlsx"):
        yield from _from_tables(data, name, naming, encoding, warn)
        return
    text = decode(data, name, encoding, warn)
    if not text.strip():
        raise FileError(f"{name} is empty, as a failed export leaves a file.", "Fill it or remove it.")
    if suffix in _MARKDOWN:
        front_matter, body = markdown.split(text, name)
        yield Found(name, front_matter, {"id": stem, **markdown.glean(body, name)})
    elif suffix in (".yaml", ".yml"):
        yield from _from_trees(documents.from_yaml(text, name), name, naming)
    elif not re.match(r"\s*\{[^\n]*\}[ \t]*\n\s*\{", text):  # whatever its name, it is not JSON Lines
        yield from _from_trees([documents.from_json(text, name)], name, naming)
    else:
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield from _from_trees(
                    [documents.from_json(line, name, number)], f"{name}, line {number}", naming
                )


def _from_tables(
    data: bytes, name: str, naming: set[str], encoding: str | None, warn: Warn
) -> Iterator[Found]:
    def find_header(lines: Sequence[Sequence[str]]) -> Header | None:
        named = (Header(*line) for line in enumerate(lines) if naming.intersection(map(column_name, line[1])))
        return next(named, None)

    has_header = False
    for table in read_tables(io.BytesIO(data), name, find_header, encoding):
        has_header = has_header or bool(table.headings)
        columns, rows = list(map(column_name, table.headings)), list(table.rows)
        if table.guessed_encoding and not (text := " ".join(" ".join(row.cells) for row in rows)).isascii():
            if UNREADABLE in text:
                raise unreadable(text, table.name)
            warn(guess_warning(text, table.name))
        yield from (_from_row(table, columns, row) for row in rows)
    if not has_header:
        raise FileError(
            f'{name} has no header with an "id", "title" or "name" column in its first {HEADER_WITHIN} rows.',
            "Add one.",
        )


def _from_row(table: Table, columns: Sequence[str], row: Row) -> Found:
    where = f"{table.name}, line {row.line}"
    if row.flaw:
        raise FileError(f"{where}: {row.flaw.cause}", row.flaw.fix)
    cells: dict[str, str] = {}
    for column, cell in zip(columns, row.cells, strict=True):
        if column and cell and (cells.get(column) or cell) != cell:
            raise FileError(f'{where}: two columns are headed "{column}" and they differ.', "Rename one.")
        cells[column] = cells.get(column) or cell
    return Found(where, {column: _cell(column, cell, where) for column, cell in cells.items()})


def _cell(column: str, cell: str, where: str) -> Tree:
    """A list or table in a cell is JSON, as our export writes it."""
    if column not in (*_NAMING, "summary") and re.match(r'\[\s*["{\[\]]|\{\s*["}]', cell):
        try:
            return documents.from_json(cell, f'{where}, column "{column}"')
        except FileError:
            if column in records.LISTS:
                raise
    return restore(cell)


def _from_trees(trees: Sequence[Tree], name: str, naming: set[str]) -> Iterator[Found]:
    cards = [card for tree in trees if tree for card in _unwrap(tree, naming)]
    for number, card in enumerate(cards, 1):
        where = f"{name}, card {number}" if len(cards) > 1 else name
        if not isinstance(card, dict):
            raise FileError(
                f"{where} is not a set of keys and values.",
                "Give a list of cards, each with an id or a title.",
            )
        yield Found(where, card)


def _unwrap(tree: Tree, naming: set[str]) -> Sequence[Tree]:
    """One card, a list of them, a wrapper around a list, or a table of them by id."""
    if not isinstance(tree, dict):
        return tree if isinstance(tree, list) else [tree]
    by_name = {column_name(key): value for key, value in tree.items()}
    if isinstance(by_name.get("cards"), list | dict):
        return _unwrap(by_name["cards"], naming)
    # With only a name of its own, and a list of things with ids or statuses, it is a wrapper and no card.
    wrapped = [value for key, value in by_name.items() if key not in records.LISTS and _lists_cards(value)]
    if len(wrapped) == 1 and _MARKS_A_CARD.isdisjoint(by_name):
        return _unwrap(wrapped[0], naming)
    if any(isinstance(by_name.get(key), str) for key in naming):
        return [tree]
    if len(lists := [value for value in tree.values() if isinstance(value, list)]) == 1:
        return lists[0]
    if all(isinstance(value, dict) for value in tree.values()):
        return [{"id": key, **value} for key, value in tree.items() if isinstance(value, dict)]
    return [tree]


def _lists_cards(value: Tree) -> bool:
    return isinstance(value, list) and any(
        isinstance(row, dict) and _MARKS_A_CARD.intersection(row) for row in value
    )


def _order_in(found: Sequence[Found]) -> DateOrder | None:
    orders = {
        order
        for text in re.findall(r"\b\d\d?[/-]\d\d?[/-]\d{2,4}\b", repr(found))
        if (order := evident_order(text))
    }
    return orders.pop() if len(orders) == 1 else None


def _card(found: Found, renames: Mapping[str, str], order: DateOrder | None) -> dict[str, Any]:
    def read_date(text: str) -> str:
        try:
            return str(as_written(text, order).date())
        except AmbiguousDate:
            raise InvalidInput(
                f'the date "{text}" could be day/month or month/day.', "Say which with --date-order."
            ) from None
        except ValueError:  # "2022" or "spring" is what the ledger says
            return text

    try:
        card = records.normalise(found.raw, renames, read_date)
        card |= {key: value for key, value in found.fallback.items() if value and not card.get(key)}
        # An id column with a gap is a mistake. Without such a column, titles name the cards.
        return card | {
            "id": check_id(as_text(card["id"] if "id" in card else slug(card.get("title", ""))), "it")
        }
    except InvalidInput as error:
        raise FileError(f"{found.where}: {error.cause}", error.fix) from None
