"""Brings a card, under whichever key names it came, into the form that the built-in ledger stores."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from notifier.cards.records.card_parts import CAVEAT_KINDS, as_text, evidence_row, first_given, several
from notifier.cards.records.unknown_values import is_unknown
from notifier.config.settings import TRANSLATED_DRAFT
from notifier.core.card_facts import check_id
from notifier.core.errors import InvalidInput
from notifier.core.files.documents import Tree, as_tree
from notifier.core.files.table_files import column_name
from notifier.core.text import NO, fold

# A key, then the others that stand in for it. Those stay on the card too, and can be watched.
STAND_INS = {
    "id": ("slug",),
    "title": ("name",),
    "summary": ("description", "one_line_summary", "blurb", "excerpt"),
    "url": ("link", "permalink"),
    "topics": ("topic", "category", "categories", "capability"),
    "draft": ("draft?", "is_draft", "isdraft", *TRANSLATED_DRAFT),
    "unique": ("what_is_unique", "whats_unique", "what's_unique"),
    "compares": ("how_it_compares", "comparison"),
}
# These are gathered into one list each.
_SOURCES = ("sources", "primary_sources", "secondary_sources", "references")
_EVIDENCE = ("evidence", "atomic_facts")
LISTS = ("topics", *CAVEAT_KINDS, *_SOURCES, *_EVIDENCE)


def normalise(
    raw: Mapping[str, Tree],
    mapped: Mapping[str, Tree] | None = None,
    read_date: Callable[[str], str] = str,
    topic_separator: str = ",",
) -> dict[str, Any]:
    """Returns the card under our own keys, with its lists gathered.

    `mapped` are the values that a mapping gives, for which nothing stands in. A record that is already normal
    comes back unchanged. Raises InvalidInput.
    """
    card = keyed(raw)
    mapped = mapped or {}
    published = as_text(card.get("published") or card.get("published?"))
    if fold(published) in NO:  # Jekyll's way to say it
        card["draft"] = "true"
    elif is_unknown(published):
        card["draft"] = published
    card |= mapped
    _fill_from_stand_ins(card, mapped)
    card.pop("topic", None)
    for key in ("id", "title", "status"):
        if not isinstance(card.get(key, ""), str):
            raise InvalidInput(
                f"its {key} is a list or a table.",
                "Give one value, or reach the records in it with `records`.",
                key,
            )
    if card.get("last_verified"):
        card["last_verified"] = read_date(as_text(card["last_verified"]))
    topics = []
    if "topics" in card:
        topics = several(card.pop("topics"), topic_separator)
    lists = {
        "topics": topics,
        **_take_caveats(card),
        "sources": [_source(row, read_date) for row in _take_rows(card, _SOURCES)],
        "evidence": [_evidence(row, read_date) for row in _take_rows(card, _EVIDENCE)],
    }
    return card | {key: values for key, values in lists.items() if values}


def check_watchable(card: Mapping[str, Any], watch: Sequence[str]) -> None:
    """Raises InvalidInput if a watched value holds records, whose changes no line of a mail could tell."""
    for name in watch:
        if _is_nested(card.get(name)):
            raise InvalidInput(
                f'its "{name}" is nested, and so cannot be watched.',
                f'Make a card of each record in it with records = "{name}", and watch '
                "one of their keys. Or pick one value in [ledger.fields].",
                name,
                hint="As options, those are --records and --field.",
            )


def from_json(given: Mapping[str, Any], name: str) -> dict[str, Any]:
    """Returns a card that a program has sent, normalised. Raises InvalidInput, which calls it `name`."""
    try:
        card = normalise({key: as_tree(value, name) for key, value in given.items()})
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error.cause}", error.fix) from None
    return card | {"id": check_id(as_text(card.get("id")), name)}


def keyed(raw: Mapping[str, Tree]) -> dict[str, Any]:
    """Returns the record with its keys spelled as column names. Raises InvalidInput if two then clash."""
    card: dict[str, Any] = {}
    for key, given in raw.items():
        name = key_name(key)
        value = given.strip() if isinstance(given, str) else given
        if name in card and card[name] != value:
            raise InvalidInput(f'two of its keys read as "{name}".', "Remove one.", name)
        if name:
            card[name] = value
    return card


@lru_cache(maxsize=1024, typed=True)
def key_name(key: str) -> str:
    """Returns a record's key as a column's name. The same few keys come in every record."""
    return column_name(as_text(key))


def _fill_from_stand_ins(card: dict[str, Any], mapped: Mapping[str, Tree]) -> None:
    """Gives each of our keys that is blank, and not mapped, the first value among its stand-ins."""
    for key, others in STAND_INS.items():
        if card.get(key) or key in mapped:
            continue
        for other in others:
            if card.get(other):
                card[key] = card[other]
                break


def _is_nested(value: Any) -> bool:
    if isinstance(value, list):
        return not all(isinstance(one, str) for one in value)
    return isinstance(value, dict)


def _take_caveats(card: dict[str, Any]) -> dict[str, list[str]]:
    """Removes the card's caveats, and returns them as a list of texts for each kind's key."""
    found = {key: list(map(_statement, _rows(card.pop(key, "")))) for key in CAVEAT_KINDS}
    found["caveats"] += found.pop("caveat")
    return found


def _take_rows(card: dict[str, Any], keys: Sequence[str]) -> list[Tree]:
    """Removes these keys from the card, and returns their rows."""
    return [row for key in keys if key in card for row in _rows(card.pop(key))]


def _rows(value: Tree) -> list[Tree]:
    if isinstance(value, str):
        return list(several(value, "\n"))
    rows = value if isinstance(value, list) else [value]
    return [row for row in rows if row]


def _statement(row: Tree) -> str:
    if not isinstance(row, dict):
        return as_text(row)
    if said := first_given(row, "statement", "claim", "text"):
        return as_text(said)
    # Unquoted in YAML, "- Does not measure: risk" is a table with one key.
    return as_text("; ".join(f"{key}: {as_text(text)}" for key, text in row.items()))


def _source(row: Tree, read_date: Callable[[str], str]) -> dict[str, str]:
    if not isinstance(row, dict):
        text = as_text(row)
        if text.startswith(("http://", "https://")):
            return {"url": text}
        return {"title": text}
    fields = keyed(row)
    source = {
        "title": as_text(first_given(fields, "title", "name")),
        "url": as_text(first_given(fields, "url", "link")),
    }
    if checked := as_text(first_given(fields, "checked", "checked_at", "accessed")):
        source["checked"] = read_date(checked)
    return {key: value for key, value in source.items() if value}


def _evidence(row: Tree, read_date: Callable[[str], str]) -> dict[str, str]:
    if not isinstance(row, dict):
        row = {"statement": row}
    fields = {key: value for key, value in evidence_row(keyed(row)).items() if value}
    dates = {key: read_date(value) for key, value in fields.items() if key in ("date", "released")}
    return fields | dates
