"""Gets replies from a web server, each as a file: JSON, YAML, a table or a feed."""

import codecs
import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from pathlib import PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from notifier.cards import formats
from notifier.cards.formats import feeds
from notifier.cards.formats.format_types import File
from notifier.cards.sources.fetched_files import shown
from notifier.cards.sources.ledger_reading import LedgerError
from notifier.cards.sources.read_deadline import too_slow
from notifier.config.setting_types import is_loopback
from notifier.config.settings import Ledger
from notifier.core.text import one_line, shorten
from notifier.core.version import __version__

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
# No declared charset applies to text with a byte order mark, nor to a spreadsheet, which is a zip file.
_SPEAKS_FOR_ITSELF = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"PK\3\4")
_FEED = re.compile(rb"<(?:\w+:)?(?:rss|feed|rdf)[\s>]")
_WEB_PAGE = re.compile(
    rb"(?:<\?.*?\?>|<!--.*?-->|\s)*+<(?:!doctype|html|head|body|title|h1|error)", re.DOTALL
)
_YAML = re.compile(rb"[-#%]|[\w-]+:\s")

# httpx2 logs each address, and a ledger's may hold a key. A site that embeds us keeps its own lines.
_is_reading = ContextVar("is_reading", default=False)
logging.getLogger("httpx2").addFilter(lambda _record: not _is_reading.get())


class WebPage(LedgerError):
    """The address gave something for people to read, such as an error or a sign-in form."""


class Busy(LedgerError):
    """The server wants us to come back later. `retry_after` is its header of that name, or blank."""

    def __init__(self, name: str, status: int, retry_after: str) -> None:
        super().__init__(
            f"{name} answered {status}: its server wants fewer requests for now.",
            "Try again later. If that happens often, raise ledger.scan_every.",
        )
        self.retry_after = retry_after


@dataclass(frozen=True)
class HttpReply:
    """A server's answer to one request."""

    # None if the server says that nothing has changed.
    file: File | None
    # Where it came from, after any redirects.
    url: str
    # Each relation in its Link header -> the address, as it is written there.
    links: Mapping[str, str]
    # The headers with which to ask whether it has changed.
    validators: dict[str, str]


class Session:
    """The requests of one read of `url`, which share one deadline and one size limit."""

    def __init__(self, client: "httpx2.Client", url: str, ledger: Ledger) -> None:
        self._client = client
        self._url = url
        self._encoding = ledger.encoding
        self._deadline = time.monotonic() + ledger.timeout.total_seconds()
        self._bytes_left = formats.most_bytes("")
        # The first page's scheme, host and port, once we are past it.
        self._origin: tuple[str, str, int | None] | None = None
        client.event_hooks = {"request": [self._check]}

    def first_page(self, validators: Mapping[str, str] | None = None) -> HttpReply:
        """Returns the reply at the session's address. Raises LedgerError."""
        return self._get(self._url, shown(self._url), validators)

    def later_page(self, link: str, *, after: HttpReply, name: str) -> HttpReply:
        """Returns the page that `after` links to. Raises LedgerError, also if that is on another server."""
        import httpx2

        with _failures_explained(name):
            last, given = httpx2.URL(after.url), httpx2.URL(self._url)
            self._origin = _origin_of(last)
            url = last.join(link)
            # A server's links lack the user and password that it wants.
            if given.userinfo and _origin_of(given) == self._origin:
                url = url.copy_with(userinfo=given.userinfo)
        return self._get(str(url), name, None)

    def _get(self, url: str, name: str, validators: Mapping[str, str] | None) -> HttpReply:
        with (
            _failures_explained(name),
            self._client.stream("GET", url, headers=validators, timeout=self._seconds_left()) as answer,
        ):
            file = None
            is_unchanged = bool(validators) and answer.status_code == 304
            if not is_unchanged:
                _require_success(answer, name)
                file = self._file(answer, name)
            return HttpReply(
                file=file, url=str(answer.url), links=_links(answer), validators=_validators(answer.headers)
            )

    def _check(self, request: "httpx2.Request") -> None:
        """Raises LedgerError before a request that leaves the server or https, or that comes too late.

        It runs for every request, so that a redirect cannot lead where a link may not.
        """
        name = shown(self._url)
        if self._origin and _origin_of(request.url) != self._origin:
            raise LedgerError(
                f"{name} goes on at {shown(str(request.url))}, and we never leave the first page's server.",
                "Give the address by which the server calls itself, or have its links corrected.",
            )
        if self._url.lower().startswith("https:") and request.url.scheme != "https":
            raise LedgerError(f"{name} redirects to plain http.", "Give the address that it should lead to.")
        self._seconds_left()

    def _seconds_left(self) -> float:
        """Returns the time until the deadline. Raises LedgerError if that has passed."""
        seconds = self._deadline - time.monotonic()
        if seconds <= 0:
            raise too_slow()
        return seconds

    def _file(self, answer: "httpx2.Response", name: str) -> File:
        data = self._body(answer, name)
        path = PurePosixPath(unquote(urlsplit(self._url).path))
        suffix = _suffix(data, content_type=answer.headers.get("content-type", ""), path=path, name=name)
        # `ledger.encoding` is the way round a server that declares the wrong charset.
        charset = "" if self._encoding else _declared_charset(answer, data)
        if charset and suffix not in feeds.SUFFIXES:
            # What does not fit its charset is read as if it had none.
            with suppress(LookupError, UnicodeError):
                data, charset = data.decode(charset).encode(), "utf-8"
        return File(
            path=(path.stem or "cards") + suffix,
            name=name,
            data=data,
            chosen=True,
            address=shown(str(answer.url)),
            charset=charset,
        )

    def _body(self, answer: "httpx2.Response", name: str) -> bytes:
        """Returns the reply's bytes. Raises LedgerError if it is empty, too large or too slow."""
        data = bytearray()
        for chunk in answer.iter_bytes():
            data += chunk
            self._bytes_left -= len(chunk)
            if self._bytes_left < 0:
                cause = f"{shown(self._url)} is larger than {formats.most_bytes('') // 1024**2} MB."
                raise LedgerError(cause, "Publish only the cards there.")
            self._seconds_left()  # raises once the time is up
        if not data.strip():
            raise LedgerError(f"{name} gave an empty reply.", _CHECK)
        return bytes(data)


