"""A draft as a page showed it, and the ways in which two such views differ. Pure."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from notifier.core.editor_texts import TextKey
from notifier.digests.drafts.draft import Draft
from notifier.digests.drafts.item_making import DraftItem

# Stands among the texts for the topics to which a letter is addressed.
TOPICS = "topics"


class DifferenceKind(StrEnum):
    """The ways in which a draft can change. The values are stored."""

    ADDED = "added"
    CHANGED = "changed"
    REWORDED = "reworded"
    GONE = "gone"
    TEXT = "text"
    ORDER = "order"


class Difference(NamedTuple):
    """One thing that has changed between two views of a draft."""

    kind: DifferenceKind
    # A card's id, or for a text the name of its field.
    about: str = ""

    @classmethod
    def of_text(cls, key: TextKey) -> "Difference":
        """Returns the difference that a new version of this text makes."""
        if key.card_id:
            return cls(DifferenceKind.REWORDED, key.card_id)
        return cls(DifferenceKind.TEXT, key.field)


ORDER = Difference(DifferenceKind.ORDER)


class ShownItem(NamedTuple):
    """An item as a page showed it. The marks are those of `DraftItem`."""

    mark: str
    values_mark: str
    section_id: int

    @classmethod
    def of(cls, item: DraftItem) -> "ShownItem":
        return cls(mark=item.mark, values_mark=item.values_mark, section_id=item.news.section_id)


@dataclass(frozen=True)
class ShownDraft:
    """A draft in hashes, small enough for a page's form to carry back. With the id 0 it is no draft."""

    id: int = 0
    # By the name of each field, but for the notes.
    texts: dict[str, str] = field(default_factory=dict)
    # Each section's id, and whether it is for items. This and `items`, by card id, are in the draft's order.
    sections: dict[str, bool] = field(default_factory=dict)
    items: dict[str, ShownItem] = field(default_factory=dict)

    @classmethod
    def of(cls, draft: Draft) -> "ShownDraft":
        texts = {key.field: _hash(text) for key, text in draft.texts.items() if not key.card_id}
        return cls(
            id=draft.id,
            texts=texts | {TOPICS: _hash(repr(draft.topics))},
            sections={str(section.id): section.for_items for section in draft.sections},
            items={item.card_id: ShownItem.of(item) for item in draft.items},
        )

    def dump(self) -> str:
        """Returns the text that a form carries, and that `load` reads."""
        rows = [
            f"{one.mark} {one.values_mark} {one.section_id} {card_id}" for card_id, one in self.items.items()
        ]
        return "\t".join([json.dumps([self.id, self.texts, self.sections]), *rows])

    @classmethod
    def load(cls, text: str) -> "ShownDraft":
        """Reads what `dump` gave. Anything else gives the page of no draft."""
        head, *rows = text.split("\t")
        try:
            draft_id, texts, sections = json.loads(head)
            items = {}
            for row in rows:
                mark, values_mark, section_id, card_id = row.split(" ", 3)
                items[card_id] = ShownItem(mark, values_mark, int(section_id))
            return cls(id=int(draft_id), texts={**texts}, sections={**sections}, items=items)
        except (ValueError, TypeError, OverflowError, RecursionError):
            return cls()

    def values_mark(self, card_id: str) -> str:
        """Returns the mark of the values that the page showed for a card, or "" if it had no such item."""
        item = self.items.get(card_id)
        return item.values_mark if item else ""

    def with_own_edits(self, keys: Collection[TextKey], now: "ShownDraft") -> "ShownDraft":
        """Returns what this page shows once these texts, which were typed into it, are saved."""
        texts, items = dict(self.texts), dict(self.items)
        for key in keys:
            if key.field in now.texts:
                texts[key.field] = now.texts[key.field]
            elif key.card_id in items and self.values_mark(key.card_id) == now.values_mark(key.card_id):
                items[key.card_id] = items[key.card_id]._replace(mark=now.items[key.card_id].mark)
        return replace(self, texts=texts, items=items)

    def differences(self, later: "ShownDraft") -> set[Difference]:
        """Returns the ways in which `later` differs."""
        found = {
            Difference(DifferenceKind.GONE, card_id) for card_id in self.items.keys() - later.items.keys()
        }
        for card_id, item in later.items.items():
            if card_id not in self.items:
                found.add(Difference(DifferenceKind.ADDED, card_id))
            elif item.values_mark != self.items[card_id].values_mark:
                found.add(Difference(DifferenceKind.CHANGED, card_id))
            elif item.mark != self.items[card_id].mark:
                found.add(Difference(DifferenceKind.REWORDED, card_id))
        for name in self.texts.keys() | later.texts.keys():
            if self.texts.get(name) != later.texts.get(name):
                found.add(Difference(DifferenceKind.TEXT, name))
        if self._order_among(later) != later._order_among(self):
            found.add(ORDER)
        return found

    def _order_among(self, other: "ShownDraft") -> list[tuple[str, int]]:
        """Returns the order of the sections and items that `other` has too."""
        sections = [(key, for_items) for key, for_items in self.sections.items() if key in other.sections]
        items = [(card_id, item.section_id) for card_id, item in self.items.items() if card_id in other.items]
        return [*sections, *items]


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
