"""Writes a mail's bytes.

The `email` package is not used: it encodes a long List-Unsubscribe, which voids it, lets a newline
through in a subject, and would encode the same body again for every reader.
"""

import re
import textwrap
from base64 import b64encode
from binascii import b2a_qp
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from email.utils import format_datetime
from functools import lru_cache

from notifier.config import Settings
from notifier.config.setting_types import Mailbox
from notifier.core.links import Links
from notifier.mail.mail_kinds import KINDS
from notifier.mail.render import SLOT, Rendered

Header = tuple[str, str]

# "=_" cannot occur in quoted-printable text, so no body can hold this.
_BOUNDARY = "=_pack"
_RELATED = "=_related"
# Encoded, so many fit into a line of 76 characters after the header's name.
_MOST_BYTES_IN_A_WORD = 39
_date = lru_cache(maxsize=1)(format_datetime)
_TRAILING_SPACE = re.compile(r"[ \t]+\n")


class Message:
    """A rendered mail, encoded once. `headers` and `body` then add what is one reader's."""

    def __init__(
        self, rendered: Rendered, settings: Settings, links: Links, extra: Sequence[Header] = ()
    ) -> None:
        self._links = links
        self._domain = settings.newsletter.sender.domain
        self._list_mail = KINDS[rendered.kind].list_mail
        self._shared = [*extra, *_shared_headers(rendered, settings)]
        # Encoded bytes alternate with the names of the tokens that go between them.
        self._pieces: list[bytes | str] = []
        self._pieces += _text_part(_BOUNDARY, "plain", rendered.text)
        self._pieces += _html_with_images(rendered)
        self._pieces.append(f"--{_BOUNDARY}--\r\n".encode())
        # Whether a line begins with a dot. Nothing that is one reader's does, so one look serves them all.
        self.has_leading_dots = b"\n." in assemble(self._shared, self.body(defaultdict(str)))

    def headers(self, recipient: str, token: str, tokens: Mapping[str, str], now: datetime) -> list[Header]:
        """Returns the headers for one reader.

        `token` is the delivery's, and `tokens` are those of the reader's links.
        """
        own = [
            ("To", recipient),
            ("Date", _date(now.replace(microsecond=0))),
            ("Message-ID", f"<{token}@{self._domain}>"),
        ]
        if self._list_mail:
            own += [
                ("List-Unsubscribe", f"<{self._links.url('/unsubscribe/' + tokens['unsubscribe'])}>"),
                ("List-Unsubscribe-Post", "List-Unsubscribe=One-Click"),
            ]
        return own + self._shared

    def body(self, tokens: Mapping[str, str]) -> bytes:
        """Returns the encoded body, with the reader's tokens in their links."""
        return b"".join(
            [
                piece if isinstance(piece, bytes) else f"{tokens[piece]}=\r\n".encode()
                for piece in self._pieces
            ]
        )


def assemble(headers: Sequence[Header], body: bytes) -> bytes:
    """Returns the whole mail, with CRLF line endings."""
    return "".join([f"{name}: {value}\r\n" for name, value in headers]).encode() + b"\r\n" + body


def _shared_headers(rendered: Rendered, settings: Settings) -> list[Header]:
    newsletter = settings.newsletter
    headers = [("From", _mailbox(newsletter.sender)), ("Subject", _unstructured(rendered.subject))]
    if newsletter.reply_to:
        headers.append(("Reply-To", _mailbox(newsletter.reply_to)))
    if KINDS[rendered.kind].list_mail:
        headers += [("List-Id", _list_id(newsletter.name, newsletter.sender)), ("Precedence", "bulk")]
    else:
        headers.append(("Auto-Submitted", "auto-generated"))
    return [
        *headers,
        ("MIME-Version", "1.0"),
        ("Content-Type", f'multipart/alternative; boundary="{_BOUNDARY}"'),
    ]


def _list_id(name: str, sender: Mailbox) -> str:
    local_part = sender.address.partition("@")[0]
    label = re.sub(r"[^a-z0-9]+", "-", local_part.lower())
    list_id = f"<{label}.{sender.domain}>"
    if not _is_plain(name):
        return list_id
    return f"{_phrase(name)} {list_id}"


def _html_with_images(rendered: Rendered) -> list[bytes | str]:
    if not rendered.images:
        return _text_part(_BOUNDARY, "html", rendered.html)
    opening = (
        f'--{_BOUNDARY}\r\nContent-Type: multipart/related; type="text/html"; boundary="{_RELATED}"\r\n\r\n'
    )
    pieces = [opening.encode(), *_text_part(_RELATED, "html", rendered.html)]
    for image in rendered.images:
        headers = (
            f"--{_RELATED}\r\nContent-Type: {image.media_type}\r\nContent-Transfer-Encoding: base64\r\n"
            f"Content-ID: <{image.content_id}>\r\n"
            f'Content-Disposition: inline; filename="{image.name}"\r\n\r\n'
        )
        pieces += [headers.encode(), image.encoded]
    return [*pieces, f"--{_RELATED}--\r\n\r\n".encode()]


def _text_part(boundary: str, subtype: str, content: str) -> list[bytes | str]:
    opening = (
        f"--{boundary}\r\nContent-Type: text/{subtype}; charset=utf-8\r\n"
        "Content-Transfer-Encoding: quoted-printable\r\n\r\n"
    )
    return [opening.encode(), *_quoted_printable(content), b"\r\n"]


def _quoted_printable(content: str) -> list[bytes | str]:
    """Returns the encoded text in pieces, with the name of a reader's token in place of each slot."""
    *parts, last = SLOT.split(_TRAILING_SPACE.sub("\n", content))
    pieces: list[bytes | str] = []
    for text, slot in zip(parts[::2], parts[1::2], strict=True):
        # A token gets a line of its own between soft breaks. The "x" keeps room for the first "=".
        pieces += [_encode(text + "x")[:-1] + b"=\r\n", slot]
    return [*pieces, _encode(last)]


def _encode(text: str) -> bytes:
    return b2a_qp(text.replace("\r", "").encode(errors="replace")).replace(b"\n", b"\r\n")


def _is_plain(text: str) -> bool:
    """Returns whether the text can stand in a header as it is."""
    if "=?" in text:  # it would be read as the start of an encoded word
        return False
    return text.isascii() and text.isprintable()


def _unstructured(text: str) -> str:
    """Returns free text, such as a subject, as a header's value: folded, and encoded if it must be."""
    if not _is_plain(text):
        return _encoded_words(text)
    return "\r\n ".join(textwrap.wrap(text, 68, break_long_words=False, break_on_hyphens=False))


def _encoded_words(text: str) -> str:
    """Returns the text as RFC 2047's encoded words, one to a line. No character is split between two."""
    words = [b""]
    for character in text:
        encoded = character.encode(errors="replace")
        if len(words[-1]) + len(encoded) > _MOST_BYTES_IN_A_WORD:
            words.append(b"")
        words[-1] += encoded
    return "\r\n ".join(f"=?utf-8?b?{b64encode(word).decode()}?=" for word in words)


def _phrase(name: str) -> str:
    """Returns a name as it may stand before an address: bare, quoted or encoded."""
    if not _is_plain(name):
        return _encoded_words(name)
    if re.fullmatch(r"[\w '-]+", name):
        return name
    escaped = re.sub(r'["\\]', r"\\\g<0>", name)
    return f'"{escaped}"'


def _mailbox(mailbox: Mailbox) -> str:
    if not mailbox.name:
        return mailbox.address
    return f"{_phrase(mailbox.name)} <{mailbox.address}>"
