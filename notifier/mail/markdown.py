"""Editors' Markdown, as HTML and as plain text: no raw HTML, only stored images, and safe links."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup

from notifier.core.text import web_url, without_campaigns
from notifier.mail import images

_SPECIAL = re.compile(r"[\\`*\[\]<~|]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|^[#>+=-]|^(\d+)(?=[.)])")
_STORED_IMAGE = re.compile(
    rf"!\[(?P<alt>(?:\\.|[^\]\\])*)\]\({images.SCHEME}(?P<name>{images.NAME.pattern})\)"
)
_STORED_ADDRESS = re.compile(rf"{images.SCHEME}(?P<name>{images.NAME.pattern})")
# A table with longer rows is given as a list in plain text.
_WIDEST_TEXT_TABLE = 72


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return _is_a_link(url) or images.name_in(url) is not None

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return without_campaigns(super().normalizeLink(url))

    def normalizeLinkText(self, link: str) -> str:  # noqa: N802
        return without_campaigns(link)


class _Credulous(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return True


_PARSER = _Parser("js-default", {"breaks": True})
_LINKS_ONLY = _Parser("zero").enable(["link", "autolink"])
# These read what a writer may mean, so that we can tell them what will not work.
_ANY_ADDRESS = _Credulous("js-default")
_WITH_HTML = MarkdownIt("commonmark")


class ImageUse(NamedTuple):
    """An image in a text. `name` is that of a stored one, and None for an address of any other kind."""

    address: str
    name: str | None
    alt: str


def escape(line: str) -> str:
    """Returns Markdown that shows `line` exactly as it is."""
    return _SPECIAL.sub(_escaped, line)


def _escaped(special: re.Match[str]) -> str:
    # A number would start a list. The backslash goes after it, before its "." or ")".
    if number := special[1]:
        return f"{number}\\"
    return f"\\{special[0]}"


@lru_cache(maxsize=4096)
def to_html(source: str, image_src: Callable[[str], str]) -> Markup:
    """Returns safe HTML without campaign parameters.

    `image_src` gives a stored image's address by its name.
    """
    tokens = _parse(source)
    for token in _walk(tokens):
        _fit_for_mail(token, image_src)
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}).strip())


@lru_cache(maxsize=4096)
def to_text(source: str) -> str:
    """Returns plain text. A link's target follows it in brackets, and an image gives its description."""
    return "\n\n".join(_blocks(SyntaxTreeNode(_parse(source))))


def prose_of(source: str) -> str:
    """Returns the words of the text's paragraphs on one line, without images or links' addresses."""
    paragraphs = (node for node in SyntaxTreeNode(_parse(source)).children if node.type == "paragraph")
    prose = " ".join(map(_words, paragraphs))
    return " ".join(prose.split())


def _words(node: SyntaxTreeNode) -> str:
    if node.type in ("image", "softbreak", "hardbreak"):
        return " "
    if not node.children and node.token:
        return node.content
    return "".join(map(_words, node.children))


def with_links(line: str) -> Markup:
    """Returns the HTML for a line in which only links are markup."""
    return Markup(_LINKS_ONLY.renderInline(line))


def has_html(source: str) -> bool:
    """Returns whether the text has HTML, which readers will see as the marks that were typed."""
    return any(token.type in ("html_block", "html_inline") for token in _walk(_WITH_HTML.parse(source)))


def images_in(source: str) -> list[ImageUse]:
    """Returns every image that the text asks for, in order."""
    if "![" not in source:
        return []
    uses = []
    for token in _walk(_ANY_ADDRESS.parse(source)):
        if token.type == "image":
            address = str(token.attrs["src"])
            uses.append(ImageUse(address=address, name=images.name_in(address), alt=token.content.strip()))
    return uses


def with_images_as_links(source: str, url_of: Callable[[str], str]) -> str:
    """Returns the text with a link in place of each stored image. `url_of` gives its address by its name."""
    linked = _STORED_IMAGE.sub(lambda image: f"[{image['alt']}]({url_of(image['name'])})", source)
    # An image that is written in any other way then shows as its description and its address.
    return _STORED_ADDRESS.sub(lambda image: url_of(image["name"]), linked)


def _is_a_link(url: str) -> bool:
    return url.lower().startswith("mailto:") or bool(web_url(url))


def _parse(source: str) -> list[Token]:
    tokens = _PARSER.parse(source)
    for token in _walk(tokens):
        token.content = without_campaigns(token.content)
        if token.type == "link_open" and not _is_a_link(str(token.attrs["href"])):
            del token.attrs["href"]
        if token.type == "image" and images.name_in(str(token.attrs["src"])) is None:
            # Saving refuses these, but an older text may have one.
            token.type = "text"
            token.children = None
            token.content = f"{token.content} ({token.attrs['src']})"
    return tokens


def _fit_for_mail(token: Token, image_src: Callable[[str], str]) -> None:
    """Changes a token to HTML that holds in a mail, and on our pages, which allow no style attribute."""
    if token.type.startswith("heading_"):
        token.tag = "h2"  # the mail or page around this text owns the higher level
    elif token.type == "table_open":
        token.attrs["class"] = "written"
    elif token.type == "image":
        name = str(token.attrs["src"]).removeprefix(images.SCHEME)
        width, height = images.shown_size(name)
        token.attrs |= {"src": image_src(name), "class": "picture", "width": width, "height": height}
    elif alignment := token.attrs.pop("style", None):
        token.attrs["class"] = str(alignment).removeprefix("text-align:")


def _walk(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from _walk(token.children or ())


def _blocks(parent: SyntaxTreeNode) -> Iterator[str]:
    for node in parent.children:
        if node.type in ("bullet_list", "ordered_list"):
            yield "\n".join(_list_item(item) for item in node.children)
        elif node.type == "blockquote":
            yield "> " + "\n\n".join(_blocks(node)).replace("\n", "\n> ")
        elif node.type == "table":
            yield _table(node)
        elif node.type == "hr":
            yield "* * *"
        else:
            yield _inline(node).rstrip()


def _table(table: SyntaxTreeNode) -> str:
    rows = []
    for part in table.children:  # its head and its body
        for row in part.children:
            rows.append([_inline(cell) for cell in row.children])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    headings, *body = rows
    if body and sum(widths) + 2 * len(widths) > _WIDEST_TEXT_TABLE:
        return "\n".join(_row_in_words(headings, row) for row in body)
    ruled = [headings, ["-" * width for width in widths], *body]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in ruled)


def _row_in_words(headings: Sequence[str], row: Sequence[str]) -> str:
    cells = []
    for heading, cell in zip(headings, row, strict=True):
        if cell:
            cells.append(f"{heading}: {cell}".removeprefix(": "))
    return "- " + "; ".join(cells)


def _list_item(item: SyntaxTreeNode) -> str:
    marker = f"{item.info}. " if item.info else "- "
    return marker + "\n".join(_blocks(item)).replace("\n", "\n" + " " * len(marker))


def _inline(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if not node.children and node.token:
        return node.content
    text = "".join(map(_inline, node.children))
    if node.type == "image":
        return f"[{text}]"
    if node.type != "link":
        return text
    target = str(node.attrs.get("href", text)).removeprefix("mailto:")
    if target == text:
        return text
    return f"{text} ({target})"
