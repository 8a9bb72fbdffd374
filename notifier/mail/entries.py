"""An item as mail and pages show it, and the subject and preheader that tell its news."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from notifier.common.text import count, listing, shorten
from notifier.domain.cards import News

_TITLE_IN_SUBJECT = 110


@dataclass(frozen=True)
class Notice:
    """A dated correction or withdrawal."""

    id: int
    at: datetime
    note: str
    withdrawn: bool


@dataclass(frozen=True, eq=False)
class Entry:
    """Templates read the fields of `news` straight from the entry: `item.title`, `item.changes`."""

    news: News
    link: str
    # The items that it stands for: none in a draft, and perhaps several in a roundup.
    item_ids: tuple[int, ...] = ()
    notices: tuple[Notice, ...] = ()
    # Random and lasting, for feeds.
    uid: str = ""

    def __getattr__(self, name: str) -> Any:
        return getattr(self.news, name)

    @property
    def withdrawn(self) -> bool:
        return any(notice.withdrawn for notice in self.notices)


def subject_for(news: Sequence[News], main_field: str) -> str:
    if len(news) == 1:
        return headline(news[0], main_field)
    created = sum(item.kind == "created" for item in news)
    amounts = ((created, "new card"), (len(news) - created, "status change"))
    return " and ".join(count(number, noun) for number, noun in amounts if number)


def headline(news: News, main_field: str) -> str:
    title = shorten(news.title, _TITLE_IN_SUBJECT)
    if news.kind == "created":
        return f"New: {title}"
    first, *others = news.changes
    value = shorten(first.path[-1], 60)
    line = (
        f"{title} is now {value}" if first.field == main_field else f"{title}: {first.label} is now {value}"
    )
    return f"{line}, and {count(len(others), 'more change')}" if others else line


def preheader_for(news: Sequence[News], intro: str) -> str:
    """What an inbox shows after the subject, so it adds to the subject rather than repeating it."""
    if intro:
        line = intro
    elif len(news) > 1:
        line = listing([item.title for item in news], limit=3)
    else:
        moves = (f"{change.label}: {' → '.join(change.path)}" for item in news for change in item.changes)
        line = "".join(item.summary for item in news) or ", ".join(moves)
    return shorten(" ".join(line.split()), 140)
