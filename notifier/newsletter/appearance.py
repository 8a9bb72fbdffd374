"""Checks what a publisher has changed of what readers see: brand, language and templates."""

import re
from collections.abc import Iterator
from pathlib import Path

from notifier.config import Settings
from notifier.core.language import translations
from notifier.mail import accent, markdown, template_overrides
from notifier.site import Site


def require_usable(site: Site) -> int:
    """Tries the templates, and returns how many kinds of mail it rendered.

    Raises a NotifierError for whatever would stop a mail or a page.
    """
    kinds = len(site.templates.render_samples())
    if folder := site.settings.newsletter.templates:
        template_overrides.check_pages(folder)
    return kinds


def warnings(site: Site) -> Iterator[str]:
    """Yields a sentence for each thing that works, but not as its publisher may expect."""
    newsletter = site.settings.newsletter
    if newsletter.templates:
        yield from template_overrides.idle(newsletter.templates)
        yield from template_overrides.unknown_names(newsletter.templates)
        yield from _left_out(site.settings, newsletter.templates)
    yield from translations.gaps(newsletter.language, newsletter.locales)
    colour = site.settings.brand.accent
    shown = site.brand.light.accent
    if colour and colour != shown:
        yield (
            f"brand.accent {colour} is too light to read: its contrast on white is "
            f"{accent.contrast(colour, '#ffffff'):.1f}, and WCAG asks for {accent.LEAST_CONTRAST} "
            f"on each of our grounds. The light theme uses the darker {shown}."
        )
    if re.search(r"\]\(", markdown.with_links(newsletter.consent)):
        yield "The link in newsletter.consent is shown as text. Write it like [our policy](https://example.org/policy)."


def _left_out(settings: Settings, folder: Path) -> Iterator[str]:
    """Yields a sentence for each setting that is on, but that the publisher's digest templates leave out."""
    for setting, is_set, variable, parts in (
        ("brand.logo", settings.brand.logo, "brand.logo", ["html"]),
        ("brand.links", settings.brand.links, "footer_links", ["html", "txt"]),
        ("ledger.watch_evidence", settings.ledger.watch_evidence, ".results", ["html", "txt"]),
    ):
        if not is_set:
            continue
        is_shown = all(template_overrides.shows(folder, f"digest/body.{part}", variable) for part in parts)
        if not is_shown:
            yield (
                f"{setting} is set, but the templates in {folder} leave it out of a digest. "
                f"See how ours in {template_overrides.MAIL} use `{variable}`."
            )
