"""Access tokens by OAuth client credentials, for signing in to SMTP and IMAP with XOAUTH2."""

import threading
import time
from functools import lru_cache
from pathlib import Path

from notifier.config.settings import OAuth
from notifier.core.text import one_line, shorten
from notifier.core.tls import tls_context

# A token must outlast the sign-in that it is fetched for.
_MARGIN = 60


class NoToken(ConnectionError):
    """The token server did not give one. To callers it is a failure to connect like any other."""


class AccessTokens:
    """Fetches a token when the last has run out. It is safe to share between threads."""

    def __init__(self, settings: OAuth, ca_file: Path | None, section: str) -> None:
        self._settings = settings
        self._ca_file = ca_file
        self._section = section
        self._lock = threading.Lock()
        self._token = ""
        self._good_until = 0.0

    def get(self) -> str:
        """Returns the last token while it is good, or else a new one. Raises NoToken."""
        with self._lock:
            if time.monotonic() >= self._good_until:
                self._token, seconds = self._fetch()
                self._good_until = time.monotonic() + seconds - _MARGIN
            return self._token

    def forget(self) -> None:
        """Makes the next `get` fetch a new token. Call it when a server has refused the last."""
        self._good_until = 0

    def _fetch(self) -> tuple[str, float]:
        """Returns a new token, and the seconds for which it is good. Raises NoToken."""
        # These are slow to import.
        import httpx2
        from authlib.common.errors import AuthlibBaseError
        from authlib.integrations.httpx_client import OAuth2Client

        settings = self._settings
        try:
            with OAuth2Client(
                settings.client_id,
                settings.client_secret.get_secret_value(),
                token_endpoint_auth_method="client_secret_post",
                scope=settings.scope or None,
                verify=tls_context(self._ca_file, f"{self._section}.ca_file"),
                # Plain http is allowed only to this machine, and a proxy would see the secret in it.
                trust_env=settings.token_url.startswith("https:"),
                timeout=30,
            ) as client:
                token = client.fetch_token(settings.token_url, grant_type="client_credentials")
            # A token without a stated lifetime is used only once.
            return str(token["access_token"]), float(token.get("expires_in") or 0)
        except (AuthlibBaseError, httpx2.HTTPError) as error:
            raise self._no_token(shorten(one_line(str(error)), 160)) from None
        except (ValueError, KeyError, TypeError):
            raise self._no_token("its answer holds none") from None

    def _no_token(self, why: str) -> NoToken:
        return NoToken(f"no token from {self._section}.oauth.token_url ({why})")


@lru_cache(maxsize=8)
def tokens(settings: OAuth, ca_file: Path | None, section: str) -> AccessTokens:
    """Returns the one source of tokens for these settings, which all connections share.

    `section` is "smtp" or "imap": the part of the configuration that errors name.
    """
    return AccessTokens(settings, ca_file, section)
