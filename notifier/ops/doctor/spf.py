"""Reads an SPF record as receivers do (RFC 7208), short of trying the relay's address, which we lack."""

import re
from collections.abc import Callable
from ipaddress import IPv4Network, IPv6Network
from typing import NamedTuple

MOST_LOOKUPS = 10
# A void look-up is one that finds nothing.
_MOST_VOID = 2
_MOST_MX = 10
_MACRO = r"%\{[slodiphv]\d*r?[-.+,/_=]*\}|%[%_-]"
_DOMAIN = rf"(?:{_MACRO}|[!-$&-~])*(?:{_MACRO}|\.(?!\d+\b(?!-))[a-z0-9](?:[a-z0-9-]*[a-z0-9])?\.?)"
_PREFIXES = r"(?:/(?:[12]?\d|3[0-2]))?(?://(?:[1-9]?\d|1[01]\d|12[0-8]))?"
# What may follow each name. The group is the domain or the network.
_GRAMMAR = {
    "all": "()",
    "include": f":({_DOMAIN})",
    "exists": f":({_DOMAIN})",
    "ptr": f"(?::({_DOMAIN}))?",
    "a": f"(?::({_DOMAIN}))?{_PREFIXES}",
    "mx": f"(?::({_DOMAIN}))?{_PREFIXES}",
    "ip4": r":([\d.]+(?:/\d+)?)",
    "ip6": r":([\da-f:.]+(?:/\d+)?)",
    "redirect": f"=({_DOMAIN})",
    "exp": f"=({_DOMAIN})",
}
_MODIFIERS = ("redirect", "exp")
_NETWORKS = {"ip4": IPv4Network, "ip6": IPv6Network}

# Gives the records of a name and a type, as text.
Lookup = Callable[[str, str], list[str]]


class Broken(Exception):
    """Receivers would answer "permerror". The arguments are the cause and the fix."""


class Policy(NamedTuple):
    """Whom a record lets send, with all that it includes."""

    someone: bool
    anyone: bool


class _Term(NamedTuple):
    passes: bool
    name: str
    target: str


class Spf:
    """One evaluation, which counts its look-ups as a receiver does for a relay that is named last."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self.lookups = 0
        self._void = 0

    def record_of(self, domain: str) -> str | None:
        """Returns the domain's SPF record, or None if it has none. Raises Broken if it has several."""
        records = [
            text for text in self._lookup(domain, "TXT") if re.match(r"v=spf1(?: |$)", text, re.IGNORECASE)
        ]
        if len(records) > 1:
            raise Broken(f"{domain} has {len(records)} records, which voids them.", "Merge them into one.")
        if not records:
            return None
        return records[0]

    def policy(self, domain: str, record: str) -> Policy:
        """Returns whom the record lets send. Raises Broken if receivers would take it for void."""
        someone = False
        anyone = False
        # A redirect applies last, wherever it stands.
        terms = sorted(_parse(domain, record), key=lambda term: term.name == "redirect")
        for term in terms:
            found = self._matches(domain, term)
            if term.passes:
                someone |= found.someone
                anyone |= found.anyone
            if term.name == "all":  # receivers read no further
                break
        return Policy(someone, anyone)

    @staticmethod
    def unread(domain: str, record: str) -> list[str]:
        """Returns the mechanisms that stand after `all`, where receivers stop."""
        names = [term.name for term in _parse(domain, record)]
        if "all" not in names:
            return []
        after_all = names[names.index("all") + 1 :]
        return [name for name in after_all if name not in _MODIFIERS]

    def _matches(self, domain: str, term: _Term) -> Policy:
        """Returns whom a term matches, whatever its qualifier, and counts its look-ups."""
        if term.name == "all":
            return Policy(someone=True, anyone=True)
        if term.name == "exp":
            return Policy(someone=False, anyone=False)
        if term.name in _NETWORKS:
            return Policy(someone=True, anyone=term.target.endswith("/0"))
        self.lookups += 1
        if self.lookups > MOST_LOOKUPS:
            fix = "Remove the services that no longer send for you, or list addresses with ip4: and ip6:."
            raise Broken(f"The record needs more than {MOST_LOOKUPS} look-ups, so receivers give up.", fix)
        target = term.target.replace("%{d}", domain).rstrip(".") or domain
        if "%" in target or term.name == "ptr":  # it depends on who sends
            return Policy(someone=True, anyone=False)
        if term.name not in ("include", "redirect"):
            return Policy(self._has_hosts(target, term.name), anyone=False)
        if record := self.record_of(target):
            return self.policy(target, record)
        raise Broken(
            f"{domain} refers to {target}, which has no SPF record.", f"Correct or remove that {term.name}."
        )

    def _has_hosts(self, name: str, mechanism: str) -> bool:
        """Returns whether the name has hosts. Raises Broken for too many void look-ups or MX records."""
        hosts = self._hosts(name, mechanism)
        if not hosts:
            self._void += 1
        if self._void > _MOST_VOID:
            raise Broken(
                f"Over {_MOST_VOID} of its look-ups find nothing, the last at {name}.", "Remove those terms."
            )
        if mechanism == "mx" and len(hosts) > _MOST_MX:
            raise Broken(
                f"{name} has over {_MOST_MX} MX records, too many for mx.",
                "List addresses with ip4: and ip6:.",
            )
        return bool(hosts)

    def _hosts(self, name: str, mechanism: str) -> list[str]:
        if mechanism == "mx":
            return self._lookup(name, "MX")
        return self._lookup(name, "A") or self._lookup(name, "AAAA")


def _parse(domain: str, record: str) -> list[_Term]:
    """Returns a record's terms, without the modifiers that receivers ignore. Raises Broken."""
    terms: list[_Term] = []
    for word in filter(None, record.lower().split(" ")[1:]):
        other_modifier = re.fullmatch(r"([a-z][\w.-]*)=[!-~]*", word, re.ASCII)
        if other_modifier and other_modifier[1] not in _MODIFIERS:
            continue
        term = _term(word)
        if term is None or _repeats_a_modifier(term, terms):
            fix = 'Correct it. Terms are parted by spaces and hold none, as in "include:relay.example.org".'
            raise Broken(f'Receivers cannot read "{word}" in the record of {domain}, which voids it.', fix)
        terms.append(term)
    return terms


def _repeats_a_modifier(term: _Term, earlier: list[_Term]) -> bool:
    return term.name in _MODIFIERS and any(one.name == term.name for one in earlier)


def _term(word: str) -> _Term | None:
    """Returns the term that a word spells, or None if receivers cannot read it."""
    _, qualifier, name, rest = re.split(r"^([-+~?]?)([a-z0-9]*)", word, maxsplit=1)
    if name not in _GRAMMAR:
        return None
    if qualifier and name in _MODIFIERS:
        return None
    found = re.fullmatch(_GRAMMAR[name], rest, re.ASCII)
    if found is None:
        return None
    target = found[1] or ""
    if name in _NETWORKS:
        try:
            _NETWORKS[name](target, strict=False)
        except ValueError:
            return None
    return _Term(passes=qualifier in ("", "+"), name=name, target=target)
