"""Dates as exports and spreadsheets write them."""

import re
from datetime import UTC, datetime, timedelta
from typing import Literal

DateOrder = Literal["dmy", "mdy"]

_CLOCK = r"(?:[ ,T]+(?:at )?(\d{1,2}):(\d\d)(?::(\d\d))?\s*([AP]M)?)?"
_NUMERIC = re.compile(rf"(\d{{1,4}})([/.-]) ?(\d{{1,2}})\2 ?(\d{{1,4}}){_CLOCK}", re.IGNORECASE)
_WORDED = re.compile(
    rf"(?:[a-z]+day,? |[a-z]{{3}}, )?(?:(\d{{1,2}})[ -]([a-z]{{3,9}})\.?|([a-z]{{3,9}})\.? "
    rf"(\d{{1,2}})),?[ -](\d{{4}}|\d\d){_CLOCK}",
    re.IGNORECASE,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


class AmbiguousDate(ValueError):
    """03/04/2026 is in March or in April."""


def evident_order(text: str) -> DateOrder | None:
    """What a date such as 25/04/2026 shows about the others in its file."""
    match = _NUMERIC.fullmatch(_tidy(text))
    if not match or len(match[1]) > 2:
        return None
    return "dmy" if int(match[1]) > 12 else "mdy" if int(match[3]) > 12 else None


def parse_time(text: str, order: DateOrder | None = None) -> datetime:
    """In UTC, which is also assumed where no zone is given. Raises ValueError."""
    try:
        moment = _parse(_tidy(text), order)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError(text) from None


def _tidy(text: str) -> str:
    text = " ".join(text.split()).removesuffix(" UTC").removesuffix(" GMT")
    return re.sub(r"(?<=\d)(?:st|nd|rd|th)\b| (?=[+-]\d\d:?\d\d$)", "", text)


def _parse(text: str, order: DateOrder | None) -> datetime:
    if re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    if re.fullmatch(r"\d{10}(?:\d{3})?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    if match := _NUMERIC.fullmatch(text):
        first, second, third = int(match[1]), int(match[3]), int(match[4])
        if len(match[1]) == 4:
            return _moment(first, second, third, match)
        order = evident_order(text) or order or ("dmy" if match[2] == "." or first == second else None)
        if order is None:
            raise AmbiguousDate(text)
        return _moment(third, *((second, first) if order == "dmy" else (first, second)), match)
    if match := _WORDED.fullmatch(text):
        month = _MONTHS.index((match[2] or match[3])[:3].lower()) + 1
        return _moment(int(match[5]), month, int(match[1] or match[4]), match)
    return datetime.fromisoformat(text.upper())


def _moment(year: int, month: int, day: int, match: re.Match[str]) -> datetime:
    *clock, half = match.groups()[-4:]
    hour, minute, second = (int(part or 0) for part in clock)
    if half:
        hour = hour % 12 + (12 if half.upper() == "PM" else 0)
    return datetime(year + 2000 if year < 100 else year, month, day, hour, minute, second, tzinfo=UTC)
