"""Applies a manage page's ticks to what a subscriber follows, which another tab may have changed since."""

from dataclasses import dataclass

from notifier.cards import card_lookup
from notifier.core.errors import InvalidInput
from notifier.core.follows import EVERYTHING, Follows
from notifier.core.text import fold, translatable
from notifier.store.transaction import Tx


@dataclass(frozen=True)
class Ticks:
    """The boxes of one kind that are ticked now, and those that were when the page was made."""

    now: frozenset[str]
    before: frozenset[str]

    @property
    def added(self) -> frozenset[str]:
        return self.now - self.before

    @property
    def removed(self) -> frozenset[str]:
        return self.before - self.now

    @property
    def changed(self) -> bool:
        return self.now != self.before


@dataclass(frozen=True)
class FollowsEdit:
    """The follows in a posted form. A scope is "everything" or "some"."""

    scope: str
    # None if the form does not say what it began with. Its ticks then replace what is stored.
    scope_before: str | None
    topics: Ticks
    cards: Ticks
    # One box stands for all the follows that the page may not name.
    unlisted: Ticks

    def applied_to(self, tx: Tx, stored: Follows) -> Follows:
        """Returns the stored follows with the reader's changes. Raises InvalidInput if nothing is left."""
        if self.scope == "everything":
            if self.scope_before == "everything":  # another tab may have chosen less since
                return stored
            return EVERYTHING
        if not self._changes_anything():
            return stored
        if self.scope_before is None or stored.everything:
            follows = self._replacing(tx, stored)
        else:
            follows = self._merged_with(tx, stored)
        nothing_is_left = follows.everything  # which is what no topics and no cards would mean
        if self.scope == "some" and nothing_is_left:
            raise InvalidInput(
                translatable("Nothing is ticked."),
                translatable("Tick what you want to follow, or choose everything."),
                "follows",
            )
        return follows

    def _changes_anything(self) -> bool:
        scope_before = self.scope_before or ""
        if self.scope != scope_before:
            return True
        if self.unlisted.removed:
            return True
        return self.topics.changed or self.cards.changed

    def _replacing(self, tx: Tx, stored: Follows) -> Follows:
        """Returns just what is ticked. The box for unlisted follows keeps those that are stored."""
        if not self.unlisted.now:
            return Follows.of(self.topics.now, self.cards.now)
        kept = unlisted(tx, stored)
        return Follows.of(self.topics.now | kept.topics, self.cards.now | kept.cards)

    def _merged_with(self, tx: Tx, stored: Follows) -> Follows:
        """Returns the stored follows, changed only by the boxes that the reader has changed."""
        topics = stored.topics - set(map(fold, self.topics.removed))
        cards = stored.cards - self.cards.removed
        if self.unlisted.removed:
            dropped = unlisted(tx, stored)
            topics -= dropped.topics
            cards -= dropped.cards
        return Follows.of(topics | self.topics.added, cards | self.cards.added)


def unlisted(tx: Tx, follows: Follows) -> Follows:
    """Returns the follows that readers cannot see now."""
    listed_cards = card_lookup.listed_titles(tx, follows.cards)
    return Follows(follows.topics.difference(card_lookup.topics(tx)), follows.cards.difference(listed_cards))
