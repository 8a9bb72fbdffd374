"""One connection to the relay. Every reply is matched with its command, so we know where a failure came."""

import asyncio
import ssl
from contextlib import suppress
from functools import partial
from typing import NamedTuple, cast
from urllib.parse import urlsplit

import aiosmtplib
from aiosmtplib import SMTPException, SMTPResponseException

from notifier.config import Settings
from notifier.config.setting_types import is_loopback
from notifier.core.errors import ConfigError
from notifier.core.relay.smtp_replies import CLOSING, Stage, Verdict, classify
from notifier.delivery.sending.smtp_line import Reply, SmtpLine
from notifier.mail import oauth

# A relay may check a whole message before it answers, and giving up early risks a repeat.
_BODY_PATIENCE = 10
_ENVELOPE = ((Stage.MAIL, 2), (Stage.RCPT, 2), (Stage.DATA, 3))


class Addresses(NamedTuple):
    """The return path and the recipient of one mail."""

    sender: str
    recipient: str


class Outcome(NamedTuple):
    """How one attempt ended, with the relay's words."""

    verdict: Verdict
    reason: str
    timed_out: bool = False


def check_links_can_work(settings: Settings) -> None:
    """Raises ConfigError if mail would leave this machine with links that work only on it."""
    public_host = urlsplit(settings.newsletter.base_url).hostname or ""
    if is_loopback(public_host) and not is_loopback(settings.smtp.host):
        raise ConfigError(
            f"newsletter.base_url is on {public_host}, so nobody could unsubscribe from mail sent through "
            f"{settings.smtp.host}. Nothing was sent.",
            "Set base_url to the public address.",
        )


def as_data(mail: bytes, *, has_leading_dots: bool) -> bytes:
    """A mail whose lines end in CRLF, as it follows DATA: with leading dots doubled, and a last dot."""
    return (mail.replace(b"\n.", b"\n..") if has_leading_dots else mail) + b".\r\n"


