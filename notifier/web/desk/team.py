"""The editors and their roles, for admins."""

from starlette.responses import Response

from notifier.common.errors import NotifierError
from notifier.editors import accounts, password_links
from notifier.web.desk.access import Desk, DeskForm, TheDesk, desk_router
from notifier.web.requests import Form

router = desk_router(admin=True)

_DONE = {
    "invite": "The invitation is on its way.",
    "role": "The role is changed.",
    "remove": "They are removed.",
}


@router.get("/team")
def team(desk: TheDesk, done: str = "") -> Response:
    return _page(desk, Form(), notice=_DONE.get(done, ""))


@router.post("/team/invite")
def invite(desk: TheDesk, form: DeskForm) -> Response:
    try:
        with desk.write() as tx:
            password_links.invite(tx, form["email"], admin=form["role"] == "admin")
    except NotifierError as error:
        return _page(desk, form, error)
    return desk.go("/team", done="invite")


@router.post("/team/role")
def change_role(desk: TheDesk, form: DeskForm) -> Response:
    admin = form["role"] == "admin"
    try:
        with desk.write() as tx:
            accounts.set_role(tx, form["email"], admin=admin)
    except NotifierError as error:
        return _page(desk, Form(), error)
    # Someone who has stepped down can no longer see this page.
    return desk.go("/") if form["email"] == desk.editor.email and not admin else desk.go("/team", done="role")


@router.post("/team/remove")
def remove(desk: TheDesk, form: DeskForm) -> Response:
    try:
        with desk.write() as tx:
            accounts.remove(tx, form["email"])
    except NotifierError as error:
        return _page(desk, Form(), error)
    return desk.go("/team", done="remove")


def _page(desk: Desk, form: Form, error: NotifierError | None = None, notice: str = "") -> Response:
    with desk.site.read() as tx:
        lapsed_before = tx.now - password_links.INVITATION_LIFETIME
        return desk.show(
            "team", error, team=accounts.everyone(tx), form=form, notice=notice, lapsed_before=lapsed_before
        )
