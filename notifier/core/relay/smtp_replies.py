"""What one reply of the relay says on its face. `refusals.py` decides whether to believe that."""

import re
from enum import StrEnum

from notifier.core.addresses import redact
from notifier.core.relay.failure_diagnosis import MAILBOX_TROUBLE, diagnose
from notifier.core.states import Feedback
from notifier.core.text import one_line, shorten


class Stage(StrEnum):
    """The step of an SMTP exchange at which a reply came."""

    CONNECT = "connect"
    MAIL = "MAIL FROM"
    RCPT = "RCPT TO"
    DATA = "DATA"
    BODY = "end of data"


class Verdict(StrEnum):
    """How one attempt at a mail ended."""

    SENT = "sent"
    REFUSED = "refused"  # in any words but those of the next two
    DEAD = "dead"  # refused, clearly because there is no such address
    SOFT = "soft"  # refused, clearly because the mailbox is full or closed
    UNAVAILABLE = "unavailable"  # the relay failed or was busy, whatever the mail
    NO_REPLY = "no-reply"  # the line stalled or dropped over this mail, before its body
    UNCERTAIN = "uncertain"  # the body left and no reply came
    IMPOSSIBLE = "impossible"  # this relay cannot be given this address

    @property
    def is_refusal(self) -> bool:
        return self in (Verdict.REFUSED, Verdict.DEAD, Verdict.SOFT)

    @property
    def bounce(self) -> Feedback | None:
        """What it says of the address, if anything."""
        return {Verdict.DEAD: Feedback.DEAD, Verdict.SOFT: Feedback.SOFT}.get(self)


CLOSING = 421
_TOO_MANY_CONNECTIONS = 432
_SIGN_IN_FIRST = (530, 534, 535, 538)
_CLOSED_OR_FULL = ("5.2.1", "5.2.2")
_BUSY = re.compile(r"too many (?:\w+ )?(?:connections|sessions)|concurrent connections", re.IGNORECASE)


def clean_reason(text: str) -> str:
    """Returns a server's words without any address, fit for logs and for grouping."""
    return shorten(redact(one_line(text[:2000])), 300)


def classify(stage: Stage, code: int, text: str) -> Verdict:
    """Returns what a refusal says. Only a final one of the recipient can be about the address."""
    # Relays echo the address, which a stranger chose and could make say anything.
    text = redact(text)
    if _is_about_the_connection(stage, code, text):
        return Verdict.UNAVAILABLE
    if stage is not Stage.RCPT or code < 500:
        return Verdict.REFUSED
    report = diagnose(recipient="", status="", text=f"{code} {text}")
    if report.kind is Feedback.DEAD:
        return Verdict.DEAD
    if not report.counts:
        return Verdict.REFUSED
    if report.status in _CLOSED_OR_FULL or MAILBOX_TROUBLE.search(text.lower()):
        return Verdict.SOFT
    return Verdict.REFUSED


def _is_about_the_connection(stage: Stage, code: int, text: str) -> bool:
    if stage is Stage.CONNECT or code == _TOO_MANY_CONNECTIONS:
        return True
    if stage is Stage.MAIL and code in (CLOSING, *_SIGN_IN_FIRST):
        return True
    return code < 500 and _BUSY.search(text) is not None
