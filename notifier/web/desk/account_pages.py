"""An editor's own account: changing the password, and signing out."""

from starlette.responses import Response

from notifier.core.errors import Conflict, InvalidInput, TooMany
from notifier.editors import passwords
from notifier.web.desk.desk_access import DeskForm, TheDesk, desk_router
from notifier.web.desk.door import set_cookie
from notifier.web.request_parts import Client

router = desk_router(writers=True)


@router.get("/account")
def account(desk: TheDesk, done: str = "") -> Response:
    notice = "Your password is changed, and your other sessions have ended." if done else ""
    return desk.show("account", notice=notice, shortest=passwords.SHORTEST)


@router.post("/account")
def change_password(desk: TheDesk, form: DeskForm, client: Client) -> Response:
    try:
        desk.news.sessions.change_password(
            desk.editor.email, old=form["current"], new=form["password"], client=client, session=desk.session
        )
    except (InvalidInput, TooMany, Conflict) as error:
        return desk.show("account", error, shortest=passwords.SHORTEST)
    return desk.go("/account", done="password")


@router.post("/sign-out")
def sign_out(desk: TheDesk) -> Response:
    desk.news.sessions.sign_out(desk.session)
    return set_cookie(desk.go("/sign-in"), desk.site, "")
