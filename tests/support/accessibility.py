"""Checks a page in a browser. With NOTIFIER_SCREENSHOTS naming a folder, pictures are kept there."""

import os
import zlib
from functools import cache
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

from tests.support.samples import sample

WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
# The frames hold mail, which is checked by itself, and may run no script.
_OPTIONS = {"runOnly": WCAG_22_AA, "iframes": False, "preload": False, "resultTypes": ["violations"]}
_axe = cache(Axe)
_DESKTOP, _PHONE = ("light", 1280), ("dark", 320)
# The phone comes last, so that the next button is pressed on it.
_VIEWS = sample(usual=[_PHONE], thorough=[_DESKTOP, _PHONE])
_AXE_ON_ONE_PAGE_IN = sample(usual=3, thorough=1)


def faults_of(page, name):
    """What overflows or breaks WCAG, in dark at 320 px and, if thorough, in light on a desktop."""
    faults = []
    for scheme, width in _VIEWS:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        if folder := os.environ.get("NOTIFIER_SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name.replace('/', '-')}-{scheme}.png", full_page=True)
        if zlib.crc32(name.encode()) % _AXE_ON_ONE_PAGE_IN == 0:
            faults += [(name, scheme, *violation) for violation in _violations(page)]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append((name, "wider than", width))
    return faults


def _violations(page):
    """Returns each rule that the page breaks, with the first element that does."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(_axe().axe_script)
    found = page.evaluate("async options => (await axe.run(options)).violations", _OPTIONS)
    return [(violation["id"], violation["nodes"][0]["html"]) for violation in found]
