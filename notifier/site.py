"""One installation, and a transaction on it: what every function that does something is given."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from sqlalchemy import CursorResult, Executable, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from notifier.common.times import Clock, utc_now
from notifier.config import Settings
from notifier.domain.links import Keys, Links, random_token
from notifier.store import schema
from notifier.store.engine import open_engine, parse_url
from notifier.store.models import Base, Digest, State

if TYPE_CHECKING:
    from notifier.mail.render import Templates

SYSTEM = "system"
CONTENT_VERSION = "content"
# Set by a restore, after which the draft may hold what was announced already. Auto mode waits meanwhile.
NEEDS_AN_EDITOR = "needs_an_editor"
# Seconds between the batches of a long job: enough for a waiting writer to get SQLite's lock.
WRITERS_GAP = 0.003


class Site:
    def __init__(self, settings: Settings, clock: Clock = utc_now) -> None:
        self.settings = settings
        self.clock = clock
        self.links = Links(settings.newsletter.base_url)
        self.engine = open_engine(parse_url(settings.database.url, settings.folder, "database.url"))
        self._writer = self.engine.execution_options(writes=True)
        # Like SQLite, PostgreSQL then shows a reader one moment, however many statements it runs.
        one_moment = {"isolation_level": "REPEATABLE READ"} if self.engine.dialect.name != "sqlite" else {}
        self._reader = self.engine.execution_options(**one_moment)

    @classmethod
    def open(cls, settings: Settings, clock: Clock = utc_now) -> "Site":
        site = cls(settings, clock)
        schema.require_current(site.engine)
        return site

    def close(self) -> None:
        self.engine.dispose()

    @cached_property
    def keys(self) -> Keys:
        with self.read() as tx:
            return Keys(tx.state("secret"))

    @cached_property
    def templates(self) -> "Templates":
        from notifier.mail.render import Templates

        return Templates(self.settings, self.links)

    @contextmanager
    def read(self) -> Iterator["Tx"]:
        """A transaction that is never committed."""
        with Tx(self, SYSTEM, self._reader) as tx:
            yield tx

    @contextmanager
    def write(self, actor: str = SYSTEM) -> Iterator["Tx"]:
        """Commits if the block ends well. `actor` is who the audit trail names."""
        with Tx(self, actor, self._writer) as tx, tx.begin():
            yield tx


class Tx(Session):
    def __init__(self, site: Site, actor: str, bind: Any) -> None:
        super().__init__(bind, expire_on_commit=False)
        self.site = site
        self.settings = site.settings
        self.actor = actor
        self._now: datetime | None = None
        self.on_postgresql = site.engine.dialect.name == "postgresql"

    @property
    def now(self) -> datetime:
        """One time for the whole transaction, read once any wait for the database is over."""
        # Not a cached_property: on Python 3.11 that takes one lock for all instances, and would deadlock.
        if self._now is None:
            self.connection()
            self._now = self.site.clock()
        return self._now

    def lock(self, name: str, *, shared: bool = False) -> None:
        """Wait for other transactions that took `name`. On SQLite writers are alone already."""
        if self.on_postgresql:
            take = func.pg_advisory_xact_lock_shared if shared else func.pg_advisory_xact_lock
            self.execute(select(take(func.hashtextextended(f"notifier {name}", 0))))

    def lock_editorial(self) -> None:
        """Scans, the draft, approvals and releases take turns."""
        self.lock("editorial")

    def upsert(self, model: type[Base]) -> postgresql.Insert | sqlite.Insert:
        """An INSERT that takes ON CONFLICT."""
        return postgresql.insert(model) if self.on_postgresql else sqlite.insert(model)

    def insert_many(
        self, model: type[Base], names: Sequence[str], rows: Iterable[Sequence[Any]], **shared: Any
    ) -> None:
        """Converts `shared` once, where SQLAlchemy would for each row. Applies no column defaults."""
        dialect = self.site.engine.dialect

        def stored(name: str, values: Sequence[Any]) -> Iterable[Any]:
            convert = model.__table__.columns[name].type.dialect_impl(dialect).bind_processor(dialect)
            return map(convert, values) if convert else values

        columns = map(stored, names, zip(*rows, strict=True))
        tail = tuple(value for name in shared for value in stored(name, [shared[name]]))
        quoted = [dialect.identifier_preparer.quote(name) for name in (*names, *shared)]
        marks = ["%s" if self.on_postgresql else "?"] * len(quoted)
        statement = f"INSERT INTO {model.__tablename__} ({', '.join(quoted)}) VALUES ({', '.join(marks)})"
        self.connection().exec_driver_sql(statement, [row + tail for row in zip(*columns, strict=True)])

    def affected(self, statement: Executable) -> int:
        result = self.execute(statement, execution_options={"synchronize_session": False})
        return cast("CursorResult[Any]", result).rowcount

    def state(self, key: str, default: Any = None) -> Any:
        value = self.scalar(select(State.value).where(State.key == key))
        return default if value is None else value

    def set_state(self, key: str, value: Any) -> None:
        row = self.upsert(State).values(key=key, value=value)
        self.execute(
            row.on_conflict_do_update(index_elements=[State.key], set_={"value": row.excluded.value})
        )

    def content_moved(self) -> None:
        """Tell every sender that what it has rendered may no longer be right."""
        self.set_state(CONTENT_VERSION, random_token())

    def latest_release(self, until: datetime | None = None) -> int:
        newest = select(func.max(Digest.release))
        return self.scalar(newest.where(Digest.released_at <= until) if until else newest) or 0
