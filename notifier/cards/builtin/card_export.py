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
    """The text of a file with these cards."""
    match form:
        case "json":
            return json.dumps(cards, indent=2, ensure_ascii=False) + "\n"
        case "jsonl":
            return "".join(json.dumps(card, ensure_ascii=False) + "\n" for card in cards)
        case "yaml":
            return yaml.safe_dump(cards, allow_unicode=True, sort_keys=False)
        case "csv":
            columns = list(dict.fromkeys(["id", "title", "status", *(key for card in cards for key in card)]))
            text = io.StringIO()
            rows = [columns, *([card.get(key, _BLANK.get(key, "")) for key in columns] for card in cards)]
            csv.writer(text, lineterminator="\n").writerows([_cell(value) for value in row] for row in rows)
            return text.getvalue()


def _cell(value: object) -> str:
    return defuse(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
