"""Finds the key that holds the status: one with few values, which changes while the cards stay."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from notifier.cards.proposal.surveyed_records import (
    FOLDER_NAME,
    HEADING,
    Surveyed,
    own_keys,
    share_with,
    template,
    words_of,
)
from notifier.cards.proposal.usual_names import DESCRIBING, LIKELY, STATUS_OF_ANY_VALUE
from notifier.core.card_facts import DEFAULT_STATUS
from notifier.core.text import NO, YES, fold

# The cards at one moment, by id.
State = Mapping[str, Surveyed]

_FIGURE = re.compile(r"-?\d(?:\.\d)?")
_MOST_VALUES = 12
_LONGEST_VALUE = 80
_LEAST_SHARE = 0.1
_NEARLY_ALL = 0.9
# If it has changed on none of so many cards in so many periods, a key is no status.
_TELLING_CARDS, _TELLING_PERIODS = 50, 5
# A key that changed in fewer periods may only have been corrected.
_CONVINCING_PERIODS = 3
# So may one that changed less often than once for this many new cards.
_ARRIVALS_FOR_A_CHANGE = 20
_CLEAR_LEAD = 3
# So few cards may well have a different status each.
_TOO_FEW_FOR_REPEATS = 3
# If more cards than this leave a value that then is gone, the value was renamed.
_MOST_LEAVING = 5


@dataclass(frozen=True)
class Candidate:
    """Where a status may be. With several `keys`, each card has one of them."""

    keys: tuple[str, ...]
    # The commonest first.
    values: list[str]
    share: float
    # In how many periods of the history it changed, and on how many cards in all.
    periods: int
    changes: int

    @property
    def is_named(self) -> bool:
        return any(map(_is_named, self.keys))

    @property
    def is_in_figures(self) -> bool:
        return all(map(_FIGURE.fullmatch, self.values))

    def keeps_pace_with(self, arrivals: int) -> bool:
        """Returns whether it changed too often for corrections, while this many new cards came."""
        return self.changes * _ARRIVALS_FOR_A_CHANGE > arrivals


@dataclass(frozen=True)
class Verdict:
    """The candidates for the status, the likeliest first. Without any, the cards have none."""

    candidates: Sequence[Candidate]
    is_sure: bool = True


def has_a_named_status(records: Sequence[Surveyed]) -> bool:
    """Returns whether a fair share of the records has a key that is called like a status."""
    named = [key for key in own_keys(records) if _is_named(key)]
    return any(_could_be_the_status(key, records) for key in named)


def judge(
    cards: Sequence[Surveyed],
    states: Sequence[State],
    *,
    not_these: Sequence[str],
    describing: Sequence[str] = (),
) -> Verdict:
    """Returns where the cards' status is. `states` are the cards at moments of their history, oldest first.

    The keys in `not_these` have another job. Those in `describing` more likely hold a topic.
    """
    keys = [key for key in (*own_keys(cards), HEADING, FOLDER_NAME) if key not in not_these]
    shaped = [key for key in keys if _could_be_the_status(key, cards)]
    candidates = _candidates(shaped, cards, states)
    named = [one for one in candidates if one.is_named]
    unnamed = [one for one in candidates if not one.is_named]
    topics = [one for one in unnamed if _describes(one.keys[0]) or one.keys[0] in describing]
    others = [one for one in unnamed if one not in topics]
    periods = len(states) - 1
    if named:
        return _among_the_named(named, others)
    # Figures say nothing by their shape.
    others = [one for one in others if one.changes or not one.is_in_figures]
    if periods >= _TELLING_PERIODS and len(cards) >= _TELLING_CARDS:
        arrivals = len(states[-1].keys() - states[0].keys())
        restless_topics = [one for one in topics if one.periods > periods * 3 / 4]
        return _by_history(others, arrivals=arrivals, restless_topics=restless_topics)
    return _by_shape(others)


def field_template(status: Candidate, *, has_a_file_each: bool) -> str:
    """Returns the template for `status`, or "" if the field is best left to itself.

    A row without a status is not public. Nor is the odd page without one, but many such pages are.
    """
    if status.share >= _NEARLY_ALL:
        return template(*status.keys)
    if status.keys == ("status",):
        return ""
    if has_a_file_each:
        return template(*status.keys, repr(DEFAULT_STATUS))
    return template(*status.keys)


def _among_the_named(named: Sequence[Candidate], others: Sequence[Candidate]) -> Verdict:
    plainly = [one for one in named if "status" in one.keys and one.share >= 1 / 2]
    if plainly:
        return Verdict(plainly[:1])
    leaders = _leaders(named)
    if leaders[0].changes:
        return Verdict(leaders, is_sure=len(leaders) == 1)
    # The name says one thing, and the history another.
    moving = [one for one in others if one.periods >= _CONVINCING_PERIODS]
    return Verdict([*moving, *leaders], is_sure=len(leaders) == 1 and not moving)


def _by_history(
    candidates: Sequence[Candidate], *, arrivals: int, restless_topics: Sequence[Candidate]
) -> Verdict:
    common = [one for one in candidates if one.share > 1 / 2 and FOLDER_NAME not in one.keys]
    if len(common) == 1 and common[0].keeps_pace_with(arrivals):
        return Verdict(common)
    moving = [one for one in candidates if one.periods > 1 and one.keeps_pace_with(arrivals)]
    if not moving:
        return Verdict(restless_topics, is_sure=not restless_topics)
    leaders = _leaders(moving)
    return Verdict(leaders, is_sure=len(leaders) == 1 and leaders[0].periods >= _CONVINCING_PERIODS)


def _by_shape(candidates: Sequence[Candidate]) -> Verdict:
    moving = [one for one in candidates if one.changes]
    # Cards lie in folders for many reasons, and keep many details in tables of their own.
    at_the_top = [one for one in candidates if "." not in one.keys[0]]
    nested = [one for one in candidates if FOLDER_NAME not in one.keys and one.share >= _NEARLY_ALL]
    leaders = _leaders(moving or at_the_top or nested)
    return Verdict(leaders, is_sure=len(leaders) <= 1)


def _leaders(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Returns those that no other clearly beats, in changes or else in the cards that have it."""
    ranked = sorted(candidates, key=lambda one: (-one.changes, -one.share))
    if not ranked:
        return []
    if ranked[0].is_in_figures:  # a counter or an arrow changes more often than any status
        return ranked
    if ranked[0].changes:
        return [one for one in ranked if one.changes * _CLEAR_LEAD > ranked[0].changes]
    return [one for one in ranked if one.share * _CLEAR_LEAD > ranked[0].share]


