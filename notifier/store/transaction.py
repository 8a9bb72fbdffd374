"""A database transaction that knows its time and who is acting."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar, cast

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    Engine,
    Executable,
    Integer,
    MetaData,
    Table,
    bindparam,
    func,
    literal_column,
    select,
    true,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import InstrumentedAttribute, Session
from sqlalchemy.schema import CreateTable, DropTable

from notifier.core.batches import batches
from notifier.core.links import random_token
from notifier.store.engine import sqlite_file
from notifier.store.models import Base, Digest, State
from notifier.store.plain_sql import PlainSql, converter
from notifier.store.sqlite import attach_scratch
from notifier.store.state_keys import CONTENT_VERSION, StateKey

if TYPE_CHECKING:
    from notifier.site import Site

T = TypeVar("T")

# The actor of what nobody has asked for.
SYSTEM = "system"
# Set in the `info` of a connection that has temporary tables.
_STAGED = "staged"
# The name of the database on disk that holds them instead, and the key in `info` that says it is attached.
_SCRATCH = "scratch"
_ROWS_AT_ONCE = 50
_ROWS_IN_A_SLICE = 2000
_LATEST_RELEASE = select(func.max(Digest.release))


class Tx(Session):
    """A transaction on one installation. Every function that reads or changes stored data takes one.

    It is a SQLAlchemy session with one `now`, an `actor` for the audit trail, and locks on both databases.
    """

    def __init__(self, site: "Site", actor: str, engine: Engine | Connection) -> None:
        super().__init__(engine, expire_on_commit=False)
        self.site = site
        self.settings = site.settings
        self.actor = actor
        self._dialect = engine.dialect
        self._now: datetime | None = None
        self.on_postgresql = engine.dialect.name == "postgresql"

    @property
    def now(self) -> datetime:
        """One time for the whole transaction, read once any wait for the database is over."""
        # Not a cached_property: on Python 3.11 that takes one lock for all instances, and would deadlock.
        if self._now is None:
            self.connection()
            self._now = self.site.clock()
        return self._now

    def lock(self, name: str, *, shared: bool = False) -> None:
        """Waits for other transactions that took `name`, and keeps it until this one ends.

        On SQLite it does nothing, since writers are alone already.
        """
        if self.on_postgresql:
            take = func.pg_advisory_xact_lock_shared if shared else func.pg_advisory_xact_lock
            self.execute(select(take(func.hashtextextended(f"notifier {name}", 0))))

    def lock_editorial(self) -> None:
        """Takes the lock under which scans, edits of the draft, approvals and releases take turns."""
        self.lock("editorial")

    def upsert(self, model: type[Base]) -> postgresql.Insert | sqlite.Insert:
        """Returns an INSERT that takes ON CONFLICT."""
        return postgresql.insert(model) if self.on_postgresql else sqlite.insert(model)

    def put(self, model: type[Base], /, **row: object) -> None:
        """Stores a whole row, in place of any with the same primary key. Loaded objects are not refreshed."""
        self.flush()
        self.connection().execute(_putting(model, on_postgresql=self.on_postgresql), row)

    def insert_many(
        self, model: type[Base] | Table, names: Sequence[str], rows: Iterable[Sequence[Any]], **shared: Any
    ) -> None:
        """Inserts rows quickly.

        Each gives the columns in `names`, and all get the values in `shared`. No column default applies.
        """
        table = model if isinstance(model, Table) else cast(Table, model.__table__)
        given = list(rows)
        if not given:
            return
        columns = zip(names, zip(*given, strict=True), strict=True)
        stored = {name: self._as_stored(table.columns[name], values) for name, values in columns}
        for name, value in shared.items():
            stored[name] = list(self._as_stored(table.columns[name], [value])) * len(given)
        self._insert_columns(table, stored, row_count=len(given))

    def _insert_columns(self, table: Table, columns: Mapping[str, Sequence[Any]], *, row_count: int) -> None:
        """Inserts rows that are given column by column, with values as the driver takes them."""
        # The driver is slow to bind None, so a column without any value says NULL in the statement.
        bound = [name for name, values in columns.items() if values.count(None) < row_count]
        if not bound:
            bound = list(columns)
        mark = "%s" if self.on_postgresql else "?"
        places = [mark if name in bound else "NULL" for name in columns]
        one_row = f"({', '.join(places)})"
        quoted = ", ".join(map(self._dialect.identifier_preparer.quote, columns))
        rows = list(zip(*(columns[name] for name in bound), strict=True))
        # Many rows to a statement halve the cost. There are only two sizes, since the driver keeps each.
        in_full_statements = row_count - row_count % _ROWS_AT_ONCE
        for size, part in ((_ROWS_AT_ONCE, rows[:in_full_statements]), (1, rows[in_full_statements:])):
            if not part:
                continue
            statement = f"INSERT INTO {table.fullname} ({quoted}) VALUES {', '.join([one_row] * size)}"
            values = [tuple(chain.from_iterable(some)) for some in batches(part, size)]
            self.connection().exec_driver_sql(statement, values)

    def _as_stored(self, column: ColumnElement[Any], values: Sequence[Any]) -> Sequence[Any]:
        """Returns a column's values as the driver takes them."""
        convert = converter(column.type, self._dialect)
        if convert is None:
            return values
        # Rows mostly share a few values, and telling them apart is much cheaper than converting them.
        identify = repr if isinstance(column.type, JSON) else id
        keys = list(map(identify, values))
        distinct = dict(zip(keys, values, strict=True))
        converted = {key: convert(value) for key, value in distinct.items()}
        return [converted[key] for key in keys]

    def stage(self, model: type[Base], names: Sequence[str]) -> Table:
        """Returns an empty temporary table with these of the model's columns. Only this connection sees it.

        Filling it takes no lock on the database, and copying it in one statement takes little time.
        """
        table = _staged_table(model, tuple(names), on_disk=self.connection().info.get(_SCRATCH, False))
        self.connection().execute(DropTable(table, if_exists=True))
        self.connection().execute(CreateTable(table))
        self.connection().info[_STAGED] = True
        return table

    def slices(self, staged: Table) -> list[ColumnElement[bool]]:
        """Returns conditions that together select each row of a staged table once, for copying it in parts.

        Until a statement ends, pysqlite3 keeps in memory every page that it has overwritten.
        """
        if self.on_postgresql:
            return [true()]
        row = literal_column("rowid", Integer)
        last = self.connection().scalar(select(func.max(row)).select_from(staged)) or 0
        return [row.between(done + 1, done + _ROWS_IN_A_SLICE) for done in range(0, last, _ROWS_IN_A_SLICE)]

    @property
    def plain(self) -> PlainSql:
        """This transaction, without SQLAlchemy's cost for each statement."""
        return PlainSql(self.connection(), lambda: self.now)

    def affected(self, statement: Executable, parameters: Mapping[str, object] | None = None) -> int:
        """Runs an UPDATE or DELETE, and returns how many rows it touched.

        Loaded objects are not refreshed.
        """
        self.flush()
        return self.connection().execute(statement, parameters).rowcount

    def replace_values(
        self, column: InstrumentedAttribute[str], new_values: Mapping[str, str], *where: ColumnElement[bool]
    ) -> None:
        """Replaces each old value of a column with its new one, in the rows that meet `where`."""
        self.flush()
        statement = update(column.class_.__table__).where(column == bindparam("old"), *where)
        pairs = [{"old": old, "new": new} for old, new in new_values.items()]
        self.connection().execute(statement.values({column.key: bindparam("new")}), pairs)

    def state(self, key: StateKey[T]) -> T:
        """Returns the value stored under `key`, or its default."""
        return self.plain.state(key)

    def set_state(self, key: StateKey[T], value: T) -> None:
        """Stores a value under `key`."""
        self.put(State, key=key.name, value=key.adapter.dump_python(value, mode="json"))

    def content_moved(self) -> None:
        """Tells every sender that what it has rendered may no longer be right."""
        self.set_state(CONTENT_VERSION, random_token())

    def latest_release(self, until: datetime | None = None) -> int:
        """Returns the number of the newest release, or of the newest up to `until`. Before any, it is 0."""
        newest = _LATEST_RELEASE
        if until:
            newest = newest.where(Digest.released_at <= until)
        return self.scalar(newest) or 0


