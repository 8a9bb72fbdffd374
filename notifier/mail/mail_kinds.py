"""Every kind of mail, declared once.

A class gives the rules for its kind, and its fields are what the outbox stores about one such mail. To add
a kind, declare it here and give it a folder in templates/email. mypy then points to the one other place:
where `delivery/sending/eligibility.py` looks up what the mail says.
"""

from enum import StrEnum
from typing import Any, ClassVar, get_args

from pydantic import BaseModel

from notifier.core.links import LinkPurpose
from notifier.core.states import SUBSCRIBED, ProblemKind, Status
from notifier.mail import sample_content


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
    links = ("unsubscribe", "manage")
    list_mail = True


class DigestMail(_ListMail, frozen=True):
    """One release, less the items that the reader does not follow."""

    kind = Kind.DIGEST
    sample = sample_content.DIGEST


class RoundupMail(_ListMail, frozen=True):
    """The items of several releases, with one entry for each card."""

    kind = Kind.ROUNDUP
    sample = {**sample_content.DIGEST, "cadence": "weekly", "several": True}


class CorrectionMail(_ListMail, frozen=True):
    """An editor's note about an item, for those who got that item."""

    kind = Kind.CORRECTION
    recipients = SUBSCRIBED
    sample = {"item": sample_content.ENTRY, "notice": sample_content.NOTICE}
    correction: int


class WelcomeMail(_ListMail, frozen=True):
    """The editors' greeting, after a reader's first confirmation."""

    kind = Kind.WELCOME
    sample = {
        "text": "We are *glad* to have you.",
        "follows": "everything",
        "cadence": "each",
        "latest": {"subject": "Sample card is now Final", "url": sample_content.LINK},
    }


class ConfirmMail(_Mail, frozen=True):
    """The link by which someone confirms the signup that has this token."""

    kind = Kind.CONFIRM
    links = ("confirm",)
    sample = {"days": 7, "imported": False}
    signup: str


class ManageMail(_Mail, frozen=True):
    """The link to a subscriber's manage page. Anyone can ask for it by address, also for a leaver's."""

    kind = Kind.MANAGE
    recipients = (*SUBSCRIBED, Status.UNSUBSCRIBED)
    links = ("unsubscribe", "manage")


class DataMail(_Mail, frozen=True):
    """A copy of a subscriber's data. Asking for it takes the manage link, so a leaver may have it too."""

    kind = Kind.DATA
    recipients = (*SUBSCRIBED, Status.UNSUBSCRIBED)
    sample = {"record": [("Status", "active"), ("Follows", "everything")]}


class AlertMail(_Mail, frozen=True):
    """Tells an editor of a problem."""

    kind = Kind.ALERT
    for_editors = True
    sample = {
        "title": "A draft is waiting",
        "message": "3 items.",
        "desk_url": sample_content.LINK,
        "reminder": False,
    }
    problem: ProblemKind
    about: str = ""
    message: str
    reminder: bool


class AccountMail(_Mail, frozen=True):
    """An invitation to the desk, or the link for a forgotten password. `link` is its secret, sealed."""

    kind = Kind.ACCOUNT
    for_editors = True
    sample = {
        "invited": True,
        "admin": False,
        "writer": False,
        "with_password": True,
        "link_url": sample_content.LINK,
        "lifetime": "2 days",
    }
    link: str


class TestSend(_Mail, frozen=True):
    """A test send. It is made from the digest's templates, and its links belong to nobody."""

    kind = Kind.TEST
    sample = None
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
