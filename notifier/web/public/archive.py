"""The pages that only show: archive, privacy, and the files that pages use."""

from itertools import islice

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.digests import compose, editions, published
from notifier.site import Site
from notifier.store.models import Digest
from notifier.subscribers import consent, feedback
from notifier.web.pages import Pages, ThePages
from notifier.web.requests import TheSite, whole_number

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
        found = list(islice(published.newest_first(tx, whole_number(before)), _PER_PAGE + 1))
    older = found[_PER_PAGE - 1].release if len(found) > _PER_PAGE else None
    return pages.show("archive", editions=found[:_PER_PAGE], older=older)


@router.get("/archive/{digest_id}")
def digest(digest_id: str, site: TheSite, pages: ThePages) -> Response:
    require_archive(site)
    return _digest_page(site, pages, digest_id)


@router.get("/archive/{digest_id}/{signature}")
def unlisted_digest(digest_id: str, signature: str, site: TheSite, pages: ThePages) -> Response:
    """A digest's page behind a signed link, which works with the archive off."""
    if not site.keys.verify("digest", digest_id, signature):
        raise HTTPException(404)
    return _digest_page(site, pages, digest_id)


@router.get("/roundup/{span}/{signature}")
def roundup(span: str, signature: str, site: TheSite, pages: ThePages, rest: str = "") -> Response:
    """The items of a span of releases, behind the signed link in a roundup. Those in `rest` come first."""
    if not site.keys.verify("roundup", span, signature):
        raise HTTPException(404)
    with site.read() as tx:
        first, last = map(int, span.split("-"))
        kept = editions.uncancelled(tx, Digest.release.between(first, last))
    left_out = set(map(whole_number, rest.split(".")))
    entries = compose.merge(entry for edition in kept for entry in edition.entries)
    return pages.show(
        "roundup",
        rest=[one for one in entries if not left_out.isdisjoint(one.item_ids)],
        entries=[one for one in entries if left_out.isdisjoint(one.item_ids)],
        withdrawn=[entry for edition in kept for entry in edition.withdrawn],
    )


@router.get("/privacy")
def privacy(pages: ThePages) -> Response:
    return pages.show("privacy", signup_lifetime=consent.SIGNUP_LIFETIME, bounce_memory=feedback.MEMORY)


@router.get("/static/{name}")
async def asset(name: str, pages: ThePages) -> Response:
    if name not in pages.assets:
        raise HTTPException(404)
    data, media_type = pages.assets[name]
    return Response(data, media_type=media_type, headers={"cache-control": "max-age=86400"})


def _digest_page(site: Site, pages: Pages, digest_id: str) -> Response:
    with site.read() as tx:
        edition = published.by_id(tx, whole_number(digest_id))
    if edition is None:
        raise HTTPException(404)
    return pages.show("digest", edition=edition)
