"""Judges a failure by its status code and its words. In doubt it is soft: a wrong "dead" loses a reader."""

import re
from dataclasses import dataclass

from notifier.domain.addresses import redact
from notifier.domain.replies import DEAD_STATUSES, ENHANCED_STATUS
from notifier.domain.states import Feedback

_WHO = r"(?:user|recipient|mailbox|address|account|addressee|alias)(?: name)?"
_NOT_FOUND = r"(?:\S+ )?(?:is |was |are )?(?:unknown|invalid|not (?:found|known|listed|recognized|valid))"
_NO_SUCH_ADDRESS = re.compile(
    "|".join(
        [
            r"(?:unknown|invalid|illegal|no such|non-?existent|not a valid|no valid|unroute?able) "
            rf"(?:local[ -]|e-?mail |final delivery |destination )?(?:{_WHO}|part|domain|host)",
            rf"(?:{_WHO}s?|host|domain)(?: name)? {_NOT_FOUND}",
            rf"(?:{_WHO}|domain|host)\b[^.]{{0,60}}(?:n[o']t exist|could ?n[o']t be found)",
            r"does ?n[o']t have an? \S+ account|no mailbox here|recip(?:ient)?notfound",
            r"no longer (?:exists|on (?:this )?server)",
            # The domain takes no mail at all.
            r"nxdomain|null mx|no smtp service|does not accept mail|find (?:a mail exchanger|any host)",
            # How Exchange Online and IronPort refuse an address that their directory lacks.
            r"5\.4\.1 .{0,40}recipient address rejected: access denied|#5\.1\.0 address rejected",
        ]
    )
)
MAILBOX_TROUBLE = re.compile(r"mailbox (?:is )?full|over ?quota|quota exceeded|disabled|suspended|inactive")
_NOT_THE_ADDRESS = re.compile(
    r"\bspam|block(?:ed|list)|blacklist|\bpolicy|preferences|dmarc|\bspf\b|dkim|virus|too many|rate limit"
    r"|relay(?:ing)? (?:access )?denied|reverse dns|\bptr\b|helo command|my name was rejected"
    r"|sender (?:address |domain )?(?:rejected|verify|unknown|denied)|domain of sender|unknown sender"
)
_POLICY_STATUS = re.compile(r"[45]\.(?:[67]\.\d+|1\.[78]|2\.3|3\.4)")
# A server that took the recipient and refused later has a filter or a fault, whatever it says. The signs:
# the stage is named, the place for the address in "550 <address>: …" is empty, or a local program failed.
_AFTER_ACCEPTING = re.compile(r"end of data|after data|command data|data command|\b550:? : |^x-unix;")
_VAGUE = re.compile(r"[45]\.(?:\d\.0|4\.4)|")


@dataclass(frozen=True)
class Report:
    """What became of mail to one address, in the same form whether a relay, a mail or a provider said it."""

    kind: Feedback
    recipient: str = ""
    status: str = ""
    detail: str = ""
    # False where the fault is not the address's, as with a policy block. Such a report is only noted.
    counts: bool = True


def diagnose(recipient: str, status: str, text: str, context: str = "") -> Report:
    """Judges one failed delivery as a dead address or a soft bounce.

    `text` is the server's reply, and `context` is what else the report says about this address.
    """
    detail = " ".join(text.split())
    words = redact(detail).lower()
    # A gateway's own code is often 5.0.0, with the real one in the reply that it quotes.
    codes = [*ENHANCED_STATUS.findall(status), *ENHANCED_STATUS.findall(words)]
    status = next((code for code in codes if not _VAGUE.fullmatch(code)), codes[0] if codes else "")
    by_policy = bool(_POLICY_STATUS.fullmatch(status) or _NOT_THE_ADDRESS.search(words))
    passing = status.startswith(("4", "5.2.")) or MAILBOX_TROUBLE.search(words)
    accepted = _AFTER_ACCEPTING.search(" ".join([words, *context.lower().split()]))
    dead = not (by_policy or passing or accepted) and bool(
        status in DEAD_STATUSES or _NO_SUCH_ADDRESS.search(words)
    )
    return Report(Feedback.DEAD if dead else Feedback.SOFT, recipient, status, detail, counts=not by_policy)
