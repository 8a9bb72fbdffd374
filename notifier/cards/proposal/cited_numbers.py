"""The number by which people cite a card, as in "PEP 8", and how a title shows it."""

import re
from collections.abc import Sequence
from functools import partial
from posixpath import basename

from notifier.cards.proposal.record_sets import RecordSet
from notifier.cards.proposal.surveyed_records import Surveyed, own_keys, share, share_with, template, words_of

_NUMBER_WORDS = {"number", "no", "nr", "num", "id"}
_CITED = re.compile(r"(?P<code>[A-Z]{2,6}[- ]?)?(?P<digits>\d{1,20})")
_LONGEST_ABBREVIATION = 5


def key_of(found: RecordSet) -> str:
    """Returns the key that holds the cards' numbers, or "" if there is none."""
    for key in own_keys(found.records):
        if _holds_the_number(key, found):
            return key
    return ""


def share_in_digits(cards: Sequence[Surveyed], key: str) -> float:
    """Returns how many of the cards have nothing but digits under the key, from 0 to 1."""
    return share(cards, lambda card: card.text(key).isdecimal())


def is_in_most_titles(number: str, cards: Sequence[Surveyed]) -> bool:
    """Returns whether most titles already show what their cards have under the key `number`."""
    return share(cards, partial(_is_in_the_title, number)) > 1 / 2


def title_start(number: str, cards: Sequence[Surveyed]) -> str:
    """Returns the start of a title's template, such as "PEP {{ pep }}: "."""
    cited = f"{_label(number, cards)} {template(number)}: ".lstrip()
    if 1 / 2 < share_in_digits(cards, number) < 1:
        return f"{{% if ({number} or '').isdecimal() %}}{cited}{{% endif %}}"
    if share_with(cards, number) < 1:
        return f"{{% if {number} %}}{cited}{{% endif %}}"
    return cited


def _holds_the_number(key: str, found: RecordSet) -> bool:
    if found.has_a_file_each:
        return share(found.records, partial(_names_its_file, key)) >= 0.8
    return key in ("number", "no", "nr") and share_in_digits(found.records, key) >= 0.9


def _names_its_file(key: str, card: Surveyed) -> bool:
    if key not in card.own:
        return False
    cited = _CITED.fullmatch(card.plain(key))
    if cited is None:
        return False
    # `pep` is in its path, where a page's `weight` is not. A code such as SE-0001 speaks for itself.
    is_in_the_path = all(word in card.path.casefold() for word in set(words_of(key)) - _NUMBER_WORDS)
    if not is_in_the_path and not cited["code"]:
        return False
    return int(cited["digits"]) in map(int, re.findall(r"\d{1,20}", card.path))


def _is_in_the_title(number: str, card: Surveyed) -> bool:
    digits = re.search(r"[1-9]\d*", card.text(number))
    if not digits:
        return False
    return re.search(rf"\b0*{digits[0]}\b", card.text("title")) is not None


def _label(number: str, cards: Sequence[Surveyed]) -> str:
    if share_in_digits(cards, number) <= 1 / 2:
        return ""
    label = " ".join(word for word in words_of(number) if word not in _NUMBER_WORDS)
    before_the_digits = re.match(r"[^\W\d_]{2,5}(?=[-_ ]?\d)", basename(cards[0].path))
    if not label and before_the_digits:
        label = before_the_digits[0]
    if len(label) <= _LONGEST_ABBREVIATION:
        return label.upper()
    return label.capitalize()
