"""Reduces Markdown, HTML and reStructuredText to their words."""

import html
import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

from notifier.common.text import one_line

_INLINE = MarkdownIt("commonmark").enable("strikethrough")
_LONGEST = 20_000
_MAY_BE_MARKUP = re.compile(r"</[a-zA-Z]|<(?:br|img|!--)|^<p>|&#?\w+;|\]\(|`[^`]+`|\*[^*]+\*|\b_")
_BLOCK_TAGS = "p|div|br|hr|li|[ouds]l|d[td]|h[1-6]|t[dhr]|table|t(?:head|body)|pre|blockquote|section|fig\\w+"
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCK_TAGS})(?:\s[^<>]*)?/?>", re.IGNORECASE)
# Any other "tag" in a value is text, as in Vec<T>.
_INLINE_TAG = re.compile(
    r"<!--|</?(?:[abius]|em|strong|code|span|img|su[bp]|small|mark|kbd|abbr|cite|font|tt|del|ins|time)[\s/>]"
    r"|</?(?:EM|STRONG|CODE|SPAN|IMG|FONT)[\s/>]|<A HREF"
)
_NOT_SHOWN = re.compile(r"<(script|style)\b.{0,10000}?</\1>|<!--.{0,10000}?-->", re.IGNORECASE | re.DOTALL)
_ROLE = re.compile(r"(?::([\w.:+-]+):)?`([^`]+?)(\s*<[^<>`]*>)?`_{0,2}")


def from_value(source: str) -> str:
    """A value that may be plain text, Markdown or HTML. What only looks like markup stays."""
    if not _MAY_BE_MARKUP.search(source):
        return source
    if _BLOCK_TAG.search(source := source[:_LONGEST]):
        source = _BLOCK_TAG.sub(" ", _NOT_SHOWN.sub("", source))
    return from_tokens(tokens_of(source))


def tokens_of(source: str, references: dict[str, object] | None = None) -> Sequence[Token]:
    """Parses one paragraph of Markdown. `references` is what the parser kept of its document."""
    return _INLINE.parseInline(source[:_LONGEST], references or {})[0].children or ()


def from_tokens(tokens: Sequence[Token], *, prose: bool = False) -> str:
    """In `prose` every tag is markup and an image is no text. Elsewhere a lone badge stands for its label."""
    text = one_line("".join(_words(tokens, prose)))
    return text or ("" if prose else one_line(" ".join(one.content for one in tokens if one.type == "image")))


def from_html(source: str) -> str:
    spaced = _BLOCK_TAG.sub(" ", _NOT_SHOWN.sub("", source[:_LONGEST]))
    return one_line(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*(?:>|$)", "", spaced)))


def from_restructured(source: str) -> str:
    parts = re.split(r"``(.+?)``", one_line(source[:_LONGEST]))
    parts[::2] = map(_outside_literals, parts[::2])
    return one_line("".join(parts))


def from_wiki(source: str) -> str:
    """MediaWiki's and AsciiDoc's links and emphasis."""
    text = re.sub(r"\[\[(?:[^|\]]*\|)?([^\]]*)\]\]", r"\1", one_line(source[:_LONGEST]))
    text = re.sub(r"\[https?://\S+ ([^\]]+)\]|https?://[^\s\[]+\[([^\]]+)\]", r"\1\2", text)
    return from_value(re.sub(r"'{2,3}|<ref[^<>]*>[^<>]*</ref>", "", text))


def _words(tokens: Sequence[Token], prose: bool) -> Iterator[str]:
    meant: list[bool] = []
    for at, token in enumerate(tokens):
        if token.type in ("em_open", "strong_open"):
            # 2*3*4 and __init__ are not emphasis.
            in_a_word = at > 0 and tokens[at - 1].content[-1:].isalnum() and token.markup == "*"
            name = token.markup == "__" and tokens[at + 1].content.isidentifier()
            meant.append(prose or not (in_a_word or (name and tokens[at + 1].content.islower())))
            yield "" if meant[-1] else token.markup
        elif token.type in ("em_close", "strong_close"):
            yield "" if meant.pop() else token.markup
        elif token.type == "html_inline":
            is_markup = prose or _INLINE_TAG.match(token.content)
            yield " " if _BLOCK_TAG.match(token.content) else "" if is_markup else token.content
        elif token.type != "image":
            yield " " if token.type.endswith("break") else token.content


def _outside_literals(text: str) -> str:
    def role(found: re.Match[str]) -> str:
        numbered = found[1] and not found[3] and re.fullmatch(r"(\d+)(?:#.*)?", found[2])
        return f"{found[1].upper()} {numbered[1]}" if numbered else found[2].lstrip("~!")

    text = re.sub(r"\s*\[[#*\d][\w-]*\]_", "", _ROLE.sub(role, text))
    text = re.sub(r"(?<![\w*\\])(\*\*?)(\S(?:[^*]*\S)?)\1(?![\w*])", r"\2", text)
    return re.sub(r"\\ |\\(.)", r"\1", text)
