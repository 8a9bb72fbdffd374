"""Unsubscribing. This token can do nothing else, and shows nothing of the reader.

These routes answer within two seconds. They have threads of their own, since other requests may fill the
shared ones while they wait for the database, and they do without the database if that is slow.
"""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from enum import Enum, auto
from typing import Annotated
from urllib.parse import parse_qs

from fastapi import APIRouter, Depends
from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from notifier.core.links import SAMPLE_TOKEN
from notifier.core.states import SUBSCRIBED
from notifier.newsletter import Newsletter
from notifier.site import Site
from notifier.subscribers import directory, leaving
from notifier.web.pages import Pages, ThePages
from notifier.web.request_parts import RawBody, TheNewsletter

router = APIRouter()

# Seconds after which a page is shown without what the database knows.
_ANSWER_WITHIN = 1.4
# Each is started only when it is needed, and is busy for less than two seconds.
_own_threads = ThreadPoolExecutor(256, thread_name_prefix="leaving")


class _Standing(Enum):
    """What we know of the reader."""

    # We have no record of them, or cannot read it now.
    UNKNOWN = auto()
    SUBSCRIBED = auto()
    # They have left, and can still undo that.
    JUST_LEFT = auto()
    LEFT = auto()
    # They have left, and we cannot say that we hold their address.
    LEFT_WITHOUT_RECORD = auto()


class _Visit:
    """One request for an unsubscribe link. Its methods block, so they run in threads."""

    def __init__(self, news: Newsletter, pages: Pages, token: str, fields: dict[str, list[str]]) -> None:
        self._site = news.site
        self._visitors = news.visitors
        self._pages = pages
        self._token = token
        self._from_our_page = fields.get("from") == ["page"]
        self._deadline = time.monotonic() + _ANSWER_WITHIN

    def look(self, *, after_undo: bool) -> Response:
        key = self._site.keys.reader_key("unsubscribe", self._token)
        if key is None:
            return bad_link(self._pages, self._token)
        return self._page(self._standing(key), after_undo=after_undo)

    def leave(self) -> Response:
        key = self._site.keys.reader_key("unsubscribe", self._token)
        if key is None:
            return bad_link(self._pages, self._token)
        self._visitors.leave(key)
        # Our own buttons lead on to a page that Back can return to. A mail client's must not be redirected.
        if self._from_our_page:
            return self._pages.go(f"/unsubscribe/{self._token}")
        return self._page(self._standing(key, has_left=True))

    def undo(self) -> Response:
        key = self._site.keys.reader_key("unsubscribe", self._token)
        if key is None:
            return bad_link(self._pages, self._token)
        self._visitors.undo_leaving(key)
        if self._from_our_page:
            return self._pages.go(f"/unsubscribe/{self._token}", done="undo")
        return self._page(_stored_standing(self._site, key), after_undo=True)

    def _standing(self, key: str, *, has_left: bool = False) -> _Standing:
        """Returns what the database says in time, corrected by an unsubscribe that has not reached it.

        A database that is slow or away counts as UNKNOWN. `has_left` says that this request unsubscribed.
        """
        if self._visitors.is_leaving(key):
            has_left = True
        stored = _Standing.UNKNOWN
        with suppress(SQLAlchemyError):
            seconds = self._deadline - time.monotonic()
            stored = self._site.timed_reads.within(seconds, lambda: _stored_standing(self._site, key))
        if has_left and stored is _Standing.SUBSCRIBED:
            return _Standing.JUST_LEFT
        if has_left and stored is _Standing.UNKNOWN:
            return _Standing.LEFT_WITHOUT_RECORD
        return stored

    def _page(self, standing: _Standing, *, after_undo: bool = False) -> Response:
        match standing:
            case _Standing.UNKNOWN:
                # A later import may bring the address, so its owner must be able to say no.
                return self._pages.show("unsubscribe", token=self._token, undone=False)
            case _Standing.SUBSCRIBED:
                return self._pages.show("unsubscribe", token=self._token, undone=after_undo)
            case _Standing.JUST_LEFT:
                return self._pages.show("unsubscribed", token=self._token, can_undo=True, too_late=False)
            case _Standing.LEFT:
                return self._pages.show(
                    "unsubscribed", token=self._token, can_undo=False, too_late=after_undo
                )
            case _Standing.LEFT_WITHOUT_RECORD:
                return self._pages.show("unsubscribed_without_record")


def bad_link(pages: Pages, token: str) -> Response:
    """Returns the page for a token that we did not make, or for the sample one in previews."""
    if token == SAMPLE_TOKEN:
        return pages.show("sample_link")
    return pages.show("bad_link", 404, confirming=False)


async def _fields(body: RawBody) -> dict[str, list[str]]:
    # Not parsed as a form: whatever else a mail client posts here, however malformed, must unsubscribe.
    return parse_qs(body.decode("latin-1"))


@router.get("/unsubscribe/{token:path}")
async def unsubscribe_page(token: str, news: TheNewsletter, pages: ThePages, done: str = "") -> Response:
    visit = _Visit(news, pages, token, fields={})
    return await asyncio.wrap_future(_own_threads.submit(visit.look, after_undo=done == "undo"))


@router.post("/unsubscribe/{token:path}")
async def unsubscribe(
    token: str,
    news: TheNewsletter,
    pages: ThePages,
    fields: Annotated[dict[str, list[str]], Depends(_fields)],
) -> Response:
    """Unsubscribes whatever the body holds, as one-click requires, unless it asks to undo that."""
    visit = _Visit(news, pages, token, fields)
    if fields.get("action") == ["undo"]:
        # It may wait long for the database, so it stays out of the threads for leaving.
        return await run_in_threadpool(visit.undo)
    return await asyncio.wrap_future(_own_threads.submit(visit.leave))


def _stored_standing(site: Site, key: str) -> _Standing:
    with site.read() as tx:
        subscriber = directory.find(tx, key)
        if subscriber is None:
            if leaving.has_left(tx, key):
                return _Standing.LEFT_WITHOUT_RECORD
            return _Standing.UNKNOWN
        if subscriber.status in SUBSCRIBED:
            return _Standing.SUBSCRIBED
        if leaving.can_undo(tx, subscriber):
            return _Standing.JUST_LEFT
        return _Standing.LEFT
