"""What the desk's pages for people who are not signed in have in common."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Request
from starlette.responses import Response

from notifier.core.errors import NotifierError
from notifier.core.links import random_token
from notifier.editors import credentials
from notifier.newsletter import Newsletter
from notifier.site import Site
from notifier.web.desk.desk_access import COOKIE, check_csrf, csrf_token
from notifier.web.error_pages import by_field, status_of
from notifier.web.pages import Pages, ThePages
from notifier.web.request_parts import Form, TheNewsletter

# The door's CSRF tokens rest on cookies of their own, which outlast signing in and out in another tab.
# Each has a random name, so that tabs which a browser opens at once do not overwrite each other's.
_DOOR_PREFIX = "door-"
_DOOR_COOKIE = re.compile(_DOOR_PREFIX + "[0-9a-f]{8}")
_DESK_ROUTE = re.compile(r"/desk(?:/[\w-][\w. -]*)+")


@dataclass(frozen=True)
class Door:
    """A request to the desk that needs no session. The browser may hold one all the same."""

    news: Newsletter
    pages: Pages
    session: str
    # The door's own cookies by name. There are none on a first visit.
    cookies: Mapping[str, str]

    @property
    def site(self) -> Site:
        return self.news.site

    def show(self, template: str, error: NotifierError | None = None, /, **context: Any) -> Response:
        """Renders a page. With an error, the page shows it and has its HTTP status."""
        name, cookie = self._cookie_for_forms()
        shared = {
            "form": Form(),
            "link": "",
            "errors": by_field(error),
            "csrf": csrf_token(self.site, cookie),
        }
        page = self.pages.show(f"desk/{template}", status_of(error), **(shared | context))
        return set_cookie(page, self.site, cookie, name=name)

    def check(self, form: Form) -> None:
        """Answers 403 unless the form is from a page that this browser was shown."""
        check_csrf(self.site, form, self.cookies.values())

    def let_in(self, session: str, wanted: str = "") -> Response:
        """Returns a redirect that sets the session's cookie, to the page `wanted` if that is the desk's."""
        if self.session:
            # The same editor keeps their secret, since the forms in their other tabs rest on it.
            session = self.news.sessions.carry_on(held=self.session, new=session)
        route = "/desk/"
        if _DESK_ROUTE.fullmatch(wanted):
            route = quote(wanted)
        return set_cookie(self.pages.go(route), self.site, session)

    def _cookie_for_forms(self) -> tuple[str, str]:
        """Returns the name and value of a door cookie that the browser has, or else of a new one."""
        if self.cookies:
            return min(self.cookies.items())
        return _DOOR_PREFIX + secrets.token_hex(4), random_token()


def set_cookie(
    response: Response,
    site: Site,
    value: str,
    *,
    name: str = COOKIE,
    lifetime: timedelta = credentials.SESSION_LIFETIME,
) -> Response:
    """Returns `response` with a cookie set for the desk alone. A blank value deletes the cookie."""
    if not value:
        lifetime = timedelta(0)
    response.set_cookie(
        name,
        value,
        max_age=int(lifetime.total_seconds()),
        path=site.links.path("/desk"),
        secure=site.links.base.startswith("https:"),
        httponly=True,
        samesite="lax",
    )
    return response


async def _door(request: Request, news: TheNewsletter, pages: ThePages) -> Door:
    own = {name: value for name, value in request.cookies.items() if value and _DOOR_COOKIE.fullmatch(name)}
    return Door(news=news, pages=pages, session=request.cookies.get(COOKIE, ""), cookies=own)


TheDoor = Annotated[Door, Depends(_door)]
