"""Atom feeds of released items: for everything, a topic or a card."""

from collections.abc import Iterable, Sequence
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
from notifier.mail.entries import Entry, headline
from notifier.site import Site
from notifier.store.transaction import Tx
from notifier.web.pages import Pages, ThePages
from notifier.web.public import articles, polled_documents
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
    summary: str = ""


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
        name = "feed of part" if query else "feed of all"
        body = polled_documents.remembered(tx, name, lambda: _xml(tx, pages, about, query), repr(query))
    return polled_documents.answer(request, body, "application/atom+xml")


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
    if not query:
        posts += whole_digests(tx, pages, published.letters(tx, _MOST))
    posts = sorted(posts, key=lambda post: post.published, reverse=True)[:_MOST]
    return atom(pages, posts, about=about, address=site.links.url("/feed.atom", **query))


def atom(pages: Pages, posts: Sequence[Post], *, about: str, address: str) -> str:
    """Returns the Atom feed of these posts. `about` says which part of the news it has, if only a part."""
    updated = max((post.updated for post in posts), default=_NEVER)
    return pages.text("feed.xml", about=about, address=address, posts=posts, updated=updated)


def whole_digests(tx: Tx, pages: Pages, editions: Iterable[Edition]) -> list[Post]:
    """Returns a post for each of these digests, with all of its first page."""
    return [
        Post(
            id=article.uid,
            title=article.edition.subject,
            link=article.url,
            published=article.edition.date,
            updated=article.updated,
            html=pages.text("parts/feed_digest.html", article=article).strip(),
            summary=article.description,
        )
        for article in filter(None, (articles.of(tx, edition.id) for edition in editions))
    ]


def _post(site: Site, pages: Pages, entry: Entry, at: datetime) -> Post:
    if entry.withdrawn:
        title = site.words.gettext("Withdrawn: %(title)s", title=entry.title)
    else:
        title = headline(entry, site.settings.ledger.watch[0], site.words)
    updated = max([at, *(notice.at for notice in entry.notices)])
    html = pages.text("parts/news.html", item=entry).strip()
    return Post(UUID(entry.uid, version=4).urn, title, entry.link, at, updated, html)
