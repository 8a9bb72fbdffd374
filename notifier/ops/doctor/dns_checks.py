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


class _NoAnswer(Exception):
    """A look-up failed, which is not the same as finding nothing."""


class DnsChecks:
    """Looks up the sending domain's records, at `nameserver` or else the system's."""

    def __init__(self, settings: Settings, nameserver: str = "") -> None:
        self._settings, self._nameserver = settings, nameserver
        self._author = settings.newsletter.sender.domain
        self._envelope = (settings.bounces.return_path or settings.newsletter.sender).domain
        # A provider sends from a return path of its own and signs with its own key, which we cannot see.
        self._provider = PROVIDERS[settings.smtp.provider]

    def check(self) -> Iterator[Finding]:
        """One finding each for SPF, DKIM, DMARC and alignment. A look-up that fails is a finding instead."""
        try:
            spf, dkim = self._spf(), self._dkim()
            yield from (spf, dkim)
            yield from self._dmarc(spf.level != "fail", dkim.level == "ok")
        except _NoAnswer as error:
            yield fail("DNS", str(error), "Check that domain's name servers, or give --nameserver.")

    def _spf(self) -> Finding:
        spf, domain = Spf(self._lookup), self._envelope
        # With a return path of the provider's own, receivers never look at our record.
        is_unused = self._provider.has_own_return_path
        try:
            record = spf.record_of(domain)
            policy = spf.policy(domain, record) if record else None
        except Broken as broken:
            return (warn if is_unused else fail)("SPF", *broken.args)
        if policy and policy.anyone:
            return (warn if is_unused else fail)(
                "SPF", f"{domain} lets anyone send.", "End the record with ~all or -all."
            )
        if is_unused:
            company = self._provider.company
            return ok("SPF", f"Receivers check the return path that {company} sets, which you set up there.")
        if policy is None:
            fix = f'Publish a TXT record at {domain} that names your relay, such as "v=spf1 mx ~all".'
            return fail("SPF", f"{domain} has no record.", fix)
        if not policy.someone:
            return fail("SPF", f"{domain} lets nobody send.", "Add your relay to the record, before its all.")
        if unread := spf.unread(domain, record or ""):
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

    def _dmarc(self, spf_ok: bool, dkim_ok: bool) -> Iterator[Finding]:
        places = dict.fromkeys([self._author, self._organisation(self._author)])
        records = next(filter(None, map(self._dmarc_records, places)), [])
        tags = _tags(records[0].lower()) if len(records) == 1 else {}
        yield self._policy(records, tags)
        dkim = self._settings.dkim
        if dkim and dkim_ok and self._aligned(dkim.domain, tags.get("adkim")):
            yield ok("Alignment", f"The signature's domain matches {self._author}.")
        elif self._provider.company:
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

    def _dmarc_records(self, domain: str) -> list[str]:
        """Receivers pass over a text unless it begins with exactly this version."""
        return [
            text
            for text in self._lookup(f"_dmarc.{domain}", "TXT")
            if re.match(r"[vV]\s*=\s*DMARC1\s*(?:;|$)", text)
        ]

    def _policy(self, records: list[str], tags: dict[str, str]) -> Finding:
        fix = f'Publish one TXT record at _dmarc.{self._author}, such as "v=DMARC1; p=none".'
        if len(records) != 1:
            return fail("DMARC", f"{self._author} has no single, valid record.", fix)
        wrong = [
            name for name, valid in _DMARC.items() if name in tags and not re.fullmatch(valid, tags[name])
        ]
        if "p" not in tags or {"p", "sp"}.intersection(wrong):
            # With an address for reports, receivers take it for p=none.
            report = warn if tags.get("rua", "").startswith("mailto:") else fail
            return report("DMARC", f"{records[0]} has no valid policy.", fix)
        names = [tag.partition("=")[0].strip().lower() for tag in records[0].split(";") if tag.strip()]
        if len(set(names)) < len(names):
            return fail("DMARC", f"{records[0]} gives a tag twice, which voids it.", "Remove one of the two.")
        if wrong:
            return warn(
                "DMARC", f"Receivers ignore the value of {listing(wrong)} in {records[0]}.", "Correct it."
            )
        return ok("DMARC", records[0])

    def _aligned(self, domain: str, mode: str | None) -> bool:
        return domain == self._author or (
            mode != "s" and self._organisation(domain) == self._organisation(self._author)
        )

    def _organisation(self, domain: str) -> str:
        return str(_suffixes().privatesuffix(domain) or domain)

    def _lookup(self, name: str, kind: str) -> list[str]:
        resolver = dns.resolver.Resolver(configure=not self._nameserver)
        if self._nameserver:
            host, _, port = self._nameserver.partition("#")
            try:
                resolver.port, resolver.nameservers = int(port or 53), [host]
            except ValueError:
                raise ConfigError("That is no name server.", "Write --nameserver as IP or IP#PORT.") from None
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
        return [
            b"".join(one.strings).decode(errors="replace") if kind == "TXT" else str(one) for one in answer
        ]


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def _tags(record: str) -> dict[str, str]:
    return dict(pair.partition("=")[::2] for pair in "".join(record.split()).split(";"))
