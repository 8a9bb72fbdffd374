"""Sums up a test mail's links and words in a header, so that a change on its way can be found later."""

import hashlib
import re
import textwrap
from dataclasses import dataclass
from html.parser import HTMLParser
from typing import Self

HEADER = "X-Pack-Contents"

_URL = re.compile(r"https?://[^\s<>]+")
# Relays wrap lines anew, and a mailbox file puts ">" before a line that starts with "From".
_LAYOUT = re.compile(r"[\s>]+")
_HASH_LENGTH = 8
_HEADER_VALUE = re.compile(rf"(?:[0-9a-f]{{{_HASH_LENGTH}}}){{2,}}")


@dataclass(frozen=True)
class MailContents:
    """What a reader can see and click in a mail, whatever its encoding."""

    links: frozenset[str]
    # The words of each body without its links. Those of the HTML include where its images come from.
    text: str
    html: str

    @classmethod
    def of(cls, *, text: str, html: str) -> Self:
        """Returns the contents of a mail with these two bodies."""
        page = _Page()
        page.feed(html)
        page.close()
        links = frozenset([*page.links, *_URL.findall(text)])
        return cls(links=links, text=_words(text), html=_words(" ".join(page.shown)))


@dataclass(frozen=True)
class Summary:
    """Short hashes of a mail's contents. They find a relay's changes, and are no proof against a forger."""

    text: str
    html: str
    links: frozenset[str]

    @classmethod
    def of(cls, contents: MailContents) -> Self:
        """Returns the summary of these contents."""
        links = frozenset(map(_hash, contents.links))
        return cls(text=_hash(contents.text), html=_hash(contents.html), links=links)

    @classmethod
    def from_header(cls, value: str) -> Self | None:
        """Returns the summary that `as_header` wrote, or None if the value is anything else."""
        value = "".join(value.split())
        if not _HEADER_VALUE.fullmatch(value):
            return None
        text, html, *links = textwrap.wrap(value, _HASH_LENGTH)
        return cls(text=text, html=html, links=frozenset(links))

    def as_header(self) -> tuple[str, str]:
        """Returns the header's name, and its value folded into short lines."""
        hashes = " ".join([self.text, self.html, *sorted(self.links)])
        return HEADER, "\r\n ".join(textwrap.wrap(hashes, 60))

    def has_link(self, link: str) -> bool:
        """Returns whether the mail held exactly this link."""
        return _hash(link) in self.links


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[str] = []
        self.shown: list[str] = []
        self._in_style = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._in_style = tag == "style"
        attributes = dict(attrs)
        if link := attributes.get("href"):
            self.links.append(link.strip())
        if source := attributes.get("src"):
            self.shown.append(source)

    def handle_endtag(self, tag: str) -> None:
        self._in_style = False

    def handle_data(self, data: str) -> None:
        if not self._in_style:
            self.shown.append(data)


def _words(text: str) -> str:
    return _LAYOUT.sub("", _URL.sub("", text))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:_HASH_LENGTH]
