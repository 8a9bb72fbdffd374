"""Finds what tells one card from another, and what readers call it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from posixpath import basename

from notifier.cards.proposal.record_sets import RecordSet
from notifier.cards.proposal.surveyed_records import (
    FOLDER,
    HEADING,
    KEY,
    PARENT_NAMES,
    PATH,
    STEM,
    Surveyed,
    own_keys,
    share,
    share_with,
    template,
    words_of,
)
from notifier.cards.proposal.usual_names import LIKELY
from notifier.core.follows import is_card_id
from notifier.core.text import web_url

_ID_KEYS = ("id", "slug", "uuid", "key", "code")
_NUMBER_WORDS = {"number", "no", "nr", "num", "id"}
_CITED = re.compile(r"(?P<code>[A-Z]{2,6}[- ]?)?(?P<digits>\d{1,20})")
_LONGEST_ABBREVIATION = 5
# With this share of its names in more than one dated file or folder, a catalogue has editions.
_IN_EDITIONS = 0.1
_MOST_RENAMINGS = 4
_MOST_CANDIDATES = 3


@dataclass(frozen=True)
class Identity:
    """The keys whose values together make a card's id."""

    keys: tuple[str, ...]
    # Several records have one id, and are the same card.
    repeats: bool = False
    # They are in dated folders or files, and so tell the card's history.
    has_editions: bool = False

    def of(self, record: Surveyed) -> str:
        return " ".join(filter(None, map(record.text, self.keys)))

    @property
    def template(self) -> str:
        return " ".join(map(template, self.keys))


@dataclass(frozen=True)
class Verdict:
    """The candidates for the id, the likeliest first."""

    candidates: Sequence[Identity]
    is_sure: bool = True


def judge(found: RecordSet, *, link_key: str) -> Verdict:
    """Returns what the cards' ids should be made of. `link_key` holds their own link, if they have one."""
    cards = found.records
    if edition := _identity_across_editions(found):
        return Verdict([edition])
    tried = list(_of_files(found) if found.has_a_file_each else _of_rows(found, link_key))
    telling = [key for key in (naming_key(found), link_key) if key]
    for identity in tried:
        if distinct_share(identity, cards) == 1:
            return Verdict([identity])
        if not found.has_a_file_each and _repeats_are_the_same(identity, cards, telling):
            return Verdict([Identity(identity.keys, repeats=True)])
    best = sorted(tried, key=lambda identity: -distinct_share(identity, cards))[:_MOST_CANDIDATES]
    return Verdict([Identity(identity.keys, repeats=True) for identity in best], is_sure=False)


def distinct_share(identity: Identity, cards: Sequence[Surveyed]) -> float:
    """Returns how many of the cards get an id of their own, from 0 to 1."""
    ids = Counter(map(identity.of, cards))
    return sum(is_card_id(card_id) and times == 1 for card_id, times in ids.items()) / len(cards)


def edition_of(record: Surveyed) -> str:
    """Returns the folder of a record that has a file of its own, or else its file."""
    return record.text(FOLDER) if record.is_alone_in_its_file else record.path


def naming_key(found: RecordSet) -> str:
    """Returns the key that readers know a card by."""
    cards = found.records
    if share(cards, lambda card: card.own.get("name") and not card.own.get("title")) > 1 / 2:
        return "name"
    for key in (*LIKELY["title"][:3], KEY):
        if share_with(cards, key) >= 1 / 2:
            return key
    if found.has_a_file_each:
        return STEM
    keys = [key for key in own_keys(cards) if share(cards, _is_a_link_under(key)) < 1 / 2]
    within_its_parent = (PATH, _parent_key(cards))
    return max(
        keys,
        key=lambda key: round(distinct_share(Identity((*within_its_parent, key)), cards), 1),
        default=STEM,
    )


def title_template(found: RecordSet) -> str:
    """Returns the template for `title`, or "" if the field is best left to itself."""
    cards, key = found.records, naming_key(found)
    is_usual = key in ("title", "name")
    title = template(key)
    parent = _parent_key(cards)
    if parent and key not in (*LIKELY["title"], KEY):
        return f"{template(parent)} {title}"
    number = _number_key(found)
    if number and share(cards, lambda card: _title_has_it(card, number)) <= 1 / 2:
        return _cited(number, cards) + title
    return "" if is_usual else title


def _identity_across_editions(found: RecordSet) -> Identity | None:
    """Returns the name that a card keeps, if the set is a radar or the like with a dated edition of each."""
    cards = found.records
    editions = set(map(edition_of, cards))
    if not all(re.search(r"\d", basename(edition)) for edition in editions):
        return None
    identity = Identity(
        (STEM if found.has_a_file_each else naming_key(found),), repeats=True, has_editions=True
    )
    in_editions = Counter(name for name, _ in {(identity.of(card), edition_of(card)) for card in cards})
    if len(in_editions) == 1 or not _have_one_name(identity, cards):
        return None
    if len(editions) == 1:
        is_the_first = found.has_a_file_each and re.search(r"20\d\d\D?\d", basename(min(editions)))
        return identity if is_the_first else None
    repeated = sum(times > 1 for times in in_editions.values())
    return identity if repeated >= _IN_EDITIONS * len(in_editions) else None


