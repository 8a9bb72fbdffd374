"""TLS for the servers that we connect to. Certificates are always verified."""

import re
import ssl
from pathlib import Path

from notifier.core.errors import ConfigError

# OpenSSL's words for the checks that Python 3.13 and newer switch on.
_STRICT = re.compile(r"key ?usage|key identifier|basic constraints", re.IGNORECASE)
_MEND = (
    "Issue the certificates again: the authority's (ca_file) with keyUsage=keyCertSign and a critical "
    "basicConstraints=CA:TRUE, and each with its key identifiers."
)


def tls_context(ca_file: Path | None, key: str) -> ssl.SSLContext:
    """Returns a context that trusts `ca_file` beside the system's authorities.

    Raises ConfigError if the file cannot be read. `key` is the setting that named it.
    """
    context = ssl.create_default_context()
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
    except OSError as error:
        raise ConfigError(
            f"{key} names {ca_file}, which cannot be read ({error}).", "Name a PEM certificate."
        ) from None
    return context


def certificate_fix(error: object) -> str | None:
    """Returns how to mend a certificate that only Python's strict checks refuse, or None for other errors."""
    words = str(error)
    if "certificate verify failed" in words and _STRICT.search(words):
        return _MEND
    return None
