"""Work that would be the same in every test is done once for each test process."""

import os
import secrets
import ssl
from copy import deepcopy
from functools import cache, partial

import jinja2
import sqlalchemy
import typer.main
from argon2 import PasswordHasher
from cryptography.hazmat.primitives import serialization

from notifier.config import config_loading
from notifier.editors import passwords
from notifier.mail import render
from notifier.store import engine, sqlite
from notifier.store.state_keys import SECRET
from notifier.store.write_access import writing
from notifier.web import create_api, pages
from notifier.web.middleware import Middleware

_ROUTES = []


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


class CompiledTemplates(jinja2.BytecodeCache):
    """A cache of templates for all environments, by their names and sources."""

    def __init__(self):
        self.code = {}

    def load_bytecode(self, bucket):
        bucket.code = self.code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket):
        self.code[bucket.key, bucket.checksum] = bucket.code


def keep_compiled(monkeypatch):
    """Keeps compiled SQL, templates and commands from one test to the next."""
    monkeypatch.setattr(typer.main, "get_command", cache(typer.main.get_command))
    environment = partial(jinja2.Environment, bytecode_cache=CompiledTemplates())
    for module in (render, pages):
        monkeypatch.setattr(module, "Environment", environment)
    options = {"compiled_cache": CompiledSql()}
    monkeypatch.setattr(engine, "create_engine", partial(sqlalchemy.create_engine, execution_options=options))


def keep_private_keys(monkeypatch):
    """Checks each private key only once, since that takes a tenth of a second."""
    monkeypatch.setattr(serialization, "load_pem_private_key", cache(serialization.load_pem_private_key))


def keep_settings_of_the_environment(monkeypatch):
    """Looks through the environment for settings only once while its NOTIFIER_ variables stay the same."""
    source = config_loading.EnvSettingsSource
    found = {}

    def remembering_source(*arguments, **options):
        variables = tuple(one for one in os.environ.items() if one[0].upper().startswith("NOTIFIER_"))

        def read():
            if variables not in found:
                found[variables] = source(*arguments, **options)()
            return deepcopy(found[variables])

        return read

    monkeypatch.setattr(config_loading, "EnvSettingsSource", remembering_source)


def with_quick_hashes(monkeypatch):
    """Hashes passwords with Argon2's least effort. The product's takes a tenth of a second, on purpose."""
    monkeypatch.setattr(passwords, "_HASHER", PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))


def without_public_authorities(monkeypatch):
    """Skips reading the system's certificates, which is slow. No server of a test is signed by them."""
    paths = ssl.get_default_verify_paths()
    of_the_system = {paths.cafile, paths.openssl_cafile} - {None}
    load = ssl.SSLContext.load_verify_locations

    def load_only_our_own(context, cafile=None, capath=None, cadata=None):
        if cafile not in of_the_system:
            load(context, cafile, capath, cadata)

    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", load_only_our_own)
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)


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
