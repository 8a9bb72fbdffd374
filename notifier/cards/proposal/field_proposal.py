"""Proposes the fields that only describe a card: its summary and its topics."""

from collections.abc import Collection, Sequence

from notifier.cards.proposal.surveyed_records import (
    HEADING,
    PARENT_NAMES,
    Surveyed,
    own_keys,
    share,
    share_with,
    template,
)
from notifier.cards.proposal.usual_names import LIKELY, TOPICS
from notifier.cards.records.card_keys import STAND_INS


def summary_template(cards: Sequence[Surveyed]) -> str:
    """Returns the template for `summary`, or "" if the field is best left to itself."""
    # Left to itself, it also finds the cards that use another usual name.
    if any(share_with(cards, key) for key in ("summary", *STAND_INS["summary"])):
        return ""
    for key in LIKELY["summary"]:
        if share_with(cards, key):
            return template(key)
    return ""


def topics_template(cards: Sequence[Surveyed], *, not_these: Collection[str]) -> str:
    """Returns the template for `topics`, or "" if nothing sorts the cards."""
    common = [key for key in (*TOPICS, HEADING) if share_with(cards, key) >= 1 / 2]
    folders = [key for key in own_keys(cards) if _names_a_folder(key, cards)]
    parents = [key for key in PARENT_NAMES if share_with(cards, key) >= 1 / 2]
    rare = [key for key in TOPICS if share_with(cards, key)]
    for key in (*common, *folders, *parents, *rare):
        if key not in not_these:
            return template(key)
    return ""


def _names_a_folder(key: str, cards: Sequence[Surveyed]) -> bool:
    values = {card.text(key) for card in cards}
    in_the_path = share(cards, lambda card: card.text(key) in card.path.split("/")[:-1])
    return in_the_path > 1 / 2 and len(values) < len(cards)
