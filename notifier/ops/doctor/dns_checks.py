"""Checks the DNS records by which receivers judge our mail: SPF, DKIM, DMARC and their alignment."""

import re
from collections.abc import Iterator
from functools import cache

import dns.exception
import dns.name
import dns.resolver
from publicsuffixlist import PublicSuffixList

from notifier.config import Settings
from notifier.core.errors import ConfigError
from notifier.core.text import listing
from notifier.delivery.providers import PROVIDERS
from notifier.delivery.sending.dkim_keys import load_signer
from notifier.ops.doctor.findings import Finding, fail, ok, warn
from notifier.ops.doctor.spf import MOST_LOOKUPS, Broken, Spf

_POLICIES = "none|quarantine|reject"
_DMARC = {
    "p": _POLICIES,
    "sp": _POLICIES,
    "adkim": "[rs]",
    "aspf": "[rs]",
    "pct": r"100|\d\d?",
    "rua": r"(?:mailto:[^@,=]+@[^@,=:]+,?)+",
}
# Receivers pass over a text unless it begins with exactly this version.
_DMARC_VERSION = re.compile(r"[vV]\s*=\s*DMARC1\s*(?:;|$)")


class _NoAnswer(Exception):
    """A look-up failed, which is not the same as finding nothing."""


class DnsChecks:
    """Looks up the sending domain's records, at `nameserver` or else the system's."""

    def __init__(self, settings: Settings, nameserver: str = "") -> None:
        self._settings = settings
        self._nameserver = nameserver
        self._author = settings.newsletter.sender.domain
        return_path = settings.bounces.return_path or settings.newsletter.sender
        self._envelope = return_path.domain
        # A provider sends from a return path of its own and signs with its own key, which we cannot see.
        self._provider = PROVIDERS[settings.smtp.provider]

    def check(self) -> Iterator[Finding]:
        """Yields a finding each for SPF, DKIM, DMARC and alignment. A look-up that fails is the last one."""
        try:
            spf = self._spf()
            dkim = self._dkim()
            yield from (spf, dkim)
            records = self._dmarc_records()
            tags = {}
            if len(records) == 1:
                tags = _tags(records[0].lower())
            yield self._policy(records, tags)
            yield self._alignment(tags, spf_ok=spf.level != "fail", dkim_ok=dkim.level == "ok")
        except _NoAnswer as error:
            yield fail("DNS", str(error), "Check that domain's name servers, or give --nameserver.")

    def _spf(self) -> Finding:
        spf = Spf(self._lookup)
        domain = self._envelope
        # With a return path of the provider's own, receivers never look at our record.
        is_unused = self._provider.has_own_return_path
        fault = warn if is_unused else fail
        policy = None
        try:
            record = spf.record_of(domain)
            if record:
                policy = spf.policy(domain, record)
        except Broken as broken:
            return fault("SPF", *broken.args)
        if policy and policy.anyone:
            return fault("SPF", f"{domain} lets anyone send.", "End the record with ~all or -all.")
        if is_unused:
            company = self._provider.company
            return ok("SPF", f"Receivers check the return path that {company} sets, which you set up there.")
        if record is None or policy is None:
            fix = f'Publish a TXT record at {domain} that names your relay, such as "v=spf1 mx ~all".'
            return fail("SPF", f"{domain} has no record.", fix)
        if not policy.someone:
            return fail("SPF", f"{domain} lets nobody send.", "Add your relay to the record, before its all.")
        if unread := spf.unread(domain, record):
            return warn(
                "SPF",
                f"Receivers stop at all, and never read {listing(unread)} in {record}.",
                "Move all to the end.",
            )
        return ok(
            "SPF", f"{record} ({spf.lookups} of {MOST_LOOKUPS} look-ups; make sure that it covers your relay)"
        )

    def _dkim(self) -> Finding:
        if self._settings.dkim is None:
            fix = "Run `notifier dkim keygen`, unless your relay signs for your domain."
            return warn("DKIM", "We do not sign, and cannot see whether the relay does.", fix)
        if rewritten := self._provider.rewrites:
            cause = (
                f"{self._provider.company} rewrites {' and '.join(rewritten)}, which breaks our signature."
            )
            return warn("DKIM", cause, "Have the provider sign for your domain, and remove [dkim].")
        try:
            signer = load_signer(self._settings.dkim)
        except ConfigError as error:
            return fail("DKIM", error.cause, error.fix)
        published = [_tags(record).get("p") for record in self._lookup(signer.record_name, "TXT")]
        if signer.public_key in published:
            return ok("DKIM", f"{signer.record_name} publishes our key.")
        found = "publishes another key" if published else "has no record"
        return fail("DKIM", f"{signer.record_name} {found}.", "Publish what `notifier dkim keygen` prints.")

    def _alignment(self, tags: dict[str, str], *, spf_ok: bool, dkim_ok: bool) -> Finding:
        """Returns the finding on whether DKIM or SPF vouches for the author's domain, under DMARC's tags."""
        dkim = self._settings.dkim
        if dkim and dkim_ok and self._aligned(dkim.domain, tags.get("adkim")):
            return ok("Alignment", f"The signature's domain matches {self._author}.")
        if self._provider.company:
            fix = (
                f"Verify {self._author} with your provider, and look for dmarc=pass in a test mail's headers."
            )
            return warn("Alignment", "It depends on your provider's signature.", fix)
        if spf_ok and self._aligned(self._envelope, tags.get("aspf")):
            fix = f'Sign with dkim.domain = "{self._author}" too: SPF alone fails when mail is forwarded.'
            return warn("Alignment", f"Only SPF matches {self._author}.", fix)
        fix = f"Set dkim.domain to {self._author}, and keep bounces.return_path on that domain."
        return fail("Alignment", f"Neither SPF nor DKIM vouches for {self._author}.", fix)

    def _dmarc_records(self) -> list[str]:
        """Returns the DMARC records of the author's domain, or if it has none, those of its organisation."""
        records = self._dmarc_records_at(self._author)
        organisation = self._organisation(self._author)
        if records or organisation == self._author:
            return records
        return self._dmarc_records_at(organisation)

    def _dmarc_records_at(self, domain: str) -> list[str]:
        return [text for text in self._lookup(f"_dmarc.{domain}", "TXT") if _DMARC_VERSION.match(text)]

    def _policy(self, records: list[str], tags: dict[str, str]) -> Finding:
        """Returns the finding about DMARC. `tags` is empty unless there is exactly one record."""
        fix = f'Publish one TXT record at _dmarc.{self._author}, such as "v=DMARC1; p=none".'
        if len(records) != 1:
            return fail("DMARC", f"{self._author} has no single, valid record.", fix)
        wrong = _wrong_tags(tags)
        if "p" not in tags or {"p", "sp"}.intersection(wrong):
            # With an address for reports, receivers take it for p=none.
            report = warn if tags.get("rua", "").startswith("mailto:") else fail
            return report("DMARC", f"{records[0]} has no valid policy.", fix)
        if _repeats_a_tag(records[0]):
            return fail("DMARC", f"{records[0]} gives a tag twice, which voids it.", "Remove one of the two.")
        if wrong:
            return warn(
                "DMARC", f"Receivers ignore the value of {listing(wrong)} in {records[0]}.", "Correct it."
            )
        return ok("DMARC", records[0])

    def _aligned(self, domain: str, mode: str | None) -> bool:
        if domain == self._author:
            return True
        if mode == "s":  # strict
            return False
        return self._organisation(domain) == self._organisation(self._author)

    def _organisation(self, domain: str) -> str:
        return str(_suffixes().privatesuffix(domain) or domain)

    def _resolver(self) -> dns.resolver.Resolver:
        """Returns the system's resolver, or one for the given name server. Raises ConfigError."""
        if not self._nameserver:
            return dns.resolver.Resolver()
        resolver = dns.resolver.Resolver(configure=False)
        host, _, port = self._nameserver.partition("#")
        try:
            resolver.port = int(port or 53)
            resolver.nameservers = [host]
        except ValueError:
            raise ConfigError("That is no name server.", "Write --nameserver as IP or IP#PORT.") from None
        return resolver

    def _lookup(self, name: str, kind: str) -> list[str]:
        """Returns the name's records of this kind as text. Raises _NoAnswer if the look-up fails."""
        resolver = self._resolver()
        try:
            answer = resolver.resolve(f"{name}.", kind, lifetime=5)
        except (
            dns.resolver.NXDOMAIN,
            dns.resolver.NoAnswer,
            dns.exception.SyntaxError,
            dns.name.NameTooLong,
        ):
            return []
        except (dns.exception.DNSException, OSError) as error:
            raise _NoAnswer(f"The look-up of {name} failed ({type(error).__name__}).") from None
        if kind == "TXT":
            return [b"".join(record.strings).decode(errors="replace") for record in answer]
        return [str(record) for record in answer]


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def _tags(record: str) -> dict[str, str]:
    """Returns the values of a DKIM or DMARC record by their tags, without any spaces."""
    tags = {}
    for pair in "".join(record.split()).split(";"):
        name, _, value = pair.partition("=")
        tags[name] = value
    return tags


def _wrong_tags(tags: dict[str, str]) -> list[str]:
    """Returns the names of the DMARC tags whose values receivers cannot read."""
    return [name for name, valid in _DMARC.items() if name in tags and not re.fullmatch(valid, tags[name])]


def _repeats_a_tag(record: str) -> bool:
    pairs = [pair for pair in record.lower().split(";") if pair.strip()]
    names = {pair.partition("=")[0].strip() for pair in pairs}
    return len(names) < len(pairs)
