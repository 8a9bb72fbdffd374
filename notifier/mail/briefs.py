"""Items in brief: enough to choose and group them, so that of a large digest only what is shown is worded."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from notifier.core.card_facts import ItemKind, News
from notifier.core.text import comparable
from notifier.mail.entries import Entry


class Brief(NamedTuple):
    """The few facts of an item by which it is chosen and grouped."""

    card_id: str
    topics: tuple[str, ...]
    kind: ItemKind
    section_id: int
    # Equal for like news: the first field that changed and its new value, or blanks.
    move: tuple[str, str]
    # An editor has featured it, or given it a note or a correction.
    has_words: bool
    # `make(source)` gives the whole entry.
    make: Callable[[Any], Entry]
    source: Any

    @property
    def created(self) -> bool:
        return self.kind == "created"

    @property
    def only_results(self) -> bool:
        """Whether it has nothing but results, not even a note."""
        if self.kind != "changed" or self.has_words:
            return False
        changed_field, _ = self.move
        return not changed_field

    def entry(self) -> Entry:
        return self.make(self.source)


def of(news: News | Entry, make: Callable[[Any], Entry], source: object, *, corrected: bool = False) -> Brief:
    """Returns the brief of this news, whose whole entry `make(source)` will give.

    `source` is whatever the caller needs for that, such as the stored JSON. `corrected` says that an editor
    has added a notice to the item, which corrects or withdraws it.
    """
    move = ("", "")
    if news.kind == "changed" and news.changes:
        move = _move(news.changes[0].field, news.changes[0].new)
    return Brief(
        card_id=news.card_id,
        topics=_shared(news.topics),
        kind=news.kind,
        section_id=news.section_id,
        move=move,
        has_words=corrected or _has_editors_words(news),
        make=make,
        source=source,
    )


def entries(briefs: Sequence[Brief]) -> list[Entry]:
    return [one.entry() for one in briefs]


def _has_editors_words(news: News | Entry) -> bool:
    return bool(news.note) or news.kind == "featured"


@lru_cache(maxsize=1024)
def _move(field: str, new: str) -> tuple[str, str]:
    """Returns a brief's `move`. The cache lets all items with like news share one tuple."""
    return field, comparable(new)


@lru_cache(maxsize=1024)
def _shared(topics: tuple[str, ...]) -> tuple[str, ...]:
    """Returns one tuple for all equal ones, so that a large digest keeps each only once."""
    return topics
