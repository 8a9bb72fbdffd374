"""Items in brief: enough to choose and group them, so that of a large digest only what is shown is worded."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from notifier.core.card_facts import News
from notifier.core.text import comparable
from notifier.mail.entries import Entry


class Brief(NamedTuple):
    card_id: str
    topics: tuple[str, ...]
    created: bool
    # Equal for like news: the first field that changed and its new value, or blanks.
    move: tuple[str, str]
    # It has an editor's note or a correction.
    has_words: bool
    # `make(source)` gives the whole entry.
    make: Callable[[Any], Entry]
    source: Any

    def entry(self) -> Entry:
        return self.make(self.source)


def of(news: News | Entry, make: Callable[[Any], Entry], source: object, *, corrected: bool = False) -> Brief:
    created = news.kind == "created"
    move = _move(news.changes[0].field, news.changes[0].new) if news.changes and not created else ("", "")
    return Brief(
        news.card_id, _shared(news.topics), created, move, bool(news.note) or corrected, make, source
    )


def entries(briefs: Sequence[Brief]) -> list[Entry]:
    return [one.entry() for one in briefs]


@lru_cache(maxsize=1024)
def _move(field: str, new: str) -> tuple[str, str]:
    return field, comparable(new)


@lru_cache(maxsize=1024)
def _shared(topics: tuple[str, ...]) -> tuple[str, ...]:
    return topics
