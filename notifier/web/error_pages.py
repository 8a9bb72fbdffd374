"""Turns whatever went wrong into a friendly page, or into JSON where JSON was asked for."""

import logging
import re
from http import HTTPStatus
from typing import TypeGuard

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import OperationalError, TimeoutError  # noqa: A004
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from notifier.core.errors import Conflict, DatabaseFailed, InvalidInput, NotFound, NotifierError, TooMany
from notifier.core.language.words import Words
from notifier.core.text import translatable
from notifier.store.engine import cause
from notifier.web.pages import Pages

log = logging.getLogger(__name__)

_STATUSES = ((InvalidInput, 422), (NotFound, 404), (Conflict, 409), (TooMany, 429), (DatabaseFailed, 503))
_TITLES = {
    401: "Please sign in again",
    404: translatable("There is nothing here"),
    429: translatable("Please try again later"),
    503: translatable("We will be back shortly"),
}
_EXPLANATIONS = {
    404: translatable("The link may be cut short, or the page may have gone."),
    405: translatable("This address does not take that kind of request."),
}
_DATABASE_IS_AWAY = translatable(
    "Our database is away, so nothing was changed. Please try again in a minute."
)


def status_of(error: NotifierError) -> int:
    """The HTTP status for one of our errors."""
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 409)


def by_field(error: NotifierError | None) -> dict[str, str]:
    """The `errors` of a desk page: the message under its field's name, or under "" for the whole form."""
    if error is None:
        return {}
    field = error.field if isinstance(error, InvalidInput) else ""
    return {field: error.message}


def install(app: FastAPI) -> None:
    """Makes the application answer errors in this way."""
    for kind in (HTTPException, RequestValidationError, NotifierError, OperationalError, TimeoutError):
        app.add_exception_handler(kind, _handle)


def _is_a_refusal(error: Exception) -> TypeGuard[NotifierError]:
    return isinstance(error, NotifierError) and not isinstance(error, DatabaseFailed)


async def _handle(request: Request, error: Exception) -> Response:
    headers: dict[str, str] = {}
    if isinstance(error, HTTPException):
        status, unexplained = error.status_code, error.detail == HTTPStatus(error.status_code).phrase
        message = _EXPLANATIONS.get(status, error.detail) if unexplained else error.detail
        headers.update(error.headers or {})
    elif isinstance(error, RequestValidationError):
        found = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}." for item in error.errors()[:5])
        status, message = 422, " ".join(found)
    elif _is_a_refusal(error):
        status, message = status_of(error), error.message
    else:
        log.warning("A request failed because the database is away: %s", cause(error))
        status, message = 503, _DATABASE_IS_AWAY
    if status in (429, 503):
        headers["retry-after"] = "3600" if status == 429 else "60"
    message, path = message.encode(errors="replace").decode(), request.scope["path"]
    if path.startswith(("/api/", "/hooks/", "/metrics")):
        return JSONResponse({"detail": message}, status, headers)
    pages: Pages = request.app.state.pages
    title = _TITLES.get(status) or translatable("That did not work")
    if status == 404 and request.method == "GET" and re.fullmatch(r"(?:/[\w-]+)+/", path):
        return pages.go(path.rstrip("/"))
    if path.startswith("/desk"):
        typed = getattr(request.state, "typed", ())
        response = pages.show(
            "desk/failure",
            status,
            title=title,
            message=message,
            typed=typed,
            signed_out=status == 401,
            route=path,
        )
    else:
        words: Words = request.app.state.site.words
        general = words.gettext("We could not use what was sent.")
        message = words.error(error) if _is_a_refusal(error) else words.sentence(message, general)
        response = pages.show("failure", status, title=words.sentence(title, title), message=message)
    response.headers.update(headers)
    return response
