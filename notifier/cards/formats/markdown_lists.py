"""A record for each bullet of a Markdown file that starts with a link, with the heading above it."""

import re
from collections.abc import Iterator, Sequence

from markdown_it.token import Token

from notifier.cards.formats import markdown_prose, markup
from notifier.cards.formats.format_types import Found
from notifier.core.files.documents import Tree

# What stands between a bullet's link and its description.
_SEPARATOR = re.compile(r"^[\s:,|\u2013\u2014-]+")


def read(prose: str, name: str, parent: dict[str, Tree], first_line: int) -> Iterator[Found]:
    """Yields each linked bullet as a `title`, a `url` and a `summary`.

    A link to a place on the same page, as in a table of contents, makes no record.
    """
    tokens, references = markdown_prose.parse(markup.with_tags_marked(markup.without_comments(prose)))
    heading = ""
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = markdown_prose.heading_text(tokens[at + 1].content, references)
        if token.type != "list_item_open" or tokens[at + 1].type != "paragraph_open":
            continue
        keys = _keys_of(markup.tokens_of(tokens[at + 2].content, references))
        if keys is None:
            continue
        line = first_line + markdown_prose.line_of(token)
        yield Found(f"{name}, line {line}", keys, context={"heading": heading, "parent": parent}, plain=str)


def _keys_of(bullet: Sequence[Token]) -> dict[str, Tree] | None:
    """Returns what a bullet says, or None if its first words are not a link to another page."""
    span = _first_link_with_words(bullet)
    if span is None:
        return None
    opens, closes = span
    url = str(bullet[opens].attrs["href"])
    has_words_before = any(letter.isalpha() for letter in _words(bullet[:opens]).removeprefix("[x]"))
    if has_words_before or url.startswith("#") or markup.has_tag(url):
        return None
    summary = _SEPARATOR.sub("", _words(bullet[closes:]))
    return {"title": _words(bullet[opens:closes]), "url": url, "summary": summary}


def _first_link_with_words(bullet: Sequence[Token]) -> tuple[int, int] | None:
    """Returns where the first link that is more than a badge opens and closes."""
    opens = 0
    for at, token in enumerate(bullet):
        if token.type == "link_open":
            opens = at
        elif token.type == "link_close" and _words(bullet[opens:at]):
            return opens, at
    return None


def _words(tokens: Sequence[Token]) -> str:
    # Emphasis may open in one part of a bullet and close in another.
    unmarked = [token for token in tokens if not token.type.endswith(("_open", "_close"))]
    return markup.line_from_tokens(unmarked, prose=True)
