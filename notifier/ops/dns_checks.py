"""Checks the DNS records by which receivers judge our mail: SPF, DKIM, DMARC and their alignment."""

import re
from collections.abc import Iterator

import dns.exception
import dns.resolver
from publicsuffixlist import PublicSuffixList

from notifier.common.errors import ConfigError
from notifier.config import Settings
from notifier.delivery.dkim_keys import load_signer
from notifier.ops.findings import Finding, fail, ok, warn


class DnsChecks:
    """Looks up the sending domain's records, at `nameserver` or else the system's."""

    def __init__(self, settings: Settings, nameserver: str = "") -> None:
        self._settings, self._nameserver = settings, nameserver
        self._suffixes = PublicSuffixList()
        self._author = settings.newsletter.sender.domain
        self._envelope = (settings.bounces.return_path or settings.newsletter.sender).domain
        # A provider sends from a return path of its own and signs with its own key, which we cannot see.
        self._provider = settings.smtp.provider != "none"

    def check(self) -> Iterator[Finding]:
        """One finding each for SPF, DKIM, DMARC and alignment, or one for a look-up that failed."""
        try:
            spf, dkim = self._spf(), self._dkim()
            yield from (spf, dkim)
            yield from self._dmarc(spf.level == "ok", dkim.level == "ok")
        except dns.exception.DNSException as error:
            yield fail(
                "DNS", f"The look-up failed ({type(error).__name__}).", "Try again, or give --nameserver."
            )

    def _spf(self) -> Finding:
        records = self._texts(self._envelope, "v=spf1")
        if len(records) > 1:
            return fail(
                "SPF",
                f"{self._envelope} has {len(records)} records, which voids them.",
                "Merge them into one.",
            )
        if not records:
            fix = f'Publish a TXT record at {self._envelope} that names your relay, such as "v=spf1 mx ~all".'
            return (warn if self._provider else fail)("SPF", f"{self._envelope} has no record.", fix)
        terms = records[0].lower().split()[1:]
        if {"all", "+all"}.intersection(terms):
            return fail("SPF", f"{self._envelope} lets anyone send.", "End the record with ~all or -all.")
        if not any(re.match(r"\+?(?:a|mx|ip4|ip6|include|exists|ptr|redirect)\b", term) for term in terms):
            return fail("SPF", f"{self._envelope} lets nobody send.", "Add your relay to the record.")
        return ok("SPF", f"{records[0]} (make sure that it covers your relay)")

    def _dkim(self) -> Finding:
        if self._settings.dkim is None:
            fix = "Run `notifier dkim keygen`, unless your relay signs for your domain."
            return warn("DKIM", "We do not sign, and cannot see whether the relay does.", fix)
        try:
            signer = load_signer(self._settings.dkim)
        except ConfigError as error:
            return fail("DKIM", error.cause, error.fix)
        published = [_tags(record).get("p") for record in self._texts(signer.record_name)]
        if signer.public_key in published:
            return ok("DKIM", f"{signer.record_name} publishes our key.")
        found = "publishes another key" if published else "has no record"
        return fail("DKIM", f"{signer.record_name} {found}.", "Publish what `notifier dkim keygen` prints.")

    def _dmarc(self, spf_ok: bool, dkim_ok: bool) -> Iterator[Finding]:
        places = dict.fromkeys([self._author, self._organisation(self._author)])
        records = next(filter(None, (self._texts(f"_dmarc.{place}", "v=dmarc1") for place in places)), [])
        tags = _tags(records[0].lower()) if len(records) == 1 else {}
        if tags.get("p") in ("none", "quarantine", "reject"):
            yield ok("DMARC", records[0])
        else:
            fix = f'Publish one TXT record at _dmarc.{self._author}, such as "v=DMARC1; p=none".'
            yield fail("DMARC", f"{self._author} has no single, valid record.", fix)
        dkim = self._settings.dkim
        if dkim and dkim_ok and self._aligned(dkim.domain, tags.get("adkim")):
            yield ok("Alignment", f"The signature's domain matches {self._author}.")
        elif self._provider and not dkim:
            fix = (
                f"Verify {self._author} with your provider, and look for dmarc=pass in a test mail's headers."
            )
            yield warn("Alignment", "It depends on your provider's signature.", fix)
        elif spf_ok and self._aligned(self._envelope, tags.get("aspf")):
            fix = f'Sign with dkim.domain = "{self._author}" too: SPF alone fails when mail is forwarded.'
            yield warn("Alignment", f"Only SPF matches {self._author}.", fix)
        else:
            fix = f"Set dkim.domain to {self._author}, and keep bounces.return_path on that domain."
            yield fail("Alignment", f"Neither SPF nor DKIM vouches for {self._author}.", fix)

    def _aligned(self, domain: str, mode: str | None) -> bool:
        return domain == self._author or (
            mode != "s" and self._organisation(domain) == self._organisation(self._author)
        )

    def _organisation(self, domain: str) -> str:
        return str(self._suffixes.privatesuffix(domain) or domain)

    def _texts(self, name: str, starting: str = "") -> list[str]:
        resolver = dns.resolver.Resolver(configure=not self._nameserver)
        if self._nameserver:
            host, _, port = self._nameserver.partition("#")
            try:
                resolver.port, resolver.nameservers = int(port or 53), [host]
            except ValueError:
                raise ConfigError("That is no name server.", "Write --nameserver as IP or IP#PORT.") from None
        try:
            answer = resolver.resolve(f"{name}.", "TXT", lifetime=5)
        except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
            return []
        texts = (b"".join(record.strings).decode(errors="replace") for record in answer)
        return [text for text in texts if text.lower().startswith(starting)]


def _tags(record: str) -> dict[str, str]:
    return dict(pair.partition("=")[::2] for pair in "".join(record.split()).split(";"))
