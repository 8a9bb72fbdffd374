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
from notifier.mail.entries import headline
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
    """One entry of a feed."""

    id: str
    title: str
    link: str
    published: datetime
    updated: datetime
    html: str
    summary: str = ""


@router.get("/feeds")
def about_feeds(site: TheSite, pages: ThePages, topic: str = "", card: str = "") -> Response:
    """Explains a feed and gives its address. A browser would show the feed as code, or download it."""
    require_archive(site)
    with site.read() as tx:
        about, query = _subject(tx, topic, card)
        topics = list(card_lookup.topics(tx).values())[:_MOST]
    return pages.show("feeds", about=about, address=site.links.url("/feed.atom", **query), topics=topics)


@router.get("/feed.atom")
def feed(request: Request, site: TheSite, pages: ThePages, topic: str = "", card: str = "") -> Response:
    """Serves the newest released items, with an ETag."""
    require_archive(site)
    with site.read() as tx:
        about, query = _subject(tx, topic, card)
        name = "feed of part" if query else "feed of all"
        body = polled_documents.remembered(
            tx, name, lambda: _xml(tx, pages, about=about, query=query), repr(query)
        )
    return polled_documents.answer(request, body, "application/atom+xml")


def _subject(tx: Tx, topic: str, card: str) -> tuple[str, dict[str, str]]:
    """Returns the name of what a feed is about, and its query. Both are empty for the feed of everything.

    Answers 404 unless the card or topic is public.
    """
    if card:
        card_id = card_lookup.current_id(tx, card)
        about = card_lookup.listed_titles(tx, [card_id]).get(card_id)
        query = {"card": card_id}
    elif topic:
        about = card_lookup.topics(tx).get(fold(topic))
        query = {"topic": fold(topic)}
    else:
        return "", {}
    if about is None:
        raise HTTPException(404)
    return about, query


def _xml(tx: Tx, pages: Pages, *, about: str, query: dict[str, str]) -> str:
    site = tx.site
    if "card" in query:
        found = published.card_history(tx, query["card"], _MOST)
    else:
        found = published.announced(tx, query.get("topic", ""), _MOST)
    posts = [_post(site, pages, announced) for announced in found]
    if not query:
        posts += whole_digests(tx, pages, published.letters(tx, _MOST))
    posts = sorted(posts, key=lambda post: post.published, reverse=True)[:_MOST]
    return atom(pages, posts, about=about, address=site.links.url("/feed.atom", **query))


def atom(pages: Pages, posts: Sequence[Post], *, about: str, address: str) -> str:
    """Returns the Atom feed of these posts. `about` says which part of the news it has, if only a part."""
    updated = max((post.updated for post in posts), default=_NEVER)
    return pages.text("feed.xml", about=about, address=address, posts=posts, updated=updated)


def whole_digests(tx: Tx, pages: Pages, editions: Iterable[Edition]) -> list[Post]:
    """Returns a post for each of these digests that may be shown, with all of its first page."""
    posts = []
    for edition in editions:
        article = articles.of(tx, edition.id)
        if article is not None:
            posts.append(_whole_digest(pages, article))
    return posts


def _whole_digest(pages: Pages, article: articles.Article) -> Post:
    return Post(
        id=article.uid,
        title=article.edition.subject,
        link=article.url,
        published=article.edition.date,
        updated=article.updated,
        html=pages.text("parts/feed_digest.html", article=article).strip(),
        summary=article.description,
    )


def _post(site: Site, pages: Pages, announced: published.Announced) -> Post:
    entry = announced.entry
    if entry.withdrawn:
        title = site.words.gettext("Withdrawn: %(title)s", title=entry.title)
    else:
        title = headline(entry, site.settings.ledger.watch[0], site.words)
    corrected_at = [notice.at for notice in entry.notices]
    return Post(
        id=UUID(entry.uid, version=4).urn,
        title=title,
        link=entry.link,
        published=announced.at,
        updated=max([announced.at, *corrected_at]),
        html=pages.text("parts/news.html", item=entry).strip(),
    )
