"""What routes take from a request: the newsletter, the posted form, the client."""

from collections.abc import AsyncGenerator, Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from notifier.newsletter import Newsletter
from notifier.site import Site

_MOST_FIELDS = 50_000
# Every number of this length fits a database's integer column.
_MOST_DIGITS = 9


class Form:
    """Posted fields as text. One that is absent reads as "", and a repeated one as its last value."""

    def __init__(self, fields: Iterable[tuple[str, str | UploadFile]] = ()) -> None:
        self._texts: dict[str, list[str]] = {}
        self.files: dict[str, UploadFile] = {}
        for name, value in fields:
            if isinstance(value, str):
                text = value.replace("\0", "").encode(errors="replace").decode()
                self._texts.setdefault(name.replace("\0", ""), []).append(text)
            else:
                self.files[name] = value

    def __getitem__(self, name: str) -> str:
        return self._texts.get(name, [""])[-1]

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    def all(self, name: str) -> list[str]:
        """Returns every value of a field that may be repeated."""
        return self._texts.get(name, [])

    def with_field(self, name: str, values: Iterable[str]) -> "Form":
        """Returns a form with the same texts, but with these values for one field."""
        fields: list[tuple[str, str]] = []
        for other, texts in self._texts.items():
            if other != name:
                fields += [(other, text) for text in texts]
        fields += [(name, value) for value in values]
        return Form(fields)

    def names(self) -> list[str]:
        return list(self._texts)

    def number(self, name: str) -> int:
        """Returns a field as a whole number, or 0 if it is none."""
        return whole_number(self[name])


def whole_number(text: str) -> int:
    """Returns the number that the text spells in up to nine ASCII digits, or 0 for any other text."""
    if len(text) > _MOST_DIGITS:
        return 0
    if text.isascii() and text.isdecimal():
        return int(text)
    return 0


def page_number(text: str) -> int:
    """Returns the page that the text names, counted from 1. Text that names none means the first."""
    return max(1, whole_number(text))


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


async def _newsletter(request: Request) -> Newsletter:
    return Newsletter(await _site(request))


async def posted_form(request: Request) -> AsyncGenerator[Form, None]:
    """Reads the request's form, and closes its uploads afterwards. Answers 400 if it is malformed."""
    try:
        data = await request.form(max_files=1, max_fields=_MOST_FIELDS, max_part_size=16 * 1024 * 1024)
    except (ValueError, LookupError, ClientDisconnect):
        raise HTTPException(400, "We could not read that form. Go back and send it again.") from None
    try:
        yield Form(data.multi_items())
    finally:
        await data.close()


async def raw_body(request: Request) -> bytes:
    """Returns the request's body as it was sent. Answers 400 if the client hangs up."""
    try:
        return await request.body()
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut short.") from None


async def _client(request: Request) -> str:
    """Returns who is asking, for rate limits only. It is hashed before it is stored, and never logged."""
    if request.client is None:
        return "unknown"
    client = _address(request.client.host)
    if client is None:
        return "unknown"
    site = await _site(request)
    proxies = site.settings.web.trusted_proxies
    forwarded = ",".join(request.headers.getlist("x-forwarded-for")).split(",")
    # From the right, each hop is vouched for by the one after it. The rest is the client's own claim.
    for claimed in reversed(forwarded):
        if not any(client in network for network in proxies):
            break
        hop = _address(claimed)
        if hop is None:
            break
        client = hop
    # One IPv6 customer holds a whole /64.
    return client.packed[:8].hex()


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped
    return address


TheSite = Annotated[Site, Depends(_site)]
TheNewsletter = Annotated[Newsletter, Depends(_newsletter)]
Posted = Annotated[Form, Depends(posted_form)]
RawBody = Annotated[bytes, Depends(raw_body)]
Client = Annotated[str, Depends(_client)]
