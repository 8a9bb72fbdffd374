"""The formats that cards are written in, a file for each, and the choice between them."""

import re
from dataclasses import replace

from notifier.cards.formats import (
    feeds,
    front_matter,
    header_lines,
    markdown_lists,
    markdown_tables,
    nested_records,
    page_records,
    paged_replies,
    table_records,
)
from notifier.cards.formats.format_types import File, FormatOptions, Found, NoCards
from notifier.core.errors import FileError
from notifier.core.files.decoding import decode

# What is read in a folder unless `include` says otherwise.
SUFFIXES = (
    *page_records.MARKDOWN,
    *table_records.SUFFIXES,
    *nested_records.SUFFIXES,
    *page_records.TEXT,
)
# The values of `records` for the rows of Markdown tables, and for the linked bullets of Markdown lists.
TABLE, LIST = "table", "list"
_IN_PROSE = {TABLE: markdown_tables.read, LIST: markdown_lists.read}
_LINE_OF = {
    TABLE: re.compile(r"^[^|\n]*\|", re.MULTILINE),
    LIST: re.compile(r"^[ \t]*(?:[-*+]|\d+\.) +[^\w\n]*\[", re.MULTILINE),
}
# A page is about its table or its list if that has this share of its lines, or this many.
_TELLING_SHARE, _TELLING_LINES = 0.2, 50


def most_bytes(suffix: str) -> int:
    """Returns the size limit for a file of this kind."""
    if suffix in (*page_records.MARKDOWN, ".rst"):
        return 2 * 1024**2
    return 100 * 1024**2


def read(file: File, options: FormatOptions) -> list[Found]:
    """Returns the file's records.

    Raises NoCards if it is not about cards, and another FileError if it is broken.
    """
    if file.flaw:
        raise file.flaw
    if file.later_pages:
        return paged_replies.read([replace(file, later_pages=()), *file.later_pages], options, read_page=read)
    if file.suffix in table_records.SUFFIXES:
        return list(table_records.read(file, options))
    if feeds.is_feed(file):
        return feeds.as_records(feeds.entries(file), file.name)
    text = _text(file, options)
    if file.suffix in nested_records.SUFFIXES:
        return nested_records.read(nested_records.parse(text, file, options), file, options)
    if options.records not in ("", nested_records.WHOLE):
        return _within_a_page(text, file, options)
    if _is_a_table_in_plain_text(text, file):
        return list(table_records.read(file, options))
    return [page_records.read(text, file, options)]


def ways_in(file: File, options: FormatOptions) -> list[str]:
    """Returns the values of `records` that are worth trying on the file. Raises FileError."""
    if file.flaw or file.suffix in table_records.SUFFIXES or feeds.is_feed(file):
        return []
    text = _text(file, options)
    if file.suffix in nested_records.SUFFIXES:
        parsed = nested_records.whole(nested_records.parse(text, file, options))
        return nested_records.paths([tree for _, tree in parsed])
    front, body = front_matter.split(text, file.name, options)
    ways = nested_records.paths(front or {})
    if file.suffix in page_records.MARKDOWN:
        ways += [way for way in _IN_PROSE if _is_about(way, body)]
    return ways


def _within_a_page(text: str, file: File, options: FormatOptions) -> list[Found]:
    """Returns the records in a page's tables, lists or front matter."""
    front, body = front_matter.split(text, file.name, options)
    if options.records not in _IN_PROSE:
        return nested_records.read([(file.name, front or {})], file, options)
    first_line = 1 + text.count("\n") - body.count("\n")
    found = list(_IN_PROSE[options.records](body, file.name, front or {}, first_line))
    if not found:
        raise NoCards(f"{file.name} has no {options.records} of cards.", "Correct `records`.")
    return found


def _is_a_table_in_plain_text(text: str, file: File) -> bool:
    if file.suffix != ".txt" or not file.chosen:
        return False
    if text.lstrip().startswith("---"):
        return False
    header, _ = header_lines.split(text)
    return not header


def _is_about(way: str, body: str) -> bool:
    """Returns whether enough of a page's lines belong to tables, or to lists of links."""
    lines = len(_LINE_OF[way].findall(body))
    all_lines = sum(1 for line in body.split("\n") if line.strip())
    return lines > 1 and lines >= min(_TELLING_LINES, _TELLING_SHARE * all_lines)


def _text(file: File, options: FormatOptions) -> str:
    text = decode(file.data, file.name, options.encoding, options.warn)
    if text.strip():
        return text
    cause, fix = f"{file.name} is empty.", "Fill it or remove it."
    if file.suffix in nested_records.SUFFIXES:  # an empty list of cards is what a failed export leaves
        raise FileError(cause, fix)
    raise NoCards(cause, fix)  # a page may be a placeholder
