"""A subscriber's follows in words, naming only what is public."""

from notifier.common.text import count, listing
from notifier.domain.follows import Follows
from notifier.ledger import catalogue
from notifier.site import Tx


def in_words(tx: Tx, follows: Follows, limit: int = 12) -> str:
    """What is not public is only counted: it may be a hidden card, or text that a stranger typed."""
    if follows.everything:
        return "everything"
    topics = [name for key, name in catalogue.topics(tx).items() if key in follows.topics]
    titles = sorted(catalogue.public_titles(tx, follows.cards).values())
    unnamed = ((len(follows.topics) - len(topics), "topic"), (len(follows.cards) - len(titles), "card"))
    others = [f"{count(number, noun)} not public at the moment" for number, noun in unnamed if number]
    return listing([*topics, *titles, *others], limit)
