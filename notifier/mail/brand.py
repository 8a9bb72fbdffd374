"""`[brand]`, with its files read and checked, as mail and pages use it."""

import hashlib
import io
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from notifier.config.settings import Brand
from notifier.core.errors import ConfigError, NotifierError
from notifier.core.files.decoding import decode
from notifier.core.language.words import Words
from notifier.core.text import listing
from notifier.mail import accent, tracking_guard
from notifier.mail.accent import Palette
from notifier.mail.images import Image

# It travels with every mail.
MOST_LOGO_BYTES = 100 * 1024
_MOST_WIDTH, _MOST_HEIGHT = 240, 56
# What every mail client shows.
_LOGO_FORMATS = ("PNG", "JPEG", "GIF")


@dataclass(frozen=True)
class Branding:
    """What templates know as `brand`."""

    logo: Image | None = None
    light: Palette = accent.LIGHT
    dark: Palette = accent.DARK
    site_url: str = ""
    privacy_url: str = ""
    links: Mapping[str, str] = field(default_factory=dict)
    stylesheet: str = ""

    @property
    def logo_is_a_wordmark(self) -> bool:
        """Whether the logo is so wide that it will spell a name, which then needs no repeating."""
        return self.logo is not None and self.logo.width >= 2 * self.logo.height

    @property
    def site_name(self) -> str:
        host = urlsplit(self.site_url).hostname or self.site_url
        return host.removeprefix("www.")

    def footer_links(self, words: Words, own_privacy_page: str = "") -> list[tuple[str, str]]:
        """Returns the label and address of each link in the footer."""
        links = [
            (self.site_name, self.site_url),
            (words.gettext("Privacy"), self.privacy_url or own_privacy_page),
            *self.links.items(),
        ]
        return [(label, url) for label, url in links if url]

    @property
    def css(self) -> str:
        """What readers' pages get after our own styles."""
        if self.light == accent.LIGHT:
            return self.stylesheet
        light = _css_variables(self.light)
        dark = _css_variables(self.dark)
        return f"{light}\n@media (prefers-color-scheme: dark) {{ {dark} }}\n{self.stylesheet}"


def _css_variables(palette: Palette) -> str:
    return (
        f":root {{ --accent: {palette.accent}; --on-accent: {palette.on_accent}; --tint: {palette.tint}; }}"
    )


def load(brand: Brand) -> Branding:
    """Returns the branding that the settings describe. Raises ConfigError, which names the key at fault."""
    branding = Branding(site_url=brand.site_url or "", privacy_url=brand.privacy_url or "", links=brand.links)
    if brand.logo:
        branding = replace(branding, logo=_logo(brand.logo))
    if brand.accent:
        branding = replace(branding, light=accent.light(brand.accent), dark=accent.dark(brand.accent))
    if brand.stylesheet:
        branding = replace(branding, stylesheet=_stylesheet(brand.stylesheet))
    return branding


def _logo(path: Path) -> Image:
    from PIL import ExifTags, ImageOps
    from PIL import Image as Pillow

    data = _read(path, "logo")
    if len(data) > MOST_LOGO_BYTES:
        raise ConfigError(
            f"brand.logo, {path}, has {math.ceil(len(data) / 1024):,} KB, and every mail carries it.",
            f"Keep it to {MOST_LOGO_BYTES // 1024} KB. {2 * _MOST_HEIGHT} pixels of height are enough.",
        )
    try:
        with Pillow.open(io.BytesIO(data), formats=_LOGO_FORMATS) as original:
            kind = "jpeg" if original.format == "MPO" else str(original.format).lower()
            is_turned = original.getexif().get(ExifTags.Base.Orientation, 1) != 1
            image = ImageOps.exif_transpose(original)
    except (OSError, ValueError, SyntaxError, Pillow.DecompressionBombError):
        raise ConfigError(
            f"brand.logo, {path}, is no whole PNG, JPEG or GIF image.",
            "Export it as PNG: many mail clients show no SVG or WebP.",
        ) from None
    if is_turned:  # not every mail client would do that
        upright = io.BytesIO()
        image.save(upright, kind, quality=90)
        data = upright.getvalue()
    scale = min(1, _MOST_WIDTH / image.width, _MOST_HEIGHT / image.height)
    return Image(
        name=f"logo.{hashlib.sha256(data).hexdigest()[:12]}.{kind}",
        data=data,
        media_type=f"image/{kind}",
        width=max(1, round(image.width * scale)),
        height=max(1, round(image.height * scale)),
    )


def _stylesheet(path: Path) -> str:
    data = _read(path, "stylesheet")
    try:
        css = decode(data, f"brand.stylesheet, {path},")
    except NotifierError as error:
        raise ConfigError(error.cause, "Save it as UTF-8.") from None
    if findings := tracking_guard.check_stylesheet(css):
        raise ConfigError(
            f"brand.stylesheet, {path}, is refused by the tracking guard: it has {listing(findings)}.",
            "Remove that. An image may stand in it as a data: URL.",
        )
    return css


def _read(path: Path, key: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(
            f"brand.{key} names {path}, which cannot be read: {error.strerror}.",
            "Name a file on this machine: nothing is fetched.",
        ) from None
