"""An installation. Nearly every function that does something takes it, or a transaction on it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Engine

from notifier.config import Settings
from notifier.core.links import Keys, Links
from notifier.core.times import Clock, Sleep, utc_now
from notifier.store import schema, scratch_folders
from notifier.store.engine import open_engine, parse_url, sqlite_file
from notifier.store.state_keys import SECRET
from notifier.store.timed_waits import TimedWaits
from notifier.store.transaction import SYSTEM, Tx

if TYPE_CHECKING:
    from notifier.core.language.words import Words
    from notifier.mail.brand import Branding
    from notifier.mail.render import Templates


class Site:
    """One installation: its settings, database, keys, links and templates.

    It is safe to share between threads. Use `Site.open` unless the database may be missing or out of date.
    """

    def __init__(self, settings: Settings, clock: Clock = utc_now, sleep: Sleep = time.sleep) -> None:
        self.settings = settings
        self.clock = clock
        # Returns once `clock` has moved on by so many seconds.
        self.sleep = sleep
        self.links = Links(settings.newsletter.base_url)
        self.engine = open_engine(parse_url(settings.database.url, settings.folder, "database.url"))
        # Where we keep files of our own on this host.
        self.folder = settings.database.folder or settings.folder
        if file := sqlite_file(self.engine):
            self.folder = file.parent
        # Where `subscribers/spool.py` keeps the unsubscribes that the database cannot take yet: in a folder,
        # or else as their addresses' keys in memory.
        self.spool = self.folder / f"{_database_name(self.engine)}-leaving"
        self.spool_in_memory: set[str] = set()
        # Threads for unsubscribes, which wait only so long for the database. Each site has its own, so that
        # no other newsletter can use them up.
        self.timed_reads = TimedWaits("leaving page")
        self.timed_writes = TimedWaits("unsubscribe")
        # A cache of what is dear to work out. Each name has the version that its value holds for, and then
        # that value.
        self.remembered: dict[str, tuple[object, Any]] = {}
        self.engine_for_writers = self.engine.execution_options(writes=True)
        self._engine_for_readers = _seeing_one_moment(self.engine)

    @classmethod
    def open(cls, settings: Settings, clock: Clock = utc_now, sleep: Sleep = time.sleep) -> "Site":
        """Opens an installation. Raises ConfigError unless its database exists and is up to date.

        It deletes the copies of the database that a killed restore has left.
        """
        site = cls(settings, clock, sleep)
        scratch_folders.clear(site.folder)
        schema.require_current(site.engine)
        return site

    def close(self) -> None:
        """Closes the database's connections."""
        self.engine.dispose()

    @cached_property
    def keys(self) -> Keys:
        """The keyed hashes under this installation's secret. The first use reads that from the database."""
        with self.read() as tx:
            return Keys(tx.state(SECRET))

    @cached_property
    def words(self) -> "Words":
        """The words and formats of the readers' language."""
        from notifier.core.language.words import Words

        newsletter = self.settings.newsletter
        noun_by_form = {str(form): word for form, word in newsletter.noun.items()}
        return Words(newsletter.language, newsletter.locales, noun_by_form)

    @cached_property
    def brand(self) -> "Branding":
        """The newsletter's look, as `[brand]` sets it."""
        from notifier.mail import brand

        return brand.load(self.settings.brand)

    @cached_property
    def templates(self) -> "Templates":
        """The templates, in the readers' language and with the brand."""
        from notifier.mail.render import Templates

        return Templates(self.settings, self.links, self.words, self.brand)

    @contextmanager
    def read(self) -> Iterator[Tx]:
        """Opens a transaction that sees one moment, and is never committed."""
        with Tx(self, SYSTEM, self._engine_for_readers) as tx:
            yield tx


def _database_name(engine: Engine) -> str:
    """Returns the name of the SQLite file or of the PostgreSQL database, or "notifier" if it has none."""
    return Path(engine.url.database or "notifier").name


def _seeing_one_moment(engine: Engine) -> Engine:
    """Returns an engine whose transactions see one moment, however many statements they run."""
    if engine.dialect.name == "sqlite":  # its transactions always do
        return engine.execution_options()
    return engine.execution_options(isolation_level="REPEATABLE READ")
