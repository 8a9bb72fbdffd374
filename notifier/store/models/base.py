"""What all tables share."""

from datetime import datetime
from typing import Any, ClassVar

from sqlalchemy import JSON, Index, LargeBinary, MetaData, Text, text
from sqlalchemy.orm import DeclarativeBase

from notifier.core.card_facts import Detail, News
from notifier.core.carried_items import Carried
from notifier.core.editor_texts import Part
from notifier.core.follows import Cadence, Follows
from notifier.core.relay.pacing import Pace
from notifier.core.relay.refusals import Claim
from notifier.core.release_spans import Spans
from notifier.core.reviews import Review
from notifier.core.states import (
    CancelReason,
    CredentialKind,
    DeliveryState,
    DigestState,
    Doubt,
    Feedback,
    ProblemKind,
    Status,
    TargetKind,
)
from notifier.mail.mail_kinds import Kind
from notifier.store.column_types import AsJson, AsText, UtcDateTime

_Json = JSON(none_as_null=True)
_ENUMS = (
    Cadence,
    CancelReason,
    CredentialKind,
    DeliveryState,
    DigestState,
    Doubt,
    Feedback,
    Kind,
    Part,
    ProblemKind,
    Status,
    TargetKind,
)
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    """Returns an index of only the rows that meet `where`, on both databases."""
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


class Base(DeclarativeBase):
    """The base of every table. It says how each Python type is stored."""

    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        datetime: UtcDateTime,
        Follows: AsText(Follows.load, Follows.dump),
        Carried: AsText(Carried.load, Carried.dump),
        Spans: AsText(Spans.load, Spans.dump),
        Detail: AsJson(Detail),
        News: AsJson(News),
        Claim: AsJson(Claim),
        Pace: AsJson(Pace),
        Review: AsJson(Review),
        bytes: LargeBinary,
        list[str]: _Json,
        dict[str, Any]: _Json,
        dict[str, int]: _Json,
        dict[str, str]: _Json,
        dict[str, list[str]]: _Json,
        dict[str, str | None]: _Json,
        **{enum: AsText(enum) for enum in _ENUMS},
    }

    def __init_subclass__(cls, **options: Any) -> None:
        # A flush writes the tables in the order of their classes' full names, and so takes its locks in that
        # order. It must not depend on the file in which a table stands.
        cls.__module__ = "notifier.store.models"
        super().__init_subclass__(**options)
