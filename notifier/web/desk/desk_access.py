"""Who may use the desk. Routers made here check the session, and for a POST the CSRF token."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import APIRouter, Depends, Request
from sqlalchemy import Select
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.core.errors import NotifierError
from notifier.newsletter import Newsletter
from notifier.newsletter.groups.editor_group import Account
from notifier.site import Site
from notifier.store.transaction import Tx
from notifier.web.desk import repeated_forms
from notifier.web.error_pages import by_field, status_of
from notifier.web.pages import Pages, ThePages
from notifier.web.request_parts import Form, TheNewsletter, page_number, posted_form
from notifier.web.shared_forms import Unsaved, changed_texts

T = TypeVar("T")

COOKIE = "desk"
PER_PAGE = 50


@dataclass(frozen=True)
class Desk:
    """A signed-in editor's request."""

    # The newsletter, in this editor's name.
    news: Newsletter
    pages: Pages
    editor: Account
    session: str

    @property
    def site(self) -> Site:
        return self.news.site

    def show(self, template: str, error: NotifierError | None = None, /, **context: Any) -> Response:
        """Renders a desk page. With an error, the page shows it beside its field and has its HTTP status."""
        shared = {
            "editor": self.editor,
            "csrf": csrf_token(self.site, self.session),
            "notice": "",
            "unsaved": Unsaved(),
            "errors": by_field(error),
        }
        return self.pages.show(f"desk/{template}", status_of(error), **(shared | context))

    def require_editor(self) -> None:
        """Answers 403 to a writer."""
        if self.editor.writer:
            raise HTTPException(
                403, "Only an editor can do that. A writer edits drafts, and asks for a review."
            )

    def go(self, route: str, /, **query: Any) -> Response:
        """Redirects to a desk page."""
        return self.pages.go(f"/desk{route}", **query)


@dataclass(frozen=True)
class RowPage(Generic[T]):
    """One page of a query's rows. `more` says whether another follows."""

    number: int
    rows: Sequence[T]
    more: bool


def page_of(tx: Tx, query: Select[T], number: str) -> RowPage[T]:
    """Returns one page of a query's rows. `number` is as the request gave it, and counts from 1."""
    at = page_number(number)
    rows = tx.scalars(query.offset((at - 1) * PER_PAGE).limit(PER_PAGE + 1)).all()
    return RowPage(number=at, rows=rows[:PER_PAGE], more=len(rows) > PER_PAGE)


def csrf_token(site: Site, cookie: str) -> str:
    """Returns the token that every form posts back, tied to the browser's cookie."""
    return site.keys.sign("csrf", cookie)


def check_csrf(site: Site, form: Form, cookies: Iterable[str]) -> None:
    """Answers 403 unless the form has the token that belongs to one of these cookies."""
    if not any(site.keys.verify("csrf", cookie, form["csrf"]) for cookie in cookies):
        raise HTTPException(
            403, "This form has expired, so nothing was changed. Reload its page and try again."
        )


def _editor(request: Request, news: TheNewsletter) -> Account | None:
    return news.sessions.account(request.cookies.get(COOKIE, ""))


async def _signed_in(
    request: Request,
    news: TheNewsletter,
    pages: ThePages,
    editor: Annotated[Account | None, Depends(_editor)],
) -> Desk:
    """Returns the editor's desk. Others are sent to sign in, or get 401 and the text that they posted."""
    if editor:
        session = request.cookies.get(COOKIE, "")
        return Desk(news=news.acting_as(editor.email), pages=pages, editor=editor, session=session)
    # Text is worth handing back. An upload is not read, so that a stranger cannot make us take one in.
    if request.method == "POST" and "urlencoded" in request.headers.get("content-type", ""):
        async with aclosing(posted_form(request)) as posted:
            _keep_typed(request, await anext(posted))
    if getattr(request.state, "typed", None):
        raise HTTPException(401, "Your session has ended, so nothing was saved.")
    wanted = request.scope["path"] if request.method == "GET" else ""
    raise HTTPException(
        303, "Please sign in.", {"location": news.site.links.path("/desk/sign-in", next=wanted)}
    )


def _keep_typed(request: Request, form: Form) -> None:
    """Remembers the changed texts, so that an error page can hand them back."""
    request.state.typed = [edit.text for edit in changed_texts(form).values() if edit.text.strip()]


TheDesk = Annotated[Desk, Depends(_signed_in)]


async def _admin(desk: TheDesk) -> None:
    if not desk.editor.admin:
        raise HTTPException(403, "Only admins see subscribers, the team and tokens.")


async def _reads_or_edits(request: Request, desk: TheDesk) -> None:
    if request.method != "GET":
        desk.require_editor()


async def _checked_form(request: Request, desk: TheDesk) -> AsyncIterator[Form]:
    """Yields the posted form once it has passed the CSRF check, or an empty form for a GET.

    It is read only after the session is known, so that a stranger cannot make us take in an upload.
    """
    if request.method == "GET":
        yield Form()
        return
    async with aclosing(posted_form(request)) as posted:
        form = await anext(posted)
        _keep_typed(request, form)
        check_csrf(desk.site, form, [desk.session])
        repeated_forms.check(request, desk.session, form)
        yield form


DeskForm = Annotated[Form, Depends(_checked_form)]


def desk_router(*, admin: bool = False, writers: bool = False) -> APIRouter:
    """Returns a router for those who are signed in, or with `admin` for admins only.

    Writers may look at its pages, and may post to them only if it is for `writers`.
    """
    checks = []
    if admin:
        checks.append(Depends(_admin))
    checks.append(Depends(_checked_form))
    if not writers:
        checks.append(Depends(_reads_or_edits))
    return APIRouter(prefix="/desk", dependencies=checks, route_class=repeated_forms.OnceRoute)
