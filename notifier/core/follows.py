"""What a subscriber follows, and how often they hear of it."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from notifier.core.errors import InvalidInput
from notifier.core.text import fold, one_line, shorten, translatable

MAX_FOLLOWS = 500
MAX_NAME = 500


def is_card_id(text: str) -> bool:
    """Returns whether a card may have this id. It must be short enough to be followed."""
    return 0 < len(text) <= MAX_NAME


class Cadence(StrEnum):
    """How often a subscriber gets mail: with each digest, or in a daily or weekly roundup."""

    EACH = "each"
    DAILY = "daily"
    WEEKLY = "weekly"

    @classmethod
    def parse(cls, text: str) -> "Cadence":
        """Reads a cadence as typed; blank means `each`. Raises InvalidInput."""
        try:
            return cls(fold(text) or cls.EACH)
        except ValueError:
            cause = f'"{shorten(one_line(text), 40)}" is not a cadence.'
            raise InvalidInput(cause, "Choose each, daily or weekly.", "cadence") from None


@dataclass(frozen=True)
class Follows:
    """Topics (folded) and card ids. With neither, the subscriber follows everything."""

    topics: frozenset[str] = frozenset()
    cards: frozenset[str] = frozenset()

    @classmethod
    def of(cls, topics: Iterable[str] = (), cards: Iterable[str] = ()) -> "Follows":
        """Returns the follows for typed names. Blank ones are dropped, and none at all means everything.

        Raises InvalidInput for too many, or one too long.
        """
        topic_names = frozenset(fold(one_line(topic)) for topic in topics)
        card_ids = frozenset(one_line(card) for card in cards)
        follows = cls(topics=topic_names - {""}, cards=card_ids - {""})
        names = [*follows.topics, *follows.cards]
        if len(names) > MAX_FOLLOWS:
            raise InvalidInput(
                f"That is more than {MAX_FOLLOWS} follows.",
                translatable("Choose fewer, or everything."),
                "follows",
            )
        if any(len(name) > MAX_NAME for name in names):
            raise InvalidInput(f"A topic or card id is over {MAX_NAME} characters.", "Check it.", "follows")
        return follows

    @property
    def everything(self) -> bool:
        return not (self.topics or self.cards)

    @property
    def gets_letters(self) -> bool:
        """Whether the subscriber gets a letter to all. One who follows only single cards does not."""
        return self.everything or bool(self.topics)

    def gets_letter_to(self, topics: Collection[str]) -> bool:
        """Returns whether the subscriber gets a letter to these topics. With none, it is to all."""
        if self.everything or not topics:
            return self.gets_letters
        return not self.topics.isdisjoint(map(fold, topics))

    def matches(self, card_id: str, topics: Iterable[str]) -> bool:
        """Returns whether an item about this card, with these topics, is for the subscriber."""
        if self.everything or card_id in self.cards:
            return True
        return not self.topics.isdisjoint(map(fold, topics))

    def __or__(self, other: "Follows") -> "Follows":
        if self.everything or other.everything:
            return EVERYTHING
        return Follows(self.topics | other.topics, self.cards | other.cards)

    def dump(self) -> str:
        """Returns the stored text. Equal follows give equal text, so the database can group by it."""
        if self.everything:
            return ""
        return json.dumps([sorted(self.topics), sorted(self.cards)])

    @staticmethod
    @lru_cache(maxsize=4096)
    def load(text: str) -> "Follows":
        """Returns the follows that `dump` wrote."""
        if not text:
            return EVERYTHING
        topics, cards = json.loads(text)
        return Follows(frozenset(topics), frozenset(cards))


EVERYTHING = Follows()
