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
# A product's latest version is news like a status, though it has as many values as there are cards.
STATUS_OF_ANY_VALUE = ("status", "latest")
TOPICS = (*LIKELY["topic"], "categories", "capability", "type", "kind", "group", "team", "component")
# These have few values too, but say what a card is rather than how it stands.
DESCRIBING = (*TOPICS, "author", "layout", "template", "language", "lang", "license", "licence")
_TESTS = re.compile(r"(?:^|/)_*(?:tests?|testdata|fixtures?|examples?|vendor)_*/", re.IGNORECASE)
# Flags that keep a row from the public, by the value that does so.
_HIDING = {
    "true": re.compile(r"(?:is_?)?(?:draft|hidden|private|deleted|unlisted|internal|secret)\??"),
    "false": re.compile(r"(?:is_?)?(?:published|public|visible|listed)\??"),
    "private": re.compile(r"visibility|access"),
}


def hiding_flags(names: Iterable[str]) -> dict[str, str]:
    """Returns the names of flags that keep a card from the public, each with the value that does so."""
    flags = {}
    for name in names:
        for value, pattern in _HIDING.items():
            if pattern.fullmatch(name.lower()):
                flags[name] = value
    return flags


def is_among_tests(path: str) -> bool:
    """Returns whether the file lies where programs keep made-up data, or other people's."""
    return _TESTS.search(path) is not None
