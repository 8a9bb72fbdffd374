"""Shows new results together, in a table for each subject.

Rows keep the digest's order, and are never ranked.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from notifier.core.card_facts import ResultNews
from notifier.core.language.words import Words
from notifier.core.text import comparable, natural_key
from notifier.mail import wording
from notifier.mail.entries import Entry

Result = tuple[Entry, ResultNews]


@dataclass(frozen=True)
class Row:
    """One score on one card. `about` has those details, such as the source, in which the rows differ."""

    item: Entry
    score: str
    about: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """The results of one subject. `about` has what all its rows share."""

    subject: str
    about: tuple[str, ...]
    rows: tuple[Row, ...]


def tables(results: Sequence[Result], words: Words) -> list[Table]:
    """Returns a table for each subject, in alphabetical order."""
    by_subject: dict[str, list[Result]] = {}
    for entry, news in results:
        by_subject.setdefault(comparable(news.result.subject), []).append((entry, news))
    found = []
    for key in sorted(by_subject, key=natural_key):
        _, first = by_subject[key][0]
        found.append(table_of(first.result.subject, by_subject[key], words))
    return found


def table_of(subject: str, results: Sequence[Result], words: Words) -> Table:
    """Returns the table for a subject's one or more results. What all rows would say stands above them."""
    # Every result has the same parts in the same order, so they can be compared as columns.
    described = [wording.result_parts(news, words) for _, news in results]
    is_shared = [len(set(column)) == 1 for column in zip(*described, strict=True)]

    def chosen(parts: Sequence[str], *, shared: bool) -> tuple[str, ...]:
        return tuple(part for part, same in zip(parts, is_shared, strict=True) if part and same == shared)

    rows = tuple(
        Row(item=entry, score=news.result.score_with_unit, about=chosen(parts, shared=False))
        for (entry, news), parts in zip(results, described, strict=True)
    )
    heading = subject or words.gettext("subject not stated")
    return Table(subject=heading, about=chosen(described[0], shared=True), rows=rows)
