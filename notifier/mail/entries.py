"""An item as mail and pages show it, and the subject and preheader that tell its news."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from notifier.common.text import count, listing, shorten
from notifier.domain.cards import Change, News
from notifier.mail import wording

_TITLE_IN_SUBJECT = 110


@dataclass(frozen=True)
class Notice:
    """A dated correction or withdrawal."""

    id: int
    at: datetime
    note: str
    withdrawn: bool


@dataclass(frozen=True)
class Entry:
    """An item in words, with its link and corrections. Templates know it as `item`."""

    card_id: str
    kind: Literal["created", "changed"]
    title: str
    changes: tuple[Change, ...]
    summary: str
    url: str
    topics: tuple[str, ...]
    caveat: str
    evidence: str
    note: str
    # The card's own `url`, or else our page for it.
    link: str
    # The items that it stands for: none in a draft, and perhaps several in a roundup.
    item_ids: tuple[int, ...] = ()
    notices: tuple[Notice, ...] = ()
    # Random and lasting, for feeds.
    uid: str = ""

    @classmethod
    def of(cls, news: News, link: str, **stored: Any) -> "Entry":
        """Words the facts in `news`. `stored` gives `item_ids`, `notices` and `uid`."""
        caveat = wording.caveat_line(news.caveat, alone=True) if news.caveat else ""
        evidence = wording.evidence_line(news.evidence) if news.evidence else ""
        return cls(**{**vars(news), "caveat": caveat, "evidence": evidence}, link=link, **stored)

    @property
    def withdrawn(self) -> bool:
        return any(notice.withdrawn for notice in self.notices)


def subject_for(news: Sequence[News | Entry], main_field: str) -> str:
    """The subject for these items when no editor wrote one. It is blank if there are none."""
    if len(news) == 1:
        return headline(news[0], main_field)
    created = sum(item.kind == "created" for item in news)
    amounts = ((created, "new card"), (len(news) - created, "status change"))
    return " and ".join(count(number, noun) for number, noun in amounts if number)


def headline(news: News | Entry, main_field: str) -> str:
    """One item's news in a line. A change to `main_field` needs no label: "HELM is now Solid"."""
    title = shorten(news.title, _TITLE_IN_SUBJECT)
    if news.kind == "created":
        return f"New: {title}"
    first, *others = news.changes
    value = shorten(first.path[-1], 60)
    line = (
        f"{title} is now {value}" if first.field == main_field else f"{title}: {first.label} is now {value}"
    )
    return f"{line}, and {count(len(others), 'more change')}" if others else line


def preheader_for(news: Sequence[News | Entry], intro: str) -> str:
    """What an inbox shows after the subject, so it adds to the subject rather than repeating it."""
    if intro:
        line = intro
    elif len(news) > 1:
        line = listing([item.title for item in news], limit=3)
    else:
        moves = (f"{change.label}: {' → '.join(change.path)}" for item in news for change in item.changes)
        line = "".join(item.summary for item in news) or ", ".join(moves)
    return shorten(" ".join(line.split()), 140)
