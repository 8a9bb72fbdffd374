"""Checks a page in a browser. With NOTIFIER_SCREENSHOTS naming a folder, pictures are kept there."""

import os
from functools import cache
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
# The frames hold mail, which is checked by itself, and may run no script.
_OPTIONS = {"runOnly": WCAG_22_AA, "iframes": False, "preload": False, "resultTypes": ["violations"]}
_axe = cache(Axe)


def faults_of(page, name):
    """What breaks WCAG or overflows, in light on a desktop and in dark at 320 px."""
    faults = []
    page.evaluate(_axe().axe_script)
    # The phone comes last, so that the next button is pressed on it.
    for scheme, width in (("light", 1280), ("dark", 320)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        if folder := os.environ.get("NOTIFIER_SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name.replace('/', '-')}-{scheme}.png", full_page=True)
        found = page.evaluate("async options => (await axe.run(options)).violations", _OPTIONS)
        faults += [(name, scheme, violation["id"], violation["nodes"][0]["html"]) for violation in found]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append((name, "wider than", width))
    return faults