class Connection:
    """Sends one mail after another, and reconnects when needed. `stage` is the step that it last began.

    A mail is an `offer` and then `send_body`. With PIPELINING (RFC 2920), a body and the next mail's offer go
    in one write, so that a mail takes one round trip.
    """

    def __init__(self, settings: Settings, tls: ssl.SSLContext | None) -> None:
        smtp = settings.smtp
        self._where = f"{smtp.host}:{smtp.port}"
        self._timeout, self._may_pipeline = smtp.timeout.total_seconds(), smtp.pipelining
        self._tokens = smtp.oauth and oauth.tokens(smtp.oauth, smtp.ca_file, "smtp")
        self._new_client = partial(
            aiosmtplib.SMTP,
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
        self._line: SmtpLine | None = None
        self._for_utf8: bytes | None = None
        # The next mail's commands went with the last body, and their replies are still to be read.
        self._offered = False
        # If a transaction was left unfinished: how many of its replies are still to be read.
        self._unread: int | None = None
        self.pipelines = False
        self.stage = Stage.CONNECT

    @property
    def is_open(self) -> bool:
        return self._line is not None and self._line.is_open

    async def open(self) -> SmtpLine:
        """Connects, starts TLS and signs in, as configured. Raises SMTPException or OSError."""
        self.abort()
        self.stage, client = Stage.CONNECT, self._new_client()
        try:
            await client.connect()
            if client.is_ehlo_or_helo_needed:
                try:
                    await client.ehlo()
                except aiosmtplib.SMTPHeloError:
                    await client.helo()
            if not client.is_connected:
                raise aiosmtplib.SMTPServerDisconnected("Connection lost")
        except BaseException as error:
            client.close()
            if self._tokens and isinstance(error, aiosmtplib.SMTPAuthenticationError):
                self._tokens.forget()
            raise
        self.pipelines = self._may_pipeline and client.supports_extension("pipelining")
        options = b" SMTPUTF8" + b" BODY=8BITMIME" * client.supports_extension("8bitmime")
        self._for_utf8 = options if client.supports_extension("smtputf8") else None
        self._line = SmtpLine(cast(asyncio.Transport, client.transport))
        return self._line

    async def close(self) -> None:
        """Says QUIT if it can, and closes. It never raises."""
        await self._reset()
        if self._line and self._line.is_quiet and not self._offered:
            self._line.write(b"QUIT\r\n")
            with suppress(OSError):
                await self._line.reply(min(2, self._timeout))
        self.abort()

    def abort(self) -> None:
        """Drops the connection without a word, which makes the relay discard an unfinished mail.

        After a 354 this is the only way back: anything else would deliver an empty mail.
        """
        if self._line:
            self._line.abort()
        self._line, self._offered, self._unread = None, False, None

    async def offer(self, addresses: Addresses) -> Outcome | None:
        """Gives the envelope. Returns None once the relay waits for the body, or else why it will not."""
        await self._reset()
        line = self._line if self._line and (self._offered or self._line.is_quiet) else None
        try:
            # A new connection goes a command at a time, so that a dropped line shows which one did it.
            together = line is not None and self.pipelines
            outcome = await self._offer(line or await self.open(), addresses, together=together)
        except (SMTPException, OSError) as error:
            outcome = self.failure(error)
        # Relays hang up on idle or much-used connections, which is no fault.
        if outcome and line and not (self.is_open or outcome.timed_out) and self.stage is Stage.MAIL:
            return await self.offer(addresses)
        return outcome

    async def send_body(self, data: bytes, following: Addresses | None = None) -> Outcome:
        """Completes the mail that was offered, with `data` from `as_data`.

        If `following` is given, it must be offered next, or else aborted.
        """
        line = self._line
        # What the relay says before the body must not be taken for its answer to that.
        if not (line and line.is_quiet):
            self.abort()
            return Outcome(
                Verdict.UNAVAILABLE, f"{self._where} at {self.stage}: it did not wait for the body"
            )
        commands = self._commands(following) if following and self.pipelines else None
        line.write(b"".join([data, *(commands or ())]))
        self.stage, self._offered = Stage.BODY, commands is not None
        try:
            reply = await line.reply(self._timeout * _BODY_PATIENCE)
        except OSError as error:
            return self.failure(error)
        return Outcome(Verdict.SENT, reply.message) if reply.code // 100 == 2 else self._refused(reply)

    def failure(self, error: Exception) -> Outcome:
        """Drops the connection, and returns what the error means at the current stage."""
        self.abort()
        cause = f"{error.code} {error.message}" if isinstance(error, SMTPResponseException) else str(error)
        timed_out = isinstance(error, TimeoutError)
        if self.stage is Stage.BODY:
            reason = f"No reply after the body, so it may have arrived ({cause})"
            return Outcome(Verdict.UNCERTAIN, reason, timed_out)
        verdict = Verdict.UNAVAILABLE if self.stage in (Stage.CONNECT, Stage.MAIL) else Verdict.NO_REPLY
        return Outcome(verdict, f"{self._where} at {self.stage}: {cause or type(error).__name__}", timed_out)

    async def _token(self) -> str:
        return await asyncio.to_thread(self._tokens.get) if self._tokens else ""

    def _commands(self, addresses: Addresses) -> tuple[bytes, bytes, bytes] | None:
        """None if the relay cannot take this recipient."""
        options = b"" if addresses.recipient.isascii() else self._for_utf8
        if options is None or not "".join(addresses).isprintable():
            return None
        mail, rcpt = (
            f"MAIL FROM:<{addresses.sender}>".encode(),
            f"RCPT TO:<{addresses.recipient}>\r\n".encode(),
        )
        return mail + options + b"\r\n", rcpt, b"DATA\r\n"

    async def _offer(self, line: SmtpLine, addresses: Addresses, *, together: bool) -> Outcome | None:
        commands = None if self._offered else self._commands(addresses)
        if not (self._offered or commands):
            self.stage = Stage.RCPT
            return Outcome(Verdict.IMPOSSIBLE, "The relay lacks SMTPUTF8, which this address needs")
        self._offered = False
        if commands and together:
            line.write(b"".join(commands))
        for at, (self.stage, expected) in enumerate(_ENVELOPE):
            if commands and not together:
                line.write(commands[at])
            reply = await line.reply(self._timeout)
            if reply.code // 100 != expected:
                self._unread = (len(_ENVELOPE) - 1 - at) * together
                return self._refused(reply)
        return None

    def _refused(self, reply: Reply) -> Outcome:
        verdict, reason = classify(self.stage, reply.code, reply.message), f"{reply.code} {reply.message}"
        if verdict is Verdict.UNAVAILABLE:
            self.abort()
            return Outcome(verdict, f"{self._where} at {self.stage}: {reason}")
        if reply.code == CLOSING:
            self.abort()
        return Outcome(verdict, reason)

    async def _reset(self) -> None:
        """Ends an unfinished transaction, or else drops the line.

        It is put off until the line is needed, so that a refusal is recorded as soon as it has come.
        """
        line, unread, self._unread = self._line, self._unread, None
        if line is None or unread is None:
            return
        with suppress(OSError):
            codes = [(await line.reply(self._timeout)).code for _ in range(unread)]
            # Some relays ask for a body although they have refused its recipient.
            if all(code >= 400 for code in codes):
                line.write(b"RSET\r\n")
                if (await line.reply(self._timeout)).code // 100 == 2:
                    return
        self.abort()
