"""Reduces HTML to the words that a browser would show."""

from html.parser import HTMLParser
from typing import NamedTuple

# These part the words on either side of them.
BLOCKS = frozenset({
    "blockquote", "br", "dd", "div", "dl", "dt", "figcaption", "figure", "h1", "h2", "h3", "h4", "h5", "h6",
    "hr", "li", "ol", "p", "pre", "section", "table", "tbody", "td", "th", "thead", "tr", "ul",
})  # fmt: skip
NOT_SHOWN = frozenset({"script", "style"})


class Tag(NamedTuple):
    """One tag, by its name in lower case."""

    name: str
    closes: bool


def to_text(source: str) -> str:
    """Returns the text of a page or a fragment, with its own line breaks. A tag that is cut off goes."""
    parser = _Parser()
    parser.feed(source)
    # What is still unread can only be the start of a tag, or text that may end in half an entity.
    if not parser.rawdata.startswith("<"):
        parser.close()
    return "".join(parser.text)


def first_tag(source: str) -> Tag | None:
    """Returns the first tag in some HTML, or None if it has none, as a comment has none."""
    parser = _Parser()
    parser.feed(source)
    return next(iter(parser.tags), None)


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.text: list[str] = []
        self.tags: list[Tag] = []
        self._is_shown = True

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._take(Tag(tag, closes=False))

    def handle_endtag(self, tag: str) -> None:
        self._take(Tag(tag, closes=True))

    def handle_data(self, data: str) -> None:
        if self._is_shown:
            self.text.append(data)

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """Takes `<![…` for a comment, as browsers do. Older Pythons raise an error for it."""
        return self.parse_bogus_comment(i)

    def _take(self, tag: Tag) -> None:
        self.tags.append(tag)
        if tag.name in NOT_SHOWN:
            self._is_shown = tag.closes
        if tag.name in BLOCKS:
            self.text.append(" ")
