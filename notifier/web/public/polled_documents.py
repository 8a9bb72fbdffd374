"""Answers for documents that programs ask for again and again: the feeds and the sitemap."""

import hashlib
from collections.abc import Callable, Hashable

from fastapi import Request
from starlette.responses import Response

from notifier.store.state_keys import CONTENT_VERSION
from notifier.store.transaction import Tx


def remembered(tx: Tx, name: str, make: Callable[[], str], variant: Hashable = None) -> str:
    """Returns the document, which is made anew only if the content has changed or the `variant` differs."""
    version = (variant, tx.state(CONTENT_VERSION), tx.latest_release())
    remembered_version, body = tx.site.remembered.get(name, (None, ""))
    if remembered_version != version:
        body = make()
        tx.site.remembered[name] = version, body
    return str(body)


def answer(request: Request, body: str, media_type: str) -> Response:
    """Returns the document with an ETag, for any origin to read, or 304 if the client has it."""
    etag = f'"{hashlib.sha256(body.encode()).hexdigest()[:32]}"'
    # Clients must ask each time, so that a card which was hidden goes at once.
    headers = {"etag": etag, "cache-control": "no-cache", "access-control-allow-origin": "*"}
    if etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(body, media_type=f"{media_type}; charset=utf-8", headers=headers)
