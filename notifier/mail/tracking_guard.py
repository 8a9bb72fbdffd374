"""The tracking guard: refuses a mail, a page's template or a stylesheet that could report on its reader."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from html import unescape
from html.parser import HTMLParser

from notifier.core.text import shorten, without_campaigns

_REFUSED_TAGS = {
    "script": "a script",
    "form": "a form",
    "input": "a form",
    "textarea": "a form",
    "select": "a form",
    "link": "a remote stylesheet or font",
    "base": "a <base> element",
    **dict.fromkeys(("iframe", "frame", "object", "embed", "applet"), "embedded content"),
}
_LOADING_ATTRIBUTES = {
    "src", "srcset", "background", "poster", "ping", "data", "href", "xlink:href", "lowsrc", "o:href",
}  # fmt: skip
_LOADING_ON_PAGES = {*_LOADING_ATTRIBUTES, "action", "formaction"}
_ALLOWED_ON_PAGES = {"form", "input", "textarea", "select", "link"}
# They hold words, in which a backslash or "url(" loads nothing.
_WORDED_ATTRIBUTES = ("alt", "title", "aria-label", "content")
_INLINE_IMAGE = re.compile(r"data:image/(?:png|gif|jpeg|webp);base64,[\w+/=\s]*", re.IGNORECASE)
# A backslash could spell any of these in disguise.
_LOADING_CSS = re.compile(r"url\s*\(|image-set|@import|@font-face|expression\s*\(|\\", re.IGNORECASE)
_CSS_INLINE_IMAGE = re.compile(rf"url\(\s*['\"]?{_INLINE_IMAGE.pattern}['\"]?\s*\)", re.IGNORECASE)
# A comment, a style element with its content, or an opening or closing tag.
_MARKUP = re.compile(
    r"""(<!--.*?(?:-->|$)|<style\b.*?(?:</style[^>]*>|$)|</?[a-z](?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*+>)""",
    re.IGNORECASE | re.DOTALL,
)
# It also matches strings and url(), in which "/*" starts no comment.
_CSS_COMMENT = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\n])*"|'(?:\\.|[^'\n])*'|url\([^)]*\)""", re.DOTALL)
_CSS_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|(.))", re.DOTALL)
# An address with a host of its own, also as one of a srcset's. Browsers read a backslash as a slash.
_ELSEWHERE = re.compile(r"(?:^|[\s,])(?:https?:|[/\\]{2})", re.IGNORECASE)
_LINK = re.compile(r"(?:https?://|mailto:|tel:|#)", re.IGNORECASE)


def check_html(html: str, marker: str, allowed: Collection[str]) -> list[str]:
    """Returns what is wrong with a mail's HTML, in phrases such as "a script".

    A mail is checked before any reader's tokens are filled in, and `marker` is the text that stands in their
    place. `allowed` are the only links that may hold it, and the addresses of the attached images.
    """
    allowed = frozenset(allowed)
    pieces = _MARKUP.split(html)
    texts, markup = pieces[::2], pieces[1::2]
    findings = check_text(unescape(" ".join(texts)), marker, allowed)
    for piece in set(markup):
        findings += _check_markup(piece, marker, allowed)
    return findings


# The mails of one digest are made of the same tags, and parsing them took half the time of rendering.
@lru_cache(maxsize=8192)
def _check_markup(piece: str, marker: str, allowed: frozenset[str]) -> list[str]:
    inspector = _MailInspector(marker, allowed)
    inspector.feed(piece)
    inspector.close()
    return inspector.findings


def check_text(text: str, marker: str, allowed: Collection[str]) -> list[str]:
    """Returns what is wrong with a plain-text body. The arguments are those of `check_html`."""
    return list(_text_findings(text, marker, allowed))


def check_stylesheet(css: str) -> list[str]:
    """Returns what is wrong with CSS for our pages, where escapes are read as a browser reads them."""
    without_comments = _CSS_COMMENT.sub(_keep_strings, css)
    plain = _CSS_ESCAPE.sub(_unescaped, without_comments)
    return list(_css_findings(plain.replace("\\", "")))


def check_page(html: str) -> list[str]:
    """Returns what is wrong with a reader's page. Unlike a mail it may have forms, and load from us."""
    inspector = _PageInspector()
    inspector.feed(html)
    inspector.close()
    return inspector.findings


def _keep_strings(match: re.Match[str]) -> str:
    if match[0].startswith("/*"):
        return ""
    return match[0]


def _unescaped(escape: re.Match[str]) -> str:
    code_point, character = escape.groups()
    if code_point:
        return chr(min(int(code_point, 16), 0x10FFFF))
    return character


def _has_a_stray_token(text: str, marker: str, allowed: Collection[str]) -> bool:
    """Returns whether the marker for a reader's token stands anywhere but in one of their own links."""
    if marker not in text:
        return False
    with_a_token = (word.strip("<>()[].,;:") for word in text.split() if marker in word)
    return any(word not in allowed for word in with_a_token)


