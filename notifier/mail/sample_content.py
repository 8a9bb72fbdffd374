"""A made-up digest, with which the templates are tried before real mail depends on them."""

from dataclasses import replace
from datetime import UTC, datetime

from notifier.core.card_facts import Caveat, Change, Evidence, EvidenceSummary, News, ResultNews
from notifier.core.language.words import ENGLISH
from notifier.mail.digest_layout import Block, Group, Line
from notifier.mail.entries import Entry, Notice
from notifier.mail.result_tables import table_of

LINK = "https://example.org/cards/sample"
NOTICE = Notice(
    id=1, at=datetime(2026, 6, 3, tzinfo=UTC), note="The old status was *Draft*.", withdrawn=False
)

_CHANGE = Change(field="status", label="status", old="Review", new="Final", path=("Review", "Final"))
_NEWS = News(
    card_id="sample",
    kind="changed",
    title="Sample card",
    changes=(_CHANGE,),
    summary="One sentence about the card.",
    url=LINK,
    topics=("Samples",),
    caveat=Caveat("anything real.", "does_not_measure"),
    evidence=EvidenceSummary(results=2, statements=0, sources=1, checked=0),
    note="A note from the *editor*.",
)
ENTRY = Entry.of(_NEWS, LINK, ENGLISH, notices=(NOTICE,))

_LINE = Line(item=replace(ENTRY, title="Second sample"), moves="Review → Final")
_GROUP = Group(heading="Now Final", lines=(_LINE,), size=2)
_RESULT = Evidence(subject="A model", metric="accuracy", score="80", unit="%", source="A lab")
_TABLE = table_of("A model", [(ENTRY, ResultNews(_RESULT, newly_checked=False))], ENGLISH)
_SECTION = Block(
    heading="A section", text="Its own *text*.", items=(ENTRY,), groups=[_GROUP], tables=[_TABLE]
)

DIGEST = {
    "headline": "Sample card is now Final",
    "preheader": _NEWS.summary,
    "intro": "A few words first.",
    "items": [ENTRY],
    "more": 2,
    "web_url": LINK,
    "follows_everything": True,
    "groups": [_GROUP],
    "unnamed": 1,
    "overview": [("Now Final", 3)],
    "closing": "Until next time.",
    "sections": [_SECTION],
    "earlier": [],
    "masthead": {"number": 12, "date": NOTICE.at, "url": LINK},
    "lacks_results": False,
}
