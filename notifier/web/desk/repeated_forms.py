"""Makes a double click harmless: a form that arrives twice is done once, and both requests get its answer.

Answers are kept in memory, since one may hold a secret. Between processes, the desk's script guards alone.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, NamedTuple

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.responses import Response

from notifier.web.request_parts import Form

_KEPT_SECONDS = 20


class _Submission(NamedTuple):
    content: int
    at: float
    answer: Future[Response]


class _Repeat(Exception):
    def __init__(self, answer: Future[Response]) -> None:
        self.answer = answer


def check(request: Request, session: str, form: Form) -> None:
    """Notes a form as its session's latest. Raises _Repeat, for OnceRoute, if it repeats the one before.

    The hidden field `once` is random for each form shown, so the same form from a new page is no repeat.
    A form without it, such as the script's save, is always done, and the one before it is forgotten.
    """
    latest: dict[str, _Submission] = request.app.state.submissions
    now = time.monotonic()
    _forget_old(latest, now)
    content = _hash_of(request, form)
    earlier = latest.pop(session, None)
    if not form["once"]:
        return
    if earlier and earlier.content == content:
        latest[session] = earlier
        raise _Repeat(earlier.answer)
    request.state.answer = Future[Response]()
    latest[session] = _Submission(content, now, request.state.answer)


def _hash_of(request: Request, form: Form) -> int:
    uploads = [(upload.filename, upload.size) for upload in form.files.values()]
    texts = [(name, form.all(name)) for name in form.names()]
    return hash(repr((request.scope["path"], uploads, texts)))


def _forget_old(latest: dict[str, _Submission], now: float) -> None:
    for session, submission in list(latest.items()):
        if submission.answer.done() and now - submission.at > _KEPT_SECONDS:
            del latest[session]


def _forget_failed(latest: dict[str, _Submission], answer: Future[Response]) -> None:
    """Forgets the submission with this answer. It did nothing, so a later try is no repeat."""
    for session, submission in list(latest.items()):
        if submission.answer is answer:
            del latest[session]


class OnceRoute(APIRoute):
    """Hands a route's answer to the repeats that `check` finds."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_once(request: Request) -> Response:
            try:
                response = await handle(request)
            except _Repeat as repeat:
                return await asyncio.shield(asyncio.wrap_future(repeat.answer))
            except BaseException as error:
                if answer := getattr(request.state, "answer", None):
                    answer.set_exception(error)
                    _forget_failed(request.app.state.submissions, answer)
                raise
            if answer := getattr(request.state, "answer", None):
                answer.set_result(response)
            return response

        return handle_once
