"""The pages that only show: archive, privacy, and the files that pages use."""

from itertools import islice

from fastapi import APIRouter
from sqlalchemy import select
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.digests import stored_images
from notifier.digests.content import compose, editions, published
from notifier.digests.content.approved_texts import Medium
from notifier.mail import briefs, images
from notifier.site import Site
from notifier.store.models import Digest, Item
from notifier.subscribers import consent, suppression
from notifier.web.pages import Pages, ThePages
from notifier.web.public import articles
from notifier.web.public.articles import ITEMS_PER_PAGE
from notifier.web.request_parts import TheSite, whole_number

router = APIRouter()

_PER_PAGE = 20


def require_archive(site: Site) -> None:
    """Answers 404 if `newsletter.archive` is off."""
    if not site.settings.newsletter.archive:
        raise HTTPException(404)


@router.get("/archive")
def archive(site: TheSite, pages: ThePages, before: str = "") -> Response:
    require_archive(site)
    with site.read() as tx:
        found = list(
            islice(published.newest_first(tx, whole_number(before), at_a_time=_PER_PAGE + 1), _PER_PAGE + 1)
        )
    older = found[_PER_PAGE - 1].release if len(found) > _PER_PAGE else None
    return pages.show("archive", editions=found[:_PER_PAGE], older=older)


@router.get("/archive/{digest_id}")
def digest(digest_id: str, site: TheSite, pages: ThePages, page: str = "") -> Response:
    require_archive(site)
    return _digest_page(site, pages, digest_id, page)


@router.get("/archive/{digest_id}/{signature}")
def unlisted_digest(
    digest_id: str, signature: str, site: TheSite, pages: ThePages, page: str = ""
) -> Response:
    """A digest's page behind a signed link, which works with the archive off."""
    if not site.keys.verify("digest", digest_id, signature):
        raise HTTPException(404)
    return _digest_page(site, pages, digest_id, page)


@router.get("/roundup/{span}/{signature}")
def roundup(
    span: str, signature: str, site: TheSite, pages: ThePages, rest: str = "", page: str = ""
) -> Response:
    """The items of a span of releases, behind the signed link in a roundup. Those in `rest` come first."""
    if not site.keys.verify("roundup", span, signature):
        raise HTTPException(404)
    with site.read() as tx:
        first, last = map(int, span.split("-"))
        digests = editions.uncancelled(tx, Digest.release.between(first, last))
        kept = editions.of_digests(tx, digests, Medium.WEB)
        named = select(Item.card_id).where(Item.id.in_(list(map(whole_number, rest.split(".")))[:200]))
        left_out = set(tx.scalars(named))
    merged = compose.merge(one for edition in kept for one in edition.briefs)
    merged.sort(key=lambda one: one.card_id not in left_out)
    number = max(1, whole_number(page))
    shown = briefs.entries(merged[(number - 1) * ITEMS_PER_PAGE :][:ITEMS_PER_PAGE])
    more = len(merged) > number * ITEMS_PER_PAGE
    return pages.show(
        "roundup",
        rest=[one for one in shown if one.card_id in left_out],
        entries=[one for one in shown if one.card_id not in left_out],
        withdrawn=[] if more else [entry for edition in kept for entry in edition.withdrawn],
        page=number,
        more=more,
        query={"rest": rest} if rest else {},
    )


@router.get("/images/{name}")
def image(name: str, site: TheSite) -> Response:
    """An editor's image, for as long as a released digest shows it."""
    with site.read() as tx:
        is_public = images.NAME.fullmatch(name) and published.shows_image(tx, name)
        found = stored_images.find(tx, name) if is_public else None
    if found is None:
        raise HTTPException(404)
    return Response(found.data, media_type=found.media_type)


@router.get("/privacy")
def privacy(pages: ThePages) -> Response:
    return pages.show("privacy", signup_lifetime=consent.SIGNUP_LIFETIME, bounce_memory=suppression.MEMORY)


@router.get("/static/{name}")
async def asset(name: str, pages: ThePages) -> Response:
    if name not in pages.assets:
        raise HTTPException(404)
    data, media_type = pages.assets[name]
    return Response(data, media_type=media_type, headers={"cache-control": "max-age=86400"})


def _digest_page(site: Site, pages: Pages, digest_id: str, page: str) -> Response:
    with site.read() as tx:
        article = articles.of(tx, whole_number(digest_id), max(1, whole_number(page)))
        if article is None:
            raise HTTPException(404)
        earlier = later = None
        if site.settings.newsletter.archive:
            earlier, later = published.neighbours(tx, article.edition)
    return pages.show(
        "digest",
        article=article,
        edition=article.edition,
        entries=article.entries,
        page=article.page,
        more=article.more,
        earlier=earlier,
        later=later,
    )
