"""A card that is a page of its own: metadata in one of several forms, and prose."""

import re
from collections.abc import Callable
from functools import cache

from notifier.cards.formats import front_matter, header_lines, markdown_prose, markup, prose, text_prose
from notifier.cards.formats.format_types import File, FormatOptions, Found, NoCards, suffix_of
from notifier.core.files.documents import Tree
from notifier.core.files.table_files import column_name

MARKDOWN = (".md", ".markdown", ".mdx")
TEXT = (".rst", ".txt", ".adoc", ".asciidoc", ".mediawiki")

# As in about.de.md, index.pt-br.md or index.zh_Hans.md.
_TRANSLATED = re.compile(r"(.*[^/])\.(([a-z]{2,3})(?:[-_][a-z\d]{2,4}){0,2})(\.\w+)", re.IGNORECASE)
# Each is a language's code too, but far more often ends the name of a program or a product.
_RATHER_NO_LANGUAGE = frozenset({"ts", "io", "co", "cu", "so"})


def read(source: str, file: File, options: FormatOptions) -> Found:
    """Returns the page's record.

    Raises FileError if its metadata cannot be read, and NoCards for a stray text that has none.
    """
    front, written = front_matter.split(source, file.name, options)
    body = _prose_without_comments(written, file.suffix)
    header, rest = header_lines.split(body, options.used, only_at_the_top=bool(front))
    if _may_have_unread_metadata(front, rest):
        header_lines.refuse_unread(rest, file.name)
        header_lines.refuse_unread(markup.comments_at_the_top(written), file.name)
    raw = _metadata(front or {}, header)
    fallback: dict[str, Tree] = {
        "id": without_suffix(file.path),
        **_gleaned(rest, file, has_a_title=bool(raw.get("title"))),
    }
    has_metadata = any((front, fallback["status"], "title" in header, "status" in header))
    if not has_metadata and not _is_meant_as_a_card(file):
        raise NoCards(f"{file.name} has no title or status above its text.", "Add one.")
    return Found(
        file.name, raw, fallback=fallback, plain=_markup_reducer(file.suffix), is_front_matter=bool(front)
    )


def is_markdown(path: str) -> bool:
    return suffix_of(path) in MARKDOWN


def language_of(path: str) -> str:
    """Returns the language that a page's name ends in, in lower case, or "" if it ends in none."""
    if path.count(".") < 2 or not is_markdown(path):
        return ""
    translated = _TRANSLATED.fullmatch(path)
    if not translated or not _is_a_language(translated[3].lower()):
        return ""
    return translated[2].lower()


def original_of(path: str) -> str:
    """Returns a page's path without its language. There need not be such a file."""
    if not language_of(path):
        return path
    return _TRANSLATED.sub(r"\1\4", path)


def without_suffix(path: str) -> str:
    """Returns the path that names a file's card. A folder's own page has the same one in every language."""
    if path.rpartition("/")[2].startswith(("index.", "_index.")):
        path = original_of(path)
    if not suffix_of(path):
        return path
    return path.rpartition(".")[0]


def _may_have_unread_metadata(front: dict[str, Tree] | None, rest: str) -> bool:
    """Returns whether the page has no front matter, or what looks like a second block of it."""
    if front is None:
        return True
    return rest.lstrip().startswith(("---", "+++"))


def _is_meant_as_a_card(file: File) -> bool:
    """Returns whether the file is a card even without metadata: any Markdown, or a file that was named."""
    return file.chosen or file.suffix in MARKDOWN


def _prose_without_comments(written: str, suffix: str) -> str:
    if suffix in MARKDOWN:
        return markup.without_comments(written)
    return text_prose.without_comments(written, suffix)


def _metadata(front: dict[str, Tree], header: dict[str, Tree]) -> dict[str, Tree]:
    """Returns the page's keys. Beside front matter, header lines count only if they may hide the card."""
    raw = {key: _without_comments(value) for key, value in front.items()}
    header_may_hide = "status" in header or "draft" in header
    if front and not header_may_hide:
        return raw
    known = {column_name(key) for key in raw}
    return raw | {key: value for key, value in header.items() if key not in known}


def _gleaned(text: str, file: File, *, has_a_title: bool) -> dict[str, Tree]:
    """Returns what the page's prose says about its card."""
    if file.suffix not in MARKDOWN:
        return prose.glean(text_prose.blocks(text, _markup_reducer(file.suffix)), file.path)
    lead_is_enough = has_a_title and not markdown_prose.may_have_named_sections(text)
    return prose.glean(markdown_prose.blocks(text), file.path, lead_is_enough=lead_is_enough)


def _markup_reducer(suffix: str) -> Callable[[str], str]:
    """Returns the function that reduces a value in this kind of page to its words."""
    if suffix in MARKDOWN:
        return markup.from_page_value
    if suffix in (".rst", ".txt"):
        return markup.from_restructured
    return markup.from_wiki


@cache
def _is_a_language(code: str) -> bool:
    from babel import localedata

    return code not in _RATHER_NO_LANGUAGE and localedata.exists(code)


def _without_comments(value: Tree) -> Tree:
    if isinstance(value, str):
        return markup.without_comments(value)
    if isinstance(value, list):
        return [_without_comments(one) for one in value]
    return {key: _without_comments(one) for key, one in value.items()}
