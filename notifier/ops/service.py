"""`serve`: the web pages, the scheduler's ticks and the sender, each in a thread of one process."""

import asyncio
import socket
import sys
from collections.abc import Collection

import uvicorn
from starlette.types import ASGIApp

from notifier.core.errors import NotifierError
from notifier.newsletter.scheduler.background import Background
from notifier.site import Site
from notifier.web import create_app

ROLES = ("web", "scheduler", "sender")


def listen(host: str, port: int) -> socket.socket:
    """Returns a listening socket. Raises NotifierError if the port cannot be had."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise NotifierError(
            f"Cannot listen on {host}:{port}: {error.strerror}.", "Choose another port."
        ) from None


class _WebServer(uvicorn.Server):
    async def main_loop(self) -> None:
        """Ticks twice a second. Uvicorn's ten would be a sixth of all that an idle service does."""
        while not await self.on_tick(0):  # noqa: ASYNC110 (uvicorn has a flag to end it, and no event)
            await asyncio.sleep(0.5)


class Service:
    """Starts on entering and winds down on leaving. `stop` is set if a role dies, or to ask for the end."""

    def __init__(
        self,
        site: Site,
        roles: Collection[str] = ROLES,
        listener: socket.socket | None = None,
        app: ASGIApp | None = None,
    ) -> None:
        self._site = site
        self._roles = roles
        self._listener = listener
        self._app = app
        self._background = Background(
            site, supervised=True, scheduler="scheduler" in roles, sender="sender" in roles
        )
        self.stop = self._background.stop
        self._server: uvicorn.Server | None = None

    @property
    def failed(self) -> bool:
        """Whether a role has died."""
        return self._background.failed

    def __enter__(self) -> "Service":
        # A release keeps one thread busy, and a reader's request must get its turns quickly all the same.
        sys.setswitchinterval(0.001)
        if "web" in self._roles:
            self._start_web()
        self._background.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        if self._server:
            self._server.should_exit = True
        self._background.__exit__()

    def _start_web(self) -> None:
        """Starts the web server in its own thread. Raises NotifierError if the port cannot be had."""
        web = self._site.settings.web
        listener = self._listener or listen(web.host, web.port)
        config = uvicorn.Config(
            self._app or create_app(self._site),
            log_config=None,
            # It would log client addresses, and the tokens in paths.
            access_log=False,
            # We read X-Forwarded-For ourselves, as far as web.trusted_proxies vouches for it.
            proxy_headers=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=5,
        )
        server = _WebServer(config)
        self._server = server
        self._background.spawn("web", lambda: server.run([listener]))
