"""Asking for a link to choose a password, and the page behind it. Invitations lead there too."""

import logging

from fastapi import APIRouter, Depends
from sqlalchemy.exc import SQLAlchemyError
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.core.errors import InvalidInput, NotFound
from notifier.editors import accounts, password_links, passwords
from notifier.site import Site
from notifier.store.engine import cause
from notifier.store.write_access import writing
from notifier.web.desk.door import Door, TheDoor
from notifier.web.request_parts import Posted, TheSite

log = logging.getLogger(__name__)

_CLOSED = NotFound(
    "That link has been used or has expired.",
    "If you have just chosen a password, sign in with it. Else ask for a new link, or for a new invitation.",
)


async def _with_passwords(site: TheSite) -> None:
    if not site.settings.allows_passwords:
        raise HTTPException(404, "This desk has no passwords. Sign in with single sign-on.")


router = APIRouter(prefix="/desk", dependencies=[Depends(_with_passwords)])


@router.get("/forgot")
def forgot_page(door: TheDoor) -> Response:
    return door.show("forgot", asked=False)


@router.post("/forgot")
def forgot(door: TheDoor, form: Posted) -> Response:
    """The answer is the same for every valid address. It needs no CSRF token, since anyone may ask."""
    try:
        email = accounts.spelled(form["email"])
    except InvalidInput as error:
        return door.show("forgot", error, form=form, asked=False)
    with door.site.read() as tx:
        tx.connection()  # so that we promise no mail while the database is away
    page = door.show("forgot", asked=True)
    # After the answer, whose speed would otherwise show whether there is an account.
    page.background = BackgroundTask(_request_reset, door.site, email)
    return page


@router.get("/password/{token}")
def password_page(token: str, door: TheDoor) -> Response:
    """It changes nothing, since mail scanners open links."""
    return _page(door, token)


@router.post("/password/{token}")
def choose(token: str, door: TheDoor, form: Posted) -> Response:
    door.check(form)
    with door.site.read() as tx:
        if not password_links.editor_of(tx, token):  # before the hashing, which is dear
            return door.show("sign_in", _CLOSED)
    try:
        password_hash = passwords.hash_of(form["password"])
    except InvalidInput as error:
        return _page(door, token, error)
    with writing(door.site) as tx:
        session = password_links.use(tx, token, password_hash)
    return door.let_in(session) if session else door.show("sign_in", _CLOSED)


def _page(door: Door, token: str, error: InvalidInput | None = None) -> Response:
    with door.site.read() as tx:
        editor = password_links.editor_of(tx, token)
    if editor is None:
        return door.show("sign_in", _CLOSED)
    return door.show("password", error, link=token, account=editor, shortest=passwords.SHORTEST)


def _request_reset(site: Site, email: str) -> None:
    try:
        with writing(site) as tx:
            password_links.request_reset(tx, email)
    except SQLAlchemyError as error:
        log.warning("A link to reset a password could not be queued: %s", cause(error))
