"""The way to the identity provider and back."""

import json
import logging
from dataclasses import astuple
from datetime import timedelta

from fastapi import APIRouter, Request
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from notifier.core.errors import NotifierError
from notifier.editors.oidc import IdentityProvider, NotLetIn, ProviderFailed, SignInAttempt
from notifier.site import Site
from notifier.web.desk.door import Door, TheDoor, set_cookie
from notifier.web.request_parts import Form

log = logging.getLogger(__name__)

router = APIRouter(prefix="/desk")

_TIME_AT_THE_PROVIDER = timedelta(minutes=15)


@router.get("/sso")
def begin(request: Request, door: TheDoor) -> Response:
    """Nothing is stored: the attempt travels in a cookie of its own, so that two tabs do not clash."""
    site, attempt, wanted = door.site, SignInAttempt(), request.query_params.get("next", "")[:200]
    try:
        away = RedirectResponse(_provider(site).address_for(attempt), 303)
    except ProviderFailed as error:
        return _refuse(door, error, wanted)
    kept = json.dumps([astuple(attempt), wanted, (site.clock() + _TIME_AT_THE_PROVIDER).timestamp()])
    return set_cookie(
        away, site, site.keys.seal(kept, "sso"), _cookie_for(site, attempt.state), _TIME_AT_THE_PROVIDER
    )


@router.get("/sso/callback")
def finish(request: Request, door: TheDoor, state: str = "", code: str = "") -> Response:
    """The one GET that changes anything, as the protocol asks. Only the browser that began can finish."""
    site, provider, cookie = door.site, _provider(door.site), _cookie_for(door.site, state)
    secrets, wanted, until = _unsealed(site, request.cookies.get(cookie, ""))
    if not code:
        refused = NotLetIn("Your identity provider did not sign you in.", "Try again, or ask its operator.")
        return _refuse(door, refused, wanted)
    if not secrets or SignInAttempt(*secrets).state != state or site.clock().timestamp() > until:
        return _refuse(
            door, NotLetIn("That sign-in took too long, or began in another browser.", "Start again.")
        )
    try:
        session = door.news.sessions.sign_in_by_provider(provider, SignInAttempt(*secrets), code)
        answer = door.let_in(session, wanted)
    except (NotLetIn, ProviderFailed) as error:
        answer = _refuse(door, error, wanted)
    return set_cookie(answer, site, "", cookie)


def _provider(site: Site) -> IdentityProvider:
    if site.settings.oidc is None:
        raise HTTPException(404, "Single sign-on is not set up.")
    return IdentityProvider(site, site.settings.oidc)


def _cookie_for(site: Site, state: str) -> str:
    return f"sso-{site.keys.mac('sso', state).hex()[:16]}"


def _unsealed(site: Site, cookie: str) -> tuple[list[str], str, float]:
    try:
        secrets, wanted, until = json.loads(site.keys.unseal(cookie, "sso"))
    except ValueError:
        return [], "", 0
    return secrets, wanted, until


def _refuse(door: Door, error: NotifierError, wanted: str = "") -> Response:
    page = door.show("sign_in", error, form=Form([("next", wanted)]))
    page.status_code = 502 if isinstance(error, ProviderFailed) else 403
    if isinstance(error, ProviderFailed):
        log.warning("%s", error.cause)
    return page
