"""An installation. Nearly every function that does something takes it, or a transaction on it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
        # The two places in which `subscribers/spool.py` keeps unsubscribes.
        self.spool = self.folder / f"{Path(self.engine.url.database or 'notifier').name}-leaving"
        self.spool_in_memory: set[str] = set()
        # For unsubscribes, which wait only so long for the database. No other newsletter can use them up.
        self.timed_reads = TimedWaits("leaving page")
        self.timed_writes = TimedWaits("unsubscribe")
        # What is dear to work out, by name, each with the proof that it still holds.
        self.remembered: dict[str, tuple[object, Any]] = {}
        self.engine_for_writers = self.engine.execution_options(writes=True)
        # Like SQLite, PostgreSQL then shows a reader one moment, however many statements it runs.
        one_moment = {"isolation_level": "REPEATABLE READ"} if self.engine.dialect.name != "sqlite" else {}
        self._reader = self.engine.execution_options(**one_moment)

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
        with self.read() as tx:
            return Keys(tx.state(SECRET))

    @cached_property
    def words(self) -> "Words":
        """The readers' language."""
        from notifier.core.language.words import Words

        newsletter = self.settings.newsletter
        noun = {str(form): word for form, word in newsletter.noun.items()}
        return Words(newsletter.language, newsletter.locales, noun)

    @cached_property
    def brand(self) -> "Branding":
        from notifier.mail import brand

        return brand.load(self.settings.brand)

    @cached_property
    def templates(self) -> "Templates":
        from notifier.mail.render import Templates

        return Templates(self.settings, self.links, self.words, self.brand)

    @contextmanager
    def read(self) -> Iterator[Tx]:
        """Opens a transaction that sees one moment, and is never committed."""
        with Tx(self, SYSTEM, self._reader) as tx:
            yield tx
