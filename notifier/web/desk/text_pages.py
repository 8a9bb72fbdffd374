"""The standing texts."""

from starlette.responses import Response

from notifier.core.errors import NotifierError
from notifier.web.desk import image_routes
from notifier.web.desk.desk_access import Desk, DeskForm, TheDesk, desk_router
from notifier.web.request_parts import Form
from notifier.web.shared_forms import Unsaved, edit_in

router = desk_router()


@router.get("/texts")
def texts(desk: TheDesk, done: str = "") -> Response:
    return _page(desk, Form(), saved=done)


@router.post("/texts/{name}")
def save(name: str, desk: TheDesk, form: DeskForm) -> Response:
    edit = edit_in(form, name)
    try:
        text = edit.text
        if form["action"] == "image":
            text += "\n\n" + image_routes.add_from(desk, form)
        desk.news.texts.set(name, text, was=edit.was)
    except NotifierError as error:
        return _page(desk, form, error, unsaved=Unsaved({name: edit}, error))
    return desk.go("/texts", done=name)


def _page(
    desk: Desk,
    form: Form,
    error: NotifierError | None = None,
    *,
    saved: str = "",
    unsaved: Unsaved | None = None,
) -> Response:
    standing = desk.news.texts.all()
    notice = f"The {saved} is saved." if saved in standing else ""
    return desk.show("texts", error, texts=standing, form=form, notice=notice, unsaved=unsaved or Unsaved())
