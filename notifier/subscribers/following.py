"""A subscriber's follows in words, naming only what is public."""

from notifier.cards import card_lookup
from notifier.core.follows import Follows
from notifier.core.language.words import ENGLISH, Words
from notifier.store.transaction import Tx


def in_words(tx: Tx, follows: Follows, words: Words = ENGLISH, limit: int = 12) -> str:
    """Returns the followed topics and card titles as one phrase.

    What is not public is only counted: it may be a hidden card, or text that a stranger typed.
    """
    if follows.everything:
        return words.gettext("everything")
    topics = [name for key, name in card_lookup.topics(tx).items() if key in follows.topics]
    titles = sorted(card_lookup.listed_titles(tx, follows.cards).values())
    parts = [*topics, *titles]
    if unnamed := len(follows.topics) - len(topics):
        parts.append(
            words.ngettext(
                "%(num)s topic not public at the moment", "%(num)s topics not public at the moment", unnamed
            )
        )
    if unnamed := len(follows.cards) - len(titles):
        parts.append(
            words.ngettext(
                "%(num)s %(card)s not public at the moment",
                "%(num)s %(cards)s not public at the moment",
                unnamed,
            )
        )
    return words.listing(parts, limit)
