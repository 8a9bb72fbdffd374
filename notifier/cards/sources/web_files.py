"""A ledger at an http(s) URL: one reply, or all of its pages."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count

from notifier.cards.formats import feeds
from notifier.cards.formats.format_types import File
from notifier.cards.sources import http_replies, next_pages
from notifier.cards.sources.fetched_files import Fetched, shown, version_of
from notifier.cards.sources.next_pages import Incomplete
from notifier.config.settings import Ledger
from notifier.store.state_keys import Origin

MOST_PAGES = 500
# A full page can gain a second one and keep its ETag, so we take a server's word for no longer than this.
_TRUST_UNCHANGED_FOR = timedelta(hours=1)
_PAGING_RELATIONS = frozenset({"next", "prev", "previous", "first", "last"})


def fetch(url: str, ledger: Ledger, validators: Mapping[str, str] | None = None) -> Fetched:
    """Returns the reply as one file, with any later pages in it. Raises LedgerError unless we have them all.

    With `validators` from an earlier fetch, the server may say that nothing has changed.
    """
    with http_replies.session(url, ledger) as session:
        first = session.first_page(validators)
        if first.file is None and "next" in first.links:
            first = session.first_page()
        if first.file is None:
            return Fetched("", None)
        # What a feed links to is its archive, whose entries have scrolled off.
        if feeds.is_feed(first.file):
            return Fetched(version_of([first.file]), [first.file], validators=first.validators)
        later = list(_later_pages(session, first, ledger, name=shown(url)))
    if not later:
        next_pages.require_no_more(first.file, ledger)
    whole = Fetched(version_of([first.file, *later]), [replace(first.file, later_pages=later)])
    has_paging_links = not _PAGING_RELATIONS.isdisjoint(first.links)
    if later or ledger.next_page or has_paging_links:
        return whole  # the first page's validators say nothing of the others
    return replace(whole, validators=first.validators)


def validators_for(last: Origin | None, now: datetime) -> Mapping[str, str]:
    """Returns the headers with which to ask whether anything has changed, or none if we must see it all."""
    if last is None or last.fetched_at is None:
        return {}
    if abs(now - last.fetched_at) >= _TRUST_UNCHANGED_FOR:
        return {}
    return last.validators


def _later_pages(
    session: http_replies.Session, reply: http_replies.HttpReply, ledger: Ledger, *, name: str
) -> Iterator[File]:
    """Yields the pages after `reply`. Raises Incomplete if they are too many, or go round in a circle."""
    seen = {reply.url}
    for number in count(2):
        link = _link_to_next(reply, ledger)
        if not link:
            return
        if number > MOST_PAGES:
            raise Incomplete(
                f"{name} has more than {MOST_PAGES} pages.", "Ask for larger pages, or for fewer records."
            )
        reply = session.later_page(link, after=reply, name=f"{name}, page {number}")
        if reply.url in seen:
            raise Incomplete(
                f"The pages of {name} go round in a circle after page {number - 1}.",
                "Check ledger.next_page, or tell whoever runs its server.",
            )
        seen.add(reply.url)
        if reply.file:
            yield reply.file


def _link_to_next(reply: http_replies.HttpReply, ledger: Ledger) -> str:
    """Returns the address of the next page, or "" on the last one."""
    if "next" in reply.links:
        return reply.links["next"]
    if reply.file is None:
        return ""
    return next_pages.address_in(reply.file, ledger)
