"""Checks an installation from its configuration to its public address. It sends and stores nothing."""

import asyncio
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from aiosmtplib import SMTPException
from sqlalchemy.exc import SQLAlchemyError

from notifier import config
from notifier.common.errors import NotifierError
from notifier.common.text import count, listing
from notifier.common.tls import tls_context
from notifier.config.values import is_loopback
from notifier.delivery.smtp import Connection, check_links_can_work
from notifier.domain.links import random_token
from notifier.editors import accounts
from notifier.ledger import inspection, scan
from notifier.mail import samples
from notifier.mail.providers import SWITCH_OFF
from notifier.ops import api_client, status
from notifier.ops.dns_checks import Domain
from notifier.ops.findings import Finding
from notifier.site import Site
from notifier.store import schema
from notifier.store.engine import cause


def examine(config_file: Path | None, nameserver: str = "") -> Iterator[Finding]:
    try:
        site = Site(config.load(config_file))
    except NotifierError as error:
        yield Finding("Configuration", "fail", "It cannot be used.", str(error))
        return
    yield Finding("Configuration", "ok", str(config.config_path(config_file)))
    with closing(site):
        database = list(_guarded("Database", lambda: _database(site)))
        usable = database[0].level == "ok"
        yield from database
        if usable or not site.settings.ledger.builtin:
            yield from _guarded("Ledger", lambda: _ledger(site))
        yield from _guarded("Templates", lambda: _templates(site))
        yield from _guarded("Relay", lambda: _relay(site))
        yield from _settings(site)
        if is_loopback(urlsplit(site.links.base).hostname or ""):
            yield Finding(
                "DNS",
                "warn",
                "Not checked, since base_url is on loopback.",
                "Set it to the public address to go live.",
            )
        else:
            yield from Domain(site.settings, nameserver).check()
        if usable:
            yield from _people_and_problems(site)
            yield _base_url(site)


def _guarded(check: str, run: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    try:
        yield from run()
    except NotifierError as error:
        what, _, fix = str(error).rpartition(". ")
        yield Finding(check, "fail", f"{what}." if what else "It cannot be used.", fix)
    except SQLAlchemyError as error:
        yield Finding(check, "fail", f"{cause(error)}.", "Check database.url and its server.")


def _database(site: Site) -> Iterator[Finding]:
    schema.require_current(site.engine)
    yield Finding("Database", "ok", f"{site.engine.url}, schema {schema.HEAD}")
    version = sqlite3.sqlite_version_info
    repaired = version >= (3, 51, 3) or (3, 50, 7) <= version < (3, 51) or (3, 44, 6) <= version < (3, 45)
    if site.engine.dialect.name == "sqlite" and not repaired:
        message = (
            f"SQLite {sqlite3.sqlite_version} has a rare race between writers that can damage a database."
        )
        yield Finding(
            "Database",
            "warn",
            message,
            "Use a Python with SQLite 3.51.3 or newer, or PostgreSQL. Keep backups.",
        )


def _ledger(site: Site) -> Iterator[Finding]:
    found = inspection.survey(scan.read(site), 0)
    summary = f"{count(found.rows, 'row')}, {found.public:,} public"
    if found.skipped:
        yield Finding(
            "Ledger", "warn", f"{summary}; {listing(found.skipped, 3)}.", "Give every row an id of its own."
        )
    elif not found.public:
        fix = (
            "Run `notifier ledger import`."
            if site.settings.ledger.builtin
            else "See `notifier ledger check`."
        )
        yield Finding("Ledger", "warn", f"{summary}.", fix)
    else:
        yield Finding("Ledger", "ok", summary)


def _templates(site: Site) -> Iterator[Finding]:
    yield Finding(
        "Templates", "ok", f"{len(samples.render_all(site.templates))} kinds of mail pass the tracking guard."
    )


def _relay(site: Site) -> Iterator[Finding]:
    smtp = site.settings.smtp
    check_links_can_work(site.settings)

    async def connect() -> str:
        connection = Connection(site.settings, tls_context(smtp.ca_file, "smtp.ca_file"))
        try:
            await connection.open()
        except (SMTPException, OSError) as error:
            return connection.failure(error).reason
        await connection.close()
        return ""

    if failure := asyncio.run(connect()):
        keys = (
            "smtp.username and the password"
            if " 53" in failure
            else "smtp.host, smtp.port, smtp.security and smtp.ca_file"
        )
        yield Finding("Relay", "fail", failure, f"Check {keys}.")
    elif smtp.security == "none" and not is_loopback(smtp.host):
        yield Finding(
            "Relay", "warn", "Mail travels to the relay unencrypted.", 'Set smtp.security to "starttls".'
        )
    else:
        how = "without TLS, on loopback" if smtp.security == "none" else "over verified TLS"
        yield Finding(
            "Relay",
            "ok",
            f"{smtp.host}:{smtp.port} answers {how}{', and signs us in' * bool(smtp.username)}.",
        )


def _settings(site: Site) -> Iterator[Finding]:
    settings = site.settings
    if settings.newsletter.postal_address:
        yield Finding("Postal address", "ok", settings.newsletter.postal_address)
    else:
        yield Finding(
            "Postal address",
            "fail",
            "There is none, and anti-spam law asks for one.",
            "Set newsletter.postal_address.",
        )
    if advice := SWITCH_OFF.get(settings.smtp.provider):
        yield Finding("Tracking", "warn", "No header can switch off all of this provider's tracking.", advice)
    if site.links.base.startswith("https:") and not settings.web.trusted_proxies:
        yield Finding(
            "Proxy",
            "warn",
            "All visitors share one signup limit.",
            "Put your proxy's address in web.trusted_proxies.",
        )


def _people_and_problems(site: Site) -> Iterator[Finding]:
    with site.read() as tx:
        if not accounts.everyone(tx):
            yield Finding(
                "Editors",
                "warn",
                "Nobody can use the desk or gets alerts.",
                "Run `notifier editors add EMAIL --admin`.",
            )
        for trouble in status.troubles(tx):
            yield Finding("Attention", "warn", f"{trouble.title}.", trouble.message)


def _base_url(site: Site) -> Finding:
    challenge, base = random_token(), site.links.base
    try:
        with api_client.open_url(site.links.url("/healthz", challenge=challenge), timeout=10) as answer:
            proof = json.loads(answer.read(10_000)).get("proof")
    except (OSError, HTTPException) as error:
        fix = "Start `notifier serve`, and let your proxy pass that address on to it."
        return Finding(
            "Base URL", "fail", f"{base} does not answer ({getattr(error, 'reason', error)}).", fix
        )
    except (ValueError, AttributeError):
        proof = None
    if proof != status.proof(site, challenge):
        return Finding(
            "Base URL",
            "fail",
            f"Something else answers at {base}.",
            "Correct newsletter.base_url or your proxy.",
        )
    return Finding("Base URL", "ok", f"{base} reaches this installation.")
