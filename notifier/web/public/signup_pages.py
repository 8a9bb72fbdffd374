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
from notifier.web.error_pages import status_of
from notifier.web.pages import Pages, ThePages
from notifier.web.public import second_step
from notifier.web.public.listed_card_pages import card_page
from notifier.web.request_parts import Client, Form, Posted, RawBody, TheNewsletter, TheSite

router = APIRouter()

# People do not see this field, and robots fill it in.
HONEYPOT = "website"


@router.get("/")
def home(site: TheSite, pages: ThePages) -> Response:
    return _signup_page(site, pages, Form())


@router.post("/subscribe")
def subscribe(
    request: Request, news: TheNewsletter, pages: ThePages, body: RawBody, form: Posted, client: Client
) -> Response:
    """Takes a signup as a form or as JSON. The answer is the same for every valid address."""
    site = news.site
    if "json" in request.headers.get("content-type", "").partition(";")[0]:
        try:
            hint = _request(news, _from_json(body), floods.Asker(client))
            answer = JSONResponse({"status": "check your inbox", "hint": hint}, 202)
        except (InvalidInput, TooMany) as error:
            answer = JSONResponse({"detail": site.words.error(error)}, status_of(error))
        return _with_cors(answer, request, site)
    try:
        hint = _request(news, form, second_step.asker(site, form, client))
    except floods.SecondStepNeeded:
        return second_step.page(site, pages, "/subscribe", form)
    except InvalidInput as error:
        from_a_card = (
            error.field == "email"
            and len(form.all("card")) == 1
            and not (form["topic"] or form["cadence"] or form["redirect"])
        )
        again = card_page(site, pages, form["card"], form, site.words.error(error)) if from_a_card else None
        return again or _signup_page(site, pages, form, error)
    back = web_url(form["redirect"])
    if back and not hint and _origin(back) in site.settings.signup.allowed_origins:
        return RedirectResponse(back, 303)
    return pages.show("requested", hint=hint, form=form, days=consent.SIGNUP_LIFETIME.days)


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
            return pages.show("sample_link") if token == SAMPLE_TOKEN else _expired(pages)
        subscriber = directory.find(tx, signup.key)
        requests = dict.fromkeys([signup, *consent.open_signups(tx, signup.key)])
        return pages.show(
            "confirm",
            422 if error else 200,
            signup=signup,
            address=addresses.mask(signup.email),
            requests=[
                (consent.mark_of(tx, one), following.in_words(tx, one.follows, site.words), one)
                for one in requests
            ],
            adding=subscriber is not None and subscriber.status in SUBSCRIBED,
            errors={error.field: site.words.error(error)} if error else {},
        )


def _request(news: Newsletter, form: Form, asker: floods.Asker) -> str | None:
    """Returns the address that was probably meant, if the one given looks mistyped."""
    address = addresses.parse(form["email"])
    follows = Follows.of(_topics_in(form), form.all("card"))
    cadence = news.settings.newsletter.chosen_cadence(form["cadence"])
    if not form[HONEYPOT]:
        news.visitors.request_signup(address, follows, cadence, asker)
    return addresses.typo_hint(address)


def _topics_in(form: Form) -> list[str]:
    """A topic's page means that topic, unless its reader has ticked something."""
    if form.all("topic") or form.all("card"):
        return form.all("topic")
    return form.all("within")


def _from_json(body: bytes) -> Form:
    try:
        data = json.loads(body)
        fields = [
            (name, value)
            for name, given in data.items()
            for value in (given if isinstance(given, list) else [given])
            if value is not None
        ]
    except (ValueError, AttributeError, RecursionError):
        fields = None
    if fields is None or not all(isinstance(value, str) for _, value in fields):
        raise InvalidInput(
            "That is no object of texts.", 'Send {"email": "name@example.org", "topic": ["Safety"]}.'
        )
    return Form(({"topics": "topic", "cards": "card"}.get(name, name), value) for name, value in fields)


def _signup_page(site: Site, pages: Pages, form: Form, error: InvalidInput | None = None) -> Response:
    latest = sample = None
    with site.read() as tx:
        topics = card_lookup.topics(tx)
        if site.settings.newsletter.archive:
            latest = published.latest(tx)
        if site.settings.newsletter.archive and not tx.latest_release():
            with suppress(NotFound):
                sample = editions.sample(tx)
    return pages.show(
        "home",
        422 if error else 200,
        form=form.with_field("topic", _topics_in(form)),
        topics=topics,
        latest=latest,
        sample=sample,
        errors={error.field: site.words.error(error)} if error else {},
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
