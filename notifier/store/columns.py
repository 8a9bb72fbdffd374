"""Column types that behave alike on SQLite and PostgreSQL."""

from datetime import UTC, datetime

from sqlalchemy import BigInteger, DateTime, Dialect, Integer, Text, TypeDecorator

from notifier.domain.follows import Follows

# SQLite numbers rows only in a column that is declared INTEGER.
RowId = BigInteger().with_variant(Integer, "sqlite")


class UtcDateTime(TypeDecorator[datetime]):
    """Stored without a zone, in UTC: SQLite would drop an offset without converting."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.replace(tzinfo=UTC)


class FollowsText(TypeDecorator[Follows]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Follows | None, dialect: Dialect) -> str | None:
        return None if value is None else value.dump()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Follows | None:
        return None if value is None else Follows.load(value)
