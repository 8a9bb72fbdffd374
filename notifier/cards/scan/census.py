"""Counts what a report on cards must not pass over: what makes them public, and what hides them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from notifier.cards.records import hiding_rules
from notifier.cards.records.card_parts import Record, as_text
from notifier.cards.scan.snapshot import Snapshot
from notifier.config.settings import Ledger
from notifier.core.card_facts import DEFAULT_STATUS
from notifier.core.text import count, listing, shorten

_MOST_NAMED = 20
_MOST_FILES = 10


@dataclass(frozen=True)
class Census:
    """How many cards of one reading are public or hidden, and why."""

    # They have no status of their own, and count as DEFAULT_STATUS.
    without_status: int = 0
    # Cause -> cards.
    hidden_by_cause: dict[str, int] = field(default_factory=dict)
    # A sentence for each file that holds no cards.
    skipped_files: list[str] = field(default_factory=list)
    # The public cards by their first watched value, and by each yes/no key with its value.
    public_by_status: dict[str, int] = field(default_factory=dict)
    public_by_switch: dict[str, int] = field(default_factory=dict)

    @property
    def hides_by_status(self) -> bool:
        """Whether any card is hidden for its status, as a draft is."""
        return any(cause.startswith("status is") for cause in self.hidden_by_cause)

    def lines(self) -> list[str]:
        """Returns in words what was left out or filled in. It is empty if there is nothing to say."""
        lines = []
        if self.without_status:
            cards = count(self.without_status, "card")
            lines.append(f'Without a status, and taken as "{DEFAULT_STATUS}": {cards}.')
        if self.hidden_by_cause:
            causes = [f"{cards:,} because {cause}" for cause, cards in self.hidden_by_cause.items()]
            lines.append(f"Hidden: {listing(causes, 8)}.")
        if self.skipped_files:
            lines.append(f"Skipped {count(len(self.skipped_files), 'file')}:")
            lines += [f"  {why}" for why in self.skipped_files[:_MOST_FILES]]
        if len(self.skipped_files) > _MOST_FILES:
            lines.append("  …")
        return lines

    def baseline_lines(self) -> list[str]:
        """Returns in words what a baseline makes public, so that a person can spot a mark for drafts."""
        if not self.public_by_status:
            return []
        lines = [f"Public, by status: {_rarest_first(self.public_by_status)}."]
        if self.public_by_switch:
            lines.append(f"Public, by yes/no key: {_rarest_first(self.public_by_switch)}.")
        return [*lines, "If any of these marks a draft, add it to ledger.hidden and scan again."]


class Tally:
    """Takes a census one card at a time."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._without_status = 0
        self._causes: Counter[str] = Counter()
        self._statuses: Counter[str] = Counter()
        self._switches: Counter[str] = Counter()

    def add(self, record: Record, card: Snapshot) -> None:
        """Counts the snapshot that a record gave."""
        if "status" not in record and card.watched.get("status") == DEFAULT_STATUS:
            self._without_status += 1
        if not card.public:
            self._causes[self._cause(record, card)] += 1
            return
        status = card.watched[self._ledger.watch[0]] or ""
        self._statuses[status] += 1
        if card.switches:
            for key, answer in card.switches.items():
                self._switches[f"{key}: {answer}"] += 1

    def census(self, skipped_files: Sequence[str] = ()) -> Census:
        """Returns the counts so far, with the commonest values first."""
        return Census(
            without_status=self._without_status,
            hidden_by_cause=dict(self._causes.most_common()),
            skipped_files=list(skipped_files),
            public_by_status=dict(self._statuses.most_common()),
            public_by_switch=dict(self._switches.most_common()),
        )

    def _cause(self, record: Record, card: Snapshot) -> str:
        """Returns why the card is hidden, as a clause."""
        if card.public_in_ledger:
            return "an editor has hidden it"
        if hiding_rules.BY_UNREADABLE_DATE in card.hiding:
            return f"we cannot read the date {card.hiding[hiding_rules.BY_UNREADABLE_DATE]}"
        if hiding_rules.BY_DATE in card.hiding:
            return "its publish date has not come, or it has expired"
        by_values = hiding_rules.read(card.watched, self._ledger.hidden, self._ledger.watch)
        columns = hiding_rules.columns_that_hide(by_values | card.hiding)
        if not columns:
            return f"it has no {self._ledger.watch[0]}"
        column = columns[0]
        value = as_text(record.get(column)) or card.watched.get(column) or ""
        return f'{column} is "{shorten(value, 30)}"'


def _rarest_first(cards_by_value: dict[str, int]) -> str:
    rarest = sorted(cards_by_value.items(), key=lambda pair: (pair[1], pair[0]))
    return listing([f"{shorten(value, 40)} ({cards:,})" for value, cards in rarest], _MOST_NAMED)
