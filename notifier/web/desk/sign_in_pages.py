"""Signing in, by password or by a one-time link."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from notifier.core.errors import Conflict, InvalidInput, NotFound, TooMany
from notifier.core.states import CredentialKind
from notifier.web.desk.door import Door, TheDoor
from notifier.web.request_parts import Client, Form, Posted

router = APIRouter(prefix="/desk")

_USED_LINK = NotFound("That sign-in link has been used or has expired.", "")


@router.get("/sign-in")
def sign_in_page(request: Request, door: TheDoor) -> Response:
    return door.show("sign_in", form=Form(request.query_params.items()))


@router.post("/sign-in")
def sign_in(door: TheDoor, form: Posted, client: Client) -> Response:
    door.check(form)
    try:
        session = door.news.sessions.sign_in(form["email"], form["password"], client)
    except (InvalidInput, TooMany, Conflict) as error:
        return door.show("sign_in", error, form=form)
    return door.let_in(session, form["next"])


@router.get("/enter/{token}")
def enter_page(token: str, door: TheDoor) -> Response:
    if door.news.sessions.account(token, CredentialKind.LINK) is None:
        return _after_the_link_was_used(door)
    return door.show("sign_in", link=token)


@router.post("/enter/{token}")
def enter(token: str, door: TheDoor, form: Posted) -> Response:
    door.check(form)
    session = door.news.sessions.sign_in_by_link(token)
    if session is None:
        return _after_the_link_was_used(door)
    return door.let_in(session, "/desk/draft")


def _after_the_link_was_used(door: Door) -> Response:
    """Leads on to the desk if this browser is signed in, as it is when another of its tabs used the link."""
    if door.news.sessions.account(door.session):
        return door.pages.go("/desk/draft")
    return door.show("sign_in", _USED_LINK)
