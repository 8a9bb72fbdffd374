"""Editors' Markdown, as HTML and as plain text: no raw HTML, no images, only http(s) and mailto links."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup

from notifier.core.text import web_url, without_campaigns

_SPECIAL = re.compile(r"[\\`*\[\]<~|]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|^[#>+=-]|^(\d+)(?=[.)])")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.lower().startswith("mailto:") or bool(web_url(url))

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return without_campaigns(super().normalizeLink(url))

    def normalizeLinkText(self, link: str) -> str:  # noqa: N802
        return without_campaigns(link)


_PARSER = _Parser("js-default", {"breaks": True}).disable(["image", "table"])
_LINKS_ONLY = _Parser("zero").enable(["link", "autolink"])
_EVERYTHING = MarkdownIt("gfm-like", {"linkify": False})
_NOT_SHOWN = {"image": "an image", "table_open": "a table", "html_block": "HTML", "html_inline": "HTML"}


def escape(line: str) -> str:
    """Markdown that shows `line` exactly as it is."""
    return _SPECIAL.sub(lambda match: f"{match[1]}\\" if match[1] else f"\\{match[0]}", line)


@lru_cache(maxsize=4096)
def to_html(source: str) -> Markup:
    """Safe HTML, with campaign parameters taken out of its links."""
    return Markup(_PARSER.renderer.render(_parse(source), _PARSER.options, {}).strip())


@lru_cache(maxsize=4096)
def to_text(source: str) -> str:
    """Plain text, with each link's target in brackets after it."""
    return "\n\n".join(_blocks(SyntaxTreeNode(_parse(source))))


def with_links(line: str) -> Markup:
    """A line in which only [text](address) is markup."""
    return Markup(_LINKS_ONLY.renderInline(line))


def not_shown(source: str) -> list[str]:
    """What its writer may expect of the text, and mail will show as the marks that were typed."""
    return list(
        dict.fromkeys(
            _NOT_SHOWN[one.type] for one in _walk(_EVERYTHING.parse(source)) if one.type in _NOT_SHOWN
        )
    )


def _parse(source: str) -> list[Token]:
    tokens = _PARSER.parse(source)
    for token in _walk(tokens):
        token.content = without_campaigns(token.content)
        if token.type.startswith("heading_"):
            # The mail or page around this text owns the higher levels.
            token.tag = "h2"
    return tokens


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
        else:
            yield "* * *" if node.type == "hr" else _inline(node).rstrip()


def _list_item(item: SyntaxTreeNode) -> str:
    marker = f"{item.info}. " if item.info else "- "
    return marker + "\n".join(_blocks(item)).replace("\n", "\n" + " " * len(marker))


def _inline(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    text = "".join(map(_inline, node.children)) if node.children else node.content if node.token else ""
    target = str(node.attrs["href"]).removeprefix("mailto:") if node.type == "link" else text
    return text if target == text else f"{text} ({target})"
