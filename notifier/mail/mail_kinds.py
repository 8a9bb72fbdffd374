"""Every kind of mail, declared once.

A class gives the rules for its kind, and its fields are what the outbox stores about one such mail. To add
a kind, declare it here and give it a folder in templates/email. mypy then points to the one other place:
where `delivery/sending/eligibility.py` looks up what the mail says.
"""

from dataclasses import replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, ClassVar, get_args

from pydantic import BaseModel

from notifier.core.card_facts import Caveat, Change, Evidence, EvidenceSummary, News, ResultNews
from notifier.core.language.words import ENGLISH
from notifier.core.links import LinkPurpose
from notifier.core.states import SUBSCRIBED, ProblemKind, Status
from notifier.mail.digest_layout import Block, Group, Line
from notifier.mail.entries import Entry, Notice
from notifier.mail.result_tables import table_of

_LINK = "https://example.org/cards/sample"
_NOTICE = Notice(1, datetime(2026, 6, 3, tzinfo=UTC), "The old status was *Draft*.", withdrawn=False)
_NEWS = News(
    "sample", "changed", "Sample card", (Change("status", "status", "Review", "Final", ("Review", "Final")),),
    "One sentence about the card.", _LINK, ("Samples",), Caveat("anything real.", "does_not_measure"),
    EvidenceSummary(results=2, statements=0, sources=1, checked=0), "A note from the *editor*.",
)  # fmt: skip
_ENTRY = Entry.of(_NEWS, _LINK, ENGLISH, notices=(_NOTICE,))
_GROUP = Group("Now Final", (Line(replace(_ENTRY, title="Second sample"), "Review → Final"),), 2)
_RESULT = Evidence(subject="A model", metric="accuracy", score="80", unit="%", source="A lab")
_TABLE = table_of("A model", [(_ENTRY, ResultNews(_RESULT, newly_checked=False))], ENGLISH)
_DIGEST = {
    "headline": "Sample card is now Final", "preheader": _NEWS.summary, "intro": "A few words first.",
    "items": [_ENTRY], "more": 2, "web_url": _LINK, "follows_everything": True,
    "groups": [_GROUP], "unnamed": 1, "overview": [("Now Final", 3)], "closing": "Until next time.",
    "sections": [Block("A section", "Its own *text*.", (_ENTRY,), [_GROUP], [_TABLE])], "earlier": [],
    "masthead": {"number": 12, "date": _NOTICE.at, "url": _LINK}, "lacks_results": False,
}  # fmt: skip


class Kind(StrEnum):
    """The name under which a kind is stored, which is also that of its folder of templates."""

    DIGEST = "digest"
    ROUNDUP = "roundup"
    CORRECTION = "correction"
    WELCOME = "welcome"
    CONFIRM = "confirm"
    MANAGE = "manage"
    DATA = "data"
    ALERT = "alert"
    ACCOUNT = "account"
    TEST = "test"


class _Mail(BaseModel, frozen=True, defer_build=True):
    kind: ClassVar[Kind]
    # The statuses in which a subscriber may get it. With none, it goes to people who need not be subscribers.
    recipients: ClassVar[tuple[Status, ...]] = ()
    # The reader's own links that it may hold. Both bodies must hold the first.
    links: ClassVar[tuple[LinkPurpose, ...]] = ()
    # Whether it gets the List-Id and one-click unsubscribe headers.
    list_mail: ClassVar[bool] = False
    # Mail for editors is in English, like the desk.
    for_editors: ClassVar[bool] = False
    # Made-up values for all its template variables, to try the templates before real mail depends on them.
    sample: ClassVar[dict[str, Any] | None] = {}


class _ListMail(_Mail, frozen=True):
    recipients: ClassVar[tuple[Status, ...]] = (Status.ACTIVE,)
    links, list_mail = ("unsubscribe", "manage"), True


class DigestMail(_ListMail, frozen=True):
    """One release, less the items that the reader does not follow."""

    kind, sample = Kind.DIGEST, _DIGEST


class RoundupMail(_ListMail, frozen=True):
    """The items of several releases, with one entry for each card."""

    kind, sample = Kind.ROUNDUP, {**_DIGEST, "cadence": "weekly", "several": True}


class CorrectionMail(_ListMail, frozen=True):
    """An editor's note about an item, for those who got that item."""

    kind, recipients, sample = Kind.CORRECTION, SUBSCRIBED, {"item": _ENTRY, "notice": _NOTICE}
    correction: int


class WelcomeMail(_ListMail, frozen=True):
    """The editors' greeting, after a reader's first confirmation."""

    kind = Kind.WELCOME
    sample = {
        "text": "We are *glad* to have you.",
        "follows": "everything",
        "cadence": "each",
        "latest": {"subject": "Sample card is now Final", "url": _LINK},
    }


class ConfirmMail(_Mail, frozen=True):
    """The link by which someone confirms the signup that has this token."""

    kind, links, sample = Kind.CONFIRM, ("confirm",), {"days": 7, "imported": False}
    signup: str


class ManageMail(_Mail, frozen=True):
    """The link to a subscriber's manage page. Anyone can ask for it by address, also for a leaver's."""

    kind, recipients, links = Kind.MANAGE, (*SUBSCRIBED, Status.UNSUBSCRIBED), ("unsubscribe", "manage")


class DataMail(_Mail, frozen=True):
    """A copy of a subscriber's data. Asking for it takes the manage link, so a leaver may have it too."""

    kind, recipients = Kind.DATA, (*SUBSCRIBED, Status.UNSUBSCRIBED)
    sample = {"record": [("Status", "active"), ("Follows", "everything")]}


class AlertMail(_Mail, frozen=True):
    """Tells an editor of a problem."""

    kind, for_editors = Kind.ALERT, True
    sample = {
        "title": "A draft is waiting",
        "message": "3 items.",
        "desk_url": _LINK,
        "reminder": False,
    }
    problem: ProblemKind
    about: str = ""
    message: str
    reminder: bool


class AccountMail(_Mail, frozen=True):
    """An invitation to the desk, or the link for a forgotten password. `link` is its secret, sealed."""

    kind, for_editors = Kind.ACCOUNT, True
    sample = {
        "invited": True,
        "admin": False,
        "writer": False,
        "with_password": True,
        "link_url": _LINK,
        "lifetime": "2 days",
    }
    link: str


class TestSend(_Mail, frozen=True):
    """A test send. It is made from the digest's templates, and its links belong to nobody."""

    kind, sample = Kind.TEST, None
    # The digest's id, or 0 for a sample of real cards.
    digest: int
    follows: str


Mail = (
    DigestMail
    | RoundupMail
    | CorrectionMail
    | WelcomeMail
    | ConfirmMail
    | ManageMail
    | DataMail
    | AlertMail
    | AccountMail
    | TestSend
)
KINDS: dict[Kind, type[Mail]] = {declared.kind: declared for declared in get_args(Mail)}
