"""The news that a mapping would have found in the latest months of a repository's history."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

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
    cards_at = cache(cards_at)
    found = None
    for reach in _reaches(commits):
        start = _oldest_with_cards(commits[1 : reach + 1], cards_at)
        if start is None:
            break
        items = between(cards_at(start), cards)
        found = RecentNews(since=start.at.date(), until=commits[0].at.date(), items=items)
        if items:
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
        status = _status(card)
        if card.id not in before:
            items.append(PastItem(id=card.id, title=card.title, before=None, after=status))
            continue
        was = _status(before[card.id])
        if comparable(was) != comparable(status):
            items.append(PastItem(id=card.id, title=card.title, before=was, after=status))
    return items


def _reaches(commits: Sequence[Commit]) -> list[int]:
    """Returns for each span the position of the commit that was the newest when it began, or the oldest's."""
    ages = [commits[0].at - one.at for one in commits]
    reaches = set()
    for span in _SPANS:
        old_enough = (at for at, age in enumerate(ages) if age >= span)
        reaches.add(next(old_enough, len(ages) - 1))
    return sorted(reach for reach in reaches if reach > 0)


def _oldest_with_cards(commits: Sequence[Commit], cards_at: Callable[[Commit], Earlier]) -> Commit | None:
    """Returns the oldest of these commits in which the mapping finds cards, given the newest first."""
    if cards_at(commits[-1]).cards:
        return commits[-1]

    def lacks_cards(commit: Commit) -> bool:
        return not cards_at(commit).cards

    first_without_cards = bisect_left(commits, x=True, key=lacks_cards)
    if first_without_cards == 0:
        return None
    return commits[first_without_cards - 1]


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
