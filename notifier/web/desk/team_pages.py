"""The editors and their roles, for admins."""

from starlette.responses import Response

from notifier.core.errors import NotifierError
from notifier.core.text import count
from notifier.web.desk.desk_access import Desk, DeskForm, TheDesk, desk_router
from notifier.web.request_parts import Form, whole_number

router = desk_router(admin=True)

_DONE = {
    "invite": "They are invited. The list shows what became of the mail.",
    "invite-admin-again": "They are invited again. They stay an admin, until you make them an editor.",
    "invite-writer-again": "They are invited again. They stay a writer, until you make them an editor.",
    "role": "The role is changed.",
    "remove": "They are removed.",
}


@router.get("/team")
def team(desk: TheDesk, done: str = "", revoked: str = "") -> Response:
    notice = _DONE.get(done, "")
    if tokens := whole_number(revoked):
        notice += f" Revoked {count(tokens, 'token')} that they made."
    return _page(desk, Form(), notice=notice)


@router.post("/team/invite")
def invite(desk: TheDesk, form: DeskForm) -> Response:
    try:
        invited = desk.news.editors.invite(
            form["email"], admin=form["role"] == "admin", writer=form["role"] == "writer"
        )
    except NotifierError as error:
        return _page(desk, form, error)
    if form["role"] not in ("", invited.role):
        return desk.go("/team", done=f"invite-{invited.role}-again")
    return desk.go("/team", done="invite")


@router.post("/team/role")
def change_role(desk: TheDesk, form: DeskForm) -> Response:
    admin = form["role"] == "admin"
    try:
        revoked = desk.news.editors.set_role(
            form["email"], admin=admin, writer=form["role"] == "writer", keep_tokens=form.all("keep")
        )
    except NotifierError as error:
        return _page(desk, Form(), error)
    # Someone who has stepped down can no longer see this page.
    if form["email"] == desk.editor.email and not admin:
        return desk.go("/")
    return desk.go("/team", done="role", revoked=len(revoked))


@router.post("/team/remove")
def remove(desk: TheDesk, form: DeskForm) -> Response:
    try:
        revoked = desk.news.editors.remove(form["email"], keep_tokens=form.all("keep"))
    except NotifierError as error:
        return _page(desk, Form(), error)
    return desk.go("/team", done="remove", revoked=len(revoked))


def _page(desk: Desk, form: Form, error: NotifierError | None = None, notice: str = "") -> Response:
    team = desk.news.editors.all()
    tokens = desk.news.tokens.all()
    tokens_by_maker = {}
    for editor in team:
        tokens_by_maker[editor.email] = [token for token in tokens if token.created_by == editor.email]
    return desk.show(
        "team",
        error,
        team=team,
        invitations=desk.news.editors.invitations(),
        tokens=tokens_by_maker,
        form=form,
        notice=notice,
    )
