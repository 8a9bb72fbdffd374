"""Made-up content for every kind of mail, to try the templates before real mail depends on them."""

from datetime import UTC, datetime
from typing import Any

from notifier.domain.cards import Change, News
from notifier.mail.entries import Entry, Notice
from notifier.mail.render import Rendered, Templates

_LINK = "https://example.org/cards/sample"
_NOTICE = Notice(1, datetime(2026, 6, 3, tzinfo=UTC), "The old status was *Draft*.", withdrawn=False)
_ENTRY = Entry(
    News(
        card_id="sample",
        kind="changed",
        title="Sample card",
        changes=[Change("status", "status", "Review", "Final", ("Review", "Final"))],
        summary="One sentence about the card.",
        topics=["Samples"],
        caveat="Does not measure: anything real.",
        evidence="2 results from 1 source, none source-checked",
        note="A note from the *editor*.",
    ),
    _LINK,
    notices=(_NOTICE,),
)
_DIGEST = {
    "headline": "Sample card is now Final",
    "preheader": "One sentence about the card.",
    "intro": "A few words first.",
    "items": [_ENTRY],
    "more": 2,
    "web_url": _LINK,
    "follows_everything": True,
}
CONTEXTS: dict[str, dict[str, Any]] = {
    "digest": _DIGEST,
    "roundup": {**_DIGEST, "intro": "", "cadence": "weekly"},
    "correction": {"item": _ENTRY, "notice": _NOTICE},
    "confirm": {"days": 7, "imported": False},
    "manage": {},
    "data": {"record": [("Status", "active"), ("Follows", "everything")]},
    "alert": {
        "title": "A draft is waiting",
        "message": "It has 3 items.",
        "desk_url": _LINK,
        "reminder": False,
    },
}


def render_all(templates: Templates) -> list[Rendered]:
    """Raises TemplateError for the first template that is broken or refused."""
    return [templates.render(kind, context) for kind, context in CONTEXTS.items()]
