"""The bytes on an SMTP connection that is set up: commands out, and replies back in order.

aiosmtplib drops a reply that it is not waiting for, so pipelining needs a protocol of its own.
"""

import asyncio
from collections import deque
from functools import lru_cache
from typing import NamedTuple

_LONGEST_REPLY = 64 * 1024
_MOST_UNREAD_REPLIES = 100


class Reply(NamedTuple):
    code: int
    message: str


@lru_cache(maxsize=64)  # a relay says most lines again for every mail
def _parse(line: bytes) -> tuple[Reply, bool] | None:
    """Returns one line as a reply, and whether more lines belong to that. Returns None if it is not SMTP."""
    code, separator, words = line[:3], line[3:4], line[4:]
    if not code.isdigit() or separator not in b" -\r":
        return None
    reply = Reply(int(code), words.strip().decode(errors="replace"))
    return reply, separator == b"-"


class SmtpLine(asyncio.Protocol):
    """Takes over a transport. Replies may arrive split or joined in any way."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._loop = asyncio.get_running_loop()
        # The line that is still arriving.
        self._buffer = b""
        # The earlier lines of a reply that goes on, and their size in bytes.
        self._lines: list[str] = []
        self._size = 0
        self._replies: deque[Reply] = deque()
        self._waiter: asyncio.Future[None] | None = None
        self._error: OSError | None = None
        # One timer serves many waits: when it fires, it is set again for the wait that is under way.
        self._timer: asyncio.TimerHandle | None = None
        self._deadline = self._timer_at = 0.0
        transport.set_protocol(self)
        # Else uvloop keeps what we write until the end of the loop's round, while the relay is idle.
        transport.set_write_buffer_limits(high=0)

    @property
    def is_open(self) -> bool:
        return self._error is None

    @property
    def is_quiet(self) -> bool:
        """Whether it is open and the relay has said nothing that is still unread."""
        if self._error:
            return False
        return not (self._replies or self._lines or self._buffer)

    def write(self, data: bytes) -> None:
        """Sends the bytes. On a closed line it does nothing, and the next `reply` raises."""
        if not (self._error or self._transport.is_closing()):
            self._transport.write(data)

    async def reply(self, timeout: float) -> Reply:  # noqa: ASYNC109 (a timer is set only if we must wait)
        """Returns the next reply, also if the line has closed behind it. Raises OSError."""
        while not self._replies:
            if self._error:
                raise self._error
            self._waiter = self._loop.create_future()
            self._deadline = self._loop.time() + timeout
            if self._timer is None or self._deadline < self._timer_at:
                self._set_timer()
            await self._waiter
        return self._replies.popleft()

    def abort(self) -> None:
        self._end(ConnectionAbortedError("Connection closed"))

    def data_received(self, data: bytes) -> None:
        *lines, self._buffer = (self._buffer + data).split(b"\n")
        for line in lines:
            parsed = _parse(line)
            if parsed is None:
                self._end(ConnectionError(f"Not an SMTP reply: {line[:60]!r}"))
                return
            reply, goes_on = parsed
            if goes_on:
                self._lines.append(reply.message)
                self._size += len(line)
                continue
            if self._lines:
                reply = Reply(reply.code, "\n".join([*self._lines, reply.message]))
                self._lines, self._size = [], 0
            self._replies.append(reply)
        if self._size + len(self._buffer) > _LONGEST_REPLY or len(self._replies) > _MOST_UNREAD_REPLIES:
            self._end(ConnectionError("The reply is too long"))
        elif self._replies:
            self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self._end(ConnectionResetError("Connection lost"))

    def _set_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_at(self._deadline, self._on_timer)
        self._timer_at = self._deadline

    def _on_timer(self) -> None:
        self._timer = None
        if self._waiter is None or self._waiter.done():
            return
        if self._deadline > self._timer_at:
            self._set_timer()
        else:
            self._end(TimeoutError("Timed out waiting for the relay"))

    def _end(self, error: OSError) -> None:
        if not self._error:
            self._error = error
            self._transport.abort()
        if self._timer:
            self._timer.cancel()
        self._wake()

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)
