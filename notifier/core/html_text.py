"""Reduces HTML to the words that a browser would show."""

from html.parser import HTMLParser
from typing import Self

# These part the words on either side of them.
BLOCKS = frozenset({
    "blockquote", "br", "dd", "div", "dl", "dt", "figcaption", "figure", "h1", "h2", "h3", "h4", "h5", "h6",
    "hr", "li", "ol", "p", "pre", "section", "table", "tbody", "td", "th", "thead", "tr", "ul",
})  # fmt: skip
_NOT_SHOWN = frozenset({"script", "style"})


def to_text(source: str) -> str:
    """Returns the text of a page or a fragment, with its own line breaks. A tag that is cut off goes."""
    return "".join(_Text().read(source).pieces)


def without_blocks(source: str) -> str:
    """Returns the text without its block tags, comments and scripts. Other tags stay.

    Text without a block tag is returned as it is, since what looks like HTML there may be none.
    """
    # The parser resolves entities, and these must stay as they are written.
    parser = _InlineMarkup().read(source.replace("&", "&amp;"))
    if BLOCKS.isdisjoint(parser.tags):
        return source
    return "".join(parser.pieces)


def first_tag(source: str) -> str | None:
    """Returns the name of the first tag in lower case, or None if there is none, as in a comment."""
    return next(iter(_Text().read(source).tags), None)


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.tags: list[str] = []
        self._is_shown = True

    def read(self, source: str) -> Self:
        self.feed(source)
        # What is still unread can only be the start of a tag, or text that may end in half an entity.
        if not self.rawdata.startswith("<"):
            self.close()
        return self

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._take(tag, self.get_starttag_text() or "")
        self._is_shown = tag not in _NOT_SHOWN

    def handle_endtag(self, tag: str) -> None:
        self._take(tag, f"</{tag}>")
        self._is_shown = True

    def handle_data(self, data: str) -> None:
        if self._is_shown:
            self.pieces.append(data)

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """Takes `<![…` for a comment, as browsers do. Older Pythons raise an error for it."""
        return self.parse_bogus_comment(i)

    def handle_inline_tag(self, written: str) -> None:
        """Is given each tag that neither parts words nor hides them."""

    def _take(self, tag: str, written: str) -> None:
        self.tags.append(tag)
        if tag in BLOCKS:
            self.pieces.append(" ")
        elif tag not in _NOT_SHOWN:
            self.handle_inline_tag(written)


class _InlineMarkup(_Text):
    def handle_inline_tag(self, written: str) -> None:
        self.pieces.append(written.replace("&amp;", "&"))
