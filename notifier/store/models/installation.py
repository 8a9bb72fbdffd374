"""The tables of the installation as a whole: audit trail, problems, rate limits and single values."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from notifier.core.states import ProblemKind, TargetKind
from notifier.store.column_types import RowId
from notifier.store.models.base import Base


class Event(Base):
    """The audit trail."""

    __tablename__ = "events"

    id: Mapped[int] = mapped_column(RowId, primary_key=True)
    at: Mapped[datetime]
    actor: Mapped[str]
    # One of `audit.Action`.
    action: Mapped[str]
    target_kind: Mapped[TargetKind | None]
    target: Mapped[str] = mapped_column(index=True)
    detail: Mapped[str]


class Problem(Base):
    """Trouble that needs a person. The row exists for as long as its cause stands."""

    __tablename__ = "problems"

    kind: Mapped[ProblemKind] = mapped_column(primary_key=True)
    # Tells apart several of one kind, such as two digests that paused themselves.
    about: Mapped[str] = mapped_column(primary_key=True)
    message: Mapped[str]
    since: Mapped[datetime]
    told_at: Mapped[datetime | None]


class Counter(Base):
    """Uses of a rate limit, grouped by when they stop counting."""

    __tablename__ = "counters"

    key: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime] = mapped_column(primary_key=True, index=True)
    used: Mapped[int]


class State(Base):
    """The installation's single values. `state_keys.py` declares them."""

    __tablename__ = "state"

    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[Any] = mapped_column(JSON)
