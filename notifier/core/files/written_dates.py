"""Dates as exports and spreadsheets write them. One that could mean two days is refused."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache, lru_cache, partial
from typing import Literal

from dateutil import parser

DateOrder = Literal["dmy", "mdy"]

_DAY_AND_MONTH = re.compile(r"(?<![\w:/.-])(\d\d?)([/. -]) ?(\d\d?)\2 ?\d\d")
# dateutil reads "GMT+2" as two hours behind, and stops at a zone's name after its offset.
_ZONE_NAME = re.compile(r"(?:GMT|UTC)(?=[+-])|(?<=[+-]\d{4}) (?:\(.*\)|[A-Z]+)$")
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
# What dateutil puts in place of a missing part. A date that differs between the two is not whole.
_FILLERS = (datetime.fromisoformat("0004-01-01"), datetime.fromisoformat("0008-03-02"))
# Those that the newsletter speaks, apart from English and from Japanese, which numbers its months.
_LANGUAGES = ("de", "es", "fr", "it", "nl", "pl", "pt")
_JAPANESE = re.compile(r"(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?) ?日")
# As in "1er mai", "1º de maio de 2026" and "1 maja 2026 r.".
_FILLER_WORDS = re.compile(r"(?<=\d)(?:er\b|\.?[º°])|\b(?:del?|r)\b\.?", re.IGNORECASE)
_WORD = re.compile(r"([^\W\d_]{3,})\.?")


class AmbiguousDate(ValueError):
    """03/04/2026 is in March or in April."""


def evident_order(text: str) -> DateOrder | None:
    """Returns the order of day and month that a date such as 25/04/2026 shows, or None if it shows none."""
    match = _DAY_AND_MONTH.search(text)
    if not match:
        return None
    if int(match[1]) > 12:
        return "dmy"
    if int(match[3]) > 12:
        return "mdy"
    return None


def is_time(text: str) -> bool:
    """Returns whether the text can be read as a time, in one order of day and month or the other."""
    try:
        as_written(text, "dmy")
    except ValueError:
        return False
    return True


def parse_time(text: str, order: DateOrder | None = None, zone: tzinfo = UTC) -> datetime:
    """Returns the moment in UTC. One without an offset is taken to be in `zone`. Raises ValueError."""
    moment = as_written(text, order)
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=zone)
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise ValueError(text) from None


@lru_cache(maxsize=4096)
def as_written(text: str, order: DateOrder | None = None) -> datetime:
    """Returns the day and time that the text gives, with its offset if it has one. Raises ValueError."""
    text = " ".join(text.split())
    if re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):  # a spreadsheet's count of days
        days = float(text.replace(",", "."))
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86400))
    if re.fullmatch(r"\d{10}(?:\d{3})?", text):  # Unix time, in seconds or milliseconds
        return datetime.fromtimestamp(int(text[:10]), UTC)
    text = _ZONE_NAME.sub("", text)
    text = _JAPANESE.sub(lambda day: f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}", text)
    try:
        return _in_iso_form(text)
    except ValueError:
        if text.isdigit() or len(text) > 100:
            raise
    try:
        return _in_any_form(text, order)
    except parser.ParserError:
        return _in_any_form(_in_english(text), order)


def _in_iso_form(text: str) -> datetime:
    """Reads an ISO time, also in lower case or with a space before its offset. Raises ValueError."""
    text = text.upper().replace(" UTC", "Z")
    return datetime.fromisoformat(re.sub(r" (?=[+-][\d:]{4,5}$)", "", text))


def _in_any_form(text: str, order: DateOrder | None) -> datetime:
    """Returns the time as dateutil reads it. Raises ValueError if it lacks a year, a month or a day."""
    # A zone's name without an offset, such as CST, means several zones and is left out.
    parse = partial(parser.parse, text, dayfirst=_is_day_first(text, order), tzinfos=lambda _, offset: offset)
    try:
        moment = parse(default=_FILLERS[0])
        moment.utcoffset()  # raises if it is a day or more
        # Only a part that equals the first filler's calls for a second reading.
        may_be_filled_in = moment.year == 4 or 1 in (moment.month, moment.day)
        if may_be_filled_in and moment != parse(default=_FILLERS[1]):
            raise ValueError(text)
    except ArithmeticError:
        raise ValueError(text) from None
    return moment


def _is_day_first(text: str, order: DateOrder | None) -> bool:
    """Returns whether a date in figures starts with its day. Raises AmbiguousDate if nothing shows that."""
    match = _DAY_AND_MONTH.search(text)
    if not match:
        return False
    order = evident_order(text) or order
    if order:
        return order == "dmy"
    first, separator, second = match.groups()
    # Those who write dates with full stops put the day first.
    if separator == "." or int(first) == int(second):
        return True
    raise AmbiguousDate(text)


def _in_english(text: str) -> str:
    """Returns the text with its month named in English. Raises ValueError if it has no number for a year."""
    if not re.search(r"\d{4}", text):
        raise ValueError(text)
    months = _english_months()
    return _WORD.sub(lambda word: months.get(word[1].casefold(), word[0]), _FILLER_WORDS.sub("", text))


@cache
def _english_months() -> dict[str, str]:
    """Returns the English name of each month by its other names, long and short."""
    from babel.dates import get_month_names

    english = get_month_names("wide", locale="en")
    return {
        name.casefold().rstrip("."): english[number]
        for language in _LANGUAGES
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for number, name in get_month_names(width, context, language).items()
    }
