"""A real SMTP server that can be told to misbehave."""

import asyncio
import inspect
import threading

from notifier.ops.demo.inbox import Inbox

DROP = "drop"
STALL = "stall"


class Relay(Inbox):
    """Each `on_…` hook takes the address. It returns a reply, DROP, STALL, or None to accept."""

    def __init__(self):
        super().__init__()
        self.on_mail = self.on_rcpt = self.on_data = self.after_data = lambda address: None
        self.on_refusal = lambda: None
        self.tried, self.pipelining = [], True
        self.peers = set()

    def recipients(self):
        return sorted(mail.recipient for mail in self.mails)

    async def handle_EHLO(self, server, session, envelope, hostname, replies):  # noqa: N802
        session.host_name = hostname
        return [replies[0], *["250-PIPELINING"] * self.pipelining, *replies[1:]]

    async def handle_MAIL(self, server, session, envelope, address, options):  # noqa: N802
        self.peers.add(session.peer)
        if reply := await self._ask(self.on_mail, address, server):
            return reply
        envelope.mail_from = address
        envelope.mail_options.extend(options)
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        self.tried.append(address)
        if reply := await self._ask(self.on_rcpt, address, server):
            return reply
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if reply := await self._ask(self.on_data, envelope.rcpt_tos[0], server):
            return reply
        await super().handle_DATA(server, session, envelope)
        return await self._ask(self.after_data, envelope.rcpt_tos[0], server) or "250 OK"

    async def _ask(self, hook, address, server):
        reply = hook(address)
        if inspect.isawaitable(reply):
            reply = await reply
        if reply and reply[0] in "45":
            self.on_refusal()
        if reply == DROP:
            server.transport.abort()
        if reply in (DROP, STALL):
            await asyncio.Event().wait()
        return reply


class Barrier:
    """A hook that keeps every caller waiting until it is opened."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    async def __call__(self, address):
        self.reached.set()
        await asyncio.to_thread(self.opened.wait, 60)


class Limit:
    """A hook that takes so many mails a second, in bursts of as many, and answers the rest with `reply`."""

    def __init__(self, clock, per_second, reply):
        self.clock, self.per_second, self.reply = clock, per_second, reply
        self.empty_at, self.refusals = 0, 0

    def __call__(self, address):
        now = self.clock().timestamp()
        empty_at = max(self.empty_at, now - 1) + 1 / self.per_second
        if empty_at > now + 1e-4:
            self.refusals += 1
            return self.reply
        self.empty_at = empty_at
        return None


def once(reply):
    replies = [reply]
    return lambda address: replies.pop() if replies else None
