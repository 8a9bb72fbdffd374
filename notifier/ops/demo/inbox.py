"""The demo's inbox: what its SMTP server received, and the pages to read it."""

import email.policy
import re
import threading
from base64 import b64encode
from dataclasses import dataclass
from email import message_from_bytes
from email.message import EmailMessage
from functools import cached_property
from typing import Any

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.core.errors import NotifierError
from notifier.web.pages import ThePages, mail_in_a_frame
from notifier.web.request_parts import whole_number


@dataclass(frozen=True)
class Mail:
    """One mail as the SMTP server received it."""

    sender: str
    recipient: str
    raw: bytes

    @cached_property
    def message(self) -> EmailMessage:
        return message_from_bytes(self.raw, policy=email.policy.default)

    @property
    def subject(self) -> str:
        return str(self.message["Subject"])

    @property
    def text(self) -> str:
        return self._part("plain")

    @property
    def html(self) -> str:
        return self._part("html")

    @property
    def html_with_images(self) -> str:
        """The HTML with each related image put inside it, as a mail client would show it."""
        html = self.html
        for part in self.message.walk():
            if not part["Content-ID"]:
                continue
            content_id = part["Content-ID"].strip("<>")
            encoded = b64encode(part.get_content()).decode()
            html = html.replace(f"cid:{content_id}", f"data:{part.get_content_type()};base64,{encoded}")
        return html

    def link(self, route: str) -> str:
        """Returns the reader's own link for a route: "confirm", "manage" or "unsubscribe"."""
        return str(re.findall(rf"http\S+/{route}/[\w-]+", self.text)[-1])

    def _part(self, subtype: str) -> str:
        part = self.message.get_body((subtype,))
        if not part:
            return ""
        return str(part.get_content()).replace("\r\n", "\n")


class Inbox:
    """An aiosmtpd handler that accepts every mail and keeps it in memory."""

    def __init__(self) -> None:
        self.mails: list[Mail] = []
        self._arrival = threading.Condition()

    async def handle_DATA(self, _server: object, _session: object, envelope: Any) -> str:  # noqa: N802
        with self._arrival:
            self.mails += [
                Mail(envelope.mail_from, to, envelope.original_content) for to in envelope.rcpt_tos
            ]
            self._arrival.notify_all()
        return "250 OK"

    def to(self, recipient: str) -> list[Mail]:
        return [mail for mail in self.mails if mail.recipient == recipient]

    def wait_for(self, recipient: str, number: int = 1, seconds: float = 30) -> Mail:
        """Waits until that many mails have come for `recipient`, and returns the last of them.

        Raises NotifierError if they do not come in time.
        """
        with self._arrival:
            if not self._arrival.wait_for(lambda: len(self.to(recipient)) >= number, seconds):
                raise NotifierError(f"No mail came for {recipient} in {seconds} seconds.", "Try again.")
        return self.to(recipient)[number - 1]


def routes(inbox: Inbox) -> APIRouter:
    """Returns the pages that show the inbox."""
    router = APIRouter(prefix="/inbox")

    def numbered(number: str) -> Mail:
        if not 0 < whole_number(number) <= len(inbox.mails):
            raise HTTPException(404)
        return inbox.mails[int(number) - 1]

    @router.get("")
    def everything(pages: ThePages) -> Response:
        newest_first = list(enumerate(inbox.mails, 1))[::-1]
        return pages.show("demo/inbox", mails=newest_first[:200])

    @router.get("/{number}")
    def one(number: str, pages: ThePages) -> Response:
        return pages.show("demo/mail", number=number, mail=numbered(number))

    @router.get("/{number}/html")
    def body(number: str) -> Response:
        html = numbered(number).html_with_images
        return mail_in_a_frame(html.replace("<head>", '<head><base target="_blank">', 1))

    return router
