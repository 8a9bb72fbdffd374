"""One connection to the relay, driven a command at a time so that we know where a failure came."""

import asyncio
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import aiosmtplib
from aiosmtplib import SMTPException, SMTPResponse, SMTPResponseException

from notifier.common.errors import ConfigError
from notifier.config import Settings
from notifier.config.values import is_loopback
from notifier.domain.replies import Stage, Verdict, classify
from notifier.mail import oauth

# A relay may check a whole message before it answers, and giving up early risks a repeat.
_BODY_PATIENCE = 10


@dataclass(frozen=True)
class Outcome:
    """How one attempt ended, with the relay's words."""

    verdict: Verdict
    reason: str


def check_links_can_work(settings: Settings) -> None:
    """Raises ConfigError if mail would leave this machine with links that work only on it."""
    public_host = urlsplit(settings.newsletter.base_url).hostname or ""
    if is_loopback(public_host) and not is_loopback(settings.smtp.host):
        raise ConfigError(
            f"newsletter.base_url is on {public_host}, so nobody could unsubscribe from mail sent through "
            f"{settings.smtp.host}. Nothing was sent.",
            "Set base_url to the public address.",
        )


class Connection:
    """Sends one mail at a time, and reconnects when needed. `stage` is the step that it last began."""

    def __init__(self, settings: Settings, tls: ssl.SSLContext | None) -> None:
        smtp = settings.smtp
        self._where = f"{smtp.host}:{smtp.port}"
        self._timeout = smtp.timeout.total_seconds()
        self._tokens = smtp.oauth and oauth.tokens(smtp.oauth, smtp.ca_file, "smtp")
        self._client = aiosmtplib.SMTP(
            hostname=smtp.host,
            port=smtp.port,
            username=smtp.username or None,
            password=smtp.password.get_secret_value() if smtp.username and not smtp.oauth else None,
            oauth_token_generator=self._token if smtp.oauth else None,
            use_tls=smtp.security == "tls",
            # Never left to the library, which would sign in without TLS if none were offered.
            start_tls=smtp.security == "starttls",
            tls_context=tls,
            local_hostname=settings.newsletter.sender.domain,
            timeout=self._timeout,
        )
        self.stage = Stage.CONNECT

    @property
    def is_open(self) -> bool:
        return self._client.is_connected

    async def open(self) -> None:
        """Connects, starts TLS and signs in, as configured. Raises SMTPException or OSError."""
        self.stage = Stage.CONNECT
        self._client.close()
        try:
            await self._client.connect()
        except aiosmtplib.SMTPAuthenticationError:
            if self._tokens:
                self._tokens.forget()
            raise
        if self._client.is_ehlo_or_helo_needed:
            try:
                await self._client.ehlo()
            except aiosmtplib.SMTPHeloError:
                await self._client.helo()

    async def close(self) -> None:
        """Says QUIT if it can, and closes. It never raises."""
        if self.is_open:
            with suppress(SMTPException, OSError):
                await self._client.quit(timeout=min(2, self._timeout))
        self._client.close()

    def abort(self) -> None:
        """Drops the connection without a word, which makes the relay discard an unfinished mail."""
        if isinstance(self._client.transport, asyncio.WriteTransport):
            self._client.transport.abort()
        self._client.close()

    async def send(
        self, sender: str, recipient: str, data: bytes, go_on: Callable[[], bool]
    ) -> Outcome | None:
        """Sends one mail and returns how that ended.

        `go_on` is asked just before the body: if it says no, nothing is sent and the result is None.
        """
        reused = self.is_open
        try:
            if not reused:
                await self.open()
            outcome = await self._transact(sender, recipient, data, go_on)
        except (SMTPException, OSError) as error:
            outcome = self.failure(error)
        # Relays hang up on idle or much-used connections, which is no fault.
        if reused and not self.is_open and self.stage is Stage.MAIL:
            return await self.send(sender, recipient, data, go_on)
        return outcome

    async def probe(self, sender: str, recipient: str) -> Outcome:
        """Offers a recipient and then takes that back. The verdict is SENT if the relay would take mail."""
        return await self.send(sender, recipient, b"", lambda: True) or Outcome(Verdict.RETRY, "")

    def failure(self, error: Exception) -> Outcome:
        """Drops the connection, and returns what the error means at the current stage."""
        self.abort()
        cause = f"{error.code} {error.message}" if isinstance(error, SMTPResponseException) else str(error)
        if self.stage is Stage.BODY:
            return Outcome(Verdict.UNCERTAIN, f"No reply after the body, so it may have arrived ({cause})")
        verdict = Verdict.UNAVAILABLE if self.stage in (Stage.CONNECT, Stage.MAIL) else Verdict.FAULT
        return Outcome(verdict, f"{self._where} at {self.stage}: {cause or type(error).__name__}")

    async def _token(self) -> str:
        return await asyncio.to_thread(self._tokens.get) if self._tokens else ""

    async def _transact(
        self, sender: str, recipient: str, data: bytes, go_on: Callable[[], bool]
    ) -> Outcome | None:
        client, options = self._client, b""
        if not recipient.isascii():
            if not client.supports_extension("smtputf8"):
                self.stage = Stage.RCPT
                return Outcome(Verdict.REFUSED, "The relay lacks SMTPUTF8, which this address needs")
            options = b" SMTPUTF8" + (b" BODY=8BITMIME" if client.supports_extension("8bitmime") else b"")
        commands = (
            (Stage.MAIL, f"MAIL FROM:<{sender}>".encode() + options, 2),
            (Stage.RCPT, f"RCPT TO:<{recipient}>".encode(), 2),
            (Stage.DATA, b"DATA", 3),
        )
        # One timer for the three, which costs less than the library's one for each.
        async with asyncio.timeout(self._timeout):
            for self.stage, command, expected in commands if data else commands[:2]:
                reply = await client.execute_command(command, timeout=None)
                if reply.code // 100 != expected:
                    break
        if reply.code // 100 != expected:
            return await self._refused(reply)
        if not data:
            await client.rset()
            return Outcome(Verdict.SENT, reply.message)
        if not go_on():
            self.abort()
            return None
        protocol = client.protocol
        if protocol is None:
            raise aiosmtplib.SMTPServerDisconnected("Connection lost")
        # Our lines already end in CRLF, so one pass over the body is all that it needs.
        protocol.write(data.replace(b"\n.", b"\n..") + b".\r\n")
        self.stage = Stage.BODY
        reply = await protocol.read_response(timeout=self._timeout * _BODY_PATIENCE)
        return Outcome(Verdict.SENT, reply.message) if reply.code // 100 == 2 else await self._refused(reply)

    async def _refused(self, reply: SMTPResponse) -> Outcome:
        verdict, reason = classify(self.stage, reply.code, reply.message), f"{reply.code} {reply.message}"
        if verdict in (Verdict.FAULT, Verdict.UNAVAILABLE):
            self.abort()
            return Outcome(verdict, f"{self._where} at {self.stage}: {reason}")
        try:
            await self._client.rset()
        except (SMTPException, OSError):
            self.abort()
        return Outcome(verdict, reason)
