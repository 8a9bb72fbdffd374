"""The tables of readers: their consent, their choices, and reports about their addresses."""

from datetime import date, datetime

from sqlalchemy import Index, true
from sqlalchemy.orm import Mapped, mapped_column

from notifier.core.follows import EVERYTHING, Cadence, Follows
from notifier.core.release_spans import Spans
from notifier.core.states import Feedback, Status
from notifier.store.column_types import RowId
from notifier.store.models.base import NEVER_REUSE_IDS, Base


class Subscriber(Base):
    """An address that confirmed or was imported, with its consent and choices.

    The row stays after the reader has left, so that no import brings them back.
    """

    __tablename__ = "subscribers"
    __table_args__ = (Index("ix_subscribers_due", "status", "cadence", "cursor", "id"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(RowId, primary_key=True)
    key: Mapped[str] = mapped_column(unique=True)
    email: Mapped[str]
    status: Mapped[Status] = mapped_column(default=Status.ACTIVE)
    follows: Mapped[Follows] = mapped_column(default=EVERYTHING)
    cadence: Mapped[Cadence] = mapped_column(default=Cadence.EACH)
    # The last release that was queued for them, or that came before their time.
    cursor: Mapped[int]
    # With cadence `each`, releases up to this one go as one roundup.
    backlog: Mapped[int] = mapped_column(default=0)
    # Their next roundup is at the first slot after this.
    slot_after: Mapped[datetime]
    paused_until: Mapped[datetime | None]
    # The last release before their present pause.
    paused_after: Mapped[int | None]
    # The releases beyond their cursor that fell into earlier pauses.
    skipped: Mapped[Spans | None]
    consented_at: Mapped[datetime | None]
    consent_source: Mapped[str] = mapped_column(default="")
    consent_wording: Mapped[str] = mapped_column(default="")
    left_at: Mapped[datetime | None]
    # Set only by the reader's own unsubscribe.
    undo_until: Mapped[datetime | None]
    # The firmest word of any imported list that they are out. It outlasts a new confirmation.
    imported_as: Mapped[Status | None]
    # Set when an erased address signs up again, so that its earlier manage link stays dead.
    link_salt: Mapped[str | None]
    # When the relay last took a mail for them, of those whose rows have since shrunk to counts.
    took_mail_at: Mapped[datetime | None]

    def change_cadence(self, cadence: Cadence, now: datetime, latest_release: int) -> None:
        """Sets the cadence. The cursor stays, so what they have not had yet goes at its next slot."""
        if cadence != self.cadence:
            self.cadence = cadence
            self.slot_after = now
            self.backlog = latest_release


class Erased(Base):
    """The keyed hash of an address that left and that we do not hold, so that no import brings it back.

    Its owner had it erased, or unsubscribed when we did not know it.
    """

    __tablename__ = "erased"

    key: Mapped[str] = mapped_column(primary_key=True)


class Signup(Base):
    """A request to subscribe. It does nothing until the link with its token is confirmed."""

    __tablename__ = "signups"

    token: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(index=True)
    email: Mapped[str]
    follows: Mapped[Follows]
    cadence: Mapped[Cadence]
    source: Mapped[str]
    requested_at: Mapped[datetime]
    expires_at: Mapped[datetime] = mapped_column(index=True)
    used: Mapped[bool] = mapped_column(default=False)


class Bounce(Base):
    """One bounce or complaint about an address, which it names only by its keyed hash."""

    __tablename__ = "bounces"

    id: Mapped[int] = mapped_column(RowId, primary_key=True)
    # Names the report, so that one which arrives twice counts once.
    event: Mapped[str] = mapped_column(unique=True)
    key: Mapped[str] = mapped_column(index=True)
    delivery_token: Mapped[str | None]
    digest_id: Mapped[int | None] = mapped_column(index=True)
    roundup_id: Mapped[str | None] = mapped_column(index=True)
    kind: Mapped[Feedback]
    status: Mapped[str]
    detail: Mapped[str]
    source: Mapped[str]
    at: Mapped[datetime] = mapped_column(index=True)
    # Cleared by an undo or a new confirmation.
    counts: Mapped[bool] = mapped_column(default=True)
    # False for a dead address that it takes another mail to suppress.
    certain: Mapped[bool] = mapped_column(default=True, server_default=true())


class Headcount(Base):
    """How many were subscribed on one day, for the desk's chart."""

    __tablename__ = "headcounts"

    day: Mapped[date] = mapped_column(primary_key=True)
    subscribers: Mapped[int]
