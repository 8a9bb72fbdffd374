"""Finds where a JSON reply says that it goes on. Pure."""

import re
from collections.abc import Iterator

from notifier.cards.formats import nested_records
from notifier.cards.formats.format_types import File
from notifier.cards.sources.ledger_reading import LedgerError
from notifier.config.settings import Ledger
from notifier.core.errors import FileError
from notifier.core.files import documents
from notifier.core.files.decoding import decode
from notifier.core.files.documents import Tree

# These match the last keys of a path, in lower case and without punctuation.
_NAMES_THE_NEXT = re.compile(
    r"(?:odata|hydra)?next(?:page|records|results)?(?:url|uri|link|href|path|cursor|token|offset)?"
    r"(?:\.(?:href|url|uri|link))?|continuation(?:token)?"
)
_SAYS_THERE_IS_MORE = re.compile(r"has(?:more|next)(?:pages?|results|items)?")
_COUNTS_PAGES = re.compile(r"(?:total|num|nb)pages|pagecount|lastpage")
_ADDRESS = re.compile(r"(?:https?://|\.{0,2}/)\S*|[^\s?]*\?\S+|\S+\.json", re.IGNORECASE)
# A page's number, or a token. A word, a version or a date under `next` is about something else.
_CURSOR = re.compile(r"\d+|[\w+/=:.-]{16,}")
_NOTHING = ("", "false", "0")
_NO_ADDRESS = (
    "We follow a Link header, or an address that ledger.next_page leads to. "
    "Ask for all records in one page, or export them to a file."
)


class Incomplete(LedgerError):
    """The reply is one page of several, and we cannot get them all."""


class NeedsSetting(Incomplete):
    """We could get all pages if `ledger.next_page` were this error's `next_page`."""

    def __init__(self, name: str, next_page: str) -> None:
        super().__init__(
            f"{name} is one page of several.", f'To read them all, set next_page = "{next_page}" in [ledger].'
        )
        self.next_page = next_page


def address_in(page: File, ledger: Ledger) -> str:
    """Returns what `ledger.next_page` leads to, which is blank on the last page.

    Raises Incomplete if that is no address.
    """
    if not ledger.next_page:
        return ""
    values = {path.casefold(): value for path, value in _values(_parsed(page, ledger))}
    value = _link_at(values, ledger.next_page.casefold())
    if value in _NOTHING:
        return ""
    if not re.search(r"[/?.]", value):
        raise Incomplete(f'{page.name} has no address under "{ledger.next_page}".', _NO_ADDRESS)
    return value


def require_no_more(page: File, ledger: Ledger) -> None:
    """Raises Incomplete if a reply from which we have no link to follow says that it has more pages."""
    tree = _parsed(page, ledger)
    signs = {path: value for path, value in _values(tree) if _tells_of_more(path, value)}
    # Without a list of records it is one card, or a table of cards, and `next` is a card's own key.
    if not signs or not nested_records.paths(tree):
        return
    for path, value in signs.items():
        if _ADDRESS.fullmatch(value):
            raise NeedsSetting(page.name, path)
    raise Incomplete(f'{page.name} is one page of several, as its "{min(signs)}" shows.', _NO_ADDRESS)


def _link_at(values: dict[str, str], path: str) -> str:
    """Returns the value at this path, or else the address of a link object there. It may be blank."""
    for place in (path, f"{path}.href", f"{path}.url"):
        if values.get(place):
            return values[place]
    return ""


def _tells_of_more(path: str, value: str) -> bool:
    """Returns whether this value, at this dotted path of a reply, says that there are further pages."""
    if value in _NOTHING:
        return False
    keys = re.sub(r"[^a-z.]", "", path.lower()).split(".")
    last = keys[-1]
    if last == "next":
        return bool(_ADDRESS.fullmatch(value) or _CURSOR.fullmatch(value))
    if _SAYS_THERE_IS_MORE.fullmatch(last):
        return value == "true"
    if _COUNTS_PAGES.fullmatch(last):
        return value.isdecimal() and value != "1"
    if keys == ["offset"]:  # a number says where this page starts, and a token where the next one does
        return not value.isdecimal()
    last_two = ".".join(keys[-2:])
    return bool(_NAMES_THE_NEXT.fullmatch(last) or _NAMES_THE_NEXT.fullmatch(last_two))


def _parsed(page: File, ledger: Ledger) -> Tree:
    """Returns the page's JSON object, or else an empty one. Flaws are reported when its records are read."""
    if page.suffix not in nested_records.JSON:
        return {}
    try:
        text = decode(page.data, page.name, ledger.encoding)
        if not re.match(r"\s*\{", text):
            return {}
        return documents.from_json(text, page.name, on_repeat=lambda *_: None)
    except FileError:
        return {}


def _values(tree: Tree, path: str = "") -> Iterator[tuple[str, str]]:
    """Yields each value outside the records, with its dotted path. In a list, a link goes by its `rel`."""
    if isinstance(tree, str):
        yield path.removeprefix("."), tree.strip()
    elif isinstance(tree, dict):
        for key, value in tree.items():
            yield from _values(value, f"{path}.{key}")
    else:
        for link in tree:
            if not isinstance(link, dict):
                continue
            relation = link.get("rel") or link.get("relation")
            if relation:
                address = link.get("href") or link.get("url", "")
                yield from _values(address, f"{path}.{relation}")
