"""API tokens, for admins."""

from starlette.responses import Response

from notifier.core.errors import InvalidInput, NotFound, NotifierError
from notifier.editors import accounts, credentials
from notifier.web.desk.desk_access import Desk, DeskForm, TheDesk, desk_router
from notifier.web.request_parts import Form

router = desk_router(admin=True)


@router.get("/tokens")
def tokens(desk: TheDesk) -> Response:
    return _page(desk, Form())


@router.post("/tokens")
def create(desk: TheDesk, form: DeskForm) -> Response:
    try:
        secret = desk.news.tokens.add(form["name"], form.all("scope"))
    except InvalidInput as error:
        return _page(desk, form, error)
    return _page(desk, Form(), secret=secret)


@router.post("/tokens/revoke")
def revoke(desk: TheDesk, form: DeskForm) -> Response:
    try:
        desk.news.tokens.revoke(form["name"])
    except NotFound as error:
        return _page(desk, Form(), error)
    return desk.go("/tokens")


def _page(desk: Desk, form: Form, error: NotifierError | None = None, secret: str = "") -> Response:
    with desk.site.read() as tx:
        return desk.show(
            "tokens",
            error,
            tokens=desk.news.tokens.all(),
            former_admins=accounts.former_admins(tx),
            scopes=credentials.SCOPES,
            form=form,
            secret=secret,
        )
