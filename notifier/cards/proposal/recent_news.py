"""The news that a mapping would have found in the latest months of a repository's history."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from notifier.cards.records import card_identity
from notifier.cards.records.card_identity import Traits
from notifier.cards.scan.ledger_inspection import InspectedCard
from notifier.cards.sources.git_files import Commit
from notifier.core.text import comparable

# A longer span is tried only if the shorter one has no news.
_SPANS = (timedelta(days=91), timedelta(days=365), timedelta.max)


@dataclass(frozen=True)
class PastItem:
    """A card that was new, or whose first watched field went from `before` to `after`."""

    id: str
    title: str
    before: str | None
    after: str


@dataclass(frozen=True)
class RecentNews:
    """The net news between two days."""

    since: date
    until: date
    items: list[PastItem]


@dataclass(frozen=True)
class Earlier:
    """The cards at an earlier commit, and the ids of those whose files were broken then."""

    cards: Sequence[InspectedCard] = ()
    unreadable: Collection[str] = ()


def find(
    commits: Sequence[Commit],
    cards: Sequence[InspectedCard],
    cards_at: Callable[[Commit], Earlier],
) -> RecentNews | None:
    """Returns the news up to the newest commit, or None if no earlier one had cards to compare with."""
    found = None
    for start in _starts(commits):
        earlier = cards_at(start)
        if not earlier.cards:
            break
        found = RecentNews(since=start.at.date(), until=commits[0].at.date(), items=between(earlier, cards))
        if found.items:
            break
    return found


def between(earlier: Earlier, later: Sequence[InspectedCard]) -> list[PastItem]:
    """Returns what a scan of the later cards would put into the draft after a baseline of the earlier."""
    before = {card.id: card for card in earlier.cards if card.public}
    after = {card.id: card for card in later if card.public and card.id not in earlier.unreadable}
    for old_id, new_id in _moves(before, after).items():
        before[new_id] = before[old_id]
    items = []
    for card in after.values():
        was = _status(before[card.id]) if card.id in before else None
        if was is None or comparable(was) != comparable(_status(card)):
            items.append(PastItem(id=card.id, title=card.title, before=was, after=_status(card)))
    return items


def _starts(commits: Sequence[Commit]) -> list[Commit]:
    """Returns for each span the commit that was the newest when it began, or else the oldest."""
    starts: dict[str, Commit] = {}
    for span in _SPANS if len(commits) > 1 else ():
        start = next((one for one in commits if commits[0].at - one.at >= span), commits[-1])
        starts[start.id] = start
    return list(starts.values())


def _moves(before: Mapping[str, InspectedCard], after: Mapping[str, InspectedCard]) -> dict[str, str]:
    return card_identity.moves(
        vanished=_traits(before[card_id] for card_id in before.keys() - after.keys()),
        arrived=_traits(after[card_id] for card_id in after.keys() - before.keys()),
        others=_traits(after[card_id] for card_id in after.keys() & before.keys()),
    )


def _traits(cards: Iterable[InspectedCard]) -> list[Traits]:
    return [Traits(id=one.id, link=one.url, title=one.title, summary=one.summary, date="") for one in cards]


def _status(card: InspectedCard) -> str:
    return next(iter(card.values.values())) or ""
