"""A card's details, and the news about a card. These hold facts only: words are chosen when rendering."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

from notifier.common.errors import InvalidInput
from notifier.common.text import comparable, fold
from notifier.domain.follows import MAX_NAME, is_card_id

# Watched field -> its last known value.
Values = Mapping[str, str | None]
CaveatKind = Literal["plain", "does_not_measure", "known_gap", "disputed"]

_CHECKED = {"checked", "source-checked", "source checked", "source_checked", "verified", "audited"}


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

    @property
    def checked(self) -> bool:
        return fold(self.trust) in _CHECKED

    @property
    def is_result(self) -> bool:
        return bool(self.score or not self.statement)

    @property
    def gaps(self) -> list[str]:
        """What a score needs in order to mean something, and lacks."""
        needed = ("subject", "scenario", "metric", "release") if self.is_result else ()
        return [name for name in needed if not getattr(self, name)]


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
    """What an item says about one card."""

    card_id: str
    kind: Literal["created", "changed"]
    title: str
    changes: tuple[Change, ...]
    summary: str = ""
    url: str = ""
    topics: tuple[str, ...] = ()
    caveat: Caveat | None = None
    evidence: EvidenceSummary | None = None
    note: str = ""


def moved_fields(settled: Values, current: Values) -> list[str]:
    """The fields with a new known value. One that was never settled is not news."""
    return [
        name
        for name, value in current.items()
        if value and name in settled and comparable(settled[name] or "") != comparable(value)
    ]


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
