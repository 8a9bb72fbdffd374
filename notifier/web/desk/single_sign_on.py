"""The way to the identity provider and back."""

import json
import logging
from dataclasses import astuple, dataclass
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


@dataclass(frozen=True)
class _Begun:
    """What a browser keeps, sealed in a cookie, while it is at the provider."""

    attempt: SignInAttempt
    # The page to show after signing in.
    wanted: str
    # The timestamp after which it is too late to finish.
    until: float

    def seal(self, site: Site) -> str:
        return site.keys.seal(json.dumps([astuple(self.attempt), self.wanted, self.until]), "sso")

    @classmethod
    def unseal(cls, site: Site, cookie: str) -> "_Begun | None":
        """Returns what the cookie holds, or None if we did not seal it."""
        try:
            secrets, wanted, until = json.loads(site.keys.unseal(cookie, "sso"))
        except ValueError:
            return None
        return cls(SignInAttempt(*secrets), wanted, until)

    def can_finish(self, site: Site, state: str) -> bool:
        return self.attempt.state == state and site.clock().timestamp() <= self.until


@router.get("/sso")
def begin(request: Request, door: TheDoor) -> Response:
    """Redirects to the identity provider.

    Nothing is stored: the attempt travels in a cookie of its own, so that two tabs do not clash.
    """
    site = door.site
    attempt = SignInAttempt()
    wanted = request.query_params.get("next", "")[:200]
    try:
        away = RedirectResponse(_provider(site).address_for(attempt), 303)
    except ProviderFailed as error:
        return _refuse(door, error, wanted)
    until = site.clock() + _TIME_AT_THE_PROVIDER
    sealed = _Begun(attempt, wanted, until.timestamp()).seal(site)
    return set_cookie(
        away, site, sealed, name=_cookie_for(site, attempt.state), lifetime=_TIME_AT_THE_PROVIDER
    )


@router.get("/sso/callback")
def finish(request: Request, door: TheDoor, state: str = "", code: str = "") -> Response:
    """Signs in whom the provider vouches for. Only the browser that began can finish.

    This is the one GET that changes anything, as the protocol asks.
    """
    site = door.site
    provider = _provider(site)
    cookie_name = _cookie_for(site, state)
    begun = _Begun.unseal(site, request.cookies.get(cookie_name, ""))
    if not code:
        refused = NotLetIn("Your identity provider did not sign you in.", "Try again, or ask its operator.")
        return _refuse(door, refused, begun.wanted if begun else "")
    if begun is None or not begun.can_finish(site, state):
        refused = NotLetIn("That sign-in took too long, or began in another browser.", "Start again.")
        return _refuse(door, refused)
    try:
        session = door.news.sessions.sign_in_by_provider(provider, begun.attempt, code)
        answer = door.let_in(session, begun.wanted)
    except (NotLetIn, ProviderFailed) as error:
        answer = _refuse(door, error, begun.wanted)
    return set_cookie(answer, site, "", name=cookie_name)


def _provider(site: Site) -> IdentityProvider:
    if site.settings.oidc is None:
        raise HTTPException(404, "Single sign-on is not set up.")
    return IdentityProvider(site, site.settings.oidc)


def _cookie_for(site: Site, state: str) -> str:
    return f"sso-{site.keys.mac('sso', state).hex()[:16]}"


def _refuse(door: Door, error: NotifierError, wanted: str = "") -> Response:
    page = door.show("sign_in", error, form=Form([("next", wanted)]))
    if isinstance(error, ProviderFailed):
        log.warning("%s", error.cause)
        page.status_code = 502
    else:
        page.status_code = 403
    return page
