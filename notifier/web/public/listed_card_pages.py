"""The index of public cards, and each card's page."""

from urllib.parse import urlencode

from fastapi import APIRouter, Request
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from notifier.cards import card_lookup
from notifier.core.follows import MAX_FOLLOWS
from notifier.core.text import fold, one_line
from notifier.digests.content import published
from notifier.site import Site
from notifier.web.pages import Pages, ThePages
from notifier.web.public import evidence_tables
from notifier.web.public.archive_pages import require_archive
from notifier.web.request_parts import Form, Posted, TheSite, whole_number

router = APIRouter()

_PER_PAGE = 25
_MOST_HISTORY = 50


@router.get("/cards")
def index(
    request: Request, site: TheSite, pages: ThePages, q: str = "", topic: str = "", page: str = ""
) -> Response:
    require_archive(site)
    number, words = max(1, whole_number(page)), one_line(q)[:200]
    with site.read() as tx:
        topics = card_lookup.topics(tx)
        if fold(topic) and fold(topic) not in topics:
            raise HTTPException(404)
        found = card_lookup.page_of_listed(tx, words, fold(topic), (number - 1) * _PER_PAGE, _PER_PAGE + 1)
        chosen = topics.get(fold(topic), "")
        return pages.show(
            "cards",
            cards=found[:_PER_PAGE],
            more=len(found) > _PER_PAGE,
            page=number,
            words=words,
            topic=chosen,
            topics=topics.values(),
            ticked=card_lookup.listed_titles(tx, request.query_params.getlist("card")[:MAX_FOLLOWS]),
            whole_topics=[
                topics[key] for key in map(fold, request.query_params.getlist("all")) if key in topics
            ],
        )


@router.post("/cards")
def browse(site: TheSite, form: Posted) -> Response:
    """Searches or turns the page, and keeps the ticks. It is a POST so that no address ends up in a URL."""
    require_archive(site)
    is_searching = (form["q"], form["show"]) != (form["searched"], form["within"])
    if form["action"] == "enter" and form["email"].strip() and not is_searching:
        return RedirectResponse(site.links.path("/subscribe"), 307)
    page = "" if is_searching else form["action"].removeprefix("page:")
    view = [("q", form["q"]), ("topic", form["show"]), ("page", str(whole_number(page) or ""))]
    ticks = [("card", one) for one in form.all("card")] + [("all", one) for one in form.all("topic")]
    query = urlencode([(name, value) for name, value in [*view, *ticks] if value])
    return RedirectResponse(f"{site.links.path('/cards')}?{query}".removesuffix("?"), 303)


@router.get("/cards/{card_id:path}")
def card(card_id: str, site: TheSite, pages: ThePages) -> Response:
    if page := card_page(site, pages, card_id, Form()):
        return page
    raise HTTPException(404)


def card_page(site: Site, pages: Pages, card_id: str, form: Form, refusal: str = "") -> Response | None:
    """A public card's page, or None. `refusal` is why the address in its form was not taken."""
    with site.read() as tx:
        card_id = card_lookup.current_id(tx, card_id)
        found = card_lookup.listed_card(tx, card_id)
        if found is None:
            return None
        return pages.show(
            "card",
            422 if refusal else 200,
            card=found,
            detail=found.detail,
            tables=evidence_tables.tables(found.detail.evidence, site.words.decimal_mark),
            columns=card_lookup.evidence_columns(tx),
            history=published.card_history(tx, card_id, _MOST_HISTORY)
            if site.settings.newsletter.archive
            else [],
            form=form,
            errors={"email": refusal} if refusal else {},
        )
