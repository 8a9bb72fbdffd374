"""The sender's connections, and how many of them to use while the relay has trouble."""

import asyncio
import time

from notifier.config import Settings
from notifier.core.language.words import ENGLISH
from notifier.core.relay.smtp_replies import Verdict, clean_reason
from notifier.core.tls import certificate_fix, tls_context
from notifier.delivery.sending.smtp_connection import Connection, Outcome

# Seconds to wait after each fault in a row. The last repeats.
_BACKOFF = (0, 0.2, 1, 2, 5, 15, 30, 60)
_FAULTS_BEFORE_HOLD = 3
# These are in seconds.
_KEEP_OPEN = 5
_WIDEN_EVERY = 1
_NEAR = 0.01
_NOTHING_IS_LOST = "Nothing is lost: sending resumes by itself."


class Pool:
    """Hands out connections, and fewer of them after the relay has failed.

    It starts with one, so that a wrong password is tried once and not once for each connection.
    """

    def __init__(self, settings: Settings) -> None:
        smtp = settings.smtp
        tls = None if smtp.security == "none" else tls_context(smtp.ca_file, "smtp.ca_file")
        self._idle = [Connection(settings, tls) for _ in range(smtp.connections)]
        self._size = smtp.connections
        self._timeout = smtp.timeout
        # How many connections may be busy at once.
        self._width = 1
        # Whether the relay is known to work.
        self._proven = False
        self._faults = 0
        self._rest_until = self._resized_at = self._used_at = 0.0
        self._last_fault = ""
        # Since when we have been waiting for the relay without a word from it, and whether that timed out.
        self._silent_since: float | None = None
        self._timed_out = False
        # Whether the relay answered the latest body at once, as one on this machine does.
        self.relay_is_near = False

    @property
    def busy(self) -> int:
        return self._size - len(self._idle)

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._rest_until

    @property
    def held(self) -> bool:
        """Whether the relay has refused us often enough to call it a fault rather than a hiccup."""
        return self._faults >= _FAULTS_BEFORE_HOLD

    @property
    def trouble(self) -> str | None:
        """What the operator must know if the relay hangs or keeps failing, or else None."""
        if self._hangs():
            span = ENGLISH.duration(self._timeout)
            return f"The relay has not answered for {span}. Check it. {_NOTHING_IS_LOST}"
        if not self.held:
            return None
        fix = certificate_fix(self._last_fault) or "Check it and the [smtp] settings."
        return f"The relay failed, {clean_reason(self._last_fault)}. {fix} {_NOTHING_IS_LOST}"

    def _hangs(self) -> bool:
        if self._timed_out:
            return True
        if self._silent_since is None:
            return False
        return time.monotonic() - self._silent_since > self._timeout.total_seconds()

    def free(self) -> int:
        """Returns how many connections may start a mail now."""
        if self.resting:
            return 0
        return max(0, self._width - self.busy)

    def take(self) -> Connection:
        """Returns an idle connection, open if there is one. Call it only when `free` allows."""
        if self._silent_since is None:
            self._silent_since = time.monotonic()
        return self._idle.pop()

    def give_back(self, connection: Connection) -> None:
        """Takes back a connection whose mail has ended."""
        if connection.is_open:
            self._idle.append(connection)  # to be taken first
        else:
            self._idle.insert(0, connection)
        self._used_at = time.monotonic()
        if not self.busy:
            self._silent_since = None

    def note_progress(self) -> None:
        """Allows every connection, once the relay has accepted a sender and so is known to work."""
        if not self._proven:
            self._proven = True
            self._width = self._size

    def note_wait(self, seconds: float) -> None:
        """Takes in how long the relay took to answer a body."""
        self.relay_is_near = seconds < _NEAR

    def note(self, outcome: Outcome) -> None:
        """Takes in how a mail ended. Call it before its connection is given back."""
        self._timed_out = outcome.timed_out
        if not outcome.timed_out:
            self._silent_since = time.monotonic()
        if outcome.verdict in (Verdict.UNAVAILABLE, Verdict.NO_REPLY):
            self._last_fault = outcome.reason
            self._note_fault()
        elif outcome.verdict is not Verdict.UNCERTAIN:
            self.note_progress()
            self._note_answer()

    def forget_trouble(self) -> None:
        """Forgets faults and timeouts. Call it when no mail is left that they could hold up."""
        self._faults = 0
        self._timed_out = False

    def _note_answer(self) -> None:
        """Forgets earlier faults, and allows one more connection each second."""
        self._faults = 0
        if self._width < self._size and time.monotonic() - self._resized_at > _WIDEN_EVERY:
            self._width += 1
            self._resized_at = time.monotonic()

    def _note_fault(self) -> None:
        """Allows one connection fewer, since some relays take few.

        With only one left, it rests for longer after each fault.
        """
        now = time.monotonic()
        self._resized_at = now
        if self._width > 1 or self.busy > 1:
            self._width = max(1, min(self._width - 1, self.busy))
            return
        self._rest_until = now + _BACKOFF[min(self._faults, len(_BACKOFF) - 1)]
        self._faults += 1

    async def close_if_unused(self) -> None:
        """Closes the connections if none has been used for a few seconds."""
        if not self.busy and time.monotonic() - self._used_at > _KEEP_OPEN:
            await self.close()

    async def close(self) -> None:
        """Says QUIT on every idle connection."""
        await asyncio.gather(*(connection.close() for connection in self._idle if connection.is_open))
        if not self._faults:
            self._proven = False
            self._width = 1
