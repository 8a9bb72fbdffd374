"""Images that travel inside a mail: the logo, and those in editors' texts."""

import re
from base64 import b64encode, encodebytes
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

# These two bound a mail, which every reader downloads.
MOST_BYTES = 300 * 1024
MOST_IN_A_MAIL = 10
# That of a mail's text, in CSS pixels.
COLUMN_WIDTH = 560

# Markdown refers to a stored image as "image:" and its name.
SCHEME = "image:"
# A name is a keyed hash of the content, the size and the format. So a text can be rendered without the image.
NAME = re.compile(r"[0-9a-f]{16}-[1-9]\d{0,3}x[1-9]\d{0,3}\.(?:png|jpg)")
_DOMAIN = "@notifier.invalid"
_IN_HTML = re.compile(rf'src="cid:(?P<name>{NAME.pattern}){re.escape(_DOMAIN)}"')
_MEDIA_TYPES = {"png": "image/png", "jpg": "image/jpeg"}


@dataclass(frozen=True)
class Image:
    """An image's bytes, and the size in which to show it."""

    name: str
    data: bytes = field(repr=False)
    media_type: str
    width: int
    height: int

    @classmethod
    def stored_as(cls, name: str, data: bytes) -> "Image":
        """Returns an editor's image, given the name under which it is stored."""
        width, height = shown_size(name)
        media_type = _MEDIA_TYPES[name.rpartition(".")[2]]
        return cls(name=name, data=data, media_type=media_type, width=width, height=height)

    @property
    def content_id(self) -> str:
        return self.name + _DOMAIN

    @property
    def src(self) -> str:
        """The address by which a mail refers to it."""
        return src_in_mail(self.name)

    @cached_property
    def data_url(self) -> str:
        """The image inside an address, for previews, which have no parts."""
        return f"data:{self.media_type};base64,{b64encode(self.data).decode()}"

    @cached_property
    def encoded(self) -> bytes:
        """The image as the body of a MIME part."""
        return encodebytes(self.data).replace(b"\n", b"\r\n")


class Prepared(NamedTuple):
    """An upload that is fit for mail, and has no name yet. Its size is in pixels."""

    data: bytes
    width: int
    height: int
    suffix: str


def name_in(address: str) -> str | None:
    """Returns the name of the stored image that an address in Markdown refers to, or None for any other."""
    name = address.removeprefix(SCHEME)
    if name == address or not NAME.fullmatch(name):
        return None
    return name


def src_in_mail(name: str) -> str:
    return f"cid:{name}{_DOMAIN}"


def names_in_mail(html: str) -> list[str]:
    """Returns the names of the editors' images that a mail's HTML shows, each once."""
    return list(dict.fromkeys(match["name"] for match in _IN_HTML.finditer(html)))


def shown_size(name: str) -> tuple[int, int]:
    """Returns the width and height at which the image with this name fits a mail's column."""
    stem = name.partition(".")[0]
    size = stem.partition("-")[2]
    width, height = map(int, size.split("x"))
    if width <= COLUMN_WIDTH:
        return width, height
    return COLUMN_WIDTH, max(1, round(height * COLUMN_WIDTH / width))
