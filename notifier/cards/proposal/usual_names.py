"""What our columns are often called elsewhere. A name is a hint, and the person confirms what it leads to."""

import re
from collections.abc import Iterable

# Our column, then the names that it goes by in other people's tables, likeliest first.
LIKELY = {
    "id": ("slug", "id", "uuid", "key", "code"),
    "title": ("title", "name", "label", "heading"),
    "status": ("status", "state", "stage", "verdict", "lifecycle", "phase", "maturity", "confidence"),
    "summary": ("summary", "blurb", "excerpt", "description", "tagline", "abstract"),
    "url": ("url", "link", "permalink", "href", "homepage"),
    "topic": ("topics", "topic", "category", "area", "tags", "section"),
    "reason": ("reason", "status_reason", "change_note"),
}
# Flags that keep a row from the public, by the value that does so.
_HIDING = {
    "true": re.compile(r"(?:is_?)?(?:draft|hidden|private|deleted|unlisted|internal|secret)\??"),
    "false": re.compile(r"(?:is_?)?(?:published|public|visible|listed)\??"),
    "private": re.compile(r"visibility|access"),
}


def hiding_flags(names: Iterable[str]) -> dict[str, str]:
    """Those that keep a card from the public, each with the value that does so."""
    return {
        name: value for name in names for value, pattern in _HIDING.items() if pattern.fullmatch(name.lower())
    }
