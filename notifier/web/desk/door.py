"""What the desk's pages for people who are not signed in have in common."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Request
from starlette.responses import Response

from notifier.common.errors import NotifierError
from notifier.domain.links import random_token
from notifier.editors import credentials
from notifier.site import Site
from notifier.web.desk.access import COOKIE, csrf_token
from notifier.web.errors import by_field, status_of
from notifier.web.pages import Pages, ThePages
from notifier.web.requests import Form, TheSite


@dataclass(frozen=True)
class Door:
    """A stranger's request to the desk. `cookie` is blank on their first."""

    site: Site
    pages: Pages
    cookie: str

    def show(self, template: str, error: NotifierError | None = None, /, **context: Any) -> Response:
        """Renders a page. With an error, the page shows it and has its HTTP status."""
        # Until there is a session, the cookie holds a random value for the CSRF token to rest on.
        cookie = self.cookie or random_token()
        shared = {
            "form": Form(),
            "link": "",
            "errors": by_field(error),
            "csrf": csrf_token(self.site, cookie),
        }
        page = self.pages.show(f"desk/{template}", status_of(error) if error else 200, **shared | context)
        return page if self.cookie else set_cookie(page, self.site, cookie)

    def let_in(self, session: str, wanted: str = "") -> Response:
        """Hands over a session's secret, and redirects to the page that was `wanted` if it is the desk's."""
        route = quote(wanted) if re.fullmatch(r"/desk(?:/[\w-][\w. -]*)+", wanted) else "/desk/"
        return set_cookie(self.pages.go(route), self.site, session)


def set_cookie(
    response: Response,
    site: Site,
    value: str,
    name: str = COOKIE,
    lifetime: timedelta = credentials.SESSION_LIFETIME,
) -> Response:
    """Sets a cookie for the desk alone on `response`, or with a blank value deletes it."""
    response.set_cookie(
        name,
        value,
        max_age=int(lifetime.total_seconds()) if value else 0,
        path=site.links.path("/desk"),
        secure=site.links.base.startswith("https:"),
        httponly=True,
        samesite="lax",
    )
    return response


async def _door(request: Request, site: TheSite, pages: ThePages) -> Door:
    return Door(site, pages, request.cookies.get(COOKIE, ""))


TheDoor = Annotated[Door, Depends(_door)]
