"""The items of JSON Feed 1 and 1.1, under the same keys as the entries of RSS and Atom."""

from contextlib import suppress
from datetime import UTC
from urllib.parse import urljoin

from notifier.cards.formats import markup
from notifier.cards.formats.feed_entries import MOST_TEXT, ParsedFeed
from notifier.cards.formats.format_types import File
from notifier.core.errors import FileError
from notifier.core.files import documents, written_dates
from notifier.core.files.decoding import decode
from notifier.core.files.documents import Tree
from notifier.core.text import one_line, shorten, slug

Object = dict[str, Tree]


def document(file: File) -> Object | None:
    """Returns the parsed file if it is a JSON Feed, and otherwise None."""
    # Most JSON is no feed, and is spared the parsing. UTF-16 has a zero beside each letter.
    if file.suffix != ".json" or b"jsonfeed.org" not in file.data.replace(b"\0", b""):
        return None
    try:
        tree = documents.from_json(decode(file.data, file.name), file.name, on_repeat=lambda *_: None)
    except FileError:  # it is reported when the file is read as plain JSON
        return None
    if isinstance(tree, dict) and "jsonfeed.org/version/" in _text(tree, "version"):
        return tree
    return None


def read(file: File) -> tuple[str, list[ParsedFeed]]:
    """Returns the feed's title and its items."""
    feed = document(file) or {}
    items = feed.get("items")
    if not isinstance(items, list):
        return "", []
    base = file.address or _text(feed, "feed_url", "home_page_url")
    return _text(feed, "title"), [_entry(item, base) for item in items if isinstance(item, dict)]


def _entry(item: Object, base: str) -> ParsedFeed:
    """Returns an item under our keys. Relative links start at `base`."""
    title = one_line(_text(item, "title"))
    text = _text(item, "summary", "content_text") or markup.from_html(_text(item, "content_html"))
    written_link = _text(item, "url", "external_url")
    link = _resolved(written_link, base)
    written_date = _text(item, "date_published", "date_modified")
    published = _in_utc(written_date)
    keys = _further(item) | {
        "draft": item.get("draft", ""),
        # A date that we cannot read may be one to come, so it goes on to hide the card.
        "publish_date": published or written_date,
        "id": _text(item, "id"),
        "title": title,
        "summary": shorten(text, MOST_TEXT),
        "link": link,
        "url": link,
        "topics": item.get("tags") or [],
        "published": published,
    }
    # Its title names a record without an id in any other JSON too.
    return ParsedFeed(keys, name=slug(title) or written_link)


def _further(item: Object) -> Object:
    """Returns the item's own keys. An extension's, such as "_acme": {"status": …}, come as acme_status."""
    keys = dict(item)
    for name, extension in item.items():
        if name.startswith("_") and isinstance(extension, dict):
            keys |= {f"{name[1:]}_{key}": value for key, value in extension.items()}
    shortened = {key: shorten(value, MOST_TEXT) for key, value in keys.items() if isinstance(value, str)}
    return keys | shortened


def _resolved(link: str, base: str) -> str:
    if not link:
        return ""
    with suppress(ValueError):
        return urljoin(base, link)
    return ""


def _in_utc(text: str) -> str:
    with suppress(ValueError, OverflowError):
        moment = written_dates.as_written(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds")
    return ""


def _text(holder: Object, *keys: str) -> str:
    """Returns the text of the first of these keys that has any, or "" if none has."""
    for key in keys:
        value = holder.get(key)
        if isinstance(value, str) and value.strip():
            return value.strip()
    return ""