def _have_one_name(identity: Identity, cards: Sequence[Surveyed]) -> bool:
    """Returns False if records with one id are different things, as the README of each numbered folder is."""
    names: defaultdict[str, set[str]] = defaultdict(set)
    for card in cards:
        names[identity.of(card)].add(card.name)
    return max(map(len, names.values())) <= _MOST_RENAMINGS


def _of_files(found: RecordSet) -> Iterator[Identity]:
    cards, number = found.records, _number_key(found)
    if number and share(cards, _is_a_number(number)) == 1:
        yield Identity((number,))
    yield from _by_own_ids(cards)
    if len({card.text(STEM) for card in cards}) == 1 and len(cards) > 1:
        yield Identity((FOLDER,))
    yield Identity((PATH,))
    yield Identity(("file.path",))


def _of_rows(found: RecordSet, link_key: str) -> Iterator[Identity]:
    cards, name = found.records, naming_key(found)
    yield from _by_own_ids(cards)
    if number := _number_key(found):
        yield Identity((number,))
    is_a_title = name in (*LIKELY["title"], KEY)
    around = [key for key in (STEM if len(found.paths) > 1 else "", _parent_key(cards)) if key]
    if is_a_title or not around:
        yield Identity((name,))
    for key in _ID_KEYS:
        if share_with(cards, key):  # only namesakes have it
            yield Identity((name, key))
    # A card whose link changes is then known again by its title and its summary, so it needs one.
    has_a_summary = any(share_with(cards, key) >= 1 / 2 for key in LIKELY["summary"])
    if link_key and has_a_summary:
        yield Identity((link_key,))
        yield Identity((name, link_key))
    for key in around:
        yield Identity((key, name))
    if share_with(cards, HEADING) == 1:
        yield Identity((HEADING, name))


def _by_own_ids(cards: Sequence[Surveyed]) -> Iterator[Identity]:
    for key in _ID_KEYS:
        if all(card.own.get(key) for card in cards):
            yield Identity((key,))


def _repeats_are_the_same(identity: Identity, cards: Sequence[Surveyed], telling: Sequence[str]) -> bool:
    """Returns whether records that share an id also share their name and link, as one listed twice does."""
    if len(telling) < 2 or not all(is_card_id(identity.of(card)) for card in cards):
        return False
    said: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for card in cards:
        said[identity.of(card)].add(tuple(map(card.text, telling)))
    return all(len(its) == 1 for its in said.values())


def _number_key(found: RecordSet) -> str:
    """Returns the key of the number by which people cite a card, or "" if there is none."""
    cards = found.records
    for key in own_keys(cards):
        if found.has_a_file_each and share(cards, _names_its_file(key)) >= 0.8:
            return key
        if (
            not found.has_a_file_each
            and key in ("number", "no", "nr")
            and share(cards, _is_a_number(key)) >= 0.9
        ):
            return key
    return ""


def _names_its_file(key: str) -> Callable[[Surveyed], bool]:
    def test(card: Surveyed) -> bool:
        cited = _CITED.fullmatch(card.plain(key)) if key in card.own else None
        if cited is None:
            return False
        # `pep` is in its path, where a page's `weight` is not. A code such as SE-0001 speaks for itself.
        is_in_the_path = all(word in card.path.casefold() for word in set(words_of(key)) - _NUMBER_WORDS)
        numbers = map(int, re.findall(r"\d{1,20}", card.path))
        return bool(is_in_the_path or cited["code"]) and int(cited["digits"]) in numbers

    return test


def _is_a_number(key: str) -> Callable[[Surveyed], bool]:
    return lambda card: card.text(key).isdecimal()


def _is_a_link_under(key: str) -> Callable[[Surveyed], str]:
    return lambda card: web_url(card.text(key))


def _title_has_it(card: Surveyed, number: str) -> bool:
    digits = re.search(r"[1-9]\d*", card.text(number))
    return bool(digits and re.search(rf"\b0*{digits[0]}\b", card.text("title")))


def _cited(number: str, cards: Sequence[Surveyed]) -> str:
    """Returns the start of a title's template, such as "PEP {{ pep }}: "."""
    cited = f"{_label(number, cards)} {template(number)}: ".lstrip()
    if 1 / 2 < share(cards, _is_a_number(number)) < 1:
        return f"{{% if ({number} or '').isdecimal() %}}{cited}{{% endif %}}"
    if share_with(cards, number) < 1:
        return f"{{% if {number} %}}{cited}{{% endif %}}"
    return cited


def _label(number: str, cards: Sequence[Surveyed]) -> str:
    if share(cards, _is_a_number(number)) <= 1 / 2:
        return ""
    label = " ".join(word for word in words_of(number) if word not in _NUMBER_WORDS)
    before_the_digits = re.match(r"[^\W\d_]{2,5}(?=[-_ ]?\d)", basename(cards[0].path))
    if not label and before_the_digits:
        label = before_the_digits[0]
    return label.upper() if len(label) <= _LONGEST_ABBREVIATION else label.capitalize()


def _parent_key(cards: Sequence[Surveyed]) -> str:
    """Returns the key that names the record around each card, or "" if there is none."""
    return next((key for key in PARENT_NAMES if share_with(cards, key) >= 0.8), "")
