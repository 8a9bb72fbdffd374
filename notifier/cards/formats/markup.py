"""Reduces Markdown, HTML and reStructuredText to their words."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from notifier.core import html_text
from notifier.core.text import one_line

_INLINE = MarkdownIt("commonmark").enable("strikethrough")
LONGEST = 20_000
_MAY_BE_MARKUP = re.compile(r"</[a-zA-Z]|<(?:br|img|!--)|^<p>|&#?\w+;|\]\(|`[^`]+`|\*[^*]+\*|\b_")
# Any other "tag" in a value is text, as in Vec<T>.
_INLINE_TAGS = frozenset({
    "a", "abbr", "b", "cite", "code", "del", "em", "font", "i", "img", "ins", "kbd", "mark", "s", "small",
    "span", "strong", "sub", "sup", "time", "tt", "u",
})  # fmt: skip
_ROLE = re.compile(r"(?::([\w.:+-]+):)?`([^`]+?)(\s*<[^<>`]*>)?`_{0,2}")

# It stands where a site generator's tag stood. Having no spaces, it leaves a link around it whole.
TAG = "\ufffc"
_CODE = (
    r"^[ >]*+(?P<fence>```++(?=[^`\n]*$)|~~~++).*?(?:^[ >]*+(?P=fence)|\Z)"
    r"|(?<![`\\])(?P<ticks>`++)(?:[^\n]|\n(?!\s*\n)){1,1000}?(?<!`)(?P=ticks)(?!`)"
)
_LIQUID_OPENS, _LIQUID_CLOSES = r"\{%-?\s*comment\b", r"\{%-?\s*endcomment\s*-?%\}"
# How each kind of comment opens and closes. One that is never closed runs to the end.
_COMMENT_MARKS = (
    (r"<!--", r"-->"),
    (r"(?<![\d\\])%%|%%(?=[^\n]{0,1000}%%)", r"%%"),  # Obsidian; "100%% sure" opens none
    (r"\{\s?/\*", r"\*/\s*\}"),  # MDX
    (r"\{\{-?\s*/\*", r"\*/\s*-?\}\}"),  # Go's templates
    (r"\{\{[<%]\s*comment\s*[>%]\}\}", r"\{\{[<%]\s*/comment\s*[>%]\}\}"),  # a usual shortcode in Hugo
    (r"\{#(?![\w:.-]+(?: [^{}#\n]*)?\})", r"#\}"),  # Nunjucks and Tera; {#name} is a heading's anchor
    (r"\{::comment\}", r"\{:/(?:comment)?\}"),  # kramdown
)
_COMMENT = "|".join(rf"(?:{opens}).*?(?:{closes}|\Z)" for opens, closes in _COMMENT_MARKS)
_LIQUID_COMMENT = rf"{_LIQUID_OPENS}(?:{_LIQUID_OPENS}.*?(?:{_LIQUID_CLOSES}|\Z)|.)*?(?:{_LIQUID_CLOSES}|\Z)"
_CODE_OR_COMMENT = re.compile(rf"{_CODE}|(?P<comment>{_COMMENT}|{_LIQUID_COMMENT})", re.DOTALL | re.MULTILINE)
_MAY_HAVE_COMMENTS = re.compile(r"<!--|%%|\{[\s{%/#:]")
_CODE_OR_TAG = re.compile(
    rf"{_CODE}|(?P<tag>\{{\{{[<%].{{0,2000}}?[>%]\}}\}}|\{{\{{.{{0,500}}?\}}\}}|\{{%.{{0,2000}}?%\}})",
    re.DOTALL | re.MULTILINE,
)
# Liquid takes no notice of Markdown's code, so these go even there.
_LIQUID_IN_CODE = re.compile(
    rf"\{{%-?\s*(?:end)?raw\s*-?%\}}|{_LIQUID_OPENS}[^\n]{{0,1000}}?{_LIQUID_CLOSES}"
)


def without_comments(source: str) -> str:
    """Returns Markdown without its comments, and with as many lines as before. Code stays as it is."""
    if not _MAY_HAVE_COMMENTS.search(source):
        return source
    return _CODE_OR_COMMENT.sub(_blanked_if_a_comment, source)


def _blanked_if_a_comment(found: re.Match[str]) -> str:
    if found["comment"]:
        return "\n" * found[0].count("\n")
    return found[0]


def comments_at_the_top(source: str) -> str:
    """Returns the comments in the first lines of some Markdown, where metadata would stand."""
    top = "\n".join(source.split("\n", 40)[:40])
    if not _MAY_HAVE_COMMENTS.search(top):
        return ""
    return "\n".join(one[0] for one in _CODE_OR_COMMENT.finditer(top) if one["comment"])


def with_tags_marked(source: str) -> str:
    """Returns Markdown with TAG in place of each Liquid tag and shortcode outside its code."""
    if "{{" not in source and "{%" not in source:
        return source
    return _CODE_OR_TAG.sub(_marked_if_a_tag, source)


def _marked_if_a_tag(found: re.Match[str]) -> str:
    if found["tag"]:
        return TAG
    return _LIQUID_IN_CODE.sub("", found[0])


def has_tag(url: str) -> bool:
    """Returns whether only the site's generator could tell where this link leads."""
    return TAG in unquote(url)


