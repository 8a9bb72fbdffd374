"""An item as mail and pages show it, and the subject and preheader that tell its news."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from notifier.core.card_facts import DEFAULT_STATUS, Change, ItemKind, News, ResultNews
from notifier.core.language.words import Words
from notifier.core.sections import NO_SECTION
from notifier.core.text import shorten
from notifier.mail import wording

# About what an inbox shows of a subject. A title gives way to what happened, but keeps a few words.
SUBJECT_LENGTH = 70
_LEAST_OF_A_TITLE = 24
_LONGEST_VALUE = 30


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
    kind: ItemKind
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
    results: tuple[ResultNews, ...] = ()
    more_results: int = 0
    section_id: int = NO_SECTION
    # Random and lasting, for feeds.
    uid: str = ""

    @classmethod
    def of(cls, news: News, link: str, words: Words, **stored: Any) -> "Entry":
        """Returns the facts of `news` in words. `stored` gives `item_ids`, `notices` and `uid`."""
        fields: dict[str, Any] = vars(news) | {"caveat": "", "evidence": ""}
        if news.caveat:
            fields["caveat"] = wording.caveat_line(news.caveat, words, alone=True)
        if news.evidence:
            fields["evidence"] = wording.evidence_line(news.evidence, words)
        fields["changes"] = tuple(_worded(change, words) for change in news.changes)
        return cls(**fields, link=link, **stored)

    @property
    def facts(self) -> tuple[Change, ...]:
        """Its `changes`, less the status of a card that has none of its own."""
        return tuple(change for change in self.changes if change.old or change.new != DEFAULT_STATUS)

    @property
    def withdrawn(self) -> bool:
        return any(notice.withdrawn for notice in self.notices)


def subject_for(
    lead: News | Entry | None, size: int, main_field: str, words: Words, length: int = SUBJECT_LENGTH
) -> str:
    """Returns the subject for `size` items of which `lead` is the first, when no editor wrote one."""
    if lead is None:
        return ""
    with_title = partial(_subject, lead, size=size, main_field=main_field, words=words)
    room = length - len(with_title(""))
    return with_title(shorten(lead.title, max(room, _LEAST_OF_A_TITLE)))


def headline(news: News | Entry, main_field: str, words: Words) -> str:
    """Returns one item's news in a line, with its whole title."""
    return _subject(news, news.title, size=1, main_field=main_field, words=words)


def _subject(news: News | Entry, title: str, *, size: int, main_field: str, words: Words) -> str:
    lead = _lead(news, words.isolated(title), main_field=main_field, words=words)
    if size > 1:
        # Translators: %(lead)s is a headline, such as "HELM is now Solid".
        return words.ngettext("%(lead)s, and %(num)s more", "%(lead)s, and %(num)s more", size - 1, lead=lead)
    others = len(news.changes) - 1
    if news.results:
        others += 1
    if news.kind != "changed" or others < 1:
        return lead
    return words.ngettext(
        "%(lead)s, and %(num)s more change", "%(lead)s, and %(num)s more changes", others, lead=lead
    )


def preheader_for(first: Sequence[Entry], size: int, intro: str, words: Words) -> str:
    """Returns the line that an inbox shows after the subject, which it adds to rather than repeats.

    `first` are the first four of `size` items.
    """
    if intro or not first:
        line = intro
    elif size > 1:
        line = words.listing([entry.title for entry in first[1:]], limit=3, of=size - 1)
    else:
        line = first[0].summary or moves(first[0], words)
    return shorten(" ".join(line.split()), 140)


def moves(entry: Entry, words: Words, unlabelled: str = "") -> str:
    """Returns all that happened to a card, in a line. The field `unlabelled` is shown without its name."""
    parts = []
    for change in entry.facts:
        path = f" {words.arrow} ".join(map(words.isolated, change.path))
        if change.field == unlabelled:
            parts.append(path)
        else:
            parts.append(words.gettext("%(label)s: %(value)s", label=change.label, value=path))
    if entry.results:
        parts.append(_results(entry, words))
    return " · ".join(parts)


def _lead(news: News | Entry, title: str, *, main_field: str, words: Words) -> str:
    """Returns the first of an item's news. A change to `main_field` has no label: "HELM is now Solid"."""
    if news.kind == "created":
        return words.gettext("New: %(title)s", title=title)
    if news.kind == "featured":
        # Translators: the subject for a card that an editor shows although it has no news.
        return words.gettext("In focus: %(title)s", title=title)
    if not news.changes:
        return words.gettext("%(label)s: %(value)s", label=title, value=_results(news, words))
    first = _worded(news.changes[0], words)
    value = words.isolated(shorten(first.path[-1], _LONGEST_VALUE))
    if first.field == main_field:
        return words.gettext("%(title)s is now %(value)s", title=title, value=value)
    return words.gettext("%(title)s: %(label)s is now %(value)s", title=title, label=first.label, value=value)


def _results(news: News | Entry, words: Words) -> str:
    number = len(news.results) + news.more_results
    newly_checked = sum(one.newly_checked for one in news.results)
    are_of_both_kinds = 0 < newly_checked < len(news.results)
    if are_of_both_kinds or news.more_results:
        return words.ngettext(
            "%(num)s new or newly checked result", "%(num)s new or newly checked results", number
        )
    if newly_checked:
        return words.ngettext("%(num)s result is now checked", "%(num)s results are now checked", number)
    return words.ngettext("%(num)s new result", "%(num)s new results", number)


def _worded(change: Change, words: Words) -> Change:
    path = tuple(wording.value(one, words) for one in change.path)
    return replace(change, label=wording.label(change.label, words), path=path)
