"""The pages that only show: archive, privacy, and the files that pages use."""

from itertools import islice

from fastapi import APIRouter
from sqlalchemy import select
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.digests import stored_images
from notifier.digests.content import editions, merging, published
from notifier.digests.content.approved_texts import Medium
from notifier.mail import briefs, images
from notifier.site import Site
from notifier.store.models import Digest, Item
from notifier.subscribers import consent, suppression
from notifier.web.pages import Pages, ThePages
from notifier.web.public import articles
from notifier.web.public.articles import ITEMS_PER_PAGE
from notifier.web.request_parts import TheSite, page_number, whole_number

router = APIRouter()

_PER_PAGE = 20
_MOST_LEFT_OUT = 200


def require_archive(site: Site) -> None:
    """Answers 404 if `newsletter.archive` is off."""
    if not site.settings.newsletter.archive:
        raise HTTPException(404)


@router.get("/archive")
def archive(site: TheSite, pages: ThePages, before: str = "") -> Response:
    require_archive(site)
    with site.read() as tx:
        newest = published.newest_first(tx, whole_number(before), at_a_time=_PER_PAGE + 1)
        found = list(islice(newest, _PER_PAGE + 1))
    older = None
    if len(found) > _PER_PAGE:
        older = found[_PER_PAGE - 1].release
    return pages.show("archive", editions=found[:_PER_PAGE], older=older)


@router.get("/archive/{digest_id}")
def digest(digest_id: str, site: TheSite, pages: ThePages, page: str = "") -> Response:
    require_archive(site)
    return _digest_page(site, pages, digest_id, page=page)


@router.get("/archive/{digest_id}/{signature}")
def unlisted_digest(
    digest_id: str, signature: str, site: TheSite, pages: ThePages, page: str = ""
) -> Response:
    """Shows a digest's page behind a signed link, which works with the archive off."""
    if not site.keys.verify("digest", digest_id, signature):
        raise HTTPException(404)
    return _digest_page(site, pages, digest_id, page=page)


@router.get("/roundup/{span}/{signature}")
def roundup(
    span: str, signature: str, site: TheSite, pages: ThePages, rest: str = "", page: str = ""
) -> Response:
    """Shows the items of a span of releases, behind the signed link in a roundup.

    `rest` holds the ids of the items that the mail left out, parted by dots. They come first.
    """
    if not site.keys.verify("roundup", span, signature):
        raise HTTPException(404)
    with site.read() as tx:
        first, last = map(int, span.split("-"))
        digests = editions.uncancelled(tx, Digest.release.between(first, last))
        kept = editions.of_digests(tx, digests, Medium.WEB)
        item_ids = [whole_number(part) for part in rest.split(".")[:_MOST_LEFT_OUT]]
        left_out = set(tx.scalars(select(Item.card_id).where(Item.id.in_(item_ids))))
    merged = merging.merge(brief for edition in kept for brief in edition.briefs)
    merged.sort(key=lambda brief: brief.card_id not in left_out)
    number = page_number(page)
    end = number * ITEMS_PER_PAGE
    shown = briefs.entries(merged[end - ITEMS_PER_PAGE : end])
    more = len(merged) > end
    withdrawn = []
    if not more:
        withdrawn = [entry for edition in kept for entry in edition.withdrawn]
    return pages.show(
        "roundup",
        rest=[one for one in shown if one.card_id in left_out],
        entries=[one for one in shown if one.card_id not in left_out],
        withdrawn=withdrawn,
        page=number,
        more=more,
        query={"rest": rest} if rest else {},
    )


@router.get("/images/{name}")
def image(name: str, site: TheSite) -> Response:
    """Serves an editor's image, for as long as a released digest shows it."""
    if not images.NAME.fullmatch(name):
        raise HTTPException(404)
    with site.read() as tx:
        if not published.shows_image(tx, name):
            raise HTTPException(404)
        found = stored_images.find(tx, name)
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


def _digest_page(site: Site, pages: Pages, digest_id: str, *, page: str) -> Response:
    with site.read() as tx:
        article = articles.of(tx, whole_number(digest_id), page_number(page))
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
