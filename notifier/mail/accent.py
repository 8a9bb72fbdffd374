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


LIGHT, DARK = Palette("#1b5e56", "#ffffff", "#e7f1ee"), Palette("#86cfc3", "#10211e", "#1f312e")
# The other grounds that links stand on, as in site.css and style.css.
_LIGHT_GROUNDS = ("#fbfaf7", "#ffffff", "#f7edd2", "#fbe9e6")
_DARK_GROUNDS = ("#191a19", "#222321", "#3a3118", "#3b211e")


def light(colour: str) -> Palette:
    """The colour itself if it is dark enough, or else the nearest shade of it that is."""
    tint = _shade(colour, 0.94, most_saturation=0.3)
    return Palette(_readable(colour, (*_LIGHT_GROUNDS, tint), -0.01), "#ffffff", tint)


def dark(colour: str) -> Palette:
    tint = _shade(colour, 0.16, most_saturation=0.25)
    return Palette(_readable(colour, (*_DARK_GROUNDS, tint), 0.01), "#111111", tint)


def contrast(first: str, second: str) -> float:
    """From 1 to 21, as WCAG 2 defines it."""
    darker, lighter = sorted((_luminance(first), _luminance(second)))
    return (lighter + 0.05) / (darker + 0.05)


def _readable(colour: str, grounds: tuple[str, ...], step: float) -> str:
    shade, lightness = colour, colorsys.rgb_to_hls(*_channels(colour))[1]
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
    linear = (one / 12.92 if one <= 0.04045 else ((one + 0.055) / 1.055) ** 2.4 for one in _channels(colour))
    return float(sum(weight * one for weight, one in zip((0.2126, 0.7152, 0.0722), linear, strict=True)))
