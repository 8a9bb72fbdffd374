"""Reads the rows of one table by its plan. Columns that we have no use for are dropped here."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from notifier.common.errors import InvalidInput
from notifier.common.text import one_line, shorten
from notifier.domain import addresses
from notifier.domain.follows import Cadence, Follows
from notifier.domain.states import Status
from notifier.files.cells import restore
from notifier.files.decoding import NAME_THE_ENCODING, UNREADABLE
from notifier.subscribers.directory import PENDING
from notifier.subscribers.lists import vocabulary
from notifier.subscribers.lists.columns import CONSENT_TIMES, PROOF_TIMES, Role, mentions_leaving
from notifier.subscribers.lists.findings import say_value
from notifier.subscribers.lists.layouts import WHOLE_FILE
from notifier.subscribers.lists.options import value_key
from notifier.subscribers.lists.origins import FILE, HIDDEN, SHEET
from notifier.subscribers.lists.plan import Column, Plan
from notifier.subscribers.lists.vocabulary import NOTHING, UNKNOWN, normalise

# The row does not count, and has nothing against another row with the same address.
PASSED_OVER = "passed over"
# Where a row, or two rows, say several things, the latest in this list holds.
FIRMNESS = (
    PASSED_OVER,
    Status.ACTIVE,
    PENDING,
    UNKNOWN,
    Status.BOUNCED,
    Status.UNSUBSCRIBED,
    Status.COMPLAINED,
)

_GONE = (Status.BOUNCED, Status.UNSUBSCRIBED, Status.COMPLAINED)
_NOT_ABOUT_CONSENT = (Role.DOUBTFUL, Role.IGNORED, Role.KEPT)
_IN_BRACKETS = re.compile(r"([^<>]*)<([^<>]+)>")
_KEPT = ("topics", "cards", "cadence", "paused_until", "consent_source", "consent_wording")


class Verdict(NamedTuple):
    status: str
    because: str


class Person(NamedTuple):
    """A row, with its times still as text: how to read them may depend on the rest of the file."""

    email: str
    status: str
    # What the file said, where that makes them not mailable.
    because: str
    proven: bool
    # Its time of consent stands under a heading that we only guess at, and may be left out if it is unclear.
    guessed_time: bool
    follows: str
    cadence: str
    consented_at: str
    left_at: str
    paused_until: str
    source: str
    wording: str


class Read(NamedTuple):
    line: int
    # What the row held, by which its owner can find it.
    held: str
    # A person, or why the row gives none.
    result: Person | str


_MAILABLE = Verdict(str(Status.ACTIVE), "")


class RowReader:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._table = plan, plan.found.table
        self._address = plan.candidates[0].at
        used = [column for column in plan.columns if not column.ignored]
        self._rules = [(one.at, lru_cache(1024)(partial(_verdict, one))) for one in used if one.meaning.rule]
        self._filters = [column for column in plan.columns if column.only or column.excepted]
        self._kept = {one.name: one.at for one in used if one.role is Role.KEPT}
        times = [one for one in used if one.role is Role.CONSENT_TIME]
        self._proof = [one.at for one in times if one.name in PROOF_TIMES or "confirm" in one.name]
        self._consent = self._proof + [one.at for one in times]
        self._guessed_time = all(one.name not in CONSENT_TIMES for one in times)
        self._left = [
            one.at
            for one in used
            if one.role in (Role.LEAVING, Role.LEAVING_TIME)
            and one.profile.holds_dates
            and not one.heading.startswith("@")
        ]
        # A line such as "Unsubscribed:" among the rows speaks of all below it.
        self._section: Verdict | None = None
        # Some text that we keep, if its encoding was guessed.
        self.guessed = ""

    def read(self) -> Iterator[Read]:
        """Every row of the table, and every line above its header that holds an address."""
        for line, above in self._table.above_header:
            if any(map(vocabulary.ADDRESS.search, above)):
                yield Read(line, _held(above), "it stands above the header")
        origins = [next(iter(one.profile.values), "") for one in self._plan.origins[:-1]]
        hidden_rows = self._table.hidden_rows or ()
        for line, cells, flaw in self._plan.found.rows():
            hidden = "yes" if self._table.hidden or line in hidden_rows else "no"
            try:
                person = self._person([*cells, *origins, hidden], flaw)
            except InvalidInput as error:
                text = _held(cells)
                if "@" not in text and sum(map(bool, cells)) == 1 and _heads_leavers(text):
                    self._section = Verdict(UNKNOWN, f'it stands below "{text}" on line {line}')
                yield Read(line, text, str(error).rstrip("."))
            else:
                yield Read(line, cells[self._address], person)

    def _person(self, cells: Sequence[str], flaw: str) -> Person:
        remark, typed = _split_name(cells[self._address])
        self._check_letters(typed)
        email = _address(typed)
        status, because = self._judge(cells, remark)
        active = status == Status.ACTIVE
        # A flaw is a reason not to mail someone, and none to forget that they left.
        if flaw and active:
            raise InvalidInput(flaw, "")
        topics, cards, cadence, paused_until, source, wording = (
            cells[self._kept[name]] if name in self._kept else "" for name in _KEPT
        )
        if active and self._kept:
            self._check_letters(f"{topics} {cards} {source} {wording}".strip())
        try:
            follows, cadence = _choices(topics, cards, cadence)
        except InvalidInput:
            if active:
                raise
            follows, cadence = _choices("", "", "")
        return Person(
            email,
            status,
            because,
            bool(_first(cells, self._proof)),
            self._guessed_time,
            follows,
            cadence,
            _first(cells, self._consent),
            "" if active else _first(cells, self._left),
            paused_until,
            source and one_line(restore(source)),
            wording and one_line(restore(wording)),
        )

    def _judge(self, cells: Sequence[str], remark: str) -> Verdict:
        said = [verdict for at, rule in self._rules if (verdict := rule(cells[at]))]
        if self._section:
            said.append(self._section)
        if remark and mentions_leaving(remark):
            said.append(Verdict(UNKNOWN, f"beside the address it says {say_value(remark)}"))
        verdict = max(said, key=lambda one: FIRMNESS.index(one.status)) if said else _MAILABLE
        passed_over = None
        for column in self._filters:
            if flag := column.leaves_out(cells[column.at]):
                # --only may pick one segment of several, and someone in another can be in that one too.
                segment = column.role in _NOT_ABOUT_CONSENT or column.heading.startswith("@")
                against = any(one is not _IS_HIDDEN for one in said)
                because = f"{column.heading} is {say_value(cells[column.at])}, which you left out"
                # Settling one column does not cancel an opt-out that stands in another.
                if not segment and verdict.status in _GONE and not _verdict(column, cells[column.at]):
                    return verdict
                if flag == "--except" or against or not segment:
                    return Verdict(UNKNOWN, because)
                passed_over = Verdict(PASSED_OVER, because)
        if self._plan.not_the_list and not said:
            return Verdict(PASSED_OVER, f"its file or sheet is passed over, since {self._plan.not_the_list}")
        return passed_over or verdict

    def _check_letters(self, text: str) -> None:
        """Text in the wrong encoding would give another person's address, or topics that no card has."""
        if text.isascii():
            return
        if UNREADABLE in text or (self._table.guessed_encoding and _looks_misread(text)):
            raise InvalidInput(
                f"{say_value(text)} seems to be read in the wrong encoding.", NAME_THE_ENCODING
            )
        if self._table.guessed_encoding:
            self.guessed = self.guessed or text


