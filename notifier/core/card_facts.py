"""A card's details, and the news about a card. These hold facts only: words are chosen when rendering."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

from notifier.core import result_marks
from notifier.core.errors import InvalidInput
from notifier.core.follows import MAX_NAME, is_card_id
from notifier.core.sections import NO_SECTION
from notifier.core.text import comparable, fold, whole_sentences

# Watched field -> its last known value.
Values = Mapping[str, str | None]
ItemKind = Literal["created", "changed", "featured"]
CaveatKind = Literal["plain", "does_not_measure", "known_gap", "disputed"]

CHECKED = ("checked", "source-checked", "source checked", "source_checked", "verified", "audited")
# With `ledger.watch_evidence`, the key under which a card's values hold `Detail.marks_of_results`.
RESULTS = "(results)"
# A mail's tables have so many rows in all, so no item needs more.
MOST_NAMED_RESULTS = 40
# For a card that has never had a status, and whose record has no key for one. A blank one is no status.
DEFAULT_STATUS = "published"
# A label that this misses is merely followed by "unchecked".
_SAYS_UNCHECKED = re.compile(
    r"\b(?:un-?|(?:needs?|not|awaiting|pending)\b.*)(?:check|verif|audit)", re.IGNORECASE
)
# What gives a score its meaning, where a ledger has it at all.
CONTEXT = ("subject", "scenario", "metric", "release")


@dataclass(frozen=True)
class Evidence:
    """A score, or a statement without one, exactly as the ledger gives it."""

    subject: str = ""
    maker: str = ""
    released: str = ""
    scenario: str = ""
    metric: str = ""
    release: str = ""
    score: str = ""
    unit: str = ""
    statement: str = ""
    source: str = ""
    url: str = ""
    date: str = ""
    trust: str = ""
    confidence: str = ""
    note: str = ""
    # Whether `ledger.checked` lists its trust, where that differs from what CHECKED says.
    listed_as_checked: bool | None = None

    @property
    def checked(self) -> bool:
        return fold(self.trust) in CHECKED if self.listed_as_checked is None else self.listed_as_checked

    @property
    def needs_calling_unchecked(self) -> bool:
        """Whether it is unchecked, and its trust label does not plainly say so itself."""
        return not self.checked and not _SAYS_UNCHECKED.search(self.trust)

    @property
    def identity(self) -> tuple[str, ...]:
        """What it measures. A corrected score or source makes no new result."""
        return tuple(comparable(getattr(self, name)) for name in CONTEXT)

    @property
    def mark(self) -> result_marks.Mark:
        """The short stand-in by which a card's values remember this result."""
        return result_marks.of(self.identity, (self.score, self.date, self.source), checked=self.checked)

    @property
    def score_with_unit(self) -> str:
        unit = "" if self.score.endswith(self.unit) or not self.score else self.unit
        return f"{self.score}{'' if unit in ('', '%') else ' '}{unit}"

    @property
    def is_result(self) -> bool:
        return bool(self.score or not self.statement)

    def gaps(self, columns: Collection[str]) -> list[str]:
        """What a score needs in order to mean something, and lacks, of the columns that its ledger uses."""
        return [name for name in CONTEXT if self.is_result and name in columns and not getattr(self, name)]


@dataclass(frozen=True)
class ResultNews:
    """A result that readers have not been told of, or that was unchecked when they were."""

    result: Evidence
    newly_checked: bool


@dataclass(frozen=True)
class EvidenceSummary:
    """How much evidence a card has, and how good it is. It counts rows, and never adds up scores."""

    results: int
    statements: int
    sources: int
    checked: int
    newest: date | None = None


@dataclass(frozen=True)
class Caveat:
    """A limit of a card, in the ledger's words."""

    text: str
    kind: CaveatKind = "plain"


@dataclass(frozen=True)
class Reference:
    """A paper or page that a card cites."""

    title: str = ""
    url: str = ""
    checked: str = ""


