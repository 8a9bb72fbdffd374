"""Reads the parts of a card from a record's values, whatever their types."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from datetime import datetime, time
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from notifier.core.card_facts import NO_DETAIL, Caveat, CaveatKind, Detail, Evidence, Reference
from notifier.core.files import MOST_DEPTH
from notifier.core.text import comparable, fold, one_line, shorten, web_url, without_campaigns

Record = Mapping[str, Any]

# Only these further columns reach the public card page: any other may be private.
FACTS = ("subtitle", "maintainer", "since", "unique", "compares", "last_verified")
# The keys that hold caveats, in the order in which they are shown.
CAVEAT_KINDS: dict[str, CaveatKind] = {
    "caveats": "plain",
    "caveat": "plain",
    "does_not_measure": "does_not_measure",
    "known_gaps": "known_gap",
    "disputed_statements": "disputed",
}
# How the card format marks a confidence in place of a trust label.
_CONFIDENCE_MARK = " confidence"
_EVIDENCE_TEXTS = tuple(column.name for column in fields(Evidence) if column.type is str)
_EVIDENCE_STAND_INS = {
    "subject": ("model",),
    "released": ("model_release_date", "release_date"),
    "release": ("benchmark_release",),
    "score": ("value",),
    "source": ("source_title",),
    "url": ("source_url", "link"),
    "date": ("recorded",),
    "trust": ("trust_label",),
}


def as_text(value: Any, depth: int = 0) -> str:
    """Returns any column's value as one line of text, the same whichever database it came from."""
    match value:
        case str():
            return one_line(value)
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float() | Decimal():
            return _number(value)
        case bytes() | bytearray() | memoryview():
            return _binary(bytes(value))
        case datetime():
            return _moment(value)
        case list() | tuple():
            if depth > 4 * MOST_DEPTH:  # Python's own limit differs between its versions
                raise RecursionError
            return ", ".join(filter(None, (as_text(one, depth + 1) for one in value)))
        case dict():
            return one_line(json.dumps(value, ensure_ascii=False, sort_keys=True, default=str))
    return one_line(str(value))


def first_given(record: Record, *keys: str) -> Any:
    """Returns the first true value under these keys. If there is none, returns what the last key has."""
    for key in keys:
        if record.get(key):
            return record[key]
    return record.get(keys[-1])


def topics(record: Record, separator: str) -> list[str]:
    """Returns the record's topics, each once however it is spelled."""
    given = record.get("topics") or record.get("topic")
    names = [shorten(name, 100) for name in several(given, separator)]
    return list({fold(name): name for name in names}.values())


def _number(value: float | Decimal) -> str:
    if value != value:  # NaN
        return ""
    return format(Decimal(str(value)).normalize(), "f")


def _moment(value: datetime) -> str:
    if value.time() == time():  # midnight stands for the whole day
        return str(value.date())
    return str(value)


def _binary(value: bytes) -> str:
    if len(value) == 1 and value[0] < 32:  # MySQL's BIT
        return str(value[0])
    try:
        text = value.decode()
    except UnicodeError:
        return value.hex()
    if "".join(text.split()).isprintable():
        return one_line(text)
    return value.hex()


def prose(value: Any, limit: int) -> str:
    """Returns a value as text for readers, without campaign parameters in its links."""
    if value is None:
        return ""
    return shorten(without_campaigns(as_text(value)), limit)


def link(card_id: str, given: str, pattern: str) -> str:
    """Returns the link that is `given`, or else the one that `ledger.url_pattern` makes, or "" for none."""
    if url := web_url(given):
        return url
    if not pattern:
        return ""
    is_a_path = given and ":" not in given
    if "{url}" in pattern and not is_a_path:
        return ""
    path = quote(given.lstrip("/"), "/%#?=&")
    return web_url(pattern.replace("{id}", quote(card_id)).replace("{url}", path))


def several(value: Any, separator: str) -> list[str]:
    """Returns the texts in a list, in a JSON array in a text column, or in a text with separators."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            value = str(value)
    if isinstance(value, str) and separator:
        value = value.split(separator)
    if not isinstance(value, list | tuple):
        value = [value]
    return [text for text in map(as_text, value) if text]


def evidence_row(row: Record) -> dict[str, str]:
    """Returns one result or statement under our own keys, each as text."""
    found = {name: _evidence_text(row, name) for name in _EVIDENCE_TEXTS}
    confidence = found.pop("confidence")
    if confidence and not found["trust"]:
        found["trust"] = confidence + _CONFIDENCE_MARK
    return {**found, "url": web_url(found["url"])}


def _evidence_text(row: Record, name: str) -> str:
    for key in (name, *_EVIDENCE_STAND_INS.get(name, ())):
        if text := prose(row.get(key), 2000):
            return text
    return ""


def detail(record: Record, checked: Sequence[str]) -> Detail:
    """Returns what a card's page shows beyond its title and summary."""
    if record.keys().isdisjoint({"evidence", "sources", *CAVEAT_KINDS, *FACTS}):
        return NO_DETAIL
    return Detail(
        caveats=_caveats(record),
        evidence=tuple(_evidence(evidence_row(row), checked) for row in _rows(record.get("evidence"))),
        sources=tuple(_reference(row) for row in _rows(record.get("sources"))),
        facts=_facts(record),
    )


def _reference(row: Record) -> Reference:
    title = prose(row.get("title"), 300)
    url = web_url(as_text(row.get("url")))
    return Reference(title, url, as_text(row.get("checked")))


def _facts(record: Record) -> tuple[tuple[str, str], ...]:
    texts = {name: prose(record.get(name), 2000) for name in FACTS}
    return tuple((name, text) for name, text in texts.items() if text)


def _caveats(record: Record) -> tuple[Caveat, ...]:
    return tuple(
        Caveat(prose(text, 2000), kind)
        for key, kind in CAVEAT_KINDS.items()
        for text in several(record.get(key), "\n")
    )


def _evidence(row: dict[str, Any], checked: Sequence[str]) -> Evidence:
    if row["trust"].endswith(_CONFIDENCE_MARK):
        row["confidence"] = row.pop("trust").removesuffix(_CONFIDENCE_MARK)
    evidence = Evidence(**row)
    listed = comparable(evidence.trust) in map(comparable, checked)
    if listed == evidence.checked:
        return evidence
    return replace(evidence, listed_as_checked=listed)


def _rows(value: Any) -> list[Record]:
    if not isinstance(value, list):
        return []
    return [row for row in value if row and isinstance(row, Mapping)]
