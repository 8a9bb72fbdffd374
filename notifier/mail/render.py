"""Renders a kind of mail from its templates, once for all readers who get the same content."""

import re
import secrets
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import css_inline
from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateNotFound, select_autoescape
from markupsafe import Markup

from notifier.config import Settings
from notifier.core.errors import NotifierError
from notifier.core.language import template_words
from notifier.core.language.words import ENGLISH, Words
from notifier.core.links import SAMPLE_TOKEN, Links
from notifier.core.text import capitalised, count, listing, one_line, shorten, without_campaigns
from notifier.mail import images, markdown, template_overrides, tracking_guard, wording
from notifier.mail.brand import Branding
from notifier.mail.entries import Entry
from notifier.mail.images import Image
from notifier.mail.mail_kinds import KINDS, Kind

# Stands where a reader's token will go. Random, so that no card's text can hold it.
_MARKER = secrets.token_hex(12)
SLOT = re.compile(_MARKER + "(unsubscribe|manage|confirm)")


class TemplateError(NotifierError):
    """A template is broken, or the tracking guard refused what it made."""


@dataclass(frozen=True)
class Rendered:
    """A mail with slots for the reader's tokens."""

    kind: Kind
    subject: str
    text: str
    html: str
    # Those that the HTML shows.
    images: tuple[Image, ...] = ()

    def for_nobody(self) -> "Rendered":
        """Returns it for a preview: with links that belong to no reader, and its images inside the HTML."""
        html = SLOT.sub(SAMPLE_TOKEN, self.html)
        for image in self.images:
            html = html.replace(image.src, image.data_url)
        return Rendered(
            kind=self.kind, subject=self.subject, text=SLOT.sub(SAMPLE_TOKEN, self.text), html=html
        )


def _no_image(name: str) -> None:
    return None


