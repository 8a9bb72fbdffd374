"""Signing in, by password or by a one-time link."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from notifier.common.errors import Conflict, InvalidInput, NotFound, TooMany
from notifier.domain.states import CredentialKind
from notifier.editors import credentials, passwords
from notifier.web.desk.access import COOKIE, check_csrf
from notifier.web.desk.door import TheDoor
from notifier.web.requests import Client, Form, Posted

router = APIRouter(prefix="/desk")

_USED_LINK = NotFound("That sign-in link has been used or has expired.", "")


@router.get("/sign-in")
def sign_in_page(request: Request, door: TheDoor) -> Response:
    return door.show("sign_in", form=Form(request.query_params.items()))


@router.post("/sign-in")
def sign_in(request: Request, door: TheDoor, form: Posted, client: Client) -> Response:
    check_csrf(door.site, request, form)
    try:
        session = passwords.sign_in(door.site, form["email"], form["password"], client)
    except (InvalidInput, TooMany, Conflict) as error:
        return door.show("sign_in", error, form=form)
    return door.let_in(session, form["next"])


@router.get("/enter/{token}")
def enter_page(token: str, request: Request, door: TheDoor) -> Response:
    with door.site.read() as tx:
        if credentials.editor_of(tx, CredentialKind.LINK, token):
            return door.show("sign_in", link=token)
        if credentials.editor_of(tx, CredentialKind.SESSION, request.cookies.get(COOKIE, "")):
            return door.pages.go("/desk/draft")
    return door.show("sign_in", _USED_LINK)


@router.post("/enter/{token}")
def enter(token: str, request: Request, door: TheDoor, form: Posted) -> Response:
    check_csrf(door.site, request, form)
    with door.site.write() as tx:
        editor = credentials.redeem(tx, CredentialKind.LINK, token)
        if editor is None:
            return door.show("sign_in", _USED_LINK)
        tx.actor = editor.email
        return door.let_in(credentials.start_session(tx, editor), "/desk/draft")
