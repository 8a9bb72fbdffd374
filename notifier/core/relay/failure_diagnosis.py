"""Judges a failure by its status code and its words. In doubt it is soft: a wrong "dead" loses a reader."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from notifier.core.addresses import redact
from notifier.core.states import Feedback

ENHANCED_STATUS = re.compile(r"(?<![\d.])([45]\.\d{1,3}\.\d{1,3})(?!\.?\d)")
# The codes that say "no such address".
DEAD_STATUSES = frozenset({"5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10"})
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
            # How Exchange Online and IronPort refuse an address that their directory lacks.
            r"5\.4\.1 .{0,40}recipient address rejected: access denied|#5\.1\.0 address rejected",
        ]
    )
)
# The domain takes no mail at all, whichever status comes with that. 521 is the reply code for it.
_NO_MAIL_HERE = re.compile(
    r"nxdomain|null mx|no smtp service|does not accept mail|find (?:a mail exchanger|any host)|\b521 5\.3\.2"
)
_NO_ROOM = re.compile(r"mailbox (?:is )?full|over ?quota|quota exceeded|disk space")
MAILBOX_TROUBLE = re.compile(rf"{_NO_ROOM.pattern}|disabled|suspended|inactive")
_NOT_THE_ADDRESS = re.compile(
    r"\bspam|block(?:ed|list)|blacklist|\bpolicy|preferences|dmarc|\bspf\b|dkim|virus|too many|rate limit"
    r"|relay(?:ing)? (?:access )?denied|reverse dns|\bptr\b|helo command|my name was rejected"
    r"|sender (?:address |domain )?(?:rejected|verify|unknown|denied)|domain of sender|unknown sender"
)
# The codes for a mail's content, security or policy, a bad sender, and a mail that is too large.
_POLICY_STATUS = re.compile(r"[45]\.(?:[67]\.\d+|1\.[78]|2\.3|3\.4)")
# A server that took the recipient and refused later has a filter or a fault, whatever it says. The signs:
# the stage is named, the place for the address in "550 <address>: …" is empty, or a local program failed.
_AFTER_ACCEPTING = re.compile(r"end of data|after data|command data|data command|\b550:? : |^x-unix;")
# The codes for "other or undefined", and for "unable to route".
_VAGUE = re.compile(r"[45]\.(?:\d\.0|4\.4)")


@dataclass(frozen=True)
class Report:
    """What became of mail to one address, in the same form whether a relay, a mail or a provider said it."""

    kind: Feedback
    recipient: str = ""
    status: str = ""
    detail: str = ""
    # False where the fault is not the address's, as with a policy block. Such a report is only noted.
    counts: bool = True
    # False for a dead address that this report alone does not suppress.
    certain: bool = True

    @property
    def suppresses(self) -> bool:
        """Whether this report alone is enough to suppress its address."""
        if self.kind not in (Feedback.DEAD, Feedback.COMPLAINT):
            return False
        return self.counts and self.certain


def enhanced_status(text: str) -> str:
    """Returns the first code such as 5.1.1 in the text, or "" if it has none."""
    match = ENHANCED_STATUS.search(text)
    if match is None:
        return ""
    return match[1]


def diagnose(recipient: str, status: str, text: str, context: str = "") -> Report:
    """Returns the report on one failed delivery, which is of a dead address or a soft bounce.

    Replies, mailed reports and providers' events all come here. `text` is the server's reply, and `context`
    is what else is known of this attempt.
    """
    detail = " ".join(text.split())
    words = redact(detail).lower()
    words_and_context = " ".join([words, *context.lower().split()])
    codes = [*ENHANCED_STATUS.findall(status), *ENHANCED_STATUS.findall(words)]
    status = _most_telling(codes)

    soft = Report(kind=Feedback.SOFT, recipient=recipient, status=status, detail=detail)
    if _is_by_policy(codes, words):
        return replace(soft, counts=False)
    if _may_pass(status, words, words_and_context):
        return soft
    if _AFTER_ACCEPTING.search(words_and_context):
        return soft
    if _says_no_such_address(status, words):
        return replace(soft, kind=Feedback.DEAD)
    return soft


def _most_telling(codes: Sequence[str]) -> str:
    """Returns the first code that is not vague, or else the first, or "" if there is none."""
    if not codes:
        return ""
    # A gateway's own code is often 5.0.0, with the real one in the reply that it quotes.
    for code in codes:
        if not _VAGUE.fullmatch(code):
            return code
    return codes[0]


def _is_by_policy(codes: Sequence[str], words: str) -> bool:
    """Returns whether the mail or its sender was refused, and not the address."""
    if _NO_MAIL_HERE.search(words):
        return False
    # An expired mail's own status is 4.4.7, and the reason for it stands in the reply that it quotes.
    if any(_POLICY_STATUS.fullmatch(code) for code in codes):
        return True
    return _NOT_THE_ADDRESS.search(words) is not None


def _may_pass(status: str, words: str, words_and_context: str) -> bool:
    """Returns whether the trouble may end by itself, as that of a full mailbox does."""
    # 5.2.x is about the state of a mailbox. 5.2.1 says that it is closed, which may be for good.
    if status.startswith(("4", "5.2.")) and status != "5.2.1":
        return True
    if MAILBOX_TROUBLE.search(words):
        return True
    return _NO_ROOM.search(words_and_context) is not None


def _says_no_such_address(status: str, words: str) -> bool:
    if status in DEAD_STATUSES:
        return True
    return bool(_NO_MAIL_HERE.search(words) or _NO_SUCH_ADDRESS.search(words))
