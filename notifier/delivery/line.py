"""The bytes on an SMTP connection that is set up: commands out, and replies back in order.

aiosmtplib drops a reply that it is not waiting for, so pipelining needs a protocol of its own.
"""

import asyncio
from collections import deque
from typing import NamedTuple

_LONGEST_REPLY = 64 * 1024


class Reply(NamedTuple):
    code: int
    message: str


class Line(asyncio.Protocol):
    """Takes over a transport. Replies may arrive split or joined in any way."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._loop = transport, asyncio.get_running_loop()
        self._buffer, self._size = b"", 0
        self._lines: list[bytes] = []
        self._replies: deque[Reply] = deque()
        self._waiter: asyncio.Future[None] | None = None
        self._error: OSError | None = None
        transport.set_protocol(self)
        # Else uvloop keeps what we write until the end of the loop's round, while the relay is idle.
        transport.set_write_buffer_limits(high=0)

    @property
    def is_open(self) -> bool:
        return self._error is None

    @property
    def is_quiet(self) -> bool:
        """Whether it is open and the relay has said nothing that is still unread."""
        return not (self._error or self._replies or self._lines or self._buffer)

    def write(self, data: bytes) -> None:
        """On a closed line it does nothing, and the next `reply` raises."""
        if not (self._error or self._transport.is_closing()):
            self._transport.write(data)

    async def reply(self, timeout: float) -> Reply:  # noqa: ASYNC109 (a timer is set only if we must wait)
        """The next reply, also if the line has closed behind it. Raises OSError."""
        while not self._replies:
            if self._error:
                raise self._error
            self._waiter = self._loop.create_future()
            timer = self._loop.call_later(timeout, self._time_out)
            try:
                await self._waiter
            finally:
                timer.cancel()
        return self._replies.popleft()

    def abort(self) -> None:
        self._end(ConnectionAbortedError("Connection closed"))

    def data_received(self, data: bytes) -> None:
        *lines, self._buffer = (self._buffer + data).split(b"\n")
        for line in lines:
            if not (line[:3].isdigit() and line[3:4] in b" -\r"):
                self._end(ConnectionError(f"Not an SMTP reply: {line[:60]!r}"))
                return
            self._lines.append(line[4:].strip())
            self._size += len(line)
            if line[3:4] != b"-":
                self._replies.append(Reply(int(line[:3]), b"\n".join(self._lines).decode(errors="replace")))
                self._lines, self._size = [], 0
        if self._size + len(self._buffer) > _LONGEST_REPLY or len(self._replies) > 100:
            self._end(ConnectionError("The reply is too long"))
        elif self._replies:
            self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self._end(ConnectionResetError("Connection lost"))

    def _time_out(self) -> None:
        self._end(TimeoutError("Timed out waiting for the relay"))

    def _end(self, error: OSError) -> None:
        if not self._error:
            self._error = error
            self._transport.abort()
        self._wake()

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)
