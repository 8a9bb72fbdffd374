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
    """Any column's value as one line of text, the same whichever database it came from."""
    match value:
        case str():
            return one_line(value)
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float() | Decimal():
            return "" if value != value else format(Decimal(str(value)).normalize(), "f")
        case bytes() | bytearray() | memoryview():
            return _binary(bytes(value))
        case datetime():
            return str(value.date() if value.time() == time() else value)
        case list() | tuple():
            if depth > 4 * MOST_DEPTH:  # Python's own limit differs between its versions
                raise RecursionError
            return ", ".join(filter(None, (as_text(one, depth + 1) for one in value)))
        case dict():
            return one_line(json.dumps(value, ensure_ascii=False, sort_keys=True, default=str))
    return one_line(str(value))


def topics(record: Record, separator: str) -> list[str]:
    """Returns the record's topics, each once however it is spelled."""
    names = [shorten(name, 100) for name in several(record.get("topics") or record.get("topic"), separator)]
    return list({fold(name): name for name in names}.values())


def _binary(value: bytes) -> str:
    if len(value) == 1 and value[0] < 32:  # MySQL's BIT
        return str(value[0])
    try:
        text = value.decode()
    except UnicodeError:
        return value.hex()
    return one_line(text) if "".join(text.split()).isprintable() else value.hex()


def prose(value: Any, limit: int) -> str:
    """Returns a value as text for readers, without campaign parameters in its links."""
    return shorten(without_campaigns(as_text(value)), limit) if value is not None else ""


def link(card_id: str, given: str, pattern: str) -> str:
    """Returns the link that is `given`, or else the one that `ledger.url_pattern` makes, or "" for none."""
    if url := web_url(given):
        return url
    if not pattern or ("{url}" in pattern and (not given or ":" in given)):
        return ""
    return web_url(
        pattern.replace("{id}", quote(card_id)).replace("{url}", quote(given.lstrip("/"), "/%#?=&"))
    )


def several(value: Any, separator: str) -> list[str]:
    """A list, a JSON array in a text column, or text with separators."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            value = str(value)
    if isinstance(value, str) and separator:
        value = value.split(separator)
    return list(filter(None, map(as_text, value if isinstance(value, list | tuple) else [value])))


def evidence_row(row: Record) -> dict[str, str]:
    """One result or statement under our own keys, each as text."""
    found = {
        column.name: next(filter(None, (prose(row.get(key), 2000) for key in keys)), "")
        for column in fields(Evidence)
        if column.type is str
        for keys in [(column.name, *_EVIDENCE_STAND_INS.get(column.name, ()))]
    }
    if (confidence := found.pop("confidence")) and not found["trust"]:
        found["trust"] = confidence + _CONFIDENCE_MARK
    return {**found, "url": web_url(found["url"])}


def detail(record: Record, checked: Sequence[str]) -> Detail:
    """Returns what a card's page shows beyond its title and summary."""
    if record.keys().isdisjoint({"evidence", "sources", *CAVEAT_KINDS, *FACTS}):
        return NO_DETAIL
    return Detail(
        caveats=_caveats(record),
        evidence=tuple(_evidence(evidence_row(row), checked) for row in _rows(record.get("evidence"))),
        sources=tuple(
            Reference(
                prose(row.get("title"), 300), web_url(as_text(row.get("url"))), as_text(row.get("checked"))
            )
            for row in _rows(record.get("sources"))
        ),
        facts=tuple((name, text) for name in FACTS if (text := prose(record.get(name), 2000))),
    )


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
    return evidence if listed == evidence.checked else replace(evidence, listed_as_checked=listed)


def _rows(value: Any) -> list[Record]:
    return [row for row in value if row and isinstance(row, Mapping)] if isinstance(value, list) else []
