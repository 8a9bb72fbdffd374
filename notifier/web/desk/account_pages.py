"""An editor's own account: changing the password, and signing out."""

from starlette.responses import Response

from notifier.core.errors import Conflict, InvalidInput, TooMany
from notifier.editors import credentials, passwords
from notifier.web.desk.desk_access import DeskForm, TheDesk, desk_router
from notifier.web.desk.door import set_cookie
from notifier.web.request_parts import Client

router = desk_router()


@router.get("/account")
def account(desk: TheDesk, done: str = "") -> Response:
    notice = "Your password is changed, and your other sessions have ended." if done else ""
    return desk.show("account", notice=notice, shortest=passwords.SHORTEST)


@router.post("/account")
def change_password(desk: TheDesk, form: DeskForm, client: Client) -> Response:
    try:
        passwords.change(
            desk.site, desk.editor.email, form["current"], form["password"], client, desk.session
        )
    except (InvalidInput, TooMany, Conflict) as error:
        return desk.show("account", error, shortest=passwords.SHORTEST)
    return desk.go("/account", done="password")


@router.post("/sign-out")
def sign_out(desk: TheDesk) -> Response:
    with desk.write() as tx:
        credentials.end_session(tx, desk.session)
    return set_cookie(desk.go("/sign-in"), desk.site, "")