_IS_HIDDEN = Verdict(UNKNOWN, "the row is hidden")


def _verdict(column: Column, cell: str) -> Verdict | None:
    status = column.meaning.rule(cell) if column.meaning.rule else None
    # --only can vouch for a value that we do not know, but not for one that says that they left.
    if status is None or (
        status == UNKNOWN
        and value_key(cell) in column.only
        and (column.heading.startswith("@") or not mentions_leaving(cell))
    ):
        return None
    if column.heading == HIDDEN:
        return _IS_HIDDEN
    if column.heading in (FILE, SHEET):
        because = f"the name of its {column.heading[1:]} says that these are not readers"
    elif column.name in WHOLE_FILE:
        because = f"the file has {column.heading}, so it lists people who are out"
    else:
        because = f"{column.heading} is {say_value(cell)}"
    return Verdict(str(status), because)


def _heads_leavers(text: str) -> bool:
    is_label = text.endswith(":") or text.startswith("#")
    return bool((vocabulary.MAY_MEAN_LEFT if is_label else vocabulary.SAYS_LEFT).search(normalise(text)))


def _looks_misread(text: str) -> bool:
    """Western European words have a few accented letters among plain ones. Misread words do not."""
    return any(
        re.search(r"[^\x00-\x7f]{3}|[ÂÃ][^\x00-\x7f]|\w[^\w\x00-\x7f’–]\w", word)
        or (len(word) > 1 and not re.search("[A-Za-z]", word))
        for word in re.split(r"[\s@.]", text)
        if not word.isascii()
    )


def _split_name(cell: str) -> tuple[str, str]:
    """Splits "Ann Lee <ann@example.org>". The name may be blank."""
    text = restore(cell.strip(" \xa0\u200b\ufeff"))
    if text.startswith("#"):
        raise InvalidInput("It is commented out.", "")
    named = _IN_BRACKETS.fullmatch(text) if "<" in text else None
    return (named[1], named[2]) if named else ("", text)


def _address(text: str) -> str:
    if not text:
        raise InvalidInput("There is no address.", "Fill it in.")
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


def _first(cells: Sequence[str], places: Sequence[int]) -> str:
    """The first of these cells that could be a time."""
    for at in places:
        cell = cells[at]
        if cell and (
            cell[:2] in ("19", "20")
            or not (normalise(cell) in NOTHING or vocabulary.is_flag(normalise(cell)))
        ):
            return cell
    return ""


def _held(cells: Sequence[str]) -> str:
    return shorten(one_line(", ".join(filter(None, cells))), 100)
