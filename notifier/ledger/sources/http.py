"""One file from an http(s) URL: JSON, YAML, a table or a feed."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from email.utils import parsedate_to_datetime
from pathlib import PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from notifier import __version__
from notifier.common.text import one_line, shorten
from notifier.config.values import is_loopback
from notifier.ledger import formats
from notifier.ledger.formats.base import File
from notifier.ledger.reading import LedgerError
from notifier.ledger.sources.deadline import too_slow
from notifier.ledger.sources.fetched import Fetched, shown, version_of

if TYPE_CHECKING:
    import httpx2

MOST_REDIRECTS = 5
_BY_TYPE = {
    "json": ".json",
    "yaml": ".yaml",
    "csv": ".csv",
    "separated-values": ".tsv",
    "spreadsheetml": ".xlsx",
}
_CHECK = "Check the address, and that it needs no sign-in."


class WebPage(LedgerError):
    """The address gave something for people to read, such as an error or a sign-in form."""


def fetch(url: str, timeout: timedelta, validators: Mapping[str, str] | None = None) -> Fetched:
    """With `validators` from an earlier fetch, the server may say that nothing has changed."""
    import httpx2

    deadline, name = time.monotonic() + timeout.total_seconds(), shown(url)

    def check(request: httpx2.Request) -> None:
        if url.startswith("https:") and request.url.scheme != "https":
            raise LedgerError(f"{name} redirects to plain http.", "Give the address that it should lead to.")
        if time.monotonic() > deadline:
            raise too_slow()

    try:
        with (
            httpx2.Client(
                headers={"user-agent": f"pack-notifier/{__version__}"},
                timeout=timeout.total_seconds(),
                follow_redirects=True,
                max_redirects=MOST_REDIRECTS,
                trust_env=not is_loopback(urlsplit(url).hostname or ""),
                event_hooks={"request": [check]},
            ) as client,
            client.stream("GET", url, headers=validators) as answer,
        ):
            if answer.status_code == 304 and validators:
                return Fetched("", None)
            if answer.status_code != 200:
                raise LedgerError(f"{name} answered {answer.status_code}.", _CHECK)
            data = _body(answer, name, deadline)
    except httpx2.TimeoutException:
        raise too_slow() from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        why = shorten(shown(one_line(str(error))), 160).rstrip(".")
        raise LedgerError(
            f"Cannot fetch {name}: {why}.", "Check the address; the next scan tries again."
        ) from None
    last = PurePosixPath(unquote(urlsplit(url).path))
    file = File(
        (last.stem or "cards") + _suffix(data, answer.headers.get("content-type", ""), last, name),
        name,
        data,
        chosen=True,
    )
    return Fetched(version_of([file]), [file], validators=_validators(answer.headers))


def _body(answer: "httpx2.Response", name: str, deadline: float) -> bytes:
    data, most = bytearray(), formats.most_bytes("")
    for chunk in answer.iter_bytes():
        data += chunk
        if len(data) > most:
            raise LedgerError(f"{name} is larger than {most // 1024**2} MB.", "Publish only the cards there.")
        if time.monotonic() > deadline:
            raise too_slow()
    if not data.strip():
        raise LedgerError(f"{name} gave an empty reply.", _CHECK)
    return bytes(data)


def _suffix(data: bytes, content_type: str, path: PurePosixPath, name: str) -> str:
    """Servers often call everything text/plain, and an export's address has no suffix."""
    start = data[:2000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    if start.startswith(b"<") and re.search(rb"<(?:\w+:)?(?:rss|feed|rdf)[\s>]", start):
        return ".xml"
    if re.match(
        rb"(?:<\?.*?\?>|<!--.*?-->|\s)*+<(?:!doctype|html|head|body|title|h1|error)", start, re.DOTALL
    ):
        raise WebPage(f"{name} gave a web page, and no cards.", _CHECK)
    if path.suffix.lower() in formats.SUFFIXES and path.suffix.lower() != ".txt":
        return path.suffix.lower()
    if declared := next((suffix for word, suffix in _BY_TYPE.items() if word in content_type), None):
        return declared
    return (
        ".json" if start[:1] in (b"[", b"{") else ".yaml" if re.match(rb"[-#%]|[\w-]+:\s", start) else ".csv"
    )


def _validators(headers: Mapping[str, str]) -> dict[str, str]:
    if "etag" in headers:
        return {"if-none-match": headers["etag"]}
    # Within the second of its last change, a file can change again and keep its date.
    with suppress(KeyError, ValueError, TypeError):
        if parsedate_to_datetime(headers["last-modified"]) < parsedate_to_datetime(headers["date"]):
            return {"if-modified-since": headers["last-modified"]}
    return {}
