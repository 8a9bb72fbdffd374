"""What a relay's refusal means, by the stage it came at and its enhanced code."""

import re
from enum import StrEnum

from notifier.common.text import one_line, shorten
from notifier.domain.addresses import redact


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
    FAULT = "fault"  # ours or the relay's: every mail would meet it


DEAD_STATUSES = frozenset({"5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10"})
_SOFT_STATUSES = frozenset({"5.2.0", "5.2.1", "5.2.2", "5.4.4", "5.4.7", "5.1.0", "5.0.0"})
# Bad sender address, sending quota, encryption or sign-in required.
_OUR_STATUS = re.compile(r"[45]\.(?:1\.[78]|4\.5|7\.(?:8|9|10|11|12|13|14|57|60))")
ENHANCED_STATUS = re.compile(r"(?<![\d.])([45]\.\d{1,3}\.\d{1,3})(?!\.?\d)")
_OUR_FAULT = re.compile(
    r"relay(?:ing)? (?:access )?(?:is )?(?:denied|not "
    r"(?:permitted|allowed))|(?:unable|not permitted) to relay"
    r"|authentication (?:is )?required|must (?:authenticate|issue a starttls)|sender address rejected"
    r"|client host rejected|sender verify failed|(?:sending|message|daily|hourly) (?:rate|quota|limit)"
    r"|throttling|address is not verified|verified sender|credits "
    r"exceeded|sending (?:is )?(?:paused|suspended)"
    r"|account (?:is |has been )?(?:paused|under review)",
    re.IGNORECASE,
)


def enhanced_status(text: str) -> str:
    """The first code such as 5.1.1 in the text, or ""."""
    match = ENHANCED_STATUS.search(text)
    return match[1] if match else ""


def clean_reason(text: str) -> str:
    """A server's words without the address, fit for logs and for grouping."""
    return shorten(redact(one_line(text[:2000])), 300)


def classify(stage: Stage, code: int, text: str) -> Verdict:
    """Judges a relay's refusal. Only DEAD and SOFT count against the address."""
    # Relays echo the address, which a stranger chose and could make say anything.
    text = redact(text)
    status = enhanced_status(text)
    if stage in (Stage.CONNECT, Stage.MAIL) or code in (421, 454, 530, 534, 535, 538):
        return Verdict.FAULT
    if _OUR_STATUS.fullmatch(status) or _OUR_FAULT.search(text):
        return Verdict.FAULT
    if code < 500 or (code == 552 and (status == "5.5.3" or "too many recipients" in text.lower())):
        return Verdict.RETRY
    if status in DEAD_STATUSES:
        return Verdict.DEAD
    if status in ("5.2.1", "5.2.2") or (stage is Stage.RCPT and status in _SOFT_STATUSES):
        return Verdict.SOFT
    if stage is Stage.RCPT and not status and code in (550, 551, 552):
        return Verdict.SOFT
    return Verdict.REFUSED
