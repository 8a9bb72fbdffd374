"""Makes the bytes of each mail, rendering the same content only once."""

import asyncio
import os
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from typing import NamedTuple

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


class _Prepared(NamedTuple):
    unsigned: bytes
    # The signature that is being made for it, or None without DKIM.
    signature: Future[Header] | None


class Envelope:
    """A mail as SMTP takes it. Its bytes are made by `prepare`, or else when they are needed."""

    def __init__(self, addresses: Addresses, make: Callable[[], _Prepared]) -> None:
        self.addresses = addresses
        self._make = make
        self._prepared: _Prepared | None = None

    def prepare(self) -> _Prepared:
        """Returns the unsigned mail and its coming signature. Only the first call makes them."""
        if self._prepared is None:
            self._prepared = self._make()
        return self._prepared

    async def data(self) -> bytes:
        """Returns the bytes that follow DATA, once they are signed."""
        unsigned, signature = self.prepare()
        if signature is None:
            return unsigned
        if not signature.done():
            await asyncio.wrap_future(signature)
        name, value = signature.result()
        return f"{name}: {value}\r\n".encode() + unsigned


class MessageBuilder:
    """Renders and encodes each distinct content once, then adds one reader's headers, links and signature."""

    def __init__(self, site: Site) -> None:
        self._site = site
        # Loaded now, so that a bad logo or translation stops the start and no mail.
        self._templates = site.templates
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
        """Returns one delivery as SMTP takes it. Raises TemplateError if the mail cannot be made."""
        message = self._message(tx, cleared.content)
        addresses = Addresses(self._return_path(due), due.recipient)
        return Envelope(addresses, partial(self._prepare, message, due, cleared))

    def _return_path(self, due: Due) -> str:
        """Returns where bounces go: `bounces.return_path` with this mail's tag, or else the sender."""
        settings = self._site.settings
        if not settings.bounces.return_path:
            return settings.newsletter.sender.address
        tag = self._site.keys.return_tag(due.token)
        return settings.bounces.return_path.address.replace("@", f"+{tag}@")

    def _prepare(self, message: Message, due: Due, cleared: Cleared) -> _Prepared:
        tokens = cleared.tokens()
        now = self._site.clock()
        headers = message.headers(due.recipient, due.token, tokens, now)
        body = message.body(tokens)
        if self._is_marking:
            headers += self._provider.marked(self._site.keys.return_tag(due.token))
        signature = None
        if self._signer:
            signature = _signing_threads().submit(self._signer.sign, headers, body, now)
        unsigned = as_data(assemble(headers, body), has_leading_dots=message.has_leading_dots)
        return _Prepared(unsigned, signature)

    def _message(self, tx: Tx, content: Content) -> Message:
        """Returns the content as an encoded message, which all its readers share."""
        message = self._messages.get(content.key)
        if message is not None:
            return message
        rendered = self._templates.render(content.kind, content.context, partial(self._image, tx))
        message = _encoded(self._site, rendered, is_test=bool(content.context.get("test")))
        self._messages[content.key] = message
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
    """Returns the whole mail as an .eml file: unsigned, and with links that belong to nobody."""
    message = _encoded(site, rendered, is_test=True)
    headers = message.headers("reader@example.org", "preview", SAMPLE_TOKENS, site.clock())
    headers += PROVIDERS[site.settings.smtp.provider].marked("preview")
    return assemble(headers, message.body(SAMPLE_TOKENS))


@cache
def _signing_threads() -> ThreadPoolExecutor:
    """Returns a thread for each core. RSA takes longer than all the rest, but needs no interpreter lock."""
    return ThreadPoolExecutor(os.cpu_count(), "signing")


def _encoded(site: Site, rendered: Rendered, *, is_test: bool) -> Message:
    smtp = site.settings.smtp
    extra = PROVIDERS[smtp.provider].headers(smtp, list_mail=KINDS[rendered.kind].list_mail)
    if is_test:
        extra.append(_summary(rendered))
    return Message(rendered, site.settings, site.links, extra)


def _summary(rendered: Rendered) -> Header:
    """Returns the header with which `doctor --received` compares a test mail that has arrived."""
    text = SLOT.sub(SAMPLE_TOKEN, rendered.text)
    html = SLOT.sub(SAMPLE_TOKEN, rendered.html)
    return Summary.of(MailContents.of(text=text, html=html)).as_header()
