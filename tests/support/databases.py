"""Gives each test a database of its own, by copying one that was made once for the test process."""

import shutil
from copy import deepcopy
from functools import cache, wraps

from notifier.store import engine, schema


class Databases:
    """Hands out copies of one migrated database."""

    def __init__(self, folder):
        self.folder = folder

    def on_sqlite(self, folder):
        self._migrated("sqlite:///notifier.db")
        shutil.copy(self.folder / "notifier.db", folder)
        return "sqlite:///notifier.db"

    def on_postgresql(self, server):
        return server.new_database(template=self._migrated_on(server))

    @cache  # noqa: B019
    def _migrated_on(self, server):
        return self._migrated(server.new_database())

    @cache  # noqa: B019
    def _migrated(self, url):
        database = engine.open_engine(engine.parse_url(url, self.folder, "database.url"))
        schema.upgrade(database)
        database.dispose()
        return url


def done_once(prepare):
    """Decorates a function that sets up the pack which is its only argument. The result returns that pack.

    On SQLite only the first call does the work, and later packs get what it left: files, settings, time and
    mail. So every pack must be alike before it, and what it does to the relay's hooks is not kept.
    """
    saved = None

    @wraps(prepare)
    def prepared(pack):
        nonlocal saved
        if pack.site.engine.name != "sqlite":
            prepare(pack)
            return pack
        if saved is None:
            prepare(pack)
            saved = _SavedPack(pack)
        saved.restore_to(pack)
        return pack

    return prepared


class _SavedPack:
    def __init__(self, pack):
        pack.close()
        self.files = {file.name: file.read_bytes() for file in pack.folder.iterdir() if file.is_file()}
        self.settings = deepcopy(pack.settings)
        self.now = pack.clock.now
        self.mails = list(pack.relay.mails)
        self.tried = list(pack.relay.tried)

    def restore_to(self, pack):
        pack.close()
        for name, content in self.files.items():
            (pack.folder / name).write_bytes(content)
        pack.settings = deepcopy(self.settings)
        pack.clock.now = self.now
        pack.relay.mails = list(self.mails)
        pack.relay.tried = list(self.tried)
        pack.configure(smtp={"port": pack.smtp.port})
