"""Signing up and confirming."""

import json
from contextlib import suppress
from urllib.parse import urlsplit

from fastapi import APIRouter, Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from notifier.cards import card_lookup
from notifier.core import addresses
from notifier.core.errors import InvalidInput, NotFound, TooMany
from notifier.core.follows import Follows
from notifier.core.links import SAMPLE_TOKEN
from notifier.core.states import SUBSCRIBED
from notifier.core.text import web_url
from notifier.digests.content import editions, published
from notifier.newsletter import Newsletter
from notifier.site import Site
from notifier.subscribers import consent, directory, floods, following
from notifier.web.error_pages import by_field_for_readers, status_of
from notifier.web.pages import Pages, ThePages
from notifier.web.public import second_step
from notifier.web.public.listed_card_pages import card_page
from notifier.web.request_parts import Client, Form, Posted, RawBody, TheNewsletter, TheSite

router = APIRouter()

# People do not see this field, and robots fill it in.
HONEYPOT = "website"
# JSON may use the plural for the fields that take a list.
_FIELD_OF_JSON_KEY = {"topics": "topic", "cards": "card"}


@router.get("/")
def home(site: TheSite, pages: ThePages) -> Response:
    return _signup_page(site, pages, Form())


@router.post("/subscribe")
def subscribe(
    request: Request, news: TheNewsletter, pages: ThePages, body: RawBody, form: Posted, client: Client
) -> Response:
    """Takes a signup as a form or as JSON. The answer is the same for every valid address."""
    site = news.site
    media_type, _, _ = request.headers.get("content-type", "").partition(";")
    if "json" in media_type:
        return _with_cors(_subscribe_by_json(news, body, client), request, site)
    try:
        hint = _request(news, form, second_step.asker(site, form, client))
    except floods.SecondStepNeeded:
        return second_step.page(site, pages, "/subscribe", form)
    except InvalidInput as error:
        return _refusal(site, pages, form, error)
    # A hint about a mistyped address must be seen, so it keeps the reader here.
    back = _allowed_redirect(site, form)
    if back and not hint:
        return RedirectResponse(back, 303)
    return pages.show("requested", hint=hint, form=form, days=consent.SIGNUP_LIFETIME.days)


def _subscribe_by_json(news: Newsletter, body: bytes, client: str) -> Response:
    try:
        hint = _request(news, _from_json(body), floods.Asker(client))
    except (InvalidInput, TooMany) as error:
        return JSONResponse({"detail": news.site.words.error(error)}, status_of(error))
    return JSONResponse({"status": "check your inbox", "hint": hint}, 202)


def _refusal(site: Site, pages: Pages, form: Form, error: InvalidInput) -> Response:
    """Shows the error on the card's page if the form was that page's, and else on the signup page."""
    if error.field == "email" and _is_from_a_card(form):
        page = card_page(site, pages, form["card"], form=form, refusal=site.words.error(error))
        if page is not None:
            return page
    return _signup_page(site, pages, form, error)


def _is_from_a_card(form: Form) -> bool:
    """Returns whether the form names one card and chooses nothing else, as that of a card's page does."""
    if len(form.all("card")) != 1:
        return False
    return not any(form[name] for name in ("topic", "cadence", "redirect"))


def _allowed_redirect(site: Site, form: Form) -> str | None:
    """Returns where the form wants its reader sent, or None unless that is at an allowed origin."""
    url = web_url(form["redirect"])
    if url and _origin(url) in site.settings.signup.allowed_origins:
        return url
    return None


@router.get("/subscribe")
def subscribe_reloaded(pages: ThePages) -> Response:
    return pages.go("/")


@router.options("/subscribe")
def preflight(request: Request, site: TheSite) -> Response:
    allowed = {"access-control-allow-methods": "POST", "access-control-allow-headers": "content-type"}
    return _with_cors(Response(status_code=204, headers=allowed), request, site)


@router.get("/confirm/{token:path}")
def confirm_page(token: str, site: TheSite, pages: ThePages) -> Response:
    """Shows what would be confirmed. It changes nothing, since mail scanners open links."""
    return _confirm_page(site, pages, token)


