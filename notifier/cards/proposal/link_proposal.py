"""Proposes where an item leads: to the record's own link, its page on the site, or its file on a forge."""

import re
from collections.abc import Mapping, Sequence
from posixpath import dirname

from notifier.cards.formats import page_records
from notifier.cards.formats.format_types import File, suffix_of
from notifier.cards.proposal import forges, published_sites
from notifier.cards.proposal.surveyed_records import STEM, Surveyed, own_keys, share, template
from notifier.core.text import web_url

# Beside a key that is plainly for people, `url` is an API's. So the likelier names come first.
_NAMES = (r"html(?:_url)?", r"url|link|permalink|href", r"(?:home_?page|web_?site|site)(?:_url)?")
_NO_PAGE = re.compile(r"\.(?:png|jpe?g|svg|gif|webp|zip|gz|tgz|json)$|://[^/]*@", re.IGNORECASE)


def own_key(cards: Sequence[Surveyed]) -> str:
    """Returns the key under which most cards have a link of their own, or "" if there is none."""
    linking = [key for key in dict.fromkeys(["url", *own_keys(cards)]) if _share_linking(key, cards) >= 1 / 2]
    for name in _NAMES:
        if named := [key for key in linking if re.fullmatch(name, key)]:
            return named[0]
    # A page is the thing itself, and its other links lead to talk about it.
    is_prose = suffix_of(cards[0].path) in (*page_records.MARKDOWN, *page_records.TEXT)
    if is_prose and cards[0].is_alone_in_its_file:
        return ""
    distinct = [key for key in linking if len({card.text(key) for card in cards}) > len(cards) / 2]
    return max(distinct, key=lambda key: round(_share_linking(key, cards), 1), default="")


def field_template(cards: Sequence[Surveyed], files: Sequence[File], where: Mapping[str, str]) -> str:
    """Returns the template for `url`, or "" if nothing is known to lead anywhere."""
    key = own_key(cards)
    if not key:
        return _template_by_place(cards, files, where)
    if _share_linking(key, cards) == 1:
        return template(key)
    otherwise = _template_by_place(cards, files, where)
    if not otherwise:
        return template(key)
    return f"{{% if '://' in ({key} or '') %}}{template(key)}{{% else %}}{otherwise}{{% endif %}}"


def _template_by_place(cards: Sequence[Surveyed], files: Sequence[File], where: Mapping[str, str]) -> str:
    return published_sites.page_template(cards, files) or _on_the_forge(cards, where)


def _share_linking(key: str, cards: Sequence[Surveyed]) -> float:
    return share(cards, lambda card: _leads_to_a_page(card.text(key)))


def _leads_to_a_page(text: str) -> bool:
    return bool(web_url(text)) and not _NO_PAGE.search(text)


def _on_the_forge(cards: Sequence[Surveyed], where: Mapping[str, str]) -> str:
    start = forges.address_of_files(where)
    if not start:
        return ""
    if share(cards, _links_to_a_file) > 1 / 2 and len({dirname(card.path) for card in cards}) == 1:
        folder = "{{ file.folder }}/" if dirname(cards[0].path) else ""
        return f"{start}{folder}{{{{ url }}}}"
    # A folder with a file of data for each card has the text beside it, which the forge shows.
    if _are_data_files_of_one_name(cards):
        return start + "{{ file.folder | urlencode }}"
    return start + "{{ file.path | urlencode }}"


def _are_data_files_of_one_name(cards: Sequence[Surveyed]) -> bool:
    if page_records.is_markdown(cards[0].path) or not cards[0].is_alone_in_its_file:
        return False
    stems = {card.text(STEM) for card in cards}
    return len(cards) > 1 and len(stems) == 1


def _links_to_a_file(card: Surveyed) -> bool:
    """Returns whether a row of a table or a list links to another file of the repository."""
    if card.is_alone_in_its_file or not page_records.is_markdown(card.path):
        return False
    return re.match(r"[\w.][^:]*$", card.text("url")) is not None
