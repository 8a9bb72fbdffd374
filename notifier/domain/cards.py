"""A card's text and evidence, and the news about a card."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, Literal

from notifier.common.text import count, fold
from notifier.common.times import say_date

# Watched field -> its last known value.
Values = Mapping[str, str | None]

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
class Source:
    title: str = ""
    url: str = ""
    checked: str = ""


@dataclass(frozen=True)
class Detail:
    """What a card page shows beyond the title and summary."""

    caveats: Sequence[str] = ()
    evidence: Sequence[Evidence] = ()
    sources: Sequence[Source] = ()
    facts: Sequence[tuple[str, str]] = ()

    def dump(self) -> dict[str, Any]:
        if self == NO_DETAIL:
            return {}
        return asdict(self, dict_factory=lambda pairs: {name: value for name, value in pairs if value})

    @classmethod
    def load(cls, data: Mapping[str, Any]) -> "Detail":
        return cls(
            tuple(data.get("caveats", ())),
            tuple(Evidence(**row) for row in data.get("evidence", ())),
            tuple(Source(**row) for row in data.get("sources", ())),
            tuple((name, value) for name, value in data.get("facts", ())),
        )

    @property
    def evidence_line(self) -> str:
        """'9 results from 1 source, none source-checked, newest 28 May 2026'."""
        if not self.evidence:
            return ""
        results = sum(row.is_result for row in self.evidence)
        amounts = ((results, "result"), (len(self.evidence) - results, "statement"))
        what = " and ".join(count(number, noun) for number, noun in amounts if number)
        sources = {fold(row.source or row.url) for row in self.evidence} - {""}
        checked = sum(row.checked for row in self.evidence)
        parts = [
            f"{what} from {count(len(sources), 'source')}" if sources else f"{what} with no source",
            f"{'all' if checked == len(self.evidence) else checked or 'none'} source-checked",
        ]
        if days := [day for row in self.evidence if (day := iso_date(row.date))]:
            parts.append(f"newest {say_date(max(days))}")
        return ", ".join(parts)


NO_DETAIL = Detail()


@dataclass(frozen=True)
class Change:
    """One watched field's move. `path` runs from the old value to the new, in the words that readers see."""

    field: str
    label: str
    old: str | None
    new: str
    path: Sequence[str]


@dataclass(frozen=True)
class News:
    """What an item says about one card."""

    card_id: str
    kind: Literal["created", "changed"]
    title: str
    changes: Sequence[Change]
    summary: str = ""
    url: str = ""
    topics: Sequence[str] = ()
    caveat: str = ""
    evidence: str = ""
    note: str = ""

    def dump(self) -> dict[str, Any]:
        return {**vars(self), "changes": [vars(change) for change in self.changes]}

    @classmethod
    def load(cls, data: Mapping[str, Any]) -> "News":
        changes = tuple(Change(**{**change, "path": tuple(change["path"])}) for change in data["changes"])
        return cls(**{**data, "changes": changes, "topics": tuple(data["topics"])})


def moved_fields(settled: Values, current: Values) -> list[str]:
    """The fields with a new known value. One that was never settled is not news."""
    return [
        name
        for name, value in current.items()
        if value and name in settled and fold(settled[name] or "") != fold(value)
    ]


def has_news(public: bool, settled: Values | None, current: Values) -> bool:
    return public and (settled is None or bool(moved_fields(settled, current)))


def iso_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text[:10])
    except ValueError:
        return None
