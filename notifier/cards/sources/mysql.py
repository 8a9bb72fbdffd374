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
    """The URL without that option, and the driver's arguments in its place. Raises ConfigError."""
    options = {
        name.lower().replace("-", "_").replace("sslmode", "ssl_mode"): value
        for name, value in url.query.items()
    }
    if "ssl_mode" not in options:
        return url, {}
    mode = str(options.pop("ssl_mode")).upper()
    if mode not in _MODES:
        raise ConfigError(
            f'ledger.url has the unknown ssl-mode "{mode}".', f"Choose from {listing(_MODES, 5)}."
        )
    if mode in ("DISABLED", "PREFERRED"):
        return url.set(query=options), {"ssl_disabled": mode == "DISABLED"}
    ca, cert, key = (options.pop(f"ssl_{name}", None) for name in ("ca", "cert", "key"))
    context = tls_context(folder / str(ca) if ca else None, "The ssl-ca in ledger.url")
    # MySQL's own certificates fail the strict checks, and each mode checks what its client would.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.check_hostname = mode == "VERIFY_IDENTITY"
    context.verify_mode = ssl.CERT_NONE if mode == "REQUIRED" and not ca else ssl.CERT_REQUIRED
    if cert:
        context.load_cert_chain(folder / str(cert), folder / str(key) if key else None)
    return url.set(query=options), {"ssl": context}
