"""What one refusal by the relay says on its face. `refusals.py` decides whether to believe that."""

import re
from enum import StrEnum

from notifier.common.text import one_line, shorten
from notifier.domain.addresses import redact
from notifier.domain.diagnosis import diagnose, enhanced_status
from notifier.domain.states import Feedback


class Stage(StrEnum):
    """The step of an SMTP exchange at which a reply came."""

    CONNECT = "connect"
    MAIL = "MAIL FROM"
    RCPT = "RCPT TO"
    DATA = "DATA"
    BODY = "end of data"


class Verdict(StrEnum):
    """What a reply means for the mail and for its address."""

    SENT = "sent"
    DEAD = "dead"  # the address does not exist
    SOFT = "soft"  # the mailbox refuses for now; repeats suppress it
    REFUSED = "refused"  # this mail was refused, through no fault of the address
    RETRY = "retry"
    UNCERTAIN = "uncertain"  # the body left and no reply came
    FAULT = "fault"  # it reads like ours or the relay's, though this address or mail may bring it on
    UNAVAILABLE = "unavailable"  # the relay failed or was busy, whatever the mail


# Bad sender address, sending quota, encryption or sign-in required.
_OUR_STATUS = re.compile(r"[45]\.(?:1\.[78]|4\.5|7\.(?:8|9|10|11|12|13|14|57|60))")
# The system, the route or the protocol.
_NOT_A_MAILBOX = re.compile(r"5\.(?:3\.|5\.[1-9])")
_BUSY = re.compile(r"too many (?:\w+ )?(?:connections|sessions)|concurrent connections", re.IGNORECASE)
_OUR_FAULT = re.compile(
    r"relay(?:ing)? (?:access )?(?:is )?(?:denied|not (?:permitted|allowed))"
    r"|(?:unable|not permitted) to relay"
    r"|auth(?:entication)? (?:is )?required|must (?:authenticate|issue a starttls)|sender address rejected"
    r"|client host rejected|sender verify failed|(?:sending|message|daily|hourly) (?:rate|quota|limit)"
    r"|throttling|address is not verified|verified sender|credits exceeded"
    r"|sending (?:is )?(?:paused|suspended)"
    r"|account (?:is |has been )?(?:paused|under review)|storedrv\.submission",
    re.IGNORECASE,
)


def signature(reason: str) -> str:
    """What the same refusal has in common from mail to mail. Its words may hold ids and times."""
    code = re.search(r"(?:^|: )([2-5]\d\d)\b", reason)
    return f"{code[1]} {enhanced_status(reason)}".strip() if code else "no reply"


def clean_reason(text: str) -> str:
    """A server's words without the address, fit for logs and for grouping."""
    return shorten(redact(one_line(text[:2000])), 300)


def classify(stage: Stage, code: int, text: str) -> Verdict:
    """Judges a relay's refusal. Only DEAD and SOFT count against the address."""
    # Relays echo the address, which a stranger chose and could make say anything.
    text = redact(text)
    status = enhanced_status(text)
    if stage in (Stage.CONNECT, Stage.MAIL) or code == 432 or (code < 500 and _BUSY.search(text)):
        return Verdict.UNAVAILABLE
    if code in (421, 454, 530, 534, 535, 538) or _OUR_STATUS.fullmatch(status) or _OUR_FAULT.search(text):
        return Verdict.FAULT
    if code < 500 or (code == 552 and (status == "5.5.3" or "too many recipients" in text.lower())):
        return Verdict.RETRY
    report = diagnose("", "", f"{code} {text}", "" if stage is Stage.RCPT else Stage.BODY)
    if report.kind is Feedback.DEAD:
        return Verdict.DEAD
    about_the_mailbox = stage is Stage.RCPT or status.startswith(("5.1.", "5.2.1", "5.2.2"))
    return (
        Verdict.SOFT
        if report.counts and about_the_mailbox and not _NOT_A_MAILBOX.match(status)
        else Verdict.REFUSED
    )
