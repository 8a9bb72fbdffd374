"""Checks an installation from its configuration to its public address. It sends and stores nothing."""

import asyncio
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import httpx2
from aiosmtplib import SMTPAuthenticationError, SMTPException
from sqlalchemy.exc import SQLAlchemyError

from notifier import config
from notifier.cards import sources
from notifier.cards.scan import ledger_inspection
from notifier.config.setting_types import is_loopback
from notifier.config.settings import Web
from notifier.core.errors import NotifierError
from notifier.core.links import Links, random_token
from notifier.core.text import count, listing
from notifier.core.tls import certificate_fix, tls_context
from notifier.delivery.sending.smtp_connection import Connection, check_links_can_work
from notifier.editors import accounts, oidc
from notifier.newsletter import appearance, status
from notifier.ops import api_client
from notifier.ops.doctor import provider_checks, received_mail
from notifier.ops.doctor.dns_checks import DnsChecks
from notifier.ops.doctor.findings import Finding, fail, ok, warn
from notifier.site import Site
from notifier.store import schema
from notifier.store.engine import cause

_START_SERVING = "Start `notifier serve`, and let your proxy pass that address on to it."


def examine(config_file: Path | None, nameserver: str = "") -> Iterator[Finding]:
    """Yields each check's findings as it ends. A failed check does not stop those that can do without it."""
    try:
        site = Site(config.load(config_file))
    except NotifierError as error:
        yield fail("Configuration", error.cause, error.fix)
        return
    yield ok("Configuration", str(config.config_path(config_file)))
    with closing(site):
        database = list(_guarded("Database", lambda: _database(site)))
        usable = database[0].level == "ok"
        yield from database
        yield from _folder(site)
        yield from _guarded("Ledger", lambda: _ledger(site))
        yield from _appearance(site)
        yield from _guarded("Relay", lambda: _relay(site))
        yield from _guarded("Sign-on", lambda: _sign_on(site))
        yield from _settings(site)
        yield from _dns(site, nameserver)
        if usable:
            yield from _people_and_problems(site)
            yield _base_url(site)


def examine_received(config_file: Path | None, mail: bytes) -> Iterator[Finding]:
    """Yields the findings about a test mail as it arrived. It needs neither the database nor the network."""
    try:
        settings = config.load(config_file)
    except NotifierError as error:
        yield fail("Configuration", error.cause, error.fix)
        return
    yield ok("Configuration", str(config.config_path(config_file)))
    yield from _guarded("Mail", lambda: received_mail.check(mail, Links(settings.newsletter.base_url)))


