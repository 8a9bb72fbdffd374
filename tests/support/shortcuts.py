"""Work that would be the same in every test is done once for each test process."""

import secrets
import shutil
from functools import cache, partial

import jinja2
import sqlalchemy

from notifier.mail import render
from notifier.store import engine, schema, sqlite
from notifier.store.state_keys import SECRET
from notifier.store.write_access import writing
from notifier.web import create_api, pages
from notifier.web.middleware import Middleware

_ROUTES = []


class Databases:
    """Hands out copies of one migrated database."""

    def __init__(self, folder):
        self.folder = folder

    def on_sqlite(self, folder):
        shutil.copy(
            self.folder / self._migrated("sqlite:///migrated.db").rpartition("/")[2], folder / "notifier.db"
        )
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


def renew_secret(site):
    """So that two copies are two installations."""
    with writing(site) as tx:
        tx.set_state(SECRET, secrets.token_hex(32))


class CompiledSql(dict):
    """A cache of statements for all engines. SQLAlchemy begins each key with an engine's own dialect."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


def keep_compiled(monkeypatch, folder):
    """Keeps compiled SQL and templates. Jinja compares a template's source, so an edit still takes effect."""
    environment = partial(jinja2.Environment, bytecode_cache=jinja2.FileSystemBytecodeCache(str(folder)))
    for module in (render, pages):
        monkeypatch.setattr(module, "Environment", environment)
    options = {"compiled_cache": CompiledSql()}
    monkeypatch.setattr(engine, "create_engine", partial(sqlalchemy.create_engine, execution_options=options))


def without_syncing(monkeypatch):
    """Has commits in this process not wait for the disk. Only a power cut could tell the difference."""
    set_up = sqlite.set_up

    def set_up_without_syncing(connection):
        set_up(connection)
        connection.execute("PRAGMA synchronous = OFF")

    monkeypatch.setattr(sqlite, "set_up", set_up_without_syncing)


def web_app(site):
    """`create_app`, with routes that FastAPI has analysed before. It serves one request at a time."""
    if not _ROUTES:
        _ROUTES.append(create_api(site))
    routes, own_pages = _ROUTES[0], pages.Pages(site)

    async def app(scope, receive, send):
        routes.state.site, routes.state.pages = site, own_pages
        await routes(scope, receive, send)

    return Middleware(app, site.links.prefix)
