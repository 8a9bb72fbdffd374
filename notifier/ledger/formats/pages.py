"""A card that is a page of its own: metadata in one of several forms, and prose."""

from pathlib import PurePosixPath

from notifier.files.documents import Tree
from notifier.files.tables import column_name
from notifier.ledger.formats import front_matter, header_lines, markdown, markup, prose, text
from notifier.ledger.formats.base import File, Found, NoCards, Options

MARKDOWN = (".md", ".markdown", ".mdx")
TEXT = (".rst", ".txt", ".adoc", ".asciidoc", ".mediawiki")


def read(source: str, file: File, options: Options) -> Found:
    """Raises FileError if metadata cannot be read, and NoCards for a stray text that has none."""
    front, body = front_matter.split(source, file.name, options)
    header, rest = header_lines.split(body, options.used, only_at_the_top=bool(front))
    if front is None or rest.lstrip().startswith(("---", "+++")):
        header_lines.refuse_unread(rest, file.name)
    raw = dict(front or {})
    if not front or not {"status", "draft"}.isdisjoint(header):
        known = {column_name(key) for key in raw}
        raw |= {key: value for key, value in header.items() if key not in known}
    if file.suffix in MARKDOWN:
        plain, blocks = markup.from_value, markdown.blocks(rest)
    else:
        plain = markup.from_restructured if file.suffix in (".rst", ".txt") else markup.from_wiki
        blocks = text.blocks(rest, plain)
    fallback: dict[str, Tree] = {
        "id": str(PurePosixPath(file.path).with_suffix("")),
        **prose.glean(blocks, file.path),
    }
    has_metadata = front or fallback["status"] or not {"title", "status"}.isdisjoint(header)
    if not (has_metadata or file.chosen or file.suffix in MARKDOWN):
        raise NoCards(f"{file.name} has no title or status above its text.", "Add one.")
    return Found(file.name, raw, fallback, plain=plain, is_front_matter=bool(front))
