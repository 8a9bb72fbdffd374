"""Tells which card that has arrived is one that has vanished, under a new id. Pure."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from notifier.core.text import comparable

# A trait's name and its value.
_Trait = tuple[str, str]
_MUST_AGREE = 2


class Traits(NamedTuple):
    """What a card is known by, apart from its id."""

    id: str
    link: str
    title: str
    summary: str
    date: str


def moves(vanished: Iterable[Traits], arrived: Iterable[Traits], others: Iterable[Traits]) -> dict[str, str]:
    """Returns the new id of each vanished card that agrees with an arrived one in two traits.

    A blank value matches nothing, and nor does one that any third card has too.
    """
    of_vanished: defaultdict[_Trait, list[str]] = defaultdict(list)
    for card in vanished:
        for trait in _traits(card):
            of_vanished[trait].append(card.id)
    of_arrived: defaultdict[_Trait, list[str]] = defaultdict(list)
    for card in arrived:
        for trait in of_vanished.keys() & _traits(card):
            of_arrived[trait].append(card.id)
    pairs = {
        trait: (of_vanished[trait][0], new_ids[0])
        for trait, new_ids in of_arrived.items()
        if len(new_ids) == len(of_vanished[trait]) == 1
    }
    if not pairs:
        return {}
    for card in others:
        for trait in _traits(card):
            pairs.pop(trait, None)
    agreeing = [pair for pair, traits in Counter(pairs.values()).items() if traits >= _MUST_AGREE]
    # One card may agree with two others, in two traits each. Then we cannot tell.
    claims = Counter(card_id for pair in agreeing for card_id in pair)
    return {old: new for old, new in agreeing if claims[old] == claims[new] == 1}


def _traits(card: Traits) -> Iterator[_Trait]:
    # A site that moves to https, or drops its "www", keeps its pages.
    link = re.sub(r"^https?://(?:www\.)?", "", card.link).rstrip("/")
    values = {
        "link": link,
        "title": comparable(card.title),
        "summary": comparable(card.summary),
        "date": card.date,
    }
    for name, value in values.items():
        if value:
            yield name, value