def from_page_value(source: str) -> str:
    """Returns the words of a value in a page, where braces are a site generator's tags."""
    marked = with_tags_marked(source)
    if marked == source:
        return from_value(source)
    return one_line(from_value(marked).replace(TAG, ""))


def from_value(source: str) -> str:
    """Returns the words of a value in plain text, Markdown or HTML. What only looks like markup stays."""
    if not _MAY_BE_MARKUP.search(source):
        return source
    return from_tokens(tokens_of(html_text.without_blocks(source[:LONGEST])))


def tokens_of(source: str, references: dict[str, object] | None = None) -> Sequence[Token]:
    """Parses one paragraph of Markdown. `references` is what the parser kept of its document."""
    return _INLINE.parseInline(source[:LONGEST], references or {})[0].children or ()


def from_tokens(tokens: Sequence[Token], *, prose: bool = False) -> str:
    """Returns the words of a parsed paragraph, on one line.

    In `prose` every tag is markup and an image is no text. Elsewhere a lone badge stands for its label.
    """
    text = one_line("".join(_words(tokens, prose)))
    if text or prose:
        return text
    labels = [token.content for token in tokens if token.type == "image"]
    return one_line(" ".join(labels))


def line_from_tokens(tokens: Sequence[Token], *, prose: bool = False) -> str:
    """Returns the same as `from_tokens`, without the marks that `with_tags_marked` has left."""
    return one_line(from_tokens(tokens, prose=prose).replace(TAG, ""))


def from_html(source: str) -> str:
    """Returns the words of some HTML, on one line."""
    return one_line(html_text.to_text(source[:LONGEST]))


def from_restructured(source: str) -> str:
    """Returns the words of some reStructuredText, on one line. Literals stay as they are written."""
    parts = re.split(r"``(.+?)``", one_line(source[:LONGEST]))
    parts[::2] = map(_outside_literals, parts[::2])
    return one_line("".join(parts))


def from_wiki(source: str) -> str:
    """Returns the words of some MediaWiki or AsciiDoc, without the marks for links and emphasis."""
    text = re.sub(r"\[\[(?:[^|\]]*\|)?([^\]]*)\]\]", r"\1", one_line(source[:LONGEST]))
    text = re.sub(r"\[https?://\S+ ([^\]]+)\]|https?://[^\s\[]+\[([^\]]+)\]", r"\1\2", text)
    return from_value(re.sub(r"'{2,3}|<ref[^<>]*>[^<>]*</ref>", "", text))


def _words(tokens: Sequence[Token], prose: bool) -> Iterator[str]:
    # For each emphasis that is open, the marks that stay as text.
    open_marks: list[str] = []
    for at, token in enumerate(tokens):
        if token.type == "html_inline":
            yield _text_of_tag(tokens, token.content, prose=prose)
        elif token.type in ("em_open", "strong_open"):
            is_emphasis = prose or _is_emphasis(tokens, at)
            open_marks.append("" if is_emphasis else token.markup)
            yield open_marks[-1]
        elif token.type in ("em_close", "strong_close"):
            yield open_marks.pop()
        elif token.type.endswith("break"):
            yield " "
        elif token.type != "image":
            yield token.content


def _is_emphasis(tokens: Sequence[Token], at: int) -> bool:
    """Returns whether the marks that open here are meant as emphasis. Those in 2*3*4 and __init__ are not."""
    marks = tokens[at].markup
    if marks == "*" and at > 0:
        return not tokens[at - 1].content[-1:].isalnum()
    if marks == "__":
        inside = tokens[at + 1].content
        return not (inside.isidentifier() and inside.islower())
    return True


def _text_of_tag(tokens: Sequence[Token], written: str, *, prose: bool) -> str:
    """Returns what stays of an HTML tag: nothing, a space, or all of it if it only looks like one."""
    tag = html_text.first_tag(written)
    if tag is None:
        return ""
    if tag in html_text.BLOCKS:
        return " "
    if prose:
        return ""
    is_closed = any(token.content.lower() == f"</{tag}>" for token in tokens)
    is_type_parameter = len(tag) == 1 and written.isupper() and not is_closed
    if tag in _INLINE_TAGS and not is_type_parameter:
        return ""
    return written


def _outside_literals(text: str) -> str:
    text = re.sub(r"\s*\[[#*\d][\w-]*\]_", "", _ROLE.sub(_text_of_role, text))
    text = re.sub(r"(?<![\w*\\])(\*\*?)(\S(?:[^*]*\S)?)\1(?![\w*])", r"\2", text)
    return re.sub(r"\\ |\\(.)", r"\1", text)


def _text_of_role(found: re.Match[str]) -> str:
    """Returns what a role or a link shows, such as "PEP 8" for :pep:`8`."""
    role, text, target = found.groups()
    if role and not target:
        numbered = re.fullmatch(r"(\d+)(?:#.*)?", text)
        if numbered:
            return f"{role.upper()} {numbered[1]}"
    return str(text).lstrip("~!")
