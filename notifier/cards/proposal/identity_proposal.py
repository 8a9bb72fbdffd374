"""Finds what tells one card from another, and what readers call it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from posixpath import basename

from notifier.cards.proposal import cited_numbers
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
)
from notifier.cards.proposal.usual_names import LIKELY
from notifier.core.follows import is_card_id
from notifier.core.text import web_url

# Unlike in a database, where it mostly only counts the rows, `id` comes before `slug` here.
_ID_KEYS = ("id", "slug", "uuid", "key", "code")
_NAMING_KEYS = ("title", "name", "label")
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
    tried = list(_worth_trying(found, link_key))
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
    unique = [card_id for card_id, times in ids.items() if times == 1]
    return sum(map(is_card_id, unique)) / len(cards)


def edition_of(record: Surveyed) -> str:
    """Returns the folder of a record that has a file of its own, or else its file."""
    if record.is_alone_in_its_file:
        return record.text(FOLDER)
    return record.path


def naming_key(found: RecordSet) -> str:
    """Returns the key that readers know a card by."""
    cards = found.records
    if share(cards, lambda card: card.own.get("name") and not card.own.get("title")) > 1 / 2:
        return "name"
    for key in (*_NAMING_KEYS, KEY):
        if share_with(cards, key) >= 1 / 2:
            return key
    if found.has_a_file_each:
        return STEM
    keys = [key for key in own_keys(cards) if share(cards, _is_a_link_under(key)) < 1 / 2]
    parent = _parent_key(cards)

    def distinct_within_its_parent(key: str) -> float:
        return round(distinct_share(Identity((PATH, parent, key)), cards), 1)

    return max(keys, key=distinct_within_its_parent, default=STEM)


def title_template(found: RecordSet) -> str:
    """Returns the template for `title`, or "" if the field is best left to itself."""
    cards, key = found.records, naming_key(found)
    title = template(key)
    parent = _parent_key(cards)
    if parent and key not in (*LIKELY["title"], KEY):
        return f"{template(parent)} {title}"
    number = cited_numbers.key_of(found)
    if number and not cited_numbers.is_in_most_titles(number, cards):
        return cited_numbers.title_start(number, cards) + title
    if key in ("title", "name"):
        return ""
    return title


def _identity_across_editions(found: RecordSet) -> Identity | None:
    """Returns the name that a card keeps in a radar or the like with dated editions, or else None."""
    cards = found.records
    editions = set(map(edition_of, cards))
    if not all(re.search(r"\d", basename(edition)) for edition in editions):
        return None
    key = STEM if found.has_a_file_each else naming_key(found)
    identity = Identity((key,), repeats=True, has_editions=True)
    if len(set(map(identity.of, cards))) == 1 or not _have_one_name(identity, cards):
        return None
    if len(editions) == 1 and _is_a_first_edition(found):
        return identity
    if _share_in_several_editions(identity, cards) >= _IN_EDITIONS:
        return identity
    return None


def _is_a_first_edition(found: RecordSet) -> bool:
    """Returns whether the cards' one folder has a date for a name, which shows that more will come."""
    if not found.has_a_file_each:
        return False
    folder = basename(edition_of(found.records[0]))
    return bool(re.search(r"20\d\d\D?\d", folder))


def _share_in_several_editions(identity: Identity, cards: Sequence[Surveyed]) -> float:
    """Returns the share of the ids that appear in more than one edition."""
    appearances = {(identity.of(card), edition_of(card)) for card in cards}
    editions_by_id = Counter(card_id for card_id, _ in appearances)
    in_several = sum(times > 1 for times in editions_by_id.values())
    return in_several / len(editions_by_id)


def _have_one_name(identity: Identity, cards: Sequence[Surveyed]) -> bool:
    """Returns False if records with one id are different things, as the README of each numbered folder is."""
    names: defaultdict[str, set[str]] = defaultdict(set)
    for card in cards:
        names[identity.of(card)].add(card.name)
    return max(map(len, names.values())) <= _MOST_RENAMINGS


def _worth_trying(found: RecordSet, link_key: str) -> Iterator[Identity]:
    if found.has_a_file_each:
        return _of_files(found)
    return _of_rows(found, link_key)


def _of_files(found: RecordSet) -> Iterator[Identity]:
    """Yields the identities to try on cards with a file each, the best first."""
    cards, number = found.records, cited_numbers.key_of(found)
    if number and cited_numbers.share_in_digits(cards, number) == 1:
        yield Identity((number,))
    yield from _by_own_ids(cards)
    if len({card.text(STEM) for card in cards}) == 1 and len(cards) > 1:
        yield Identity((FOLDER,))
    yield Identity((PATH,))
    yield Identity(("file.path",))


def _of_rows(found: RecordSet, link_key: str) -> Iterator[Identity]:
    """Yields the identities to try on cards that share their files, the best first."""
    cards, name = found.records, naming_key(found)
    yield from _by_own_ids(cards)
    if number := cited_numbers.key_of(found):
        yield Identity((number,))
    is_a_title = name in (*LIKELY["title"], KEY)
    around = []
    if len(found.paths) > 1:
        around.append(STEM)
    if parent := _parent_key(cards):
        around.append(parent)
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


def _is_a_link_under(key: str) -> Callable[[Surveyed], str]:
    return lambda card: web_url(card.text(key))


def _parent_key(cards: Sequence[Surveyed]) -> str:
    """Returns the key that names the record around each card, or "" if there is none."""
    return next((key for key in PARENT_NAMES if share_with(cards, key) >= 0.8), "")
