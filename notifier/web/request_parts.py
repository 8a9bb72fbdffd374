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


class Form:
    """Posted fields as text. One that is absent reads as ""."""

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
        """Every value of a field that may be repeated."""
        return self._texts.get(name, [])

    def with_field(self, name: str, values: Iterable[str]) -> "Form":
        """Returns a form with the same texts, but with these values for one field."""
        others = ((other, value) for other in self._texts if other != name for value in self._texts[other])
        return Form([*others, *((name, value) for value in values)])

    def names(self) -> list[str]:
        return list(self._texts)

    def number(self, name: str) -> int:
        """A field as a whole number, or 0."""
        return whole_number(self[name])


def whole_number(text: str) -> int:
    """0 unless it is a number that a database column can hold."""
    return int(text) if text.isascii() and text.isdecimal() and len(text) <= 9 else 0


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
    try:
        return await request.body()
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut short.") from None


async def _client(request: Request) -> str:
    """Who is asking, for rate limits only: it is hashed before it is stored, and never logged."""
    proxies = (await _site(request)).settings.web.trusted_proxies
    forwarded = ",".join(request.headers.getlist("x-forwarded-for")).split(",")
    client = _address(request.client.host if request.client else "")
    # From the right, each hop is vouched for by the one after it. The rest is the client's own claim.
    while client and forwarded and any(client in network for network in proxies):
        if (hop := _address(forwarded.pop())) is None:
            break
        client = hop
    # One IPv6 customer holds a whole /64.
    return client.packed[:8].hex() if client else "unknown"


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


TheSite = Annotated[Site, Depends(_site)]
TheNewsletter = Annotated[Newsletter, Depends(_newsletter)]
Posted = Annotated[Form, Depends(posted_form)]
RawBody = Annotated[bytes, Depends(raw_body)]
Client = Annotated[str, Depends(_client)]
