"""Counts what a report on cards must not pass over: defaults, hidden cards and skipped files."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from notifier.common.text import count, listing
from notifier.config.settings import Ledger
from notifier.ledger import hiding
from notifier.ledger.rows import Record

DEFAULT_STATUS = "published"


@dataclass(frozen=True)
class Census:
    # They have no status of their own, and count as DEFAULT_STATUS.
    without_status: int = 0
    # Cause -> cards.
    hidden_by_cause: dict[str, int] = field(default_factory=dict)
    # A sentence for each file that holds no cards.
    skipped_files: list[str] = field(default_factory=list)

    @property
    def hides_by_status(self) -> bool:
        """Whether any card is hidden for its status, as a draft is."""
        return any(cause.startswith("status is") for cause in self.hidden_by_cause)

    def lines(self) -> list[str]:
        """In words. It is empty if there is nothing to say."""
        causes = [f"{cards:,} because {cause}" for cause, cards in self.hidden_by_cause.items()]
        lines = []
        if self.without_status:
            lines.append(
                f'Without a status, and taken as "{DEFAULT_STATUS}": {count(self.without_status, "card")}.'
            )
        if causes:
            lines.append(f"Hidden: {listing(causes, 8)}.")
        if self.skipped_files:
            lines.append(f"Skipped {count(len(self.skipped_files), 'file')}:")
            lines += [f"  {why}" for why in self.skipped_files[:10]]
            lines += ["  …"] * (len(self.skipped_files) > 10)
        return lines


def take(
    records: Iterable[Record], ledger: Ledger, without_status: int = 0, skipped_files: Sequence[str] = ()
) -> Census:
    """`records` are as a scan gets them, with their defaults filled in."""
    causes = Counter(filter(None, (hiding.cause(one, ledger.hidden, ledger.watch) for one in records)))
    return Census(
        without_status * ("status" in ledger.watch), dict(causes.most_common()), list(skipped_files)
    )
