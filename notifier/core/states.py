"""The states, kinds and reasons that are stored. Their values are part of the database format."""

from enum import StrEnum
from typing import Literal

from notifier.core.errors import InvalidInput

ProviderName = Literal["none", "ses", "postmark", "mailgun", "sendgrid", "microsoft365"]


class DigestState(StrEnum):
    """Where a digest is in its lifecycle. `digests/lifecycle.py` has the ways between them."""

    DRAFT = "draft"
    DISCARDED = "discarded"
    APPROVED = "approved"
    RETURNED = "returned"  # taken back or sent back, and part of the collecting draft again
    SENDING = "sending"
    PAUSED = "paused"
    AWAITING_ROUNDUPS = "awaiting-roundups"  # only daily and weekly readers have yet to get it
    SENT = "sent"
    CANCELLED = "cancelled"  # after release


class Status(StrEnum):
    """A subscriber's standing. Someone who has only signed up is no subscriber yet, and has none."""

    ACTIVE = "active"
    PAUSED = "paused"
    UNSUBSCRIBED = "unsubscribed"
    BOUNCED = "bounced"
    COMPLAINED = "complained"


SUBSCRIBED = (Status.ACTIVE, Status.PAUSED)


class DeliveryState(StrEnum):
    """Where one mail to one address is on its way through the outbox."""

    WAITING = "waiting"
    LEASED = "leased"
    PAUSED = "paused"  # with its digest
    SENT = "sent"
    FAILED = "failed"
    CANCELLED = "cancelled"


OPEN = (DeliveryState.WAITING, DeliveryState.LEASED, DeliveryState.PAUSED)
FINISHED = (DeliveryState.SENT, DeliveryState.FAILED, DeliveryState.CANCELLED)


class CancelReason(StrEnum):
    """Why a delivery was cancelled. The desk's templates put it into words."""

    NO_CONSENT = "no-consent"
    NOTHING_LEFT = "nothing-left"
    DIGEST_CANCELLED = "digest-cancelled"
    SIGNUP_CLOSED = "signup-closed"
    NOT_AN_EDITOR = "not-an-editor"
    LINK_CLOSED = "link-closed"
    RESTORED = "restored"
    READER_PAUSED = "reader-paused"  # queued again when the pause ends


class Doubt(StrEnum):
    """Why we cannot tell whether a card is meant to be public. What would name it, or lose it, waits."""

    UNREADABLE = "unreadable"
    ABSENT = "absent"  # together with many others


class Feedback(StrEnum):
    """What a report from a relay, a mailbox or a provider says about an address."""

    DEAD = "dead"
    SOFT = "soft"
    COMPLAINT = "complaint"
    LEFT = "left"  # by a provider's own unsubscribe link
    OTHER = "other"


class ProblemKind(StrEnum):
    """What needs a person. `status --json` and the metrics give these values as the `cause`."""

    DRAFT = "draft"
    AUTO = "auto"
    SENT_BACK = "sent-back"
    REVIEW = "review"
    REVIEWED = "reviewed"  # only mailed, to whoever asked for the review
    LEDGER = "ledger"
    ROWS = "rows"
    OUTSIDE = "outside"  # it ends when the editors have been told
    DOUBT = "doubt"
    AT_RISK = "at-risk"
    TEXT = "text"
    WELCOME = "welcome"
    RELAY = "relay"
    TEMPLATE = "template"
    AUTO_PAUSE = "brake"
    REQUESTS_PAUSED = "requests-paused"
    MAILBOX = "mailbox"
    FLOOD = "flood"
    RESTORED = "restored"  # only shown: it is stored as `state_keys.RESTORE_HOLD`


class Role(StrEnum):
    """What someone may do on the desk. Each role has all the rights of the one before it."""

    WRITER = "writer"
    EDITOR = "editor"
    ADMIN = "admin"

    @classmethod
    def of(cls, *, admin: bool, writer: bool) -> "Role":
        """Returns the role that two options ask for. Raises InvalidInput for both."""
        if admin and writer:
            raise InvalidInput("Nobody is both an admin and a writer.", "Choose one.", "role")
        if admin:
            return cls.ADMIN
        if writer:
            return cls.WRITER
        return cls.EDITOR

    @property
    def with_article(self) -> str:
        """The role as a sentence names it, such as "an editor"."""
        if self is Role.WRITER:
            return "a writer"
        return f"an {self}"


class CredentialKind(StrEnum):
    """What a secret that we handed out is good for."""

    SESSION = "session"
    LINK = "link"  # signs in
    PASSWORD_LINK = "password-link"  # to choose a password
    API = "api"


class TargetKind(StrEnum):
    """What an event in the audit trail is about."""

    DIGEST = "digest"
    CARD = "card"
    SUBSCRIBER = "subscriber"
