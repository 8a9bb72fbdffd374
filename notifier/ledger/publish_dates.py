"""A card in a file or in the built-in ledger stays hidden until its publish date."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Any

from notifier.files.dates import DateOrder, parse_time
from notifier.ledger.rows import as_text

OURS = "publish_date"
KEYS = (OURS, "publishdate", "pubdate", "pub_date", "publish_at", "published_at", "publishedat")
_NEVER = datetime.max.replace(tzinfo=UTC)


def waits_until(
    record: Mapping[str, Any], now: datetime, zone: tzinfo, order: DateOrder | None
) -> datetime | None:
    """When the card may appear, if that is still to come. A date such as "soon" never comes."""
    key = next((key for key in KEYS if record.get(key)), None)
    if key is None:
        return None
    at = latest_meaning(as_text(record[key]), now, zone, order) or _NEVER
    return at if at > now else None


def latest_meaning(text: str, now: datetime, zone: tzinfo, order: DateOrder | None) -> datetime | None:
    """The later of two days that it can mean, the start of its month, or the end of a year to come."""
    orders: list[DateOrder] = [order] if order else ["dmy", "mdy"]
    with suppress(ValueError):
        return max(parse_time(text, one, zone) for one in orders)
    with suppress(ValueError):
        return parse_time(f"{text}-01" if re.fullmatch(r"\d{4}-\d\d", text) else f"1 {text}", "dmy", zone)
    year = re.search(r"\b(?:19|20)\d\d\b", text)
    return datetime(int(year[0]) + (int(year[0]) > now.year), 1, 1, tzinfo=zone) if year else None
