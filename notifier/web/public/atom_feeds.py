"""Atom feeds of released items: for everything, a topic or a card."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID

from fastapi import APIRouter, Request
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.cards import card_lookup
from notifier.core.text import fold
from notifier.digests.content import published
from notifier.digests.content.editions import Edition
from notifier.mail import digest_layout
from notifier.mail.entries import Entry, headline
from notifier.site import Site
from notifier.store.state_keys import CONTENT_VERSION
from notifier.store.transaction import Tx
from notifier.web.pages import Pages, ThePages
from notifier.web.public.archive_pages import require_archive
from notifier.web.request_parts import TheSite

router = APIRouter()

_MOST = 100
_NEVER = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Post:
    id: str
    title: str
    link: str
    published: datetime
    updated: datetime
    html: str


@router.get("/feeds")
def about_feeds(site: TheSite, pages: ThePages, topic: str = "", card: str = "") -> Response:
    """For a browser, which would show the feed itself as code or download it."""
    require_archive(site)
    with site.read() as tx:
        about, query = _subject(tx, topic, card)
        topics = list(card_lookup.topics(tx).values())[:_MOST]
    return pages.show("feeds", about=about, address=site.links.url("/feed.atom", **query), topics=topics)


@router.get("/feed.atom")
def feed(request: Request, site: TheSite, pages: ThePages, topic: str = "", card: str = "") -> Response:
    """The newest released items, with an ETag."""
    require_archive(site)
    with site.read() as tx:
        about, query = _subject(tx, topic, card)
        # Feed readers ask again and again, and this stays the same until one of the two moves.
        proof = (query, tx.state(CONTENT_VERSION), tx.latest_release())
        name = "feed of part" if query else "feed of all"
        known, body = site.remembered.get(name, (None, ""))
        if known != proof:
            body = _xml(tx, pages, about, query)
            site.remembered[name] = proof, body
    etag = f'"{hashlib.sha256(body.encode()).hexdigest()[:32]}"'
    # Readers must ask each time, so that a card which was hidden goes at once.
    headers = {"etag": etag, "cache-control": "no-cache"}
    if etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(body, media_type="application/atom+xml; charset=utf-8", headers=headers)


def _subject(tx: Tx, topic: str, card: str) -> tuple[str, dict[str, str]]:
    """The name of what a feed is about, and its query. Answers 404 unless that is public."""
    if card:
        card = card_lookup.current_id(tx, card)
        about, query = card_lookup.listed_titles(tx, [card]).get(card), {"card": card}
    else:
        about, query = (
            (card_lookup.topics(tx).get(fold(topic)), {"topic": fold(topic)}) if topic else ("", {})
        )
    if about is None:
        raise HTTPException(404)
    return about, query


def _xml(tx: Tx, pages: Pages, about: str, query: dict[str, str]) -> str:
    site = tx.site
    if "card" in query:
        found = published.card_history(tx, query["card"], _MOST)
    else:
        found = published.announced(tx, query.get("topic", ""), _MOST)
    posts = [_post(site, pages, one.entry, one.at) for one in found]
    posts += [] if query else [_letter(tx, pages, one) for one in published.letters(tx, _MOST)]
    posts = sorted(posts, key=lambda post: post.published, reverse=True)[:_MOST]
    updated = max((post.updated for post in posts), default=_NEVER)
    return pages.text(
        "feed.xml", about=about, address=site.links.url("/feed.atom", **query), posts=posts, updated=updated
    )


def _letter(tx: Tx, pages: Pages, edition: Edition) -> Post:
    site = tx.site
    at = edition.released_at or _NEVER
    uid = UUID(bytes=site.keys.mac("letter", at.isoformat() + str(edition.id))[:16], version=4)
    link = site.links.url(f"/archive/{edition.id}")
    updated = edition.edited_at or at
    _, entries = published.page_of(tx, edition.id, 0, _MOST) or (edition, [])
    sections = digest_layout.whole(entries, edition.sections, site.words)
    html = pages.text("parts/digest.html", edition=edition, sections=sections, more=False, page=1).strip()
    return Post(uid.urn, edition.subject, link, at, updated, html)


def _post(site: Site, pages: Pages, entry: Entry, at: datetime) -> Post:
    if entry.withdrawn:
        title = site.words.gettext("Withdrawn: %(title)s", title=entry.title)
    else:
        title = headline(entry, site.settings.ledger.watch[0], site.words)
    updated = max([at, *(notice.at for notice in entry.notices)])
    html = pages.text("parts/news.html", item=entry).strip()
    return Post(UUID(entry.uid, version=4).urn, title, entry.link, at, updated, html)
