"""Calls on a running installation over HTTP."""

import json
from collections.abc import Mapping
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from pydantic import TypeAdapter

from notifier.cards.builtin.card_editing import Cards, Imported, ImportOptions
from notifier.config.setting_types import is_loopback
from notifier.core.errors import ConfigError, NotifierError


class _NoRedirects(HTTPRedirectHandler):
    # A redirect would carry the token elsewhere, and would break one-click unsubscribe too.
    def redirect_request(self, *_: Any) -> None:
        return None


def open_url(
    url: str, body: bytes | None = None, headers: Mapping[str, str] | None = None, *, timeout: float
) -> HTTPResponse:
    """A GET, or with `body` a POST, that follows no redirect. Raises what urllib raises."""
    proxies = ProxyHandler({} if is_loopback(urlsplit(url).hostname or "") else None)
    response: HTTPResponse = build_opener(proxies, _NoRedirects).open(
        Request(url, body, dict(headers or {})), timeout=timeout
    )
    return response


def sync_cards(base_url: str, token: str, cards: Cards, options: ImportOptions) -> Imported:
    """Imports cards into a running installation. It is one request, so all of them are stored or none."""
    parts = urlsplit(base_url)
    if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(parts.hostname or "")):
        raise ConfigError(
            "--to takes the newsletter's base URL.",
            "It must be https, or the token would travel in clear text.",
        )
    if not token.strip():
        raise ConfigError("--to needs a token with the scope `cards`.", "Put it into NOTIFIER_TOKEN.")
    url = base_url.rstrip("/").removesuffix("/api/v1") + "/api/v1/cards"
    headers = {"authorization": f"Bearer {token.strip()}", "content-type": "application/json"}
    # Only what is set, since an older server refuses an option that it does not know.
    body = {"cards": list(cards.values()), **{name: True for name, given in vars(options).items() if given}}
    try:
        with open_url(url, json.dumps(body).encode(), headers, timeout=600) as answer:
            return TypeAdapter(Imported).validate_json(answer.read())
    except HTTPError as error:
        raise NotifierError(
            f"{url} answered {error.code}, so nothing was imported.", _detail(error)
        ) from None
    except (OSError, HTTPException, ValueError) as error:
        why = getattr(error, "reason", error)
        raise NotifierError(
            f"No usable answer came from {url} ({why}).", "Check --to; trying again is safe."
        ) from None


def _detail(error: HTTPError) -> str:
    try:
        return str(json.load(error)["detail"])
    except (ValueError, LookupError, TypeError):
        return "Check --to, and any size limit of the proxy."
