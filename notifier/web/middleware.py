"""What every request and response passes: the base path, size limits and security headers."""

from urllib.parse import unquote

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from notifier.core.text import translatable

_KB, _MB = 1024, 1024 * 1024
# The first prefix that matches gives a request's largest body.
_SIZES = (
    ("/desk/subscribers/import", 64 * _MB),
    # These take an image, or long texts.
    ("/desk/draft", 32 * _MB),
    ("/desk/images", 32 * _MB),
    ("/desk/texts", 32 * _MB),
    ("/desk/digests", 2 * _MB),
    ("/api/v1/images", 32 * _MB),
    ("/api/v1/cards", 64 * _MB),
    ("/api/", _MB),
    ("/hooks/", 2 * _MB),
    ("/manage/", 512 * _KB),
    ("/", 64 * _KB),
)
_POLICY = (
    "default-src 'none'; style-src 'self'; img-src 'self' data:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
_DESK_POLICY = f"{_POLICY}; script-src 'self'; connect-src 'self'; frame-src 'self'"
_HEADERS = {
    # Paths hold tokens, and a card's site need not learn that a reader came from us.
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Middleware:
    """Strips the base URL's path, refuses bodies that are too large, and adds the security headers."""

    def __init__(self, app: ASGIApp, prefix: str, scripted: tuple[str, ...] = ("/desk",)) -> None:
        """Only pages below `scripted` may run our script and show frames."""
        self._app = app
        self._prefix = unquote(prefix)
        self._scripted = scripted

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        path = self._route_of(scope)
        most = _largest_body(path)
        declared = Headers(scope=scope).get("content-length", "")
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            if _declares_more(declared, most):
                raise _too_large(path, most)
            message = await receive()
            received += len(message.get("body", b""))
            if received > most:
                raise _too_large(path, most)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                headers.setdefault("content-security-policy", self._policy_for(path))
            await send(message)

        inner = {
            **scope,
            # PostgreSQL cannot hold a NUL, and no id or token has one.
            "path": path.replace("\0", "\ufffd"),
            "root_path": "",
            "query_string": scope["query_string"].replace(b"%00", b""),
        }
        if scope["method"] == "HEAD":
            inner["method"] = "GET"  # the server drops the body
        await self._app(inner, receive_within_limit, send_with_headers)

    def _policy_for(self, path: str) -> str:
        if path.startswith(self._scripted):
            return _DESK_POLICY
        return _POLICY

    def _route_of(self, scope: Scope) -> str:
        """Returns the path below the newsletter's own.

        A proxy may pass the base URL's path on or strip it. A site that mounts us names its own as the root.
        """
        path: str = scope["path"]
        for start in (self._prefix, scope.get("root_path", "")):
            if start and f"{path}/".startswith(f"{start}/"):
                return path.removeprefix(start) or "/"
        return path


def _largest_body(path: str) -> int:
    for start, size in _SIZES:
        if path.startswith(start):
            return size
    return 0


def _declares_more(content_length: str, most: int) -> bool:
    if not content_length.isdecimal():
        return False
    # The length comes first, since int() refuses thousands of digits.
    return len(content_length) > 12 or int(content_length) > most


def _too_large(path: str, most: int) -> HTTPException:
    message = translatable("That was more than we accept at once. Go back, and choose or write less.")
    if path.startswith(("/desk", "/api/", "/hooks/")):
        message = f"That request is too large: at most {most // _KB:,} KB are accepted here."
    return HTTPException(413, message, {"connection": "close"})
