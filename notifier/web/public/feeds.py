"""Atom feeds of released items: for everything, a topic or a card."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from uuid import UUID

from fastapi import APIRouter, Request
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.common.text import fold
from notifier.digests import published
from notifier.domain.follows import Follows
from notifier.ledger import catalogue
from notifier.mail import markdown
from notifier.mail.entries import Entry, headline
from notifier.site import Site, Tx
from notifier.web.pages import Pages, ThePages
from notifier.web.public.archive import require_archive
from notifier.web.requests import TheSite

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
        topics = list(catalogue.topics(tx).values())[:_MOST]
    return pages.show("feeds", about=about, address=site.links.url("/feed.atom", **query), topics=topics)


@router.get("/feed.atom")
def feed(request: Request, site: TheSite, pages: ThePages, topic: str = "", card: str = "") -> Response:
    """The newest released items, with an ETag."""
    require_archive(site)
    with site.read() as tx:
        about, query = _subject(tx, topic, card)
        if card:
            history = published.card_history(tx, query["card"])
            posts = [_post(site, pages, entry, at) for _, at, entry in history[:_MOST]]
        else:
            posts = list(islice(_posts(tx, pages, Follows(frozenset(query.values()))), _MOST))
    updated = max((post.updated for post in posts), default=_NEVER)
    body = pages.text(
        "feed.xml", about=about, address=site.links.url("/feed.atom", **query), posts=posts, updated=updated
    )
    etag = f'"{hashlib.sha256(body.encode()).hexdigest()[:32]}"'
    # Readers must ask each time, so that a card which was hidden goes at once.
    headers = {"etag": etag, "cache-control": "no-cache"}
    if etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(body, media_type="application/atom+xml; charset=utf-8", headers=headers)


def _subject(tx: Tx, topic: str, card: str) -> tuple[str, dict[str, str]]:
    """The name of what a feed is about, and its query. Answers 404 unless that is public."""
    if card:
        card = catalogue.current_id(tx, card)
        about, query = catalogue.public_titles(tx, [card]).get(card), {"card": card}
    else:
        about, query = (catalogue.topics(tx).get(fold(topic)), {"topic": fold(topic)}) if topic else ("", {})
    if about is None:
        raise HTTPException(404)
    return about, query


def _posts(tx: Tx, pages: Pages, follows: Follows) -> Iterator[Post]:
    for edition in published.newest_first(tx):
        at = edition.released_at or _NEVER
        if edition.letter and follows.everything:
            uid = UUID(bytes=tx.site.keys.mac("letter", at.isoformat() + str(edition.id))[:16], version=4)
            link = tx.site.links.url(f"/archive/{edition.id}")
            yield Post(uid.urn, edition.subject, link, at, at, str(markdown.to_html(edition.intro)))
        for entry in (*edition.entries, *edition.withdrawn):
            if follows.matches(entry.card_id, entry.topics):
                yield _post(tx.site, pages, entry, at)


def _post(site: Site, pages: Pages, entry: Entry, at: datetime) -> Post:
    if entry.withdrawn:
        title = site.words.gettext("Withdrawn: %(title)s", title=entry.title)
    else:
        title = headline(entry, site.settings.ledger.watch[0], site.words)
    updated = max([at, *(notice.at for notice in entry.notices)])
    html = pages.text("parts/news.html", item=entry).strip()
    return Post(UUID(entry.uid, version=4).urn, title, entry.link, at, updated, html)