def _guarded(check: str, run: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    """Yields the findings of `run`, and a failure if it raises an error of ours or of the database."""
    try:
        yield from run()
    except NotifierError as error:
        yield fail(check, error.cause, error.fix)
    except SQLAlchemyError as error:
        yield fail(check, f"{cause(error)}.", "Check database.url and its server.")


def _database(site: Site) -> Iterator[Finding]:
    schema.require_current(site.engine)
    yield ok("Database", f"{site.engine.url}, schema {schema.HEAD}")


def _folder(site: Site) -> Iterator[Finding]:
    folder = site.spool
    if not folder.exists():
        folder = site.folder
    if not os.access(folder, os.W_OK):
        yield fail(
            "Folder",
            f"We may not write to {folder}, where unsubscribes wait while the database is away.",
            "Give our user that right. With PostgreSQL, database.folder can name another.",
        )
    elif status.is_disk_full(site):
        yield fail("Folder", f"The disk of {folder} is full.", "Make room on it.")


def _ledger(site: Site) -> Iterator[Finding]:
    found = ledger_inspection.inspect_ledger(site, 0)
    summary = f"{count(found.rows, 'row')}, {found.public:,} public"
    if found.skipped:
        yield warn("Ledger", f"{summary}; {listing(found.skipped, 3)}.", "Give every row an id of its own.")
    elif not found.public:
        yield warn("Ledger", f"{summary}.", sources.of(site.settings).advice_when_empty)
    else:
        yield ok("Ledger", summary)


def _appearance(site: Site) -> Iterator[Finding]:
    language = list(_guarded("Language", lambda: _language(site)))
    brand = list(_guarded("Brand", lambda: _brand(site)))
    yield from language
    yield from brand
    # The templates cannot be rendered without both.
    if all(finding.level == "ok" for finding in language + brand):
        yield from _guarded("Templates", lambda: _templates(site))


def _language(site: Site) -> Iterator[Finding]:
    yield ok("Language", f"Readers are addressed in {site.words.language}.")


def _brand(site: Site) -> Iterator[Finding]:
    brand = site.brand
    if brand.logo:
        yield ok("Brand", f"The logo adds {len(brand.logo.encoded) / 1024:.0f} KB to each mail.")
    if site.settings.brand.accent:
        yield ok(
            "Brand",
            f"The accent is {brand.light.accent} in the light theme, and {brand.dark.accent} in the dark.",
        )


def _templates(site: Site) -> Iterator[Finding]:
    yield ok("Templates", f"{appearance.require_usable(site)} kinds of mail pass the tracking guard.")
    for warning in appearance.warnings(site):
        yield warn("Appearance", warning, "")


def _relay(site: Site) -> Iterator[Finding]:
    smtp = site.settings.smtp
    check_links_can_work(site.settings)
    if failure := asyncio.run(_try_to_connect(site.settings)):
        yield failure
        return
    is_unencrypted = smtp.security == "none"
    if is_unencrypted and not is_loopback(smtp.host):
        yield warn("Relay", "Mail travels to the relay unencrypted.", 'Set smtp.security to "starttls".')
        return
    how = "without TLS, on loopback" if is_unencrypted else "over verified TLS"
    if smtp.username:
        how += ", and signs us in"
    yield ok("Relay", f"{smtp.host}:{smtp.port} answers {how}.")


async def _try_to_connect(settings: config.Settings) -> Finding | None:
    """Opens and closes a connection to the relay. Returns the failure, or None if that worked."""
    connection = Connection(settings, tls_context(settings.smtp.ca_file, "smtp.ca_file"))
    try:
        await connection.open()
    except SMTPAuthenticationError as error:
        fix = "Check smtp.username, and the password or [smtp.oauth]."
        return fail("Relay", connection.failure(error).reason, fix)
    except (SMTPException, OSError) as error:
        fix = certificate_fix(error) or "Check smtp.host, smtp.port, smtp.security and smtp.ca_file."
        return fail("Relay", connection.failure(error).reason, fix)
    await connection.close()
    return None


def _sign_on(site: Site) -> Iterator[Finding]:
    settings = site.settings.oidc
    if settings is None:
        return
    metadata = oidc.IdentityProvider(site, settings).metadata()
    callback = site.links.url(oidc.CALLBACK)
    yield ok("Sign-on", f"{settings.issuer} answers. It must allow the redirect to {callback}")
    if "claims_supported" in metadata and "email_verified" not in metadata["claims_supported"]:
        lack = "The provider does not list the claim email_verified. Nobody gets in without it, or xms_edov."
        yield warn("Sign-on", lack, "Try to sign in before you set oidc.required.")


def _settings(site: Site) -> Iterator[Finding]:
    settings = site.settings
    if settings.newsletter.postal_address:
        yield ok("Postal address", settings.newsletter.postal_address)
    else:
        yield fail(
            "Postal address",
            "There is none, and anti-spam law asks for one.",
            "Set newsletter.postal_address.",
        )
    yield from provider_checks.check(settings)
    if site.links.base.startswith("https:") and _may_distrust_its_proxy(settings.web):
        yield warn(
            "Proxy",
            "Visitors who come through a proxy that we do not trust share one signup limit.",
            "Put your proxy's address in web.trusted_proxies.",
        )


def _may_distrust_its_proxy(web: Web) -> bool:
    if is_loopback(web.host):
        return not web.trusted_proxies
    return all(network.is_loopback for network in web.trusted_proxies)


def _dns(site: Site, nameserver: str) -> Iterator[Finding]:
    if api_client.is_on_loopback(site.links.base) and not nameserver:
        yield warn(
            "DNS",
            "Not checked, since base_url is on loopback.",
            "Set it to the public address to go live, or rehearse with --nameserver.",
        )
    else:
        yield from DnsChecks(site.settings, nameserver).check()


def _people_and_problems(site: Site) -> Iterator[Finding]:
    with site.read() as tx:
        if not accounts.approvers(tx):
            yield warn(
                "Editors",
                "Nobody can use the desk or gets alerts.",
                "Run `notifier editors invite EMAIL --admin`, and open its link.",
            )
        for problem in status.problem_summaries(tx):
            yield warn("Attention", f"{problem.title}.", problem.message)


def _base_url(site: Site) -> Finding:
    challenge = random_token()
    base = site.links.base
    try:
        with api_client.client_for(base, timeout=10) as client:
            answer = client.get(site.links.url("/healthz", challenge=challenge))
        if not answer.is_success:
            return fail("Base URL", f"{base} does not answer ({answer.reason_phrase}).", _START_SERVING)
        proof = answer.json().get("proof")
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return fail("Base URL", f"{base} does not answer ({error}).", _START_SERVING)
    except (ValueError, AttributeError):
        proof = None
    if proof != status.proof(site, challenge):
        return fail(
            "Base URL", f"Something else answers at {base}.", "Correct newsletter.base_url or your proxy."
        )
    return ok("Base URL", f"{base} reaches this installation.")
