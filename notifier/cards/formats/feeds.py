"""The entries of RSS, Atom and JSON Feed, as a feed reader takes them."""

import io
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from notifier.cards.formats import feed_entries, json_feed, markup
from notifier.cards.formats.feed_entries import MOST_TEXT, Entry, ParsedFeed
from notifier.cards.formats.format_types import File, Found, NoCards
from notifier.core.errors import FileError
from notifier.core.text import shorten

# Those of RSS and Atom. A JSON Feed is known by what it says of itself.
SUFFIXES = (".xml", ".rss", ".atom")
_END = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>")


def is_feed(file: File) -> bool:
    if file.flaw:
        return False
    return file.suffix in SUFFIXES or json_feed.document(file) is not None


def entries(file: File, earlier: Sequence[Entry] = ()) -> list[Entry]:
    """Returns the feed's entries in the file's order. Raises FileError unless it is whole and has some.

    Entries that have no id of their own keep the ones that they have in `earlier`.
    """
    if file.suffix in SUFFIXES:
        title, parsed = _read_xml(file)
    else:
        title, parsed = json_feed.read(file)
    if not parsed:
        raise NoCards(f"{file.name} has no entries.", "Check its address.")
    return feed_entries.completed(parsed, title, earlier)


def as_records(found: Sequence[Entry], name: str) -> list[Found]:
    """Returns a record for each entry. `name` is what messages call the feed."""
    return [Found(f"{name}, entry {number}", dict(one), plain=str) for number, one in enumerate(found, 1)]


def _read_xml(file: File) -> tuple[str, list[ParsedFeed]]:
    """Returns the feed's title and its entries."""
    import feedparser

    # Whatever type the server gave it, we have seen that it is XML.
    content_type = "application/xml"
    if file.charset:
        content_type += f"; charset={file.charset}"
    headers = {"content-type": content_type, "content-location": file.address}
    # A stream, since anything else may be taken for a path or an address to fetch.
    feed = feedparser.parse(io.BytesIO(file.data), response_headers=headers)
    if not feed.get("version"):
        raise NoCards(f"{file.name} is neither RSS nor Atom.", "Check its address.")
    # Many feeds are ill-formed and read well all the same, but one that was cut must not.
    if feed.bozo and not _END.search(file.data[-2000:].replace(b"\0", b"")):
        raise FileError(f"{file.name} ends before the feed does.", "If that lasts, tell its publisher.")
    # The library resolves ids like links. Ours come from the bytes alone, so that a feed can change address.
    as_written = feed.entries
    if file.address:
        unresolved = feedparser.parse(io.BytesIO(file.data)).entries
        if len(unresolved) == len(feed.entries):  # otherwise it cannot be read without its charset
            as_written = unresolved
    parsed = [_entry(one, written) for one, written in zip(feed.entries, as_written, strict=True)]
    return _text(feed.feed.get("title_detail")), parsed


def _entry(entry: Any, written: Any) -> ParsedFeed:
    """Returns an entry under our keys. `written` is the same entry before its links were resolved."""
    # What an extension adds, such as <acme:status>, comes as acme_status.
    further = {key: shorten(value, MOST_TEXT) for key, value in entry.items() if isinstance(value, str)}
    if _has_only_a_label_for_a_link(written):
        further["link"] = written["link"]
    first_content = next(iter(entry.get("content", ())), None)
    text = _text(entry.get("summary_detail")) or _text(first_content)
    published = _date(entry)
    keys = further | {
        "draft": entry.get("app_draft") or entry.get("draft") or "",
        "publish_date": published,
        "id": written.get("id", ""),
        "title": _text(entry.get("title_detail")),
        "summary": shorten(text, MOST_TEXT),
        "topics": [tag.get("label") or tag["term"] for tag in entry.get("tags", ()) if tag.get("term")],
        "published": published,
    }
    return ParsedFeed(keys, name=written.get("link") or _text(written.get("title_detail")))


def _has_only_a_label_for_a_link(written: Any) -> bool:
    """Returns whether the library has taken an id such as "42" for a missing link.

    Resolved against the feed's address, it would become a page that is not there.
    """
    if any(link.get("rel") == "alternate" for link in written.get("links", ())):
        return False
    return "link" in written and not written["link"].startswith("/")


def _date(entry: Any) -> str:
    at = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
    if not at:
        return ""
    year, month, day, hour, minute, second = at[:6]
    return datetime(year, month, day, hour, minute, min(second, 59), tzinfo=UTC).isoformat()


def _text(detail: Any) -> str:
    if not detail:
        return ""
    if detail["type"] == "text/plain":
        return str(detail["value"])
    return markup.from_html(detail["value"])
