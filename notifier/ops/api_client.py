"""Calls on a running installation over HTTP."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

import httpx2
from pydantic import TypeAdapter

from notifier.cards.builtin.card_import import Imported
from notifier.config.setting_types import is_loopback
from notifier.core.errors import ConfigError, NotifierError


def client_for(url: str, *, timeout: float) -> httpx2.Client:
    """Returns a client for this address, which takes no proxy to loopback.

    It follows no redirect. One would carry a token elsewhere, and would break one-click unsubscribe too.
    """
    return httpx2.Client(timeout=timeout, follow_redirects=False, trust_env=not is_on_loopback(url))


def is_on_loopback(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")


def keeps_a_token_secret(url: str) -> bool:
    """Returns whether a request to this address is encrypted, or stays on this machine."""
    scheme = urlsplit(url).scheme
    if scheme == "http":
        return is_on_loopback(url)
    return scheme == "https"


def put_cards(
    base_url: str, token: str, cards: Sequence[Mapping[str, Any]], options: Mapping[str, bool]
) -> Imported:
    """Imports cards into a running installation. It is one request, so all of them are stored or none.

    Raises ConfigError for an unsafe address or no token, and NotifierError for a refusal or no usable answer.
    """
    if not keeps_a_token_secret(base_url):
        raise ConfigError(
            "--to takes the newsletter's base URL.",
            "It must be https, or the token would travel in clear text.",
        )
    if not token.strip():
        raise ConfigError("--to needs a token with the scope `cards`.", "Put it into NOTIFIER_TOKEN.")
    url = base_url.rstrip("/").removesuffix("/api/v1") + "/api/v1/cards"
    headers = {"authorization": f"Bearer {token.strip()}"}
    body = {"cards": cards, **options}
    try:
        with client_for(url, timeout=600) as client:
            answer = client.post(url, json=body, headers=headers)
        if answer.is_success:
            return TypeAdapter(Imported).validate_json(answer.content)
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise NotifierError(
            f"No usable answer came from {url} ({error}).", "Check --to; trying again is safe."
        ) from None
    raise NotifierError(f"{url} answered {answer.status_code}, so nothing was imported.", _detail(answer))


def _detail(refusal: httpx2.Response) -> str:
    try:
        return str(refusal.json()["detail"])
    except (ValueError, LookupError, TypeError):
        return "Check --to, and any size limit of the proxy."
