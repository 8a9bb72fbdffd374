"""Asking for a link to choose a password, and the page behind it. Invitations lead there too."""

import logging

from fastapi import APIRouter, Depends
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.core.errors import DatabaseFailed, InvalidInput, NotFound
from notifier.core.states import CredentialKind
from notifier.editors import accounts, passwords
from notifier.newsletter import Newsletter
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
    """Mails a link if the address has an account. The answer is the same for every valid address.

    It needs no CSRF token, since anyone may ask.
    """
    try:
        email = accounts.spelled(form["email"])
    except InvalidInput as error:
        return door.show("forgot", error, form=form, asked=False)
    with door.site.read() as tx:
        tx.connection()  # so that we promise no mail while the database is away
    page = door.show("forgot", asked=True)
    # After the answer, whose speed would otherwise show whether there is an account.
    page.background = BackgroundTask(_request_reset, door.news, email)
    return page


@router.get("/password/{token}")
def password_page(token: str, door: TheDoor) -> Response:
    """Shows the form for a new password. It does not use up the link, since mail scanners open links."""
    return _page(door, token)


@router.post("/password/{token}")
def choose(token: str, door: TheDoor, form: Posted) -> Response:
    door.check(form)
    try:
        session = door.news.sessions.choose_password(token, form["password"])
    except InvalidInput as error:
        return _page(door, token, error)
    if not session:
        return door.show("sign_in", _CLOSED)
    return door.let_in(session)


def _page(door: Door, token: str, error: InvalidInput | None = None) -> Response:
    editor = door.news.sessions.account(token, CredentialKind.PASSWORD_LINK)
    if editor is None:
        return door.show("sign_in", _CLOSED)
    return door.show("password", error, link=token, account=editor, shortest=passwords.SHORTEST)


def _request_reset(news: Newsletter, email: str) -> None:
    try:
        news.sessions.request_reset(email)
    except DatabaseFailed as error:
        log.warning("A link to reset a password could not be queued. %s", error.cause)
