"""The archive for programs: whole digests as Atom and as JSON Feed, and the sitemap."""

import json
import math
from itertools import islice

from fastapi import APIRouter, Request
from sqlalchemy import func, select
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.cards import card_lookup
from notifier.core.links import card_route
from notifier.digests.content import published
from notifier.mail import wording
from notifier.store.models import Card
from notifier.store.transaction import Tx
from notifier.web.pages import Pages, ThePages
from notifier.web.public import atom_feeds, polled_documents
from notifier.web.public.archive_pages import require_archive
from notifier.web.public.atom_feeds import Post
from notifier.web.request_parts import TheSite, whole_number

router = APIRouter()

_DIGESTS_IN_A_FEED = 20
# A sitemap may hold 50,000 addresses, so the first has room for both.
CARDS_IN_A_SITEMAP = 40_000
_DIGESTS_IN_A_SITEMAP = 5000


@router.get("/archive.atom")
def as_atom(request: Request, site: TheSite, pages: ThePages) -> Response:
    require_archive(site)
    address = site.links.url("/archive.atom")
    about = site.words.gettext("Archive")
    with site.read() as tx:
        body = polled_documents.remembered(
            tx,
            "archive.atom",
            lambda: atom_feeds.atom(pages, _posts(tx, pages), about=about, address=address),
        )
    return polled_documents.answer(request, body, "application/atom+xml")


@router.get("/archive.json")
def as_json_feed(request: Request, site: TheSite, pages: ThePages) -> Response:
    require_archive(site)
    with site.read() as tx:
        body = polled_documents.remembered(tx, "archive.json", lambda: _json_feed(tx, pages))
    return polled_documents.answer(request, body, "application/feed+json")


@router.get("/sitemap.xml")
def sitemap(request: Request, site: TheSite, pages: ThePages, page: str = "") -> Response:
    """Lists all public pages, or the sitemaps that hold them if they are too many for one."""
    require_archive(site)
    number = whole_number(page)
    with site.read() as tx:
        body = polled_documents.remembered(tx, "sitemap", lambda: _sitemap(tx, pages, number), number)
    return polled_documents.answer(request, body, "application/xml")


def _posts(tx: Tx, pages: Pages) -> list[Post]:
    newest = islice(published.newest_first(tx, at_a_time=_DIGESTS_IN_A_FEED), _DIGESTS_IN_A_FEED)
    return atom_feeds.whole_digests(tx, pages, newest)


def _json_feed(tx: Tx, pages: Pages) -> str:
    site, newsletter = tx.site, tx.settings.newsletter
    items = [
        {
            "id": post.id,
            "url": post.link,
            "title": post.title,
            "summary": post.summary,
            "content_html": post.html,
            "date_published": post.published.isoformat(timespec="seconds"),
            "date_modified": post.updated.isoformat(timespec="seconds"),
        }
        for post in _posts(tx, pages)
    ]
    feed = {
        "version": "https://jsonfeed.org/version/1.1",
        "title": newsletter.name,
        "description": wording.description(newsletter, site.words),
        "language": site.words.language,
        "home_page_url": site.links.url("/archive"),
        "feed_url": site.links.url("/archive.json"),
        "items": items,
    }
    return json.dumps(feed, ensure_ascii=False)


def _sitemap(tx: Tx, pages: Pages, page: int) -> str:
    """Returns one sitemap. Page 0 is the only one, or else the index of them all."""
    url = tx.site.links.url
    cards = tx.scalar(select(func.count()).where(card_lookup.ON_PAGES)) or 0
    last_page = max(1, math.ceil(cards / CARDS_IN_A_SITEMAP))
    if page > last_page:
        raise HTTPException(404)
    if page == 0 and last_page > 1:
        parts = [url("/sitemap.xml", page=str(number)) for number in range(1, last_page + 1)]
        return pages.text("sitemap.xml", parts=parts, addresses=[])
    routes = []
    if page <= 1:
        routes += _other_routes(tx)
    routes += _card_routes(tx, max(1, page))
    return pages.text("sitemap.xml", parts=[], addresses=[url(route) for route in routes])


def _card_routes(tx: Tx, page: int) -> list[str]:
    listed = select(Card.id).where(card_lookup.ON_PAGES).order_by(Card.id)
    on_this_page = listed.offset((page - 1) * CARDS_IN_A_SITEMAP).limit(CARDS_IN_A_SITEMAP)
    return [card_route(card_id) for card_id in tx.scalars(on_this_page)]


def _other_routes(tx: Tx) -> list[str]:
    digests = published.newest_first(tx, at_a_time=200, most=_DIGESTS_IN_A_SITEMAP)
    return ["/", "/archive", *(f"/archive/{edition.id}" for edition in digests), "/cards"]