def _text_findings(text: str, marker: str, allowed: Collection[str]) -> Iterator[str]:
    if _has_a_stray_token(text, marker, allowed):
        yield "a link that identifies the reader"
    if without_campaigns(text) != text:
        yield "a link with a campaign parameter"


class _MailInspector(HTMLParser):
    """Collects in `findings` what is wrong with the markup of a mail that it is fed."""

    def __init__(self, marker: str, allowed: Collection[str]) -> None:
        super().__init__()
        self.marker = marker
        self.allowed = allowed
        self.findings: list[str] = []
        self._in_style = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._in_style = tag == "style"
        if tag in _REFUSED_TAGS:
            self.findings.append(_REFUSED_TAGS[tag])
            return
        for name, value in _with_values(attrs):
            # A class loads nothing, so it can do harm only by holding a token.
            if name != "class" or self.marker in value:
                self.findings += self._attribute_findings(tag, name, value.strip())

    def handle_endtag(self, tag: str) -> None:
        self._in_style = False

    def handle_data(self, data: str) -> None:
        if self._in_style:
            self.findings += _css_findings(data)
        self.findings += _text_findings(data, self.marker, self.allowed)

    def handle_comment(self, data: str) -> None:
        # Outlook renders what stands in a conditional comment.
        self.findings += check_html(data, self.marker, self.allowed)

    def _attribute_findings(self, tag: str, name: str, value: str) -> Iterator[str]:
        """Yields the first thing that is wrong with an attribute, if anything is."""
        if (tag, name) == ("a", "href"):
            yield from self._link_findings(value)
        elif name in _LOADING_ATTRIBUTES and not _INLINE_IMAGE.fullmatch(value):
            yield from self._loading_findings(tag, name, value)
        elif self.marker in value:
            yield "a link that identifies the reader"
        elif name.startswith("on"):
            yield "a script"
        elif _is_a_redirect(name, value):
            yield "a redirect"
        elif name not in _WORDED_ATTRIBUTES:
            yield from _css_findings(value)

    def _link_findings(self, address: str) -> Iterator[str]:
        if self.marker in address and address not in self.allowed:
            yield "a link that identifies the reader"
        elif not _LINK.match(address):
            yield f"a link that is not http(s) or mailto ({shorten(address, 60)})"
        elif without_campaigns(address) != address:
            yield "a link with a campaign parameter"

    def _loading_findings(self, tag: str, name: str, address: str) -> Iterator[str]:
        if not address.lower().startswith("cid:"):
            yield f"a remote image (<{tag} {name}>)"
        elif address not in self.allowed:
            yield (
                f"an image that is not attached ({shorten(address, 40)}; only brand.logo is, as "
                f"{{{{ brand.logo.src }}}})"
            )


class _PageInspector(HTMLParser):
    """Collects in `findings` what is wrong with the page that it is fed."""

    def __init__(self) -> None:
        super().__init__()
        self.findings: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _REFUSED_TAGS and tag not in _ALLOWED_ON_PAGES:
            self.findings.append(_REFUSED_TAGS[tag])
        loading = _loading_on_a_page(tag, rel=dict(attrs).get("rel"))
        for name, value in _with_values(attrs):
            if name in loading and _ELSEWHERE.search(value):
                self.findings.append(f"something from another site (<{tag} {name}>)")
            elif without_campaigns(value) != value:
                self.findings.append("a link with a campaign parameter")
            elif name.startswith("on"):
                self.findings.append("a script")
            elif _is_a_redirect(name, value):
                self.findings.append("a redirect")
            elif name == "style":
                self.findings += check_stylesheet(value)

    def handle_data(self, data: str) -> None:
        if self.cdata_elem == "style":
            self.findings += check_stylesheet(data)


def _loading_on_a_page(tag: str, rel: str | None) -> set[str]:
    """Returns the attributes of this tag whose address a browser loads, or sends a form to."""
    only_names_a_page = tag == "link" and rel in ("canonical", "alternate", "me")
    if tag == "a" or only_names_a_page:
        return _LOADING_ON_PAGES - {"href"}
    return _LOADING_ON_PAGES


def _with_values(attrs: list[tuple[str, str | None]]) -> list[tuple[str, str]]:
    """Returns the attributes, with "" for each that has no value."""
    return [(name, value or "") for name, value in attrs]


def _is_a_redirect(name: str, value: str) -> bool:
    return name == "http-equiv" and value.lower() == "refresh"


def _css_findings(css: str) -> Iterator[str]:
    if _LOADING_CSS.search(_CSS_INLINE_IMAGE.sub("", css)):
        yield "CSS that loads a remote image, font or stylesheet"
