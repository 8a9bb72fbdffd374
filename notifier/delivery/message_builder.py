"""Makes the bytes of each mail, rendering the same content only once."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable
from typing import NamedTuple

from notifier.delivery.eligibility import Cleared
from notifier.digests.compose import Content
from notifier.mail.mime import Message, assemble
from notifier.outbox.leases import Due
from notifier.site import Site

# About 40 MB of ordinary mails.
_REMEMBERED = 4000


class Envelope(NamedTuple):
    sender: str
    recipient: str
    data: bytes


class Press:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._signer = None
        if site.settings.dkim:
            from notifier.delivery.dkim_keys import load_signer  # slow to import

            self._signer = load_signer(site.settings.dkim)
        self._messages: OrderedDict[Hashable, Message] = OrderedDict()

    def forget(self) -> None:
        """So that an edited template takes effect."""
        self._messages.clear()

    async def envelope(self, due: Due, cleared: Cleared) -> Envelope:
        """Raises TemplateError if the mail cannot be made."""
        site, message = self._site, self._message(cleared.content)
        sender = site.settings.newsletter.sender.address
        if return_path := site.settings.bounces.return_path:
            sender = return_path.address.replace("@", f"+{site.keys.return_tag(due.token)}@")
        headers = message.headers(due.recipient, due.token, cleared.tokens, now := site.clock())
        body = message.body(cleared.tokens)
        if self._signer:
            # RSA takes longer than all the rest, and runs on other cores meanwhile.
            headers.insert(
                0,
                await asyncio.get_running_loop().run_in_executor(None, self._signer.sign, headers, body, now),
            )
        return Envelope(sender, due.recipient, assemble(headers, body))

    def _message(self, content: Content) -> Message:
        message = self._messages.get(content.key)
        if message is None:
            rendered = self._site.templates.render(content.kind, content.context)
            message = self._messages[content.key] = Message(rendered, self._site.settings, self._site.links)
            if len(self._messages) > _REMEMBERED:
                self._messages.popitem(last=False)
        return message
