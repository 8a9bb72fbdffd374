"""Tells from a relay's host name who runs it."""

import re
from collections.abc import Mapping
from typing import TypeVar

from notifier.core.states import ProviderName

Name = TypeVar("Name")

_PROVIDERS: dict[ProviderName, str] = {
    "ses": r"email-smtp(-fips)?\.[a-z0-9-]+\.(amazonaws\.com(\.cn)?|api\.aws)",
    "postmark": r".+\.postmarkapp\.com",
    "mailgun": r".+\.mailgun\.(org|net|com)",
    "sendgrid": r".+\.sendgrid\.(net|com)",
    "microsoft365": r"smtp(-legacy)?\.office365\.(com|us)",
}
# They rewrite links, and no header of a mail can stop that.
_TRACKERS = {"Brevo": r".+\.(brevo|sendinblue)\.com"}
# A setting of the account decides whether they track, and we send no header that overrules it.
_OPTIONAL_TRACKERS = {
    "Elastic Email": r".+\.elasticemail\.com",
    "MailerSend": r".+\.mailersend\.net",
    "Mailjet": r".+\.mailjet\.com",
    "Mailtrap": r".+\.mailtrap\.io",
    "Mandrill": r".+\.mandrillapp\.com",
    "Resend": r".+\.resend\.com",
    "SMTP2GO": r".+\.smtp2go\.com",
    "SparkPost": r".+\.sparkpostmail\.com",
}


def provider_at(host: str) -> ProviderName:
    """Returns the provider whose relay this is, or "none" for a host that we do not know."""
    return _owner(host, _PROVIDERS) or "none"


def tracker_at(host: str) -> str | None:
    """Returns the company that runs this relay, if it is known to track readers and we cannot stop it."""
    return _owner(host, _TRACKERS)


def optional_tracker_at(host: str) -> str | None:
    """Returns the company that runs this relay, if it tracks readers for accounts that are set to."""
    return _owner(host, _OPTIONAL_TRACKERS)


def _owner(host: str, patterns: Mapping[Name, str]) -> Name | None:
    host = host.strip().removesuffix(".").lower()
    for name, pattern in patterns.items():
        if re.fullmatch(pattern, host):
            return name
    return None
