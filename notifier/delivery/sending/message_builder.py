"""Makes the bytes of each mail, rendering the same content only once."""

import asyncio
import os
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial

from notifier.core.links import SAMPLE_TOKEN, SAMPLE_TOKENS
from notifier.delivery.providers import PROVIDERS, WITH_HOOKS
from notifier.delivery.sending.eligibility import Cleared
from notifier.delivery.sending.smtp_connection import Addresses, as_data
from notifier.digests import stored_images
from notifier.digests.content.compose import Content
from notifier.mail.content_summary import MailContents, Summary
from notifier.mail.images import Image
from notifier.mail.mail_kinds import KINDS
from notifier.mail.mime import Header, Message, assemble
from notifier.mail.render import SLOT, Rendered
from notifier.site import Site
from notifier.store.outbox.leases import Due
from notifier.store.transaction import Tx

# About 40 MB of ordinary mails.
_REMEMBERED = 4000


class Envelope:
    """A mail as SMTP takes it. Its bytes are made by `prepare`, or else when they are needed."""

    def __init__(self, addresses: Addresses, make: Callable[[], tuple[bytes, Future[Header] | None]]) -> None:
        self.addresses, self._make = addresses, make
        self._made: tuple[bytes, Future[Header] | None] | None = None

    def prepare(self) -> tuple[bytes, Future[Header] | None]:
        """The unsigned mail, and the signature that is being made for it."""
        self._made = self._made or self._make()
        return self._made

    async def data(self) -> bytes:
        unsigned, signature = self.prepare()
        if signature is None:
            return unsigned
        name, value = signature.result() if signature.done() else await asyncio.wrap_future(signature)
        return f"{name}: {value}\r\n".encode() + unsigned


class MessageBuilder:
    """Renders and encodes each distinct content once, then adds one reader's headers, links and signature."""

    def __init__(self, site: Site) -> None:
        # Loaded now, so that a bad logo or translation stops the start and no mail.
        self._site, self._templates = site, site.templates
        self._provider = PROVIDERS[site.settings.smtp.provider]
        self._is_marking = site.settings.smtp.provider in WITH_HOOKS
        self._signer = None
        if site.settings.dkim:
            from notifier.delivery.sending.dkim_keys import load_signer  # slow to import

            self._signer = load_signer(site.settings.dkim)
        self._messages: OrderedDict[Hashable, Message] = OrderedDict()
        self._images: dict[str, Image] = {}

    def forget(self) -> None:
        """Drops what was rendered, so that an edited template takes effect."""
        self._messages.clear()
        self._images.clear()

    def envelope(self, tx: Tx, due: Due, cleared: Cleared) -> Envelope:
        """The bytes of one delivery. Raises TemplateError if the mail cannot be made."""
        site, message = self._site, self._message(tx, cleared.content)
        sender = site.settings.newsletter.sender.address
        if return_path := site.settings.bounces.return_path:
            sender = return_path.address.replace("@", f"+{site.keys.return_tag(due.token)}@")
        return Envelope(Addresses(sender, due.recipient), partial(self._bytes, message, due, cleared))

    def _bytes(self, message: Message, due: Due, cleared: Cleared) -> tuple[bytes, Future[Header] | None]:
        tokens, now = cleared.tokens(), self._site.clock()
        headers, body = message.headers(due.recipient, due.token, tokens, now), message.body(tokens)
        if self._is_marking:
            headers += self._provider.marked(self._site.keys.return_tag(due.token))
        signature = _signing_threads().submit(self._signer.sign, headers, body, now) if self._signer else None
        return as_data(assemble(headers, body), has_leading_dots=message.has_leading_dots), signature

    def _message(self, tx: Tx, content: Content) -> Message:
        message = self._messages.get(content.key)
        if message is None:
            rendered = self._templates.render(content.kind, content.context, partial(self._image, tx))
            is_test = bool(content.context.get("test"))
            message = self._messages[content.key] = _encoded(self._site, rendered, is_test=is_test)
            if len(self._messages) > _REMEMBERED:
                self._messages.popitem(last=False)
        return message

    def _image(self, tx: Tx, name: str) -> Image | None:
        """Returns one copy of each image, which all the mails that show it share."""
        image = self._images.get(name) or stored_images.find(tx, name)
        if image:
            self._images[name] = image
        return image


def preview_bytes(site: Site, rendered: Rendered) -> bytes:
    """The whole mail as an .eml file: unsigned, and with links that belong to nobody."""
    message = _encoded(site, rendered, is_test=True)
    headers = message.headers("reader@example.org", "preview", SAMPLE_TOKENS, site.clock())
    headers += PROVIDERS[site.settings.smtp.provider].marked("preview")
    return assemble(headers, message.body(SAMPLE_TOKENS))


@cache
def _signing_threads() -> ThreadPoolExecutor:
    """RSA takes longer than all the rest, but needs no interpreter lock, so it runs on every core."""
    return ThreadPoolExecutor(os.cpu_count(), "signing")


def _encoded(site: Site, rendered: Rendered, *, is_test: bool) -> Message:
    smtp = site.settings.smtp
    extra = PROVIDERS[smtp.provider].headers(smtp, list_mail=KINDS[rendered.kind].list_mail)
    if is_test:
        extra.append(_summary(rendered))
    return Message(rendered, site.settings, site.links, extra)


def _summary(rendered: Rendered) -> Header:
    """Returns the header with which `doctor --received` compares a test mail that has arrived."""
    text, html = SLOT.sub(SAMPLE_TOKEN, rendered.text), SLOT.sub(SAMPLE_TOKEN, rendered.html)
    return Summary.of(MailContents.of(text=text, html=html)).as_header()
