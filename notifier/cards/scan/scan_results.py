"""What a scan or a baseline reports to its caller."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class Scan:
    """What one scan found."""

    cards: int
    baseline: bool
    created: int = 0
    changed: int = 0
    hidden: int = 0
    skipped: list[str] = field(default_factory=list)
    # Sentences on the cards that were read anew: hidden ones, defaults, stray files, moves and listings.
    notes: list[str] = field(default_factory=list)
    # Old id -> new id, for each card whose id has changed.
    moved: dict[str, str] = field(default_factory=dict)
    # The cards that came onto our pages without mail, as through a change of `ledger.hidden`.
    listed: list[str] = field(default_factory=list)


class Settled(NamedTuple):
    """How many items were taken out of the draft unannounced, and which new cards that has listed."""

    items: int
    listed: list[str]
