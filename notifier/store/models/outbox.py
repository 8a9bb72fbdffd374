"""The tables of the outbox: each mail, the roundups that mails share, and how fast mail may go."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from notifier.core.carried_items import Carried
from notifier.core.relay.pacing import Pace
from notifier.core.relay.refusals import Claim
from notifier.core.states import CancelReason, DeliveryState
from notifier.mail.mail_kinds import Kind
from notifier.store.column_types import RowId
from notifier.store.models.base import NEVER_REUSE_IDS, Base, partial_index

# Spelled as in its index, or SQLite would not use that.
_REFUSED = "state = 'waiting' AND refused_at IS NOT NULL"
REFUSED_AND_WAITING = text(_REFUSED)


class Delivery(Base):
    """One mail to one address: a row in the outbox."""

    __tablename__ = "deliveries"
    __table_args__ = (
        Index("ix_deliveries_queue", "state", "bulk", "due_at", "id"),
        Index("ix_deliveries_digest", "digest_id", "state"),
        partial_index("ix_deliveries_roundup", "roundup_id", "state", where="roundup_id IS NOT NULL"),
        partial_index("ix_deliveries_refused", "state", "due_at", where=_REFUSED),
        partial_index("ix_deliveries_key", "key", where="key IS NOT NULL"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(RowId, primary_key=True)
    # Random; the Message-ID and the return path are made from it.
    token: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[Kind]
    bulk: Mapped[bool]
    recipient: Mapped[str]
    # Bulk mail names its subscriber. Other mail may go to anyone, and keeps the address's key.
    subscriber_id: Mapped[int | None] = mapped_column(RowId, index=True)
    key: Mapped[str | None]
    # A digest's or a roundup's mail names that, and the releases that it spans.
    digest_id: Mapped[int | None]
    roundup_id: Mapped[str | None]
    first_release: Mapped[int | None]
    last_release: Mapped[int | None]
    # The fields that its kind declares in `mail/mail_kinds.py`.
    about: Mapped[dict[str, Any] | None]
    state: Mapped[DeliveryState] = mapped_column(default=DeliveryState.WAITING)
    queued_at: Mapped[datetime]
    # While waiting, when to try; while leased, when the lease ends; once finished, when that was.
    due_at: Mapped[datetime]
    lease_owner: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    # How often the body left without a reply.
    uncertain: Mapped[int] = mapped_column(default=0)
    cancel_reason: Mapped[CancelReason | None]
    # The relay's last refusal, in its own words.
    refusal: Mapped[str | None]
    # When the relay first refused it, and what it has been saying of the address since.
    refused_at: Mapped[datetime | None]
    claim: Mapped[Claim | None]
    relay_id: Mapped[str | None]
    carried: Mapped[Carried | None]


class Roundup(Base):
    """A set of digests that some readers get as one mail. All deliveries of that set share the row."""

    __tablename__ = "roundups"

    id: Mapped[str] = mapped_column(primary_key=True)
    results_at_resume: Mapped[dict[str, int]] = mapped_column(default=dict)


class RoundupPart(Base):
    """One of a roundup's digests."""

    __tablename__ = "roundup_parts"

    roundup_id: Mapped[str] = mapped_column(ForeignKey("roundups.id", ondelete="CASCADE"), primary_key=True)
    digest_id: Mapped[int] = mapped_column(ForeignKey("digests.id"), primary_key=True, index=True)


class StoredPace(Base):
    """The pace of a mailing or a domain that has met refusals. `store/outbox/paces.py` names the scopes."""

    __tablename__ = "paces"

    scope: Mapped[str] = mapped_column(primary_key=True)
    pace: Mapped[Pace]
    # Whether it slows or holds mail, and whether it does that or is overruled.
    limits: Mapped[bool]
    in_force: Mapped[bool]
    changed_at: Mapped[datetime]


class Reopening(Base):
    """So many deliveries had finished in this state, and then left it. It keeps counters from falling.

    Rows are only ever added, so that nobody waits for a lock on them.
    """

    __tablename__ = "reopenings"

    id: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[DeliveryState]
    mails: Mapped[int]
