"""Renders pages from templates/web."""

import hashlib
import logging
import re
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from babel.dates import format_datetime
from fastapi import Depends, Request
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse, RedirectResponse

from notifier.cards import sources
from notifier.core import addresses
from notifier.core.language.words import ENGLISH, Words
from notifier.core.links import card_route, random_token
from notifier.core.text import whole_sentences
from notifier.delivery.providers import PROVIDERS
from notifier.mail import markdown, template_overrides, wording
from notifier.mail.brand import Branding
from notifier.mail.render import equip
from notifier.site import Site

log = logging.getLogger(__name__)

FOLDER = template_overrides.PAGES
_ASSETS = {
    "site.css": "text/css",
    "desk.css": "text/css",
    "desk.js": "text/javascript",
    "writing.js": "text/javascript",
    "draft.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}

# For a mail in a frame: its inline styles apply and its links open, and nothing else loads or runs.
# It keeps our origin, so that the desk's script can renew it in place.
_MAIL_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; "
    "frame-ancestors 'self'; sandbox allow-same-origin allow-popups allow-popups-to-escape-sandbox"
)


class Pages:
    """The page templates and static files of one installation.

    Raises ConfigError if one of the publisher's templates is bad.
    """

    def __init__(self, site: Site) -> None:
        self._links = site.links
        brand = site.brand
        self.assets = _assets(brand)
        all_assets = b"".join(data for data, _ in self.assets.values())
        self._version = hashlib.sha256(all_assets).hexdigest()[:8]
        self._for_editors = self._environment(site, words=ENGLISH, brand=Branding(), images="/desk/images")
        self._ours = self._environment(site, words=site.words, brand=brand)
        self._for_readers = self._ours
        for folder in template_overrides.require_folder(site.settings.newsletter.templates):
            template_overrides.check_pages(folder)
            overrides = [folder / template_overrides.WEB]
            self._for_readers = self._environment(site, words=site.words, brand=brand, overrides=overrides)

    def text(self, template: str, /, **context: Any) -> str:
        """Renders a template, which is named with its suffix."""
        if template.startswith(("desk/", "demo/")):
            return self._for_editors.get_template(template).render(context)
        if self._for_readers is not self._ours:
            try:
                return self._for_readers.get_template(template).render(context)
            except Exception as error:  # whatever a template raises, a reader must still be able to leave
                log.error("Your template for the page %s is broken, so ours is shown: %s", template, error)
        return self._ours.get_template(template).render(context)

    def show(self, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
        """Renders an HTML page, which is named without its suffix."""
        return HTMLResponse(self.text(f"{template}.html", **context).encode(errors="replace"), status)

    def go(self, route: str, /, fragment: str = "", **query: object) -> RedirectResponse:
        """Redirects to one of our routes with 303, as after a form. Blank query values are left out."""
        location = self._links.path(route, **query)
        if fragment:
            location += f"#{fragment}"
        return RedirectResponse(location, 303)

    def _environment(
        self,
        site: Site,
        *,
        words: Words,
        brand: Branding,
        overrides: Sequence[Path] = (),
        images: str = "/images",
    ) -> Environment:
        """Returns templates that speak in `words`. Files in `overrides` come before ours.

        `images` is the route that serves the editors' images to these pages.
        """
        settings = site.settings
        jinja = Environment(
            loader=FileSystemLoader([*overrides, FOLDER], encoding="utf-8-sig"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )

        def ago(at: datetime) -> str:
            span = site.clock() - at
            if span.total_seconds() < 5:
                return "just now"
            return f"{ENGLISH.duration(span)} ago"

        # In full, since feeds show these images elsewhere.
        equip(jinja, settings, words, image_src=lambda name: site.links.url(f"{images}/{name}"))
        jinja.filters.update(
            ago=ago,
            address=addresses.shown,
            sentences=whole_sentences,
            caveat=partial(wording.caveat_line, words=words),
            evidence=partial(wording.evidence_line, words=words),
            status=partial(wording.status, ledger=settings.ledger),
            trust=partial(wording.trust, words=words),
            label=partial(wording.label, words=words),
            value=partial(wording.value, words=words),
            labelled=_labelled,
            slot=partial(_slot, zone=settings.newsletter.timezone),
        )
        jinja.globals.update(
            settings=settings,
            newsletter=settings.newsletter,
            description=wording.description(settings.newsletter, words),
            consent=markdown.with_links(wording.consent(settings.newsletter, words)),
            brand=brand,
            footer_links=brand.footer_links(words, site.links.path("/privacy")),
            provider=PROVIDERS[settings.smtp.provider],
            ledger_source=sources.of(settings),
            path=site.links.path,
            url=site.links.url,
            card_route=card_route,
            asset=lambda name: site.links.path(f"/static/{name}", v=self._version),
            errors={},
            random_token=random_token,
        )
        return jinja


def _assets(brand: Branding) -> dict[str, tuple[bytes, str]]:
    """Returns the content and media type of each static file, by its name."""
    assets = {}
    for name, media_type in _ASSETS.items():
        assets[name] = (FOLDER / "static" / name).read_bytes(), media_type
    assets["brand.css"] = brand.css.encode(), "text/css"
    if brand.logo:
        assets["logo"] = brand.logo.data, brand.logo.media_type
    return assets


def mail_in_a_frame(html: str) -> HTMLResponse:
    """Returns a mail's HTML for a preview's frame, in which no script runs and nothing remote loads."""
    return HTMLResponse(html.encode(errors="replace"), headers={"content-security-policy": _MAIL_POLICY})


def _slot(at: datetime, zone: ZoneInfo) -> str:
    """Returns a time in the coming weeks as the desk names it, such as "Friday 5 Jun, 09:00"."""
    return format_datetime(at, "EEEE d MMM, HH:mm", tzinfo=zone, locale="en")


def _labelled(rows: str, headings: Sequence[str]) -> Markup:
    """Gives each cell of a table's rows its column's heading, which a phone shows beside it."""
    labels = cycle(headings)
    return Markup(re.sub(r"<t[dh]\b", lambda cell: f'{cell[0]} data-label="{escape(next(labels))}"', rows))


async def _pages(request: Request) -> Pages:
    pages: Pages = request.app.state.pages
    return pages


ThePages = Annotated[Pages, Depends(_pages)]
