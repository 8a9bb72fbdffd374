"""Makes the bytes of each mail, rendering the same content only once."""

import asyncio
import os
from collections import OrderedDict
from collections.abc import Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

from notifier.delivery.eligibility import Cleared
from notifier.delivery.smtp import Addresses
from notifier.digests.compose import Content
from notifier.domain.links import SAMPLE_TOKENS
from notifier.mail.kinds import KINDS
from notifier.mail.mime import Header, Message, assemble
from notifier.mail.render import Rendered
from notifier.outbox.leases import Due
from notifier.providers import PROVIDERS
from notifier.site import Site

# About 40 MB of ordinary mails.
_REMEMBERED = 4000


class Envelope(NamedTuple):
    """A mail as SMTP takes it. `signature` is the header that goes before `unsigned`, once it is made."""

    addresses: Addresses
    unsigned: bytes
    signature: Future[Header] | None

    async def data(self) -> bytes:
        if self.signature is None:
            return self.unsigned
        name, value = (
            self.signature.result() if self.signature.done() else await asyncio.wrap_future(self.signature)
        )
        return f"{name}: {value}\r\n".encode() + self.unsigned


class MessageBuilder:
    """Renders and encodes each distinct content once, then adds one reader's headers, links and signature."""

    def __init__(self, site: Site) -> None:
        # Loaded now, so that a bad logo or catalogue stops the start and no mail.
        self._site, self._templates = site, site.templates
        self._signer = None
        if site.settings.dkim:
            from notifier.delivery.dkim_keys import load_signer  # slow to import

            self._signer = load_signer(site.settings.dkim)
        self._messages: OrderedDict[Hashable, Message] = OrderedDict()

    def forget(self) -> None:
        """Drops what was rendered, so that an edited template takes effect."""
        self._messages.clear()

    def envelope(self, due: Due, cleared: Cleared) -> Envelope:
        """The bytes of one delivery. Raises TemplateError if the mail cannot be made."""
        site, message = self._site, self._message(cleared.content)
        sender = site.settings.newsletter.sender.address
        if return_path := site.settings.bounces.return_path:
            sender = return_path.address.replace("@", f"+{site.keys.return_tag(due.token)}@")
        headers = message.headers(due.recipient, due.token, cleared.tokens, now := site.clock())
        body = message.body(cleared.tokens)
        signature = _signing_threads().submit(self._signer.sign, headers, body, now) if self._signer else None
        return Envelope(Addresses(sender, due.recipient), assemble(headers, body), signature)

    def _message(self, content: Content) -> Message:
        message = self._messages.get(content.key)
        if message is None:
            rendered = self._templates.render(content.kind, content.context)
            message = self._messages[content.key] = _encoded(self._site, rendered)
            if len(self._messages) > _REMEMBERED:
                self._messages.popitem(last=False)
        return message


def preview_bytes(site: Site, rendered: Rendered) -> bytes:
    """The whole mail as an .eml file: unsigned, and with links that belong to nobody."""
    message = _encoded(site, rendered)
    headers = message.headers("reader@example.org", "preview", SAMPLE_TOKENS, site.clock())
    return assemble(headers, message.body(SAMPLE_TOKENS))


@cache
def _signing_threads() -> ThreadPoolExecutor:
    """RSA takes longer than all the rest.

    It needs no interpreter lock, and so runs on every core meanwhile.
    """
    return ThreadPoolExecutor(os.cpu_count(), "signing")


def _encoded(site: Site, rendered: Rendered) -> Message:
    smtp = site.settings.smtp
    extra = PROVIDERS[smtp.provider].headers(smtp, list_mail=KINDS[rendered.kind].list_mail)
    return Message(rendered, site.settings, site.links, extra)
