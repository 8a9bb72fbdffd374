"""Signing in, by password or by a one-time link. These are the only desk routes open to strangers."""

import re
from urllib.parse import quote

from fastapi import APIRouter, Request
from starlette.responses import Response

from notifier.common.errors import InvalidInput, TooMany
from notifier.domain.links import random_token
from notifier.domain.states import CredentialKind
from notifier.editors import accounts, credentials
from notifier.site import Site
from notifier.web.desk.access import COOKIE, check_csrf, csrf_token
from notifier.web.errors import status_of
from notifier.web.pages import Pages, ThePages
from notifier.web.requests import Client, Form, Posted, TheSite

router = APIRouter(prefix="/desk")

_USED_LINK = {"": "That sign-in link has been used or has expired."}


def set_cookie(response: Response, site: Site, value: str) -> Response:
    """Sets the desk's cookie on `response`, or with a blank value deletes it."""
    response.set_cookie(
        COOKIE,
        value,
        max_age=int(credentials.SESSION_LIFETIME.total_seconds()) if value else 0,
        path=site.links.path("/desk"),
        secure=site.links.base.startswith("https:"),
        httponly=True,
        samesite="lax",
    )
    return response


@router.get("/sign-in")
def sign_in_page(request: Request, site: TheSite, pages: ThePages) -> Response:
    return _page(request, site, pages, Form(request.query_params.items()))


@router.post("/sign-in")
def sign_in(request: Request, site: TheSite, pages: ThePages, form: Posted, client: Client) -> Response:
    check_csrf(site, request, form)
    try:
        session = accounts.sign_in(site, form["email"], form["password"], client)
    except (InvalidInput, TooMany) as error:
        return _page(request, site, pages, form, status_of(error), {getattr(error, "field", ""): str(error)})
    wanted = quote(form["next"]) if re.fullmatch(r"/desk(?:/[\w-][\w. -]*)+", form["next"]) else "/desk/"
    return set_cookie(pages.go(wanted), site, session)


@router.get("/enter/{token}")
def enter_page(token: str, request: Request, site: TheSite, pages: ThePages) -> Response:
    with site.read() as tx:
        if credentials.find(tx, CredentialKind.LINK, token):
            return _page(request, site, pages, Form(), link=token)
        if credentials.find(tx, CredentialKind.SESSION, request.cookies.get(COOKIE, "")):
            return pages.go("/desk/draft")
    return _page(request, site, pages, Form(), 404, _USED_LINK)


@router.post("/enter/{token}")
def enter(token: str, request: Request, site: TheSite, pages: ThePages, form: Posted) -> Response:
    check_csrf(site, request, form)
    with site.write() as tx:
        editor = credentials.redeem_link(tx, token)
        if editor is None:
            return _page(request, site, pages, Form(), 404, _USED_LINK)
        tx.actor = editor.email
        return set_cookie(pages.go("/desk/draft"), site, credentials.start_session(tx, editor))


def _page(
    request: Request,
    site: Site,
    pages: Pages,
    form: Form,
    status: int = 200,
    errors: dict[str, str] | None = None,
    link: str = "",
) -> Response:
    # Until there is a session, the cookie holds a random value for the CSRF token to rest on.
    cookie = request.cookies.get(COOKIE) or random_token()
    page = pages.show(
        "desk/sign_in", status, form=form, errors=errors or {}, link=link, csrf=csrf_token(site, cookie)
    )
    return page if request.cookies.get(COOKIE) else set_cookie(page, site, cookie)
