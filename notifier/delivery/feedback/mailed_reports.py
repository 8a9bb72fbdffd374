"""Reads a mailed report: a delivery status notification, a feedback report, or a server's own prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message

from notifier.core import html_text
from notifier.core.relay.failure_diagnosis import DEAD_STATUSES, Report, diagnose
from notifier.core.states import Feedback

# What matters stands at the top. The rest is the returned mail.
MOST_BYTES = 1024 * 1024
_MOST_TEXT = 20_000

_ADDRESS = re.compile(r"[\w.+=%'-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_FROM_A_SERVER = re.compile(r"mailer.?daemon|post_?master|mail delivery|^\s*<>\s*$", re.IGNORECASE)
_FAILURE_SUBJECT = re.compile(
    r"undeliver|returned mail|failure notice|non.?deliver|mail system error"
    r"|deliver(?:y|ed)? (?:status|fail|has failed|problem|error|notification)|(?:not be|n't be) delivered",
    re.IGNORECASE,
)
_STILL_TRYING = re.compile(
    r"warning (?:message )?only|will (?:keep|continue) (?:trying|to try)|will be retried|has been delayed"
    r"|has not yet been delivered|not need to resend|\(delay\)",
    re.IGNORECASE,
)
_RETURNED_MAIL = re.compile(
    r"^(?:\W*(?:original (?:message|mail)|below this line|this is a copy of|(?:the )?headers? of the original"
    r"|message headers follow|included is a copy|unsent message follows)"
    r"|(?:received|return-path|dkim-signature):)",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED_REFUSAL = re.compile(r"\b55\d\b")
_STAGE_OR_HOST = re.compile(r"\bRCPT\b|\b(?:host|domain) (?:unknown|not found)", re.IGNORECASE)
_NOTHING = Report(Feedback.OTHER)


@dataclass(frozen=True)
class ParsedReport:
    """A mail as `parse` read it."""

    # One for each recipient that it names; never empty.
    reports: list[Report]
    # All of it as text, in which to look for signs of a mail of ours.
    text: str


def parse(raw: bytes) -> ParsedReport:
    """Reads any bytes as a mailed report. It never raises: what is no report has the kind OTHER."""
    raw = raw[:MOST_BYTES]
    try:
        message = message_from_bytes(raw.lstrip(b"\xef\xbb\xbf \t\r\n"))
        everything = [_text(part) for part in message.walk() if not part.is_multipart()]
        found = [_weighed(report) for report in _reports(message)]
        return ParsedReport(found or [_NOTHING], "\n".join([raw.decode(errors="replace"), *everything]))
    except Exception:  # Anyone can send anything, and one such mail must not block those behind it.
        return ParsedReport([_NOTHING], "")


def _weighed(report: Report) -> Report:
    """Filters and broken servers also write "no such user", so only a status code makes that certain."""
    if report.kind is Feedback.DEAD:
        return replace(report, certain=report.status in DEAD_STATUSES)
    return report


def _reports(message: Message) -> list[Report]:
    parts = list(_own_parts(message))
    by_type = {part.get_content_type(): part for part in parts}
    if feedback := by_type.get("message/feedback-report"):
        return _complaints(_text(feedback), message)
    if reader := next(
        filter(None, (_header(part, "X-HmXmrOriginalRecipient") for part in message.walk())), ""
    ):
        return [Report(Feedback.COMPLAINT, _address(reader), "abuse")]
    # Of alternatives, the plain one is enough.
    texts = [part for part in parts if part.get_content_type() == "text/plain"] or [
        by_type.get("text/html", Message())
    ]
    whole = "\n".join(map(_text, texts))[:_MOST_TEXT]
    prose = _RETURNED_MAIL.split(whole.lstrip())[0] or whole
    status = by_type.get("message/delivery-status") or by_type.get("message/global-delivery-status")
    if not (status or _is_from_a_server(message)):
        return []
    if found := list(_recipients(_text(status) if status else whole, prose)):
        return sorted(found, key=lambda report: report.kind is Feedback.OTHER)
    if _STILL_TRYING.search(" ".join(f"{_header(message, 'Subject')} {prose}".split())):
        return [Report(Feedback.OTHER, _address(prose), detail="Delayed")]
    ours = _ADDRESS.findall(f"{_header(message, 'From')} {_header(message, 'To')}")
    named = (address for address in _ADDRESS.findall(prose) if address not in ours)
    recipient = _address(_header(message, "X-Failed-Recipients")) or next(named, "")
    report = diagnose(recipient, "", prose)
    # Filters that refuse a whole mail use the same words. Only a status or the stage tells them apart.
    if not report.status and _QUOTED_REFUSAL.search(prose) and not _STAGE_OR_HOST.search(prose):
        report = replace(report, kind=Feedback.SOFT)
    # A postmaster also writes letters.
    failed = (
        report.status
        or report.kind is Feedback.DEAD
        or re.search(r"deliver|error|fail", prose, re.IGNORECASE)
    )
    return [report] if failed or _FAILURE_SUBJECT.search(_header(message, "Subject")) else []


def _is_from_a_server(message: Message) -> bool:
    """A person or an auto-reply may quote any error, so the words alone never make a bounce."""
    if _FROM_A_SERVER.search(_header(message, "From")) or "X-Failed-Recipients" in message:
        return True
    null_sender = _FROM_A_SERVER.search(_header(message, "Return-Path"))
    subject = _header(message, "Subject")
    return bool(
        null_sender
        and _FAILURE_SUBJECT.search(subject)
        and not re.match(r"(?i)\W*(?:re|auto|out of)", subject.replace("Returned", ""))
    )


def _recipients(fields: str, prose: str) -> Iterator[Report]:
    blocks = [block for block in re.split(r"\n\s*\n", fields) if _field(block, "Action")]
    for block in blocks:
        recipient = _address(_field(block, "Original-Recipient")) or _address(
            _field(block, "Final-Recipient")
        )
        status, diagnostic = _field(block, "Status"), _field(block, "Diagnostic-Code")
        if not _field(block, "Action").lower().startswith("fail"):
            yield Report(Feedback.OTHER, recipient, status.partition(" ")[0], diagnostic)
            continue
        # The prose may hold the real reason, but with several addresses we cannot tell whose it is.
        context = prose if len(blocks) == 1 else ""
        yield diagnose(recipient, status, diagnostic or f"{status} {context}", context)


def _complaints(fields: str, message: Message) -> list[Report]:
    kind = _field(fields, "Feedback-Type").lower()
    returned = (_header(part, "To") for part in list(message.walk())[1:])
    recipient = _address(_field(fields, "Original-Rcpt-To")) or _address(" ".join(returned))
    if kind == "not-spam":
        return [Report(Feedback.OTHER, recipient, kind)]
    # A failed DMARC check is reported in this form too, though no reader has complained.
    return [Report(Feedback.COMPLAINT, recipient, kind, counts=kind != "auth-failure")]


def _own_parts(message: Message) -> Iterator[Message]:
    """Without the returned mail, which could say anything."""
    payload = message.get_payload()
    if message.get_content_maintype() == "multipart" and isinstance(payload, list):
        for part in payload:
            yield from _own_parts(part) if isinstance(part, Message) else ()
    elif message.get_content_maintype() == "multipart":  # its boundary is broken
        del message["Content-Type"]
        yield message
    else:
        yield message


def _text(part: Message) -> str:
    payload = part.get_payload()
    if isinstance(payload, list):
        blocks = (block for block in payload if isinstance(block, Message))
        text = "\n\n".join(
            "".join(f"{name}: {value}\n" for name, value in block.items()) + _text(block) for block in blocks
        )
    else:
        data = part.get_payload(decode=True)
        data = data if isinstance(data, bytes) else b""
        try:
            text = data.decode(part.get_content_charset() or "utf-8", errors="replace")
        except (LookupError, ValueError):
            text = data.decode(errors="replace")
    if part.get_content_type() == "text/html":
        text = html_text.to_text(text)
    return text.replace("\r\n", "\n").replace("’", "'")


def _header(message: Message, name: str) -> str:
    value = str(message.get(name, ""))
    try:
        return str(make_header(decode_header(value)))
    except (MessageError, LookupError, ValueError):
        return value


def _field(block: str, name: str) -> str:
    found = re.search(rf"^{name} ?:(.*(?:\n[ \t].*)*)", block, re.IGNORECASE | re.MULTILINE)
    return " ".join(found[1].split()) if found else ""


def _address(text: str) -> str:
    found = _ADDRESS.search(text)
    return found[0].strip("'") if found else ""
