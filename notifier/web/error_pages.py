"""Turns whatever went wrong into a friendly page, or into JSON on the routes for programs."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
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
_RETRY_AFTER_SECONDS = {429: 3600, 503: 60}
_ANSWERED_IN_JSON = ("/api/", "/hooks/", "/metrics")
_PATH_WITH_FINAL_SLASH = re.compile(r"(?:/[\w-]+)+/")
_MOST_INVALID_FIELDS = 5


@dataclass(frozen=True)
class _Failure:
    status: int
    message: str
    headers: Mapping[str, str] = field(default_factory=dict)


def status_of(error: NotifierError | None) -> int:
    """Returns the HTTP status for one of our errors, or 200 if there is none."""
    if error is None:
        return 200
    for kind, status in _STATUSES:
        if isinstance(error, kind):
            return status
    return 409


def by_field(error: NotifierError | None) -> dict[str, str]:
    """Returns the `errors` of a desk page: the message under its field's name, or under "" if it has none."""
    if error is None:
        return {}
    return {_field_of(error): error.message}


def by_field_for_readers(error: NotifierError | None, words: Words) -> dict[str, str]:
    """Returns the `errors` of a public page, as `by_field` does but in the readers' language."""
    if error is None:
        return {}
    return {_field_of(error): words.error(error)}


def _field_of(error: NotifierError) -> str:
    if isinstance(error, InvalidInput):
        return error.field
    return ""


def install(app: FastAPI) -> None:
    """Makes the application answer errors with our pages, or with JSON on the routes for programs."""
    for kind in (HTTPException, RequestValidationError, NotifierError, OperationalError, TimeoutError):
        app.add_exception_handler(kind, _handle)


def _is_a_refusal(error: Exception) -> TypeGuard[NotifierError]:
    return isinstance(error, NotifierError) and not isinstance(error, DatabaseFailed)


async def _handle(request: Request, error: Exception) -> Response:
    failure = _failure_of(error)
    status = failure.status
    message = failure.message.encode(errors="replace").decode()
    headers = dict(failure.headers)
    if status in _RETRY_AFTER_SECONDS:
        headers["retry-after"] = str(_RETRY_AFTER_SECONDS[status])

    path = request.scope["path"]
    if path.startswith(_ANSWERED_IN_JSON):
        return JSONResponse({"detail": message}, status, headers)
    pages: Pages = request.app.state.pages
    is_missing_page = status == 404 and request.method == "GET"
    if is_missing_page and _PATH_WITH_FINAL_SLASH.fullmatch(path):
        return pages.go(path.rstrip("/"))

    title = _TITLES.get(status, translatable("That did not work"))
    if path.startswith("/desk"):
        response = pages.show(
            "desk/failure",
            status,
            title=title,
            message=message,
            typed=getattr(request.state, "typed", ()),
            signed_out=status == 401,
            route=path,
        )
    else:
        words: Words = request.app.state.site.words
        response = pages.show(
            "failure", status, title=words.sentence(title, title), message=_for_readers(words, error, message)
        )
    response.headers.update(headers)
    return response


def _failure_of(error: Exception) -> _Failure:
    """Returns what to answer, in English. Logs the error if it is the database's."""
    if isinstance(error, HTTPException):
        return _Failure(error.status_code, _explanation(error), error.headers or {})
    if isinstance(error, RequestValidationError):
        return _Failure(422, _invalid_fields(error))
    if _is_a_refusal(error):
        return _Failure(status_of(error), error.message)
    log.warning("A request failed because the database is away: %s", cause(error))
    return _Failure(503, _DATABASE_IS_AWAY)


def _explanation(error: HTTPException) -> str:
    """Returns the error's own message, or ours if it has only a bare phrase such as "Not Found"."""
    if error.detail == HTTPStatus(error.status_code).phrase:
        return _EXPLANATIONS.get(error.status_code, error.detail)
    return error.detail


def _invalid_fields(error: RequestValidationError) -> str:
    sentences = []
    for invalid in error.errors()[:_MOST_INVALID_FIELDS]:
        place = ".".join(map(str, invalid["loc"]))
        sentences.append(f"{place}: {invalid['msg']}.")
    return " ".join(sentences)


def _for_readers(words: Words, error: Exception, message: str) -> str:
    if _is_a_refusal(error):
        return words.error(error)
    return words.sentence(message, words.gettext("We could not use what was sent."))
