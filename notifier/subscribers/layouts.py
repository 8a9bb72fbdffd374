"""Reads one row of a subscriber list, ours or another tool's. Columns that we have no use for are dropped."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from notifier.common.errors import InvalidInput
from notifier.common.text import NO, YES, fold, one_line, shorten
from notifier.domain import addresses
from notifier.domain.follows import Cadence, Follows
from notifier.domain.states import Status
from notifier.files.cells import restore
from notifier.files.tables import Table, column_name
from notifier.subscribers.directory import PENDING

OURS = "Pack Notifier"
UNKNOWN = "unknown"
# Where a row, or two rows, say several things, the latest in this list holds.
FIRMNESS = (Status.ACTIVE, PENDING, UNKNOWN, Status.BOUNCED, Status.UNSUBSCRIBED, Status.COMPLAINED)

_EMAIL = (
    "email",
    "email_address",
    "e_mail",
    "e_mail_address",
    "emailaddress",
    "subscriber_email",
    "emails",
    "mail",
)
_LAYOUTS = {
    OURS: {"status", "cadence", "consented_at"},
    "Mailchimp": {"email_address", "optin_time"},
    "Substack": {"email_disabled"},
    "Buttondown": {"subscriber_type"},
    "Ghost": {"subscribed_to_emails"},
    "listmonk": {"uuid", "attributes", "status"},
    "beehiiv": {"tier", "status"},
    "Kit": {"first_name", "created_at", "status"},
}
_STATUS_COLUMNS = (
    "status",
    "subscriber_type",
    "state",
    "subscription_status",
    "email_status",
    "subscriber_status",
)
_STATUSES = {
    word: status
    for status, words in {
        Status.ACTIVE: "active subscribed confirmed enabled regular premium gifted trialed",
        PENDING: "pending unactivated unconfirmed",
        Status.BOUNCED: "bounced undeliverable cleaned",
        Status.UNSUBSCRIBED: "unsubscribed cancelled canceled inactive blocked blocklisted removed deleted",
        Status.COMPLAINED: "complained",
    }.items()
    for word in words.split()
}
# Column -> the status that its "no" means.
_MUST_BE_YES = {
    **dict.fromkeys(("subscribed_to_emails", "subscribed"), Status.UNSUBSCRIBED),
    **dict.fromkeys(("confirmed", "consent", "opt_in", "opted_in", "active"), UNKNOWN),
}
# Column -> the status that its "yes" means.
_MUST_BE_NO = {
    **dict.fromkeys(("email_disabled", "unsubscribed", "opt_out", "opted_out"), Status.UNSUBSCRIBED),
    "bounced": Status.BOUNCED,
}
_LEFT_WHEN_SET = ("unsubscribed_at", "deleted_at")
_LEFT_TIMES = ("left_at", "unsub_time", "clean_time", "unsubscription_date", *_LEFT_WHEN_SET)
_PROOF_TIMES = ("consented_at", "confirm_time", "confirmed_at")
_CONSENT_TIMES = (*_PROOF_TIMES, "optin_time", "subscription_date")
_NOT_READERS = re.compile(r"unsub|non.?subscribed|bounce|cleaned|suppress|opt.?out|complain|transactional")
_NOTHING = {"", "null", "none", "n/a", "na", "-", "\\n"}
_IN_BRACKETS = re.compile(r"[^<>]*<([^<>]+)>")


class Person(NamedTuple):
    """A row, with its times still as text: how to read them may depend on the rest of the file."""

    email: str
    status: str
    # What the file said, where that makes them not mailable.
    because: str
    proven: bool
    follows: str
    cadence: str
    consented_at: str
    left_at: str
    paused_until: str
    source: str
    wording: str


def find_header(cells: Sequence[str]) -> tuple[list[str], bool] | None:
    columns = [column_name(cell) for cell in cells]
    if any(name in _EMAIL for name in columns):
        return columns, False
    # A bare list of addresses needs no header. With more columns, one of them might be a status.
    filled = [cell for cell in cells if cell.strip()]
    try:
        return (
            (["email" if cell.strip() else "" for cell in cells], True)
            if len(filled) == 1 and _address(filled[0])
            else None
        )
    except InvalidInput:
        return None


class Layout:
    def __init__(self, table: Table) -> None:
        columns = set(table.columns)
        self.name = next((name for name, marks in _LAYOUTS.items() if marks <= columns), "plain list")

        def present(names: Sequence[str] | Mapping[str, str]) -> list[str]:
            return [name for name in names if name in columns]

        self._email = present(_EMAIL)[0]
        self._statuses, self._left_when_set = present(_STATUS_COLUMNS), present(_LEFT_WHEN_SET)
        # "State" may be part of a postal address, and in these layouts "status" is the owner's own column.
        custom = self.name in ("Mailchimp", "Substack", "Ghost", "Buttondown")
        self._surely_status = {"subscriber_type"} if custom else set(self._statuses) - {"state"}
        if not self._statuses:
            self._left_when_set += present(("left_at", "unsubscription_date"))
        self._flags = present(_MUST_BE_YES) + present(_MUST_BE_NO)
        self._proof, self._consent, self._left = (
            present(_PROOF_TIMES),
            present(_CONSENT_TIMES),
            present(_LEFT_TIMES),
        )
        self._whole_file = _status_of_file(table.name.rpartition("/")[2].lower(), columns)

    def read(self, cells: Mapping[str, str]) -> Person:
        """Raises InvalidInput with the reason to skip the row."""
        status, because = max(self._verdicts(cells), key=lambda verdict: FIRMNESS.index(verdict[0]))
        email, ours = _address(cells[self._email]), self.name == OURS
        try:
            follows, cadence = _choices(
                cells.get("topics", ""), cells.get("cards", ""), cells.get("cadence", "")
            )
        except InvalidInput:
            if status == Status.ACTIVE:
                raise
            follows, cadence = _choices("", "", "")  # a flaw here must not lose a suppression
        return Person(
            email=email,
            status=str(status),
            because=because,
            proven=bool(_first(cells, self._proof)),
            follows=follows,
            cadence=cadence,
            consented_at=_first(cells, self._consent),
            left_at=_first(cells, self._left) if status != Status.ACTIVE else "",
            paused_until=_first(cells, ["paused_until"]) if ours else "",
            source=one_line(restore(cells.get("consent_source", ""))) if ours else "",
            wording=one_line(restore(cells.get("consent_wording", ""))) if ours else "",
        )

    def _verdicts(self, cells: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        yield self._whole_file
        for column in self._statuses:
            status = _STATUSES.get(fold(normalize("NFKC", cells[column])).rstrip("."), UNKNOWN)
            if status != Status.ACTIVE and (status != UNKNOWN or column in self._surely_status):
                yield status, _quote(cells, column)
        for column in self._flags:
            value = fold(cells[column])
            if column in _MUST_BE_YES and value not in YES:
                yield _MUST_BE_YES[column] if value in NO else UNKNOWN, _quote(cells, column)
            elif column in _MUST_BE_NO and value not in NO | _NOTHING:
                yield _MUST_BE_NO[column] if value in YES else UNKNOWN, _quote(cells, column)
        for column in self._left_when_set:
            if _first(cells, [column]):
                yield Status.UNSUBSCRIBED, f"{column} is set"


def _status_of_file(name: str, columns: set[str]) -> tuple[str, str]:
    """Mailchimp has no status column: it puts each status into a file of its own."""
    if "clean_time" in columns:
        return Status.BOUNCED, "the file lists cleaned addresses"
    if "unsub_time" in columns:
        return Status.UNSUBSCRIBED, "the file lists people who left"
    # A name is weak evidence: enough not to mail them, and not enough to suppress them for good.
    if _NOT_READERS.search(name) and columns.isdisjoint(_STATUS_COLUMNS):
        return (
            UNKNOWN,
            "the name of the file or sheet says that these are not readers (rename it if they are)",
        )
    return Status.ACTIVE, ""


def _address(cell: str) -> str:
    text = restore(cell.strip(" \xa0\u200b\ufeff"))
    if not text:
        raise InvalidInput("There is no address.", "Fill it in.")
    if "<" in text and (named := _IN_BRACKETS.fullmatch(text)):
        text = named[1]
    return addresses.parse(text.removeprefix("mailto:").rstrip(",;"))


@lru_cache(maxsize=1024)
def _choices(topics: str, cards: str, cadence: str) -> tuple[str, str]:
    return Follows.of(_names(topics, "topics"), _names(cards, "cards")).dump(), str(Cadence.parse(cadence))


def _names(cell: str, column: str) -> list[str]:
    if not cell.startswith("["):
        return re.split(r"[|,;]", cell)
    try:
        return [str(name) for name in json.loads(cell)]
    except (ValueError, RecursionError):
        raise InvalidInput(f"{column} is not a list.", 'Write it like ["Safety"].') from None


def _first(cells: Mapping[str, str], columns: Sequence[str]) -> str:
    for column in columns:
        if (cell := cells.get(column, "")).lower() not in _NOTHING:
            return cell
    return ""


def _quote(cells: Mapping[str, str], column: str) -> str:
    return f'{column} is "{shorten(one_line(cells[column]), 40)}"' if cells[column] else f"{column} is blank"