@router.post("/confirm/{token:path}")
def confirm(token: str, news: TheNewsletter, pages: ThePages, form: Posted) -> Response:
    """Applies the requests that were left ticked, or without a choice the link's own."""
    site = news.site
    try:
        confirmed = news.visitors.confirm(token, shown=form.all("shown"), ticked=form.all("request"))
    except InvalidInput as error:
        return _confirm_page(site, pages, token, error)
    if confirmed is None:
        return _expired(pages)
    with site.read() as tx:
        follows = following.in_words(tx, confirmed.follows, site.words)
    return pages.show("confirmed", subscriber=confirmed, follows=follows, manage_token=confirmed.manage_token)


def _confirm_page(site: Site, pages: Pages, token: str, error: InvalidInput | None = None) -> Response:
    with site.read() as tx:
        signup = consent.find_signup(tx, token)
        if signup is None:
            if token == SAMPLE_TOKEN:
                return pages.show("sample_link")
            return _expired(pages)
        subscriber = directory.find(tx, signup.key)
        requests = []
        # The link's own request comes first, and only once.
        for request in dict.fromkeys([signup, *consent.open_signups(tx, signup.key)]):
            mark = consent.mark_of(tx, request)
            follows = following.in_words(tx, request.follows, site.words)
            requests.append((mark, follows, request))
        return pages.show(
            "confirm",
            status_of(error),
            signup=signup,
            address=addresses.mask(signup.email),
            requests=requests,
            adding=subscriber is not None and subscriber.status in SUBSCRIBED,
            errors=by_field_for_readers(error, site.words),
        )


def _request(news: Newsletter, form: Form, asker: floods.Asker) -> str | None:
    """Asks for the signup in this form, unless a robot filled it in.

    Returns the address that was probably meant, or None if the one given does not look mistyped.
    """
    address = addresses.parse(form["email"])
    follows = Follows.of(_topics_in(form), form.all("card"))
    cadence = news.settings.newsletter.chosen_cadence(form["cadence"])
    if not form[HONEYPOT]:
        news.visitors.request_signup(address, follows, cadence, asker)
    return addresses.typo_hint(address)


def _topics_in(form: Form) -> list[str]:
    """Returns the ticked topics. If nothing at all is ticked on a topic's page, that topic is meant."""
    if form.all("topic") or form.all("card"):
        return form.all("topic")
    return form.all("within")


def _from_json(body: bytes) -> Form:
    """Returns a JSON object of texts and lists of texts as a form, without its nulls. Raises InvalidInput."""
    malformed = InvalidInput(
        "That is no object of texts.", 'Send {"email": "name@example.org", "topic": ["Safety"]}.'
    )
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        raise malformed from None
    if not isinstance(data, dict):
        raise malformed
    fields = []
    for key, given in data.items():
        name = _FIELD_OF_JSON_KEY.get(key) or key
        values = given if isinstance(given, list) else [given]
        fields += [(name, value) for value in values if value is not None]
    if not all(isinstance(value, str) for _, value in fields):
        raise malformed
    return Form(fields)


def _signup_page(site: Site, pages: Pages, form: Form, error: InvalidInput | None = None) -> Response:
    latest = sample = None
    with site.read() as tx:
        topics = card_lookup.topics(tx)
        if site.settings.newsletter.archive:
            latest = published.latest(tx)
            if not tx.latest_release():
                with suppress(NotFound):
                    sample = editions.sample(tx)
    return pages.show(
        "home",
        status_of(error),
        form=form.with_field("topic", _topics_in(form)),
        topics=topics,
        latest=latest,
        sample=sample,
        errors=by_field_for_readers(error, site.words),
    )


def _expired(pages: Pages) -> Response:
    return pages.show("bad_link", 404, confirming=True, days=consent.SIGNUP_LIFETIME.days)


def _origin(url: str) -> str:
    parts = urlsplit(url.lower())
    return f"{parts.scheme}://{parts.netloc}"


def _with_cors(response: Response, request: Request, site: Site) -> Response:
    response.headers["vary"] = "origin"
    if request.headers.get("origin") in site.settings.signup.allowed_origins:
        response.headers["access-control-allow-origin"] = request.headers["origin"]
    return response
