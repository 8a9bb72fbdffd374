"""The `ssl-mode` in a MySQL URL, as hosting providers print it. PyMySQL has other words for it."""

import ssl
from pathlib import Path
from typing import Any

from sqlalchemy import URL

from notifier.core.errors import ConfigError
from notifier.core.text import listing
from notifier.core.tls import tls_context

_MODES = ("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")


def with_tls(url: URL, folder: Path) -> tuple[URL, dict[str, Any]]:
    """Returns the URL without its `ssl-mode`, and the driver's arguments in its place. Raises ConfigError."""
    options = {_in_the_drivers_spelling(name): value for name, value in url.query.items()}
    if "ssl_mode" not in options:
        return url, {}
    mode = str(options.pop("ssl_mode")).upper()
    if mode not in _MODES:
        raise ConfigError(
            f'ledger.url has the unknown ssl-mode "{mode}".', f"Choose from {listing(_MODES, 5)}."
        )
    if mode in ("DISABLED", "PREFERRED"):
        return url.set(query=options), {"ssl_disabled": mode == "DISABLED"}
    ca_file = _file(folder, options.pop("ssl_ca", None))
    cert_file = _file(folder, options.pop("ssl_cert", None))
    key_file = _file(folder, options.pop("ssl_key", None))
    context = _context(mode, ca_file)
    if cert_file:
        context.load_cert_chain(cert_file, key_file)
    return url.set(query=options), {"ssl": context}


def _in_the_drivers_spelling(option: str) -> str:
    return option.lower().replace("-", "_").replace("sslmode", "ssl_mode")


def _file(folder: Path, name: object) -> Path | None:
    return folder / str(name) if name else None


def _context(mode: str, ca_file: Path | None) -> ssl.SSLContext:
    """Returns a context that checks what MySQL's own client would check in this mode."""
    context = tls_context(ca_file, "The ssl-ca in ledger.url")
    # MySQL's own certificates fail the strict checks.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.check_hostname = mode == "VERIFY_IDENTITY"
    if mode == "REQUIRED" and ca_file is None:
        context.verify_mode = ssl.CERT_NONE
    else:
        context.verify_mode = ssl.CERT_REQUIRED
    return context
