"""Shades of the publisher's colour that can be read in the light theme and in the dark. Pure."""

import colorsys
from dataclasses import dataclass

# WCAG 2 level AA, for text of any size.
LEAST_CONTRAST = 4.5


@dataclass(frozen=True)
class Palette:
    """`accent` is for links and buttons, `on_accent` for text on it, and `tint` is a ground for notices."""

    accent: str
    on_accent: str
    tint: str


LIGHT = Palette(accent="#1b5e56", on_accent="#ffffff", tint="#e7f1ee")
DARK = Palette(accent="#86cfc3", on_accent="#10211e", tint="#1f312e")
# The other grounds that links stand on, as in site.css and style.css.
_LIGHT_GROUNDS = ("#fbfaf7", "#ffffff", "#f7edd2", "#fbe9e6")
_DARK_GROUNDS = ("#191a19", "#222321", "#3a3118", "#3b211e")


def light(colour: str) -> Palette:
    """Returns the light theme's palette. Its accent is the colour, darkened as far as reading needs."""
    tint = _shade(colour, 0.94, most_saturation=0.3)
    accent = _readable(colour, (*_LIGHT_GROUNDS, tint), step=-0.01)
    return Palette(accent=accent, on_accent="#ffffff", tint=tint)


def dark(colour: str) -> Palette:
    """Returns the dark theme's palette. Its accent is the colour, lightened as far as reading needs."""
    tint = _shade(colour, 0.16, most_saturation=0.25)
    accent = _readable(colour, (*_DARK_GROUNDS, tint), step=0.01)
    return Palette(accent=accent, on_accent="#111111", tint=tint)


def contrast(first: str, second: str) -> float:
    """Returns the contrast of two colours, from 1 to 21, as WCAG 2 defines it."""
    darker, lighter = sorted((_luminance(first), _luminance(second)))
    return (lighter + 0.05) / (darker + 0.05)


def _readable(colour: str, grounds: tuple[str, ...], step: float) -> str:
    shade = colour
    _, lightness, _ = colorsys.rgb_to_hls(*_channels(colour))
    while any(contrast(shade, ground) < LEAST_CONTRAST for ground in grounds):
        lightness = min(1, max(0, lightness + step))
        shade = _shade(colour, lightness)
    return shade


def _shade(colour: str, lightness: float, most_saturation: float = 1) -> str:
    hue, _, saturation = colorsys.rgb_to_hls(*_channels(colour))
    channels = colorsys.hls_to_rgb(hue, lightness, min(saturation, most_saturation))
    return "#" + "".join(f"{round(one * 255):02x}" for one in channels)


def _channels(colour: str) -> list[float]:
    return [one / 255 for one in bytes.fromhex(colour[1:])]


def _luminance(colour: str) -> float:
    red, green, blue = map(_linear, _channels(colour))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def _linear(channel: float) -> float:
    """Returns an sRGB channel without its gamma."""
    if channel <= 0.04045:
        return channel / 12.92
    return float(((channel + 0.055) / 1.055) ** 2.4)
