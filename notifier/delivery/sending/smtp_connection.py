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
from notifier.delivery import oauth
from notifier.delivery.sending.smtp_line import Reply, SmtpLine

# A relay may check a whole message before it answers, and giving up early risks a repeat.
_BODY_PATIENCE = 10
# Each command of the envelope, with the first digit of the reply that accepts it.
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
    """Returns a mail whose lines end in CRLF as it follows DATA: leading dots doubled, and a last dot."""
    if has_leading_dots:
        mail = mail.replace(b"\n.", b"\n..")
    return mail + b".\r\n"


class Connection:
    """Sends one mail after another, and reconnects when needed. `stage` is the step that it last began.

    A mail is an `offer` and then `send_body`. With PIPELINING (RFC 2920), a body and the next mail's offer go
    in one write, so that a mail takes one round trip.
    """

    def __init__(self, settings: Settings, tls: ssl.SSLContext | None) -> None:
        smtp = settings.smtp
        self._where = f"{smtp.host}:{smtp.port}"
        self._timeout = smtp.timeout.total_seconds()
        self._may_pipeline = smtp.pipelining
        self._tokens = None
        password = None
        if smtp.oauth:
            self._tokens = oauth.tokens(smtp.oauth, smtp.ca_file, "smtp")
        elif smtp.username:
            password = smtp.password.get_secret_value()
        self._new_client = partial(
            aiosmtplib.SMTP,
            hostname=smtp.host,
            port=smtp.port,
            username=smtp.username or None,
            password=password,
            oauth_token_generator=self._token if smtp.oauth else None,
            use_tls=smtp.security == "tls",
            # Never left to the library, which would sign in without TLS if none were offered.
            start_tls=smtp.security == "starttls",
            tls_context=tls,
            local_hostname=settings.newsletter.sender.domain,
            timeout=self._timeout,
        )
        self._line: SmtpLine | None = None
        # What MAIL FROM must add for an address that is not ASCII. None if the relay takes no such address.
        self._utf8_options: bytes | None = None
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
        self.stage = Stage.CONNECT
        client = self._new_client()
        try:
            await _connect_and_greet(client)
        except BaseException as error:
            client.close()
            if self._tokens and isinstance(error, aiosmtplib.SMTPAuthenticationError):
                self._tokens.forget()
            raise
        self.pipelines = self._may_pipeline and client.supports_extension("pipelining")
        self._utf8_options = _utf8_options(client)
        self._line = SmtpLine(cast(asyncio.Transport, client.transport))
        return self._line

    async def close(self) -> None:
        """Says QUIT if it can, and closes. It never raises."""
        await self._reset()
        line = self._quiet_line()
        if line and not self._offered:
            line.write(b"QUIT\r\n")
            with suppress(OSError):
                await line.reply(min(2, self._timeout))
        self.abort()

    def abort(self) -> None:
        """Drops the connection without a word, which makes the relay discard an unfinished mail.

        After a 354 this is the only way back: anything else would deliver an empty mail.
        """
        if self._line:
            self._line.abort()
        self._line = None
        self._offered = False
        self._unread = None

    async def offer(self, addresses: Addresses) -> Outcome | None:
        """Gives the envelope. Returns None once the relay waits for the body, or else why it will not."""
        await self._reset()
        kept_line = self._line if self._offered else self._quiet_line()
        try:
            if kept_line:
                refusal = await self._offer(kept_line, addresses, together=self.pipelines)
            else:
                # A new connection goes a command at a time, so that a dropped line shows which one did it.
                refusal = await self._offer(await self.open(), addresses, together=False)
        except (SMTPException, OSError) as error:
            refusal = self.failure(error)
        if refusal is None:
            return None
        # Relays hang up on idle or much-used connections, which is no fault.
        if kept_line and self._hung_up_at_once(refusal):
            return await self.offer(addresses)
        return refusal

    async def send_body(self, data: bytes, following: Addresses | None = None) -> Outcome:
        """Completes the mail that was offered, with `data` from `as_data`.

        If `following` is given, it must be offered next, or else aborted.
        """
        line = self._quiet_line()
        # What the relay says before the body must not be taken for its answer to that.
        if line is None:
            self.abort()
            return Outcome(Verdict.UNAVAILABLE, self._at_this_stage("it did not wait for the body"))
        next_commands: tuple[bytes, ...] = ()
        if following and self.pipelines:
            next_commands = self._commands(following)
        line.write(b"".join([data, *next_commands]))
        self.stage = Stage.BODY
        self._offered = bool(next_commands)
        try:
            reply = await line.reply(self._timeout * _BODY_PATIENCE)
        except OSError as error:
            return self.failure(error)
        if reply.code // 100 != 2:
            return self._refused(reply)
        return Outcome(Verdict.SENT, reply.message)

    def failure(self, error: Exception) -> Outcome:
        """Drops the connection, and returns what the error means at the current stage."""
        self.abort()
        cause = str(error)
        if isinstance(error, SMTPResponseException):
            cause = f"{error.code} {error.message}"
        timed_out = isinstance(error, TimeoutError)
        if self.stage is Stage.BODY:
            reason = f"No reply after the body, so it may have arrived ({cause})"
            return Outcome(Verdict.UNCERTAIN, reason, timed_out)
        reason = self._at_this_stage(cause or type(error).__name__)
        if self.stage in (Stage.CONNECT, Stage.MAIL):
            return Outcome(Verdict.UNAVAILABLE, reason, timed_out)
        return Outcome(Verdict.NO_REPLY, reason, timed_out)

    def _quiet_line(self) -> SmtpLine | None:
        """Returns the line, or None if it is closed or the relay has said something that is unread."""
        if self._line and self._line.is_quiet:
            return self._line
        return None

    def _hung_up_at_once(self, refusal: Outcome) -> bool:
        """Returns whether the line closed at a mail's first command, and not because we stopped waiting."""
        if self.is_open or refusal.timed_out:
            return False
        return self.stage is Stage.MAIL

    def _at_this_stage(self, cause: str) -> str:
        return f"{self._where} at {self.stage}: {cause}"

    async def _token(self) -> str:
        if not self._tokens:
            return ""
        return await asyncio.to_thread(self._tokens.get)

    def _commands(self, addresses: Addresses) -> tuple[bytes, ...]:
        """Returns the commands of the envelope, or none if the relay cannot take these addresses."""
        if not "".join(addresses).isprintable():
            return ()
        mail = f"MAIL FROM:<{addresses.sender}>".encode()
        if not addresses.recipient.isascii():
            if self._utf8_options is None:
                return ()
            mail += self._utf8_options
        return mail + b"\r\n", f"RCPT TO:<{addresses.recipient}>\r\n".encode(), b"DATA\r\n"

    async def _offer(self, line: SmtpLine, addresses: Addresses, *, together: bool) -> Outcome | None:
        """Writes the envelope, unless it went with the last body. Returns the first refusal, or None."""
        unwritten: tuple[bytes, ...] = ()
        if not self._offered:
            unwritten = self._commands(addresses)
            if not unwritten:
                self.stage = Stage.RCPT
                return Outcome(Verdict.IMPOSSIBLE, "The relay lacks SMTPUTF8, which this address needs")
        self._offered = False
        if unwritten and together:
            line.write(b"".join(unwritten))
            unwritten = ()
        for step, (stage, expected) in enumerate(_ENVELOPE):
            self.stage = stage
            if unwritten:
                line.write(unwritten[step])
            reply = await line.reply(self._timeout)
            if reply.code // 100 != expected:
                later_steps = len(_ENVELOPE) - 1 - step
                self._unread = later_steps if together else 0
                return self._refused(reply)
        return None

    def _refused(self, reply: Reply) -> Outcome:
        verdict = classify(self.stage, reply.code, reply.message)
        reason = f"{reply.code} {reply.message}"
        if verdict is Verdict.UNAVAILABLE:
            self.abort()
            return Outcome(verdict, self._at_this_stage(reason))
        if reply.code == CLOSING:
            self.abort()
        return Outcome(verdict, reason)

    async def _reset(self) -> None:
        """Ends an unfinished transaction, or else drops the line.

        It is put off until the line is needed, so that a refusal is recorded as soon as it has come.
        """
        line, unread = self._line, self._unread
        self._unread = None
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


async def _connect_and_greet(client: aiosmtplib.SMTP) -> None:
    await client.connect()
    if client.is_ehlo_or_helo_needed:
        try:
            await client.ehlo()
        except aiosmtplib.SMTPHeloError:
            await client.helo()
    if not client.is_connected:
        raise aiosmtplib.SMTPServerDisconnected("Connection lost")


def _utf8_options(client: aiosmtplib.SMTP) -> bytes | None:
    if not client.supports_extension("smtputf8"):
        return None
    if client.supports_extension("8bitmime"):
        return b" SMTPUTF8 BODY=8BITMIME"
    return b" SMTPUTF8"