@contextmanager
def staging(connection: Connection) -> Iterator[None]:
    """Keeps the tables that are staged on this connection out of memory, and drops them after the block."""
    driver: Any = connection.connection.driver_connection
    connection.info[_SCRATCH] = _attach_scratch(connection)
    try:
        yield
    finally:
        if not connection.invalidated:
            is_attached = connection.info.pop(_SCRATCH, False)
            if connection.info.get(_STAGED):
                connection.invalidate()  # which drops its temporary tables, and closes the scratch file
            elif is_attached:
                driver.execute(f"DETACH DATABASE {_SCRATCH}")


@cache  # nearly every job stores some state, and building this takes longer than running it
def _putting(model: type[Base], *, on_postgresql: bool) -> Executable:
    table = cast(Table, model.__table__)
    row = postgresql.insert(table) if on_postgresql else sqlite.insert(table)
    others = {column.name: row.excluded[column.name] for column in table.columns if not column.primary_key}
    return row.on_conflict_do_update(index_elements=table.primary_key, set_=others)


@cache
def _staged_table(model: type[Base], names: tuple[str, ...], *, on_disk: bool) -> Table:
    """Returns the same object each time. SQLAlchemy would compile and keep statements for every new one."""
    name = f"staged_{model.__tablename__}"
    columns = [Column(column, model.__table__.columns[column].type) for column in names]
    if on_disk:
        return Table(name, MetaData(), *columns, schema=_SCRATCH)
    return Table(name, MetaData(), *columns, prefixes=["TEMPORARY"])


def _attach_scratch(connection: Connection) -> bool:
    """Attaches a database on disk for staged tables, and returns whether it did."""
    file = sqlite_file(connection.engine)
    if file is None:  # PostgreSQL keeps temporary tables on its own disk
        return False
    driver: Any = connection.connection.driver_connection
    try:
        attach_scratch(driver, file.parent, schema=_SCRATCH)
    except (OSError, connection.dialect.loaded_dbapi.Error):  # memory will do
        return False
    return True