@contextmanager
def session(url: str, ledger: Ledger) -> Iterator[Session]:
    """Yields a session for one read of this address, whose time starts now."""
    import httpx2

    with _failures_explained(shown(url)):
        client = httpx2.Client(
            headers={"user-agent": f"pack-notifier/{__version__}"},
            follow_redirects=True,
            max_redirects=MOST_REDIRECTS,
            trust_env=not is_loopback(urlsplit(url).hostname or ""),
        )
    reading = _is_reading.set(True)
    try:
        with client:
            yield Session(client, url, ledger)
    finally:
        _is_reading.reset(reading)


@contextmanager
def _failures_explained(name: str) -> Iterator[None]:
    import httpx2

    try:
        yield
    except httpx2.TimeoutException:
        raise too_slow() from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        why = shorten(shown(one_line(str(error))), 160).rstrip(".")
        raise LedgerError(
            f"Cannot fetch {name}: {why}.", "Check the address; the next scan tries again."
        ) from None


def _require_success(answer: "httpx2.Response", name: str) -> None:
    status = answer.status_code
    retry_after = answer.headers.get("retry-after", "")
    is_down_for_a_while = status == 503 and retry_after != ""
    if status == 429 or is_down_for_a_while:
        raise Busy(name, status, retry_after)
    if status >= 500:
        raise LedgerError(f"{name} answered {status}.", "If that lasts, tell whoever runs its server.")
    if status != 200:
        raise LedgerError(f"{name} answered {status}.", _CHECK)


def _origin_of(url: "httpx2.URL") -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _links(answer: "httpx2.Response") -> dict[str, str]:
    """Returns the address for each relation in the Link header.

    One link may have several relations, in any case. Its address may hold commas and semicolons.
    """
    links: dict[str, str] = {}
    for address, parameters in re.findall(r"<([^<>]*)>([^<]*)", answer.headers.get("link", "")):
        relations = re.search(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))', parameters.lower())
        if relations:
            quoted, bare = relations.groups("")
            for relation in (quoted or bare).split():
                links[relation] = address.strip()
    return links


def _declared_charset(answer: "httpx2.Response", data: bytes) -> str:
    """Returns the charset that the server declares, or "" if Python does not know it or none applies."""
    if data.startswith(_SPEAKS_FOR_ITSELF):
        return ""
    try:
        charset = codecs.lookup(answer.charset_encoding or "").name
    except LookupError:
        return ""
    if charset == "iso8859-1":
        # On the web this label stands for Windows-1252, which has quotation marks and the euro sign too.
        return "cp1252"
    return charset


def _suffix(data: bytes, *, content_type: str, path: PurePosixPath, name: str) -> str:
    """Returns the suffix of the reply's format. Raises WebPage if it is a page for people.

    The contents count too, since servers often call everything text/plain, and an export has no suffix.
    """
    start = data[:2000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    if start.startswith(b"<") and _FEED.search(start):
        return ".xml"
    if _WEB_PAGE.match(start):
        raise WebPage(f"{name} gave a web page, and no cards.", _CHECK)
    in_address = path.suffix.lower()
    if in_address in formats.SUFFIXES and in_address != ".txt":
        return in_address
    for word, suffix in _BY_TYPE.items():
        if word in content_type:
            return suffix
    if start.startswith((b"[", b"{")):
        return ".json"
    if _YAML.match(start):
        return ".yaml"
    return ".csv"


def _validators(headers: Mapping[str, str]) -> dict[str, str]:
    """Returns the headers with which to ask later whether this reply has changed."""
    if "etag" in headers:
        return {"if-none-match": headers["etag"]}
    # Within the second of its last change, a file can change again and keep its date.
    with suppress(KeyError, ValueError, TypeError):
        if parsedate_to_datetime(headers["last-modified"]) < parsedate_to_datetime(headers["date"]):
            return {"if-modified-since": headers["last-modified"]}
    return {}
