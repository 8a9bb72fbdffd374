"""Renders pages from templates/web."""

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime
from itertools import cycle
from typing import Annotated, Any

from fastapi import Depends, Request
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse, RedirectResponse

from notifier.common import resources
from notifier.common.times import say_duration, say_moment
from notifier.domain.links import card_route, random_token
from notifier.ledger import sources
from notifier.mail import wording
from notifier.mail.render import text_filters
from notifier.providers import PROVIDERS
from notifier.site import Site

FOLDER = resources.folder("templates") / "web"
ASSETS = {"site.css": "text/css", "desk.js": "text/javascript", "icon.svg": "image/svg+xml"}

# For a mail in a frame: its inline styles apply and its links open, and nothing else loads or runs.
MAIL_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; "
    "frame-ancestors 'self'; "
    "sandbox allow-popups allow-popups-to-escape-sandbox"
)


class Pages:
    """The page templates and static files of one installation."""

    def __init__(self, site: Site) -> None:
        settings = site.settings
        self._links = site.links
        self.assets = {name: (FOLDER / "static" / name).read_bytes() for name in ASSETS}
        version = hashlib.sha256(b"".join(self.assets.values())).hexdigest()[:8]
        self._jinja = Environment(
            loader=FileSystemLoader(FOLDER),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )

        def moment(at: datetime) -> str:
            return say_moment(at, settings.newsletter.timezone)

        def ago(at: datetime) -> str:
            span = site.clock() - at
            return "just now" if span.total_seconds() < 5 else f"{say_duration(span)} ago"

        self._jinja.filters.update(
            text_filters(settings),
            moment=moment,
            ago=ago,
            duration=say_duration,
            caveat=wording.caveat_line,
            evidence=wording.evidence_line,
            number="{:,}".format,
            labelled=_labelled,
        )
        self._jinja.globals.update(
            settings=settings,
            newsletter=settings.newsletter,
            provider=PROVIDERS[settings.smtp.provider],
            ledger_source=sources.of(settings),
            path=site.links.path,
            url=site.links.url,
            card_route=card_route,
            asset=lambda name: site.links.path(f"/static/{name}", v=version),
            errors={},
            random_token=random_token,
        )

    def text(self, template: str, /, **context: Any) -> str:
        """Renders a template, which is named with its suffix."""
        return self._jinja.get_template(template).render(context)

    def show(self, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
        """Renders an HTML page, which is named without its suffix."""
        return HTMLResponse(self.text(f"{template}.html", **context).encode(errors="replace"), status)

    def go(self, route: str, /, fragment: str = "", **query: object) -> RedirectResponse:
        """Redirects to one of our routes with 303, as after a form. Blank query values are left out."""
        return RedirectResponse(self._links.path(route, **query) + (f"#{fragment}" if fragment else ""), 303)


def _labelled(rows: str, headings: Sequence[str]) -> Markup:
    """Gives each cell of a table's rows its column's heading, which a phone shows beside it."""
    labels = cycle(headings)
    return Markup(re.sub(r"<t[dh]\b", lambda cell: f'{cell[0]} data-label="{escape(next(labels))}"', rows))


async def _pages(request: Request) -> Pages:
    pages: Pages = request.app.state.pages
    return pages


ThePages = Annotated[Pages, Depends(_pages)]
