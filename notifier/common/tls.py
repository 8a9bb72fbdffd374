"""TLS for the servers that we connect to. Certificates are always verified."""

import ssl
from pathlib import Path

from notifier.common.errors import ConfigError


def tls_context(ca_file: Path | None, key: str) -> ssl.SSLContext:
    """`ca_file` is trusted beside the system's authorities. `key` is the setting that named it."""
    context = ssl.create_default_context()
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
    except OSError as error:
        raise ConfigError(
            f"{key} names {ca_file}, which cannot be read ({error}).", "Name a PEM certificate."
        ) from None
    return context