class Templates:
    """The mail templates: ours, and over them the files in `newsletter.templates`."""

    def __init__(
        self, settings: Settings, links: Links, words: Words = ENGLISH, brand: Branding | None = None
    ) -> None:
        newsletter = settings.newsletter
        folders = [*template_overrides.require_folder(newsletter.templates), template_overrides.MAIL]
        self._own_folder = newsletter.templates
        self._words = words
        self._brand = brand or Branding()
        self._links = links
        self._looked_at = 0.0
        self._inliner = css_inline.CSSInliner(load_remote_stylesheets=False, keep_at_rules=True)
        self._jinja = Environment(
            loader=FileSystemLoader(folders, encoding="utf-8-sig"),
            autoescape=select_autoescape(["html"]),
            undefined=StrictUndefined,
            finalize=_finalize,
            # It would look at the disk for every item of every mail. `_notice_edits` does so once a second.
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        equip(self._jinja, settings, words, image_src=images.src_in_mail)
        self._jinja.globals.update(brand=self._brand, footer_links=self._brand.footer_links(words))
        self._jinja.globals["newsletter"] = {
            "name": newsletter.name,
            "description": wording.description(newsletter, words),
            "postal_address": newsletter.postal_address,
            "url": links.url(),
        }

    def render(
        self, kind: Kind, context: Mapping[str, Any], find_image: Callable[[str], Image | None] = _no_image
    ) -> Rendered:
        """Renders the subject and both bodies, checks them with the tracking guard, and inlines the CSS.

        `find_image` gives an editor's image by its name. Raises TemplateError, which names the file at fault.
        """
        self._notice_edits()
        own_links = {name: self._links.url(f"/{name}/{_MARKER}{name}") for name in KINDS[kind].links}
        values = {"test": False, **context}
        values |= {f"{name}_url": url for name, url in own_links.items()}
        if KINDS[kind].for_editors:
            values |= {"language": template_words.language_of(ENGLISH), "footer_links": []}
        subject = self._subject(kind, values)
        values["subject"] = subject
        text = self._plain_text(kind, values)
        html = self._render(f"{kind}/body.html", values)
        attached = self._images_in(html, find_image)
        allowed = [*own_links.values(), *(image.src for image in attached)]
        # Checked before inlining, which would quietly drop a remote stylesheet.
        self._check(kind, "body.txt", body=text, findings=tracking_guard.check_text(text, _MARKER, allowed))
        self._check(kind, "body.html", body=html, findings=tracking_guard.check_html(html, _MARKER, allowed))
        if values["test"]:
            subject = f"[Test] {subject}"
        return Rendered(
            kind=kind, subject=subject, text=text, html=self._inlined(kind, html), images=attached
        )

    def item_as_text(self, item: Entry) -> str:
        """Returns one item as the plain-text mail shows it."""
        return self._render("parts/item.txt", {"item": item}).strip()

    def render_samples(self) -> list[Rendered]:
        """Renders every kind with made-up content. Raises TemplateError for the first that fails."""
        return [self.render(kind, mail.sample) for kind, mail in KINDS.items() if mail.sample is not None]

    def _subject(self, kind: Kind, values: Mapping[str, Any]) -> str:
        subject = shorten(one_line(self._render(f"{kind}/subject.txt", values)), 250)
        if not subject or _MARKER in subject:
            raise self._refusal(f"{kind}/subject.txt", "the subject is empty or holds a reader's link")
        return subject

    def _plain_text(self, kind: Kind, values: Mapping[str, Any]) -> str:
        text = self._render(f"{kind}/body.txt", values)
        return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"

    def _images_in(self, html: str, find_image: Callable[[str], Image | None]) -> tuple[Image, ...]:
        candidates = [self._brand.logo, *map(find_image, images.names_in_mail(html))]
        return tuple(image for image in candidates if image and image.src in html)

    def _check(self, kind: Kind, file: str, *, body: str, findings: Sequence[str]) -> None:
        """Raises TemplateError if the guard has found anything, or the body lacks its reader's link."""
        if distinct := sorted(set(findings)):
            raise self._refusal(f"{kind}/{file}", f"the tracking guard refuses {listing(distinct)}", distinct)
        links = KINDS[kind].links
        if not links:
            return
        # Only a kind's first link is required: the one to unsubscribe or to confirm.
        needed = links[0]
        if _MARKER + needed not in body:
            raise self._refusal(f"{kind}/{file}", f"it lacks {{{{ {needed}_url }}}}")

    def _inlined(self, kind: Kind, html: str) -> str:
        try:
            return self._inliner.inline(html)
        except css_inline.InlineError as error:
            raise self._refusal(f"{kind}/body.html", f"its CSS is broken ({error})") from None

    def _notice_edits(self) -> None:
        """Forgets the loaded templates if a file of theirs has changed. It looks at most once a second."""
        loaded = self._jinja.cache
        if loaded and time.monotonic() - self._looked_at > 1:
            self._looked_at = time.monotonic()
            if not all(template.is_up_to_date for template in loaded.values()):
                loaded.clear()

    def _render(self, name: str, values: Mapping[str, Any]) -> str:
        try:
            return self._jinja.get_template(name).render(values)
        except Exception as error:  # a template can raise anything
            raise _broken(name, error) from None

    def _refusal(self, name: str, why: str, findings: Sequence[str] = ()) -> TemplateError:
        files = [str(file) for file in template_overrides.at_fault(self._own_folder, name, list(findings))]
        return TemplateError(f"The mail made from {listing(files)} cannot go: {why}.", "Correct that.")


def equip(
    environment: Environment, settings: Settings, words: Words, *, image_src: Callable[[str], str]
) -> None:
    """Adds the functions and filters that mail and pages share. `image_src` gives an image's address."""
    template_words.install(environment, words, settings.newsletter.timezone)
    environment.filters.update(
        markdown=partial(markdown.to_html, image_src=image_src),
        plain=markdown.to_text,
        counted=count,
        sentence=capitalised,
        result=partial(wording.result_line, words=words),
    )


def _broken(name: str, error: Exception) -> TemplateError:
    """Returns the error for a template that raised one, with the innermost file and line that it passed."""
    place = name
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename.endswith((".html", ".txt")):
            place = f"{frame.filename}, line {frame.lineno}"
    if isinstance(error, TemplateNotFound):
        cause = f"there is no template {error.name}"
    elif isinstance(error, UnicodeError):
        cause = "it or a template that it uses is not saved as UTF-8"
    else:
        cause = str(error).rstrip(".")
    return TemplateError(f"The template {place} is broken: {cause}.", "Correct or remove it.")


def _finalize(value: Any) -> Any:
    """Takes campaign parameters out of any plain text that a template prints."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return without_campaigns(value)
    return value
