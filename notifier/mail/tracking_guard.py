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
_INLINE_IMAGE = re.compile(r"data:image/(?:png|gif|jpeg|webp);base64,[\w+/=\s]*", re.IGNORECASE)
# A backslash could spell any of these in disguise.
_LOADING_CSS = re.compile(r"url\s*\(|image-set|@import|@font-face|expression\s*\(|\\", re.IGNORECASE)
_CSS_INLINE_IMAGE = re.compile(rf"url\(\s*['\"]?{_INLINE_IMAGE.pattern}['\"]?\s*\)", re.IGNORECASE)
# A comment, a style element with its content, or an opening or closing tag.
_MARKUP = re.compile(
    r"""(<!--.*?(?:-->|$)|<style\b.*?(?:</style[^>]*>|$)|</?[a-z](?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*+>)""",
    re.IGNORECASE | re.DOTALL,
)
_CSS_COMMENT = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\n])*"|'(?:\\.|[^'\n])*'|url\([^)]*\)""", re.DOTALL)
_CSS_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|(.))", re.DOTALL)
_ELSEWHERE = re.compile(r"(?:^|[\s,])(?:https?:|[/\\]{2})", re.IGNORECASE)
_LINK = re.compile(r"(?:https?://|mailto:|tel:|#)", re.IGNORECASE)


def check_html(html: str, marker: str, allowed: Collection[str]) -> list[str]:
    """What is wrong with a mail's HTML.

    `marker` is in every per-reader token. `allowed` are the reader's own links, and the attached images.
    """
    pieces, allowed = _MARKUP.split(html), frozenset(allowed)
    findings = check_text(unescape(" ".join(pieces[::2])), marker, allowed)
    return findings + [
        finding for piece in set(pieces[1::2]) for finding in _check_markup(piece, marker, allowed)
    ]


# The mails of one digest are made of the same tags, and parsing them took half the time of rendering.
@lru_cache(maxsize=8192)
def _check_markup(piece: str, marker: str, allowed: frozenset[str]) -> list[str]:
    inspector = _Inspector(marker, allowed)
    inspector.feed(piece)
    inspector.close()
    return inspector.findings


def check_text(text: str, marker: str, allowed: Collection[str]) -> list[str]:
    """What is wrong with a plain-text body. The arguments are those of `check_html`."""
    return list(_text_findings(text, marker, allowed))


def check_stylesheet(css: str) -> list[str]:
    """What is wrong with CSS for our pages, where escapes are read as a browser reads them."""
    plain = _CSS_ESCAPE.sub(
        lambda one: chr(min(int(one[1], 16), 0x10FFFF)) if one[1] else one[2],
        _CSS_COMMENT.sub(_keep_strings, css),
    )
    return list(_css_findings(plain.replace("\\", "")))


def check_page(html: str) -> list[str]:
    """What is wrong with a reader's page. Unlike a mail it may have forms, and load from our own address."""
    inspector = _PageInspector()
    inspector.feed(html)
    inspector.close()
    return inspector.findings


def _keep_strings(match: re.Match[str]) -> str:
    return "" if match[0].startswith("/*") else match[0]


def _text_findings(text: str, marker: str, allowed: Collection[str]) -> Iterator[str]:
    if marker in text and any(
        marker in word and word.strip("<>()[].,;:") not in allowed for word in text.split()
    ):
        yield "a link that identifies the reader"
    if without_campaigns(text) != text:
        yield "a link with a campaign parameter"


class _Inspector(HTMLParser):
    def __init__(self, marker: str, allowed: Collection[str]) -> None:
        super().__init__()
        self.marker, self.allowed = marker, allowed
        self.findings: list[str] = []
        self._in_style = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._in_style = tag == "style"
        if tag in _REFUSED_TAGS:
            self.findings.append(_REFUSED_TAGS[tag])
            return
        for name, value in attrs:
            if name != "class" or self.marker in (value or ""):
                self.findings += self._attribute_findings(tag, name, (value or "").strip())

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
        if (tag, name) == ("a", "href"):
            if self.marker in value and value not in self.allowed:
                yield "a link that identifies the reader"
            elif not _LINK.match(value):
                yield f"a link that is not http(s) or mailto ({shorten(value, 60)})"
            elif without_campaigns(value) != value:
                yield "a link with a campaign parameter"
        elif name in _LOADING_ATTRIBUTES and value.lower().startswith("cid:"):
            if value not in self.allowed:
                yield (
                    f"an image that is not attached ({shorten(value, 40)}; only brand.logo is, as "
                    f"{{{{ brand.logo.src }}}})"
                )
        elif name in _LOADING_ATTRIBUTES and not _INLINE_IMAGE.fullmatch(value):
            yield f"a remote image (<{tag} {name}>)"
        elif self.marker in value:
            yield "a link that identifies the reader"
        elif name.startswith("on"):
            yield "a script"
        elif name == "http-equiv" and value.lower() == "refresh":
            yield "a redirect"
        elif name not in ("alt", "title", "aria-label", "content"):
            yield from _css_findings(value)


class _PageInspector(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.findings: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if _REFUSED_TAGS.get(tag, "a form") != "a form" and tag != "link":
            self.findings.append(_REFUSED_TAGS[tag])
        only_names = tag == "a" or (
            tag == "link" and dict(attrs).get("rel") in ("canonical", "alternate", "me")
        )
        for name, value in ((name, value or "") for name, value in attrs):
            loads = name in (*_LOADING_ATTRIBUTES, "action", "formaction") and not (
                only_names and name == "href"
            )
            if loads and _ELSEWHERE.search(value):
                self.findings.append(f"something from another site (<{tag} {name}>)")
            elif without_campaigns(value) != value:
                self.findings.append("a link with a campaign parameter")
            elif name.startswith("on"):
                self.findings.append("a script")
            elif name == "http-equiv" and value.lower() == "refresh":
                self.findings.append("a redirect")
            elif name == "style":
                self.findings += check_stylesheet(value)

    def handle_data(self, data: str) -> None:
        if self.cdata_elem == "style":
            self.findings += check_stylesheet(data)


def _css_findings(css: str) -> Iterator[str]:
    if _LOADING_CSS.search(_CSS_INLINE_IMAGE.sub("", css)):
        yield "CSS that loads a remote image, font or stylesheet"
