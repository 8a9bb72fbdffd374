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
from notifier.web.request_parts import Form, Posted, TheSite, page_number, whole_number

router = APIRouter()

_PER_PAGE = 25
_MOST_HISTORY = 50


@router.get("/cards")
def index(
    request: Request, site: TheSite, pages: ThePages, q: str = "", topic: str = "", page: str = ""
) -> Response:
    require_archive(site)
    number = page_number(page)
    words = one_line(q)[:200]
    topic_key = fold(topic)
    ticked_cards = request.query_params.getlist("card")[:MAX_FOLLOWS]
    ticked_topics = [fold(name) for name in request.query_params.getlist("all")]
    with site.read() as tx:
        topics = card_lookup.topics(tx)
        if topic_key and topic_key not in topics:
            raise HTTPException(404)
        skip = (number - 1) * _PER_PAGE
        found = card_lookup.page_of_listed(tx, words, topic_key, skip, _PER_PAGE + 1)
        return pages.show(
            "cards",
            cards=found[:_PER_PAGE],
            more=len(found) > _PER_PAGE,
            page=number,
            words=words,
            topic=topics.get(topic_key, ""),
            topics=topics.values(),
            ticked=card_lookup.listed_titles(tx, ticked_cards),
            whole_topics=[topics[key] for key in ticked_topics if key in topics],
        )


@router.post("/cards")
def browse(site: TheSite, form: Posted) -> Response:
    """Searches or turns the page, and keeps the ticks. It is a POST so that no address ends up in a URL."""
    require_archive(site)
    if _means_to_subscribe(form):
        return RedirectResponse(site.links.path("/subscribe"), 307)
    fields = [("q", form["q"]), ("topic", form["show"])]
    page = whole_number(form["action"].removeprefix("page:"))
    if page and not _is_a_new_search(form):
        fields.append(("page", str(page)))
    fields += [("card", card_id) for card_id in form.all("card")]
    fields += [("all", topic) for topic in form.all("topic")]
    location = site.links.path("/cards")
    if query := urlencode([(name, value) for name, value in fields if value]):
        location += f"?{query}"
    return RedirectResponse(location, 303)


def _is_a_new_search(form: Form) -> bool:
    return form["q"] != form["searched"] or form["show"] != form["within"]


def _means_to_subscribe(form: Form) -> bool:
    """Returns whether Enter was pressed with an address typed, and the search left as it was."""
    if form["action"] != "enter" or _is_a_new_search(form):
        return False
    return bool(form["email"].strip())


@router.get("/cards/{card_id:path}")
def card(card_id: str, site: TheSite, pages: ThePages) -> Response:
    if page := card_page(site, pages, card_id, form=Form()):
        return page
    raise HTTPException(404)


def card_page(site: Site, pages: Pages, card_id: str, *, form: Form, refusal: str = "") -> Response | None:
    """Returns a card's page, or None if no such card is listed.

    `refusal` says why the address in its form was not taken.
    """
    with site.read() as tx:
        card_id = card_lookup.current_id(tx, card_id)
        found = card_lookup.listed_card(tx, card_id)
        if found is None:
            return None
        history = []
        if site.settings.newsletter.archive:
            history = published.card_history(tx, card_id, _MOST_HISTORY)
        return pages.show(
            "card",
            422 if refusal else 200,
            card=found,
            detail=found.detail,
            tables=evidence_tables.tables(found.detail.evidence, site.words.decimal_mark),
            columns=card_lookup.evidence_columns(tx),
            history=history,
            form=form,
            errors={"email": refusal} if refusal else {},
        )
