"""Signing in, by password or by a one-time link."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from notifier.core.errors import Conflict, InvalidInput, NotFound, TooMany
from notifier.core.states import CredentialKind
from notifier.editors import credentials, passwords
from notifier.site import Site
from notifier.store.write_access import writing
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
        session = passwords.sign_in(door.site, form["email"], form["password"], client)
    except (InvalidInput, TooMany, Conflict) as error:
        return door.show("sign_in", error, form=form)
    return door.let_in(session, form["next"])


@router.get("/enter/{token}")
def enter_page(token: str, door: TheDoor) -> Response:
    with door.site.read() as tx:
        editor = credentials.editor_of(tx, CredentialKind.LINK, token)
    if editor is None:
        return _after_the_link_was_used(door)
    return door.show("sign_in", link=token)


@router.post("/enter/{token}")
def enter(token: str, door: TheDoor, form: Posted) -> Response:
    door.check(form)
    session = _redeem(door.site, token)
    if session is None:
        return _after_the_link_was_used(door)
    return door.let_in(session, "/desk/draft")


def _redeem(site: Site, token: str) -> str | None:
    """Uses up a sign-in link, and returns a new session's secret. Returns None if the link is closed."""
    with writing(site) as tx:
        editor = credentials.redeem(tx, CredentialKind.LINK, token)
        if editor is None:
            return None
        tx.actor = editor.email
        return credentials.start_session(tx, editor)


def _after_the_link_was_used(door: Door) -> Response:
    """Leads on to the desk if this browser is signed in, as it is when another of its tabs used the link."""
    with door.site.read() as tx:
        signed_in = credentials.editor_of(tx, CredentialKind.SESSION, door.session)
    if signed_in:
        return door.pages.go("/desk/draft")
    return door.show("sign_in", _USED_LINK)