def _candidates(keys: Sequence[str], cards: Sequence[Surveyed], states: Sequence[State]) -> list[Candidate]:
    found: list[Candidate] = []
    for key in keys:
        if any(key in one.keys for one in found):
            continue
        together = (key, *_complement(key, keys, cards))
        values = Counter(filter(None, (_value(card, together) for card in cards)))
        changes = [_changes(together, before, after) for before, after in pairwise(states)]
        found.append(
            Candidate(
                keys=together,
                values=[value for value, _ in values.most_common()],
                share=values.total() / len(cards),
                periods=sum(map(bool, changes)),
                changes=sum(changes),
            )
        )
    return found


def _complement(key: str, keys: Sequence[str], cards: Sequence[Surveyed]) -> list[str]:
    """Returns the key that a second kind of card has in place of this one, if there is such a kind."""
    having = [card for card in cards if card.text(key)]
    lacking = [card for card in cards if not card.text(key)]
    for other in sorted(keys, key=lambda one: not _is_named(one)):
        if _describes(other) or _describes(key):
            continue
        if share_with(lacking, other) >= _NEARLY_ALL and share_with(having, other) <= 1 - _NEARLY_ALL:
            return [other]
    return []


def _changes(keys: Sequence[str], before: State, after: State) -> int:
    """Returns how many cards went from one value to another."""
    now = {card_id: _value(card, keys) for card_id, card in after.items()}
    left: Counter[str] = Counter()
    for card_id in before.keys() & after.keys():
        was = _value(before[card_id], keys)
        if was and now[card_id] not in ("", was):
            left[was] += 1
    still_used = set(now.values())
    return sum(cards for value, cards in left.items() if value in still_used or cards <= _MOST_LEAVING)


def _value(card: Surveyed, keys: Sequence[str]) -> str:
    return next((fold(card.plain(key)) for key in keys if card.text(key)), "")


def _could_be_the_status(key: str, cards: Sequence[Surveyed]) -> bool:
    """Returns whether enough cards have the key, and its values look like those of a status."""
    if share_with(cards, key) < _LEAST_SHARE:
        return False
    if key in STATUS_OF_ANY_VALUE:
        return True
    values = [_value(card, [key]) for card in cards if card.text(key)]
    distinct = set(values)
    if len(distinct) > _MOST_VALUES or any(len(value) > _LONGEST_VALUE for value in distinct):
        return False
    if _is_named(key):
        # A table of that name also holds the status's dates and versions.
        return "." not in key or any(map(_is_a_word, distinct))
    return _sorts_the_cards(key, values, cards) and _are_words_or_a_scale(values)


def _sorts_the_cards(key: str, values: Sequence[str], cards: Sequence[Surveyed]) -> bool:
    """Returns whether a key's values put the cards into groups, rather than name them or never differ."""
    distinct = set(values)
    if len(distinct) < 2 or distinct <= {card.name for card in cards}:
        return False
    if len(distinct) < len(values):
        return True
    # Links and summaries differ from card to card too, however few the cards are.
    return len(cards) <= _TOO_FEW_FOR_REPEATS and key not in (*LIKELY["url"], *LIKELY["summary"])


def _are_words_or_a_scale(values: Sequence[str]) -> bool:
    distinct = set(values)
    if len(distinct) > 2 and all(map(_FIGURE.fullmatch, distinct)):
        return True
    return sum(map(_is_a_word, values)) > len(values) / 2


def _is_a_word(value: str) -> bool:
    """Returns False for a switch, a figure, a date or an address."""
    if value in YES or value in NO:
        return False
    return re.match(r"\W*[^\W\d]", value) is not None and not re.search(r"://|^/|@", value)


def _is_named(key: str) -> bool:
    outer, _, _ = key.partition(".")
    if outer == "file":
        return False
    if key in STATUS_OF_ANY_VALUE or outer in LIKELY["status"]:
        return True
    return words_of(key)[-1:] == ["status"]


def _describes(key: str) -> bool:
    return key.partition(".")[0] in DESCRIBING
