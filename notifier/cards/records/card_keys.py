"""Brings a card, under whichever key names it came, into the form that the built-in ledger stores."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from notifier.cards.records.card_parts import CAVEAT_KINDS, as_text, evidence_row, several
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
    """The card under our own keys, with its lists gathered.

    `mapped` are the values that a mapping gives, for which nothing stands in. A record that is already normal
    comes back unchanged. Raises InvalidInput.
    """
    card, mapped = keyed(raw), mapped or {}
    published = as_text(card.get("published") or card.get("published?"))
    if fold(published) in NO:  # Jekyll's way to say it
        card["draft"] = "true"
    elif is_unknown(published):
        card["draft"] = published
    card |= mapped
    for key, others in STAND_INS.items():
        if card.get(key) or key in mapped:
            continue
        for other in others:
            if card.get(other):
                card[key] = card[other]
                break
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
    lists = {
        "topics": several(card.pop("topics"), topic_separator) if "topics" in card else [],
        **_take_caveats(card),
        "sources": [_source(row, read_date) for row in _take_rows(card, _SOURCES)],
        "evidence": [_evidence(row, read_date) for row in _take_rows(card, _EVIDENCE)],
    }
    return card | {key: values for key, values in lists.items() if values}


def check_watchable(card: Mapping[str, Any], watch: Sequence[str]) -> None:
    """Raises InvalidInput if a watched value holds records, whose changes no line of a mail could tell."""
    for name in watch:
        value = card.get(name)
        if isinstance(value, dict) or (
            isinstance(value, list) and not all(isinstance(one, str) for one in value)
        ):
            raise InvalidInput(
                f'its "{name}" is nested, and so cannot be watched.',
                f'Make a card of each record in it with records = "{name}", and watch '
                "one of their keys. Or pick one value in [ledger.fields].",
                name,
                hint="As options, those are --records and --field.",
            )


def from_json(given: Mapping[str, Any], name: str) -> dict[str, Any]:
    """One card as a program sends it. `name` tells which in an error. Raises InvalidInput."""
    try:
        card = normalise({key: as_tree(value, name) for key, value in given.items()})
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error.cause}", error.fix) from None
    return card | {"id": check_id(as_text(card.get("id")), name)}


def keyed(raw: Mapping[str, Tree]) -> dict[str, Any]:
    """The record with its keys spelled as column names. Raises InvalidInput if two then clash."""
    card: dict[str, Any] = {}
    for key, value in raw.items():
        name, value = key_name(key), value.strip() if isinstance(value, str) else value
        if name in card and card[name] != value:
            raise InvalidInput(f'two of its keys read as "{name}".', "Remove one.", name)
        if name:
            card[name] = value
    return card


@lru_cache(maxsize=1024, typed=True)
def key_name(key: str) -> str:
    """Returns a record's key as a column's name. The same few keys come in every record."""
    return column_name(as_text(key))


def _take_caveats(card: dict[str, Any]) -> dict[str, list[str]]:
    """Removes the card's caveats, and returns them as a list of texts for each kind's key."""
    found = {key: list(_statements(card.pop(key, ""))) for key in CAVEAT_KINDS}
    found["caveats"] += found.pop("caveat")
    return found


def _take_rows(card: dict[str, Any], keys: Sequence[str]) -> list[Tree]:
    """Removes these keys from the card, and returns their rows."""
    return [row for key in keys if key in card for row in _rows(card.pop(key))]


def _rows(value: Tree) -> list[Tree]:
    if isinstance(value, str):
        return list(several(value, "\n"))
    return [row for row in (value if isinstance(value, list) else [value]) if row]


def _statements(value: Tree) -> Iterator[str]:
    for row in _rows(value):
        if isinstance(row, dict):
            # Unquoted in YAML, "- Does not measure: risk" is a table with one key.
            said = row.get("statement") or row.get("claim") or row.get("text")
            row = said or "; ".join(f"{key}: {as_text(text)}" for key, text in row.items())
        yield as_text(row)


def _source(row: Tree, read_date: Callable[[str], str]) -> dict[str, str]:
    if not isinstance(row, dict):
        text = as_text(row)
        return {"url" if text.startswith(("http://", "https://")) else "title": text}
    fields = keyed(row)
    checked = as_text(fields.get("checked") or fields.get("checked_at") or fields.get("accessed"))
    source = {
        "title": as_text(fields.get("title") or fields.get("name")),
        "url": as_text(fields.get("url") or fields.get("link")),
        "checked": checked and read_date(checked),
    }
    return {key: value for key, value in source.items() if value}


def _evidence(row: Tree, read_date: Callable[[str], str]) -> dict[str, str]:
    fields = evidence_row(keyed(row) if isinstance(row, dict) else {"statement": row})
    return {
        key: read_date(value) if key in ("date", "released") else value
        for key, value in fields.items()
        if value
    }
