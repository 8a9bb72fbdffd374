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
        """Whether its trust label counts as checked."""
        if self.listed_as_checked is not None:
            return self.listed_as_checked
        return fold(self.trust) in CHECKED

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
        """The score as it is shown, such as "80%" or "12 ms". A unit that it ends in is not repeated."""
        if not self.score or self.score.endswith(self.unit):
            return self.score
        if self.unit == "%":
            return f"{self.score}%"
        return f"{self.score} {self.unit}"

    @property
    def is_result(self) -> bool:
        """Whether it counts as a result. Only a statement without a score does not."""
        return bool(self.score or not self.statement)

    def gaps(self, columns: Collection[str]) -> list[str]:
        """Returns the columns of CONTEXT that this result leaves blank although its ledger has them."""
        if not self.is_result:
            return []
        return [name for name in CONTEXT if name in columns and not getattr(self, name)]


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
        """The counts of the card's evidence, or None if it has none."""
        if not self.evidence:
            return None
        results = sum(row.is_result for row in self.evidence)
        sources = {fold(row.source or row.url) for row in self.evidence} - {""}
        checked = sum(row.checked for row in self.evidence)
        dates = filter(None, (_iso_date(row.date) for row in self.evidence))
        return EvidenceSummary(
            results=results,
            statements=len(self.evidence) - results,
            sources=len(sources),
            checked=checked,
            newest=max(dates, default=None),
        )

    def marks_of_results(self, before: str | None) -> str | None:
        """Returns the marks that we store for the card's results, or None if there are none.

        Those of `before` that are gone are kept, so that their return is no news.
        """
        return result_marks.dump(self._marks(), result_marks.load(before))

    def results_since(self, known: str | None) -> list[ResultNews]:
        """Returns the results that are news beside the `known` marks, in the ledger's order."""
        scored = [row for row in self.evidence if row.score]
        news = result_marks.news(result_marks.load(known), self._marks())
        return [ResultNews(scored[at], newly_checked=was_known) for at, was_known in news]

    def has_results(self, results: Iterable[Evidence]) -> bool:
        """Returns whether each result is still here, with the same score, unit, date, source and check."""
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
    if changed_field == main_field:
        return 1
    return 2


def excerpt(summary: str) -> str:
    """Returns a summary as mail shows it."""
    return whole_sentences(summary, 300)


def moved_fields(settled: Values, current: Values) -> list[str]:
    """Returns the fields with a new known value. A field that was never settled is not news."""
    return [
        name for name, value in current.items() if name in settled and _has_moved(name, settled[name], value)
    ]


def _has_moved(name: str, old: str | None, new: str | None) -> bool:
    if not new:
        return False
    if name != RESULTS:
        return comparable(old or "") != comparable(new)
    return bool(result_marks.news(result_marks.load(old), result_marks.load(new)))


def fields_only(values: Values) -> dict[str, str | None]:
    """Returns the watched fields, without the results."""
    return {name: value for name, value in values.items() if name != RESULTS}


def reported_results(settled: Values | None, values: Values) -> tuple[result_marks.Mark, ...]:
    """Returns the results that an item with these values reports. A new card's item reports none."""
    if settled is None or RESULTS not in settled:
        return ()
    current = result_marks.load(values.get(RESULTS))
    known = result_marks.load(settled[RESULTS])
    return tuple(current[at] for at, _ in result_marks.news(known, current))


def tells_other_news(settled: Values | None, earlier: Values, current: Values) -> bool:
    """Returns whether a card's item now says something else than it did with the `earlier` values."""
    if moved_fields(fields_only(earlier), current):
        return True
    if RESULTS not in earlier:
        return False
    return reported_results(settled, earlier) != reported_results(settled, current)


def has_news(public: bool, settled: Values | None, current: Values) -> bool:
    """Returns whether a card belongs in the draft: it is public, and new or changed since it settled."""
    if not public:
        return False
    if settled is None:
        return True
    return bool(moved_fields(settled, current))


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
