"""Writes the built-in ledger in the formats that the importer reads."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import yaml

from notifier.core.files.safe_cells import defuse

Format = Literal["json", "jsonl", "yaml", "csv"]
# A blank cell there would be read as an unticked box.
_BLANK = {"published": "true"}


def export(cards: Sequence[Mapping[str, Any]], form: Format) -> str:
    """Returns the text of a file with these cards."""
    match form:
        case "json":
            return json.dumps(cards, indent=2, ensure_ascii=False) + "\n"
        case "jsonl":
            return "".join(json.dumps(card, ensure_ascii=False) + "\n" for card in cards)
        case "yaml":
            return yaml.safe_dump(cards, allow_unicode=True, sort_keys=False)
        case "csv":
            return _as_csv(cards)


def _as_csv(cards: Sequence[Mapping[str, Any]]) -> str:
    keys = [key for card in cards for key in card]
    columns = list(dict.fromkeys(["id", "title", "status", *keys]))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    for card in cards:
        values = [card.get(key, _BLANK.get(key, "")) for key in columns]
        writer.writerow(map(_cell, values))
    return text.getvalue()


def _cell(value: object) -> str:
    if isinstance(value, str):
        return defuse(value)
    return json.dumps(value, ensure_ascii=False)
