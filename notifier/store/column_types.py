"""Column types that give Python values their own types back, alike on SQLite and PostgreSQL."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import JSON, BigInteger, DateTime, Dialect, Integer, Text, TypeDecorator

# SQLite numbers rows only in a column that is declared INTEGER.
RowId = BigInteger().with_variant(Integer, "sqlite")


class UtcDateTime(TypeDecorator[datetime]):
    """A time that is stored in UTC without a zone, since SQLite would drop an offset without converting."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.replace(tzinfo=UTC)


class AsText(TypeDecorator[Any]):
    """An immutable value that is stored as the text that `dump` gives. For an enum, `load` is its class."""

    impl = Text
    cache_ok = True

    def __init__(self, load: Callable[[str], Any], dump: Callable[[Any], str] = str) -> None:
        super().__init__()
        self.load = load
        self.dump = dump

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else self.dump(value)

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[str | None], Any]:
        # The values are immutable and mostly the same few, so reading one seldom runs any Python.
        return lru_cache(maxsize=256)(lambda value: None if value is None else self.load(value))


class AsJson(TypeDecorator[Any]):
    """A dataclass that is stored as JSON, less the fields that have their default."""

    impl = JSON
    cache_ok = True

    def __init__(self, shape: type) -> None:
        super().__init__(none_as_null=True)
        self.shape = shape
        self._adapter: TypeAdapter[Any] = TypeAdapter(shape)

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        if value is None:
            return None
        return self._adapter.dump_python(value, mode="json", exclude_defaults=True)

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.validate_python(value)
