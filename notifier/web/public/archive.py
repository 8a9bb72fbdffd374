"""The pages that only show: archive, cards, privacy, and the files that pages use."""

from itertools import islice

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.digests import compose, editions, published
from notifier.ledger import catalogue
from notifier.site import Site
from notifier.store.models import Digest
from notifier.subscribers import consent, feedback
from notifier.web.pages import ASSETS, Pages, ThePages
from notifier.web.public import evidence
from notifier.web.requests import Form, TheSite, whole_number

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


@router.get("/cards/{card_id:path}")
def card(card_id: str, site: TheSite, pages: ThePages) -> Response:
    if page := card_page(site, pages, card_id, Form()):
        return page
    raise HTTPException(404)


def card_page(site: Site, pages: Pages, card_id: str, form: Form, refusal: str = "") -> Response | None:
    """A public card's page, or None. `refusal` is why the address in its form was not taken."""
    with site.read() as tx:
        card_id = catalogue.current_id(tx, card_id)
        found = catalogue.public_card(tx, card_id)
        if found is None:
            return None
        return pages.show(
            "card",
            422 if refusal else 200,
            card=found,
            detail=found.detail,
            tables=evidence.tables(found.detail.evidence),
            history=published.card_history(tx, card_id) if site.settings.newsletter.archive else [],
            form=form,
            errors={"email": refusal} if refusal else {},
        )


@router.get("/privacy")
def privacy(pages: ThePages) -> Response:
    return pages.show("privacy", signup_lifetime=consent.SIGNUP_LIFETIME, bounce_memory=feedback.MEMORY)


@router.get("/static/{name}")
async def asset(name: str, pages: ThePages) -> Response:
    if name not in ASSETS:
        raise HTTPException(404)
    return Response(pages.assets[name], media_type=ASSETS[name], headers={"cache-control": "max-age=86400"})


def _digest_page(site: Site, pages: Pages, digest_id: str) -> Response:
    with site.read() as tx:
        edition = published.by_id(tx, whole_number(digest_id))
    if edition is None:
        raise HTTPException(404)
    return pages.show("digest", edition=edition)
