"""Email addresses: one spelling to mail to, one to compare by."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

from notifier.core.errors import InvalidInput
from notifier.core.text import translatable

# How an international domain's label begins once it is in ASCII.
PUNYCODE = "xn--"
# The limits that SMTP sets.
_LONGEST_ADDRESS = 254
_LONGEST_LOCAL_PART = 64
_PLAIN_LOCAL = re.compile(r"[\w%+'-]+(?:\.[\w%+'-]+)*", re.ASCII)
_ANY_ADDRESS = re.compile(r"[^\s<>()\",;:@]{1,128}@[^\s<>()\"',;:@]+")
_COMMON_DOMAINS = (
    "gmail.com", "googlemail.com", "hotmail.com", "outlook.com", "yahoo.com", "icloud.com", "protonmail.com",
)  # fmt: skip
# Real providers that are one slip away from a common one.
_LOOKALIKES = ("mail.com", "email.com", "ymail.com", "cloud.com")


def parse(text: str) -> str:
    """Returns the address as it is mailed: local part as typed, domain in lower-case ASCII.

    Raises InvalidInput for the field "email".
    """
    text = text.strip()
    local, _, domain = text.rpartition("@")
    if text.endswith("@"):
        raise InvalidInput(
            translatable("Nothing follows the @."),
            translatable("Enter an address such as name@example.org."),
            "email",
        )
    if len(text) > _LONGEST_ADDRESS:
        raise InvalidInput("That address is too long.", translatable("Check it for pasted text."), "email")
    # The full check takes 0.1 ms, and a large list has few distinct domains.
    if len(local) <= _LONGEST_LOCAL_PART and _PLAIN_LOCAL.fullmatch(local):
        return f"{local}@{_validated_domain(domain)}"
    if "=?" in text:  # in the To header it would be read as the start of an encoded word
        raise InvalidInput('An address cannot hold "=?".', translatable("Check it for pasted text."), "email")
    return _validated(text)


def canonical(address: str) -> str:
    """Returns the form by which two parsed addresses are the same subscriber."""
    return unicodedata.normalize("NFC", address.lower())


def shown(address: str) -> str:
    """Returns the address as its owner writes it, with an international domain in its own letters."""
    local, at, domain = address.rpartition("@")
    if PUNYCODE not in domain:
        return address
    import idna

    with suppress(UnicodeError):
        domain = idna.decode(domain)
    return local + at + domain


def mask(address: str) -> str:
    """Returns text such as "a•••@e•••.org", which is enough for its owner to recognise the address."""
    local, _, domain = shown(address).rpartition("@")
    return f"{local[0]}•••@{domain[0]}•••.{domain.rpartition('.')[2]}"


def redact(text: str) -> str:
    """Returns the text with every address replaced, for logs and stored reasons."""
    return _ANY_ADDRESS.sub("[address]", text)


def typo_hint(address: str) -> str | None:
    """Returns the address that was probably meant, or None unless its domain is a slip from a common one."""
    local, _, domain = address.rpartition("@")
    if domain in _COMMON_DOMAINS or domain in _LOOKALIKES:
        return None
    for known in _COMMON_DOMAINS:
        if _one_slip(domain, known):
            return f"{local}@{known}"
    return None


def _one_slip(typed: str, known: str) -> bool:
    """Returns whether one letter was mistyped, added or left out, or two neighbours were swapped."""
    while typed and typed[0] == known[:1]:
        typed, known = typed[1:], known[1:]
    if typed[1:] == known[1:]:  # mistyped
        return True
    if typed[1:] == known:  # added
        return True
    if typed == known[1:]:  # left out
        return True
    swapped = known[:2][::-1] + known[2:]
    return typed == swapped


@lru_cache(maxsize=4096)
def _validated_domain(domain: str) -> str:
    return _validated(f"a@{domain}").rpartition("@")[2]


def _validated(text: str) -> str:
    """Returns the address with its domain in ASCII, after the full check. Raises InvalidInput."""
    from email_validator import EmailNotValidError, validate_email

    if "@" not in text:
        raise InvalidInput(
            translatable("That has no @."),
            translatable("Enter an address such as name@example.org."),
            "email",
        )
    try:
        found = validate_email(text, check_deliverability=False, test_environment=True, strict=True)
    except EmailNotValidError as error:
        raise InvalidInput(str(error), translatable("Check its spelling."), "email") from None
    return f"{found.local_part}@{found.ascii_domain}"
