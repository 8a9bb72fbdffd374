"""Unsubscribing. This token can do nothing else, and shows nothing of the reader."""

from typing import Annotated
from urllib.parse import parse_qs

from fastapi import APIRouter, Depends
from starlette.responses import Response

from notifier.domain.links import SAMPLE_TOKEN
from notifier.domain.states import SUBSCRIBED
from notifier.site import Site
from notifier.store.audit import READER
from notifier.subscribers import directory, leaving, spool
from notifier.web.pages import Pages, ThePages
from notifier.web.requests import RawBody, TheSite

router = APIRouter()


def bad_link(pages: Pages, token: str) -> Response:
    """The page for a token that we did not make, or for the sample one in previews."""
    if token == SAMPLE_TOKEN:
        return pages.show("sample_link")
    return pages.show("bad_link", 404, confirming=False)


async def _fields(body: RawBody) -> dict[str, list[str]]:
    # Not parsed as a form: whatever else a mail client posts here, however malformed, must unsubscribe.
    return parse_qs(body.decode("latin-1"))


@router.get("/unsubscribe/{token:path}")
def unsubscribe_page(token: str, site: TheSite, pages: ThePages, done: str = "") -> Response:
    key = site.keys.reader_key("unsubscribe", token)
    if key is None:
        return bad_link(pages, token)
    return _page(site, pages, token, key, undo=done == "undo")


@router.post("/unsubscribe/{token:path}")
def unsubscribe(
    token: str, site: TheSite, pages: ThePages, fields: Annotated[dict[str, list[str]], Depends(_fields)]
) -> Response:
    """Unsubscribes whatever the body holds, as one-click requires, unless it asks to undo that."""
    key = site.keys.reader_key("unsubscribe", token)
    if key is None:
        return bad_link(pages, token)
    undo = fields.get("action") == ["undo"]
    if undo:
        spool.apply(site)
        with site.write(READER) as tx:
            leaving.undo_unsubscribe(tx, key)
    else:
        spool.unsubscribe(site, key)
    # Our own buttons lead on to a page that Back can return to. A mail client's must not be redirected.
    if fields.get("from") == ["page"]:
        return pages.go(f"/unsubscribe/{token}", done="undo" * undo)
    return _page(site, pages, token, key, undo=undo)


def _page(site: Site, pages: Pages, token: str, key: str, *, undo: bool) -> Response:
    """The page for the reader's state. `undo` says that they have just asked to be subscribed again."""
    spooled = key in spool.keys(site)
    with site.read() as tx:
        subscriber = directory.find(tx, key)
        subscribed = subscriber is not None and subscriber.status in SUBSCRIBED
        if subscribed and not spooled:
            return pages.show("unsubscribe", token=token, undone=undo)
        can_undo = subscribed or leaving.can_undo(tx, subscriber)
        return pages.show("unsubscribed", token=token, can_undo=can_undo, too_late=undo)
