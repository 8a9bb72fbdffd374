"""An SMTP server on loopback, in a thread of its own. It never passes mail on."""

import asyncio
import socket
import ssl
import threading
from typing import Any, Self

from aiosmtpd.smtp import SMTP


class LocalSmtp:
    """Serves from entering until leaving. `handler` and `options` are passed to aiosmtpd."""

    def __init__(
        self, handler: object, port: int = 0, tls: ssl.SSLContext | None = None, **options: Any
    ) -> None:
        self._socket = socket.create_server(("127.0.0.1", port))
        # Or each reply of several lines would wait 40 ms for the client to acknowledge its first.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port: int = self._socket.getsockname()[1]
        self._handler = handler
        self._tls = tls
        self._options = options
        self._sessions: list[SMTP] = []
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(
            target=self._loop.run_until_complete, args=[self._serve()], daemon=True
        )

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stop.set)
            self._thread.join()
            self._loop.close()

    def _session(self) -> SMTP:
        options = {"hostname": "localhost", "enable_SMTPUTF8": True, **self._options}
        still_open = [session for session in self._sessions if session.transport]
        new = SMTP(self._handler, **options)
        self._sessions = [*still_open, new]
        return new

    async def _serve(self) -> None:
        server = await self._loop.create_server(self._session, sock=self._socket, ssl=self._tls)
        await self._stop.wait()
        server.close()
        for session in self._sessions:
            if session.transport:
                session.transport.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
