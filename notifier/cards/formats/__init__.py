"""The formats that cards are written in, a file for each, and the choice between them."""

from dataclasses import replace

from notifier.cards.formats import (
    feeds,
    front_matter,
    header_lines,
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
    *nested_records.JSON,
    *nested_records.YAML,
    *page_records.TEXT,
)
# The value of `records` for the rows of Markdown tables.
TABLE = "table"


def most_bytes(suffix: str) -> int:
    """The size limit for a file of this kind."""
    return (2 if suffix in (*page_records.MARKDOWN, ".rst") else 100) * 1024**2


def read(file: File, options: FormatOptions) -> list[Found]:
    """The file's records. Raises NoCards if it is not about cards, or else FileError if it is broken."""
    if file.flaw:
        raise file.flaw
    if file.later_pages:
        return paged_replies.read([replace(file, later_pages=()), *file.later_pages], options, read_page=read)
    if file.suffix in table_records.SUFFIXES:
        return list(table_records.read(file, options))
    if feeds.is_feed(file):
        return feeds.as_records(feeds.entries(file), file.name)
    text = _text(file, options)
    if file.suffix in (*nested_records.JSON, *nested_records.YAML):
        return nested_records.read(nested_records.parse(text, file, options), file, options)
    if options.records:
        front, body = front_matter.split(text, file.name, options)
        if options.records != TABLE:
            return nested_records.read([(file.name, front or {})], file, options)
        if rows := list(
            markdown_tables.read(body, file.name, front or {}, 1 + text.count("\n") - body.count("\n"))
        ):
            return rows
        raise NoCards(f"{file.name} has no table.", "Correct `records`.")
    if (
        file.suffix == ".txt"
        and file.chosen
        and not (text.lstrip().startswith("---") or header_lines.split(text)[0])
    ):
        return list(table_records.read(file, options))
    return [page_records.read(text, file, options)]


def ways_in(file: File, options: FormatOptions) -> list[str]:
    """The values of `records` that find something in the file. Raises FileError."""
    if file.flaw or file.suffix in table_records.SUFFIXES or feeds.is_feed(file):
        return []
    text = _text(file, options)
    if file.suffix in (*nested_records.JSON, *nested_records.YAML):
        return nested_records.paths(
            [tree for _, tree in nested_records.whole(nested_records.parse(text, file, options))]
        )
    has_table = file.suffix in page_records.MARKDOWN and (
        "--|" in text or "-- |" in text or "-:|" in text or "-: |" in text
    )
    return nested_records.paths(front_matter.split(text, file.name, options)[0] or {}) + [TABLE] * has_table


def _text(file: File, options: FormatOptions) -> str:
    text = decode(file.data, file.name, options.encoding, options.warn)
    if not text.strip():
        # A page may be a placeholder. An empty list of cards is what a failed export leaves.
        kind = FileError if file.suffix in (*nested_records.JSON, *nested_records.YAML) else NoCards
        raise kind(f"{file.name} is empty.", "Fill it or remove it.")
    return text
