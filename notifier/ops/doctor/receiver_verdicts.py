"""Reads what the server that received a mail made of its SPF, DKIM and DMARC (RFC 8601)."""

import re
from collections.abc import Iterator
from email.message import EmailMessage

from notifier.ops.doctor.findings import Finding, fail, ok, warn

_FIXES = {
    "SPF": "Add your relay to the SPF record of the domain in the mail's Return-Path.",
    "DKIM": "Sign with `notifier dkim keygen` or at your provider, publish the key, and let no relay "
    "change the mail after that.",
    "DMARC": "Publish a DMARC record, and have SPF or DKIM pass for the domain of newsletter.from.",
}
_QUOTED_OR_COMMENT = re.compile(r'"[^"]*"|\([^()]*\)')


def check(message: EmailMessage) -> Iterator[Finding]:
    """Yields one finding each for SPF, DKIM and DMARC."""
    for method, fix in _FIXES.items():
        results = _results(message, method)
        if not results:
            yield warn(
                method,
                "The receiver recorded no verdict.",
                "Test with a mailbox at another provider, such as Gmail or Outlook.com.",
            )
        elif "pass" in results:  # Of several signatures, one is enough.
            yield ok(method, f"The receiver says {method.lower()}=pass.")
        else:
            yield fail(method, f"The receiver says {method.lower()}={results[0]}.", fix)


def _results(message: EmailMessage, method: str) -> list[str]:
    """Returns the results of the last server that judged by this method, whose headers stand on top."""
    by_server: dict[str, list[str]] = {}
    for header in message.get_all("Authentication-Results", []):
        plain = _without_comments(str(header).lower())
        server = plain.partition(";")[0].strip()
        if results := re.findall(rf"(?:^|;)\s*{method.lower()}\s*=\s*(\w+)", plain):
            by_server.setdefault(server, []).extend(results)
    if by_server:
        return next(iter(by_server.values()))
    if method == "SPF":
        return re.findall(r"^\s*(\w+)", str(message.get("Received-SPF", "")).lower())
    return []


def _without_comments(header: str) -> str:
    """Returns the header without comments and quotations, which may hold another server's results."""
    # A comment may hold comments of its own, and the innermost go first.
    while _QUOTED_OR_COMMENT.search(header):
        header = _QUOTED_OR_COMMENT.sub(" ", header)
    return header