@dataclass(frozen=True)
class Detail:
    """What a card page shows beyond the title and summary."""

    caveats: tuple[Caveat, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    sources: tuple[Reference, ...] = ()
    # (column, text), such as ("maintainer", "Stanford CRFM").
    facts: tuple[tuple[str, str], ...] = ()

    @property
    def evidence_summary(self) -> EvidenceSummary | None:
        if not self.evidence:
            return None
        results = sum(row.is_result for row in self.evidence)
        sources = {fold(row.source or row.url) for row in self.evidence} - {""}
        checked = sum(row.checked for row in self.evidence)
        newest = max(filter(None, (_iso_date(row.date) for row in self.evidence)), default=None)
        return EvidenceSummary(results, len(self.evidence) - results, len(sources), checked, newest)

    def marks_of_results(self, before: str | None) -> str | None:
        """The marks that we store for the card's results.

        Those of `before` that are gone are kept, so that their return is no news.
        """
        return result_marks.dump(self._marks(), result_marks.load(before))

    def results_since(self, known: str | None) -> list[ResultNews]:
        """What is news to someone who knows the results with these marks, in the ledger's order."""
        scored = [row for row in self.evidence if row.score]
        return [
            ResultNews(scored[at], was_known)
            for at, was_known in result_marks.news(result_marks.load(known), self._marks())
        ]

    def has_results(self, results: Iterable[Evidence]) -> bool:
        """Whether each of these results is still here, with the same score, unit, date, source and check."""
        wanted = Counter((row.mark, row.unit) for row in results)
        return wanted <= Counter((row.mark, row.unit) for row in self.evidence)

    def _marks(self) -> list[result_marks.Mark]:
        return [row.mark for row in self.evidence if row.score]


NO_DETAIL = Detail()


@dataclass(frozen=True)
class Change:
    """One watched field's move. `path` runs from the old value to the new, in the words that readers see."""

    field: str
    label: str
    old: str | None
    new: str
    path: tuple[str, ...]


@dataclass(frozen=True)
class News:
    """What an item says about one card. A featured card's `changes` only give its present values."""

    card_id: str
    kind: ItemKind
    title: str
    changes: tuple[Change, ...]
    summary: str = ""
    url: str = ""
    topics: tuple[str, ...] = ()
    caveat: Caveat | None = None
    evidence: EvidenceSummary | None = None
    note: str = ""
    results: tuple[ResultNews, ...] = ()
    # How many further results are news.
    more_results: int = 0
    section_id: int = NO_SECTION

    @property
    def first_field(self) -> str:
        """The first of the watched fields that it tells of, or "" if it has only results."""
        return self.changes[0].field if self.changes else ""


def importance(kind: ItemKind, changed_field: str, main_field: str) -> int:
    """Returns an item's rank where no editor has put it in order, given the first field that it changes.

    The lowest comes first: new cards, the main field, other fields, featured cards, and results.
    """
    if kind == "created":
        return 0
    if kind == "featured":
        return 3
    if not changed_field:
        return 4
    return 1 if changed_field == main_field else 2


def excerpt(summary: str) -> str:
    """Returns a summary as mail shows it."""
    return whole_sentences(summary, 300)


def moved_fields(settled: Values, current: Values) -> list[str]:
    """The fields with a new known value. One that was never settled is not news."""
    return [
        name
        for name, value in current.items()
        if value and name in settled and _differs(name, settled[name] or "", value)
    ]


def _differs(name: str, old: str, new: str) -> bool:
    if name != RESULTS:
        return comparable(old) != comparable(new)
    return bool(result_marks.news(result_marks.load(old), result_marks.load(new)))


def fields_only(values: Values) -> dict[str, str | None]:
    """The watched fields, without the results."""
    return {name: value for name, value in values.items() if name != RESULTS}


def reported_results(settled: Values | None, values: Values) -> tuple[result_marks.Mark, ...]:
    """Returns the results that an item with these values reports. A new card's item reports none."""
    if settled is None or RESULTS not in settled:
        return ()
    current = result_marks.load(values.get(RESULTS))
    return tuple(current[at] for at, _ in result_marks.news(result_marks.load(settled[RESULTS]), current))


def tells_other_news(settled: Values | None, earlier: Values, current: Values) -> bool:
    """Whether a card's item now says something else than it did with the `earlier` values."""
    if moved_fields(fields_only(earlier), current):
        return True
    if RESULTS not in earlier:
        return False
    return reported_results(settled, earlier) != reported_results(settled, current)


def has_news(public: bool, settled: Values | None, current: Values) -> bool:
    """Whether a card belongs in the draft: it is public, and is new or differs from what was settled."""
    return public and (settled is None or bool(moved_fields(settled, current)))


def _iso_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text[:10])
    except ValueError:
        return None


class NoId(InvalidInput):
    """A card has no usable id."""


def check_id(card_id: str, where: str = "The card") -> str:
    """Returns `card_id`, or raises NoId if no card may have it."""
    if not is_card_id(card_id):
        raise NoId(f"{where} has no id, or one of over {MAX_NAME} characters.", "Give it one.", "id")
    return card_id
