"""The states and kinds that are stored. Their values are part of the database format."""

from enum import StrEnum


class DigestState(StrEnum):
    DRAFT = "draft"
    APPROVED = "approved"
    RETURNED = "returned"  # taken back, sent back or cancelled before release
    SENDING = "sending"
    PAUSED = "paused"
    SENT = "sent"
    CANCELLED = "cancelled"  # after release


class Status(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    UNSUBSCRIBED = "unsubscribed"
    BOUNCED = "bounced"
    COMPLAINED = "complained"


SUBSCRIBED = (Status.ACTIVE, Status.PAUSED)


class DeliveryState(StrEnum):
    WAITING = "waiting"
    LEASED = "leased"
    HELD = "held"  # its digest is paused
    SENT = "sent"
    FAILED = "failed"
    CANCELLED = "cancelled"


OPEN = (DeliveryState.WAITING, DeliveryState.LEASED, DeliveryState.HELD)
FINISHED = (DeliveryState.SENT, DeliveryState.FAILED, DeliveryState.CANCELLED)


class Kind(StrEnum):
    """A kind of mail. Each has a folder of templates."""

    DIGEST = "digest"
    ROUNDUP = "roundup"
    CORRECTION = "correction"
    CONFIRM = "confirm"
    MANAGE = "manage"
    DATA = "data"
    ALERT = "alert"
    TEST = "test"


class Feedback(StrEnum):
    DEAD = "dead"
    SOFT = "soft"
    COMPLAINT = "complaint"
    LEFT = "left"  # by a provider's own unsubscribe link
    OTHER = "other"
