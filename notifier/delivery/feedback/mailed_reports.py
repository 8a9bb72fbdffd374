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
_FAILURE_WORD = re.compile(r"deliver|error|fail", re.IGNORECASE)
_REPLY_SUBJECT = re.compile(r"\W*(?:re|auto|out of)", re.IGNORECASE)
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
    """Returns the report, in which a dead address is certain only if its status code says so.

    Filters and broken servers also write "no such user".
    """
    if report.kind is Feedback.DEAD:
        return replace(report, certain=report.status in DEAD_STATUSES)
    return report


def _reports(message: Message) -> list[Report]:
    """Returns what the mail reports of each recipient, failures first. It is empty if it is no report."""
    parts = list(_own_parts(message))
    by_type = {part.get_content_type(): part for part in parts}
    if feedback := by_type.get("message/feedback-report"):
        return _complaints(_text(feedback), message)
    for part in message.walk():
        # Outlook.com complains by returning the mail with this header.
        if reader := _header(part, "X-HmXmrOriginalRecipient"):
            return [Report(Feedback.COMPLAINT, _address(reader), "abuse")]
    whole = _readable_text(parts)
    prose = _RETURNED_MAIL.split(whole.lstrip())[0] or whole
    status = by_type.get("message/delivery-status") or by_type.get("message/global-delivery-status")
    if status:
        fields = _text(status)
    elif _is_from_a_server(message):
        fields = whole
    else:
        return []
    if found := list(_recipients(fields, prose)):
        return sorted(found, key=lambda report: report.kind is Feedback.OTHER)
    return _from_prose(message, prose)


def _readable_text(parts: list[Message]) -> str:
    """Returns the start of the plain parts' text. Only a mail without any is read from its last HTML part."""
    chosen = [part for part in parts if part.get_content_type() == "text/plain"]
    if not chosen:
        chosen = [part for part in parts if part.get_content_type() == "text/html"][-1:]
    return "\n".join(map(_text, chosen))[:_MOST_TEXT]


def _from_prose(message: Message, prose: str) -> list[Report]:
    """Returns the one report in a server's own words, or none if they tell of no failure or delay."""
    subject = _header(message, "Subject")
    on_one_line = " ".join(f"{subject} {prose}".split())
    if _STILL_TRYING.search(on_one_line):
        return [Report(Feedback.OTHER, _address(prose), detail="Delayed")]
    report = diagnose(_failed_recipient(message, prose), "", prose)
    if report.status:
        return [report]
    # Filters that refuse a whole mail use the same words. Only a status or the stage tells them apart.
    if _QUOTED_REFUSAL.search(prose) and not _STAGE_OR_HOST.search(prose):
        report = replace(report, kind=Feedback.SOFT)
    if report.kind is Feedback.DEAD:
        return [report]
    # A postmaster also writes letters.
    if _FAILURE_WORD.search(prose) or _FAILURE_SUBJECT.search(subject):
        return [report]
    return []


def _failed_recipient(message: Message, prose: str) -> str:
    """Returns the address that a header names, or else the first third party in the prose, or else ""."""
    if named := _address(_header(message, "X-Failed-Recipients")):
        return named
    correspondents = _ADDRESS.findall(f"{_header(message, 'From')} {_header(message, 'To')}")
    others = (address for address in _ADDRESS.findall(prose) if address not in correspondents)
    return next(others, "")


def _is_from_a_server(message: Message) -> bool:
    """Returns whether the headers show a mail server as the author.

    A person or an auto-reply may quote any error, so the words alone never make a bounce.
    """
    if _FROM_A_SERVER.search(_header(message, "From")) or "X-Failed-Recipients" in message:
        return True
    if not _FROM_A_SERVER.search(_header(message, "Return-Path")):
        return False
    subject = _header(message, "Subject")
    if _REPLY_SUBJECT.match(subject.replace("Returned", "")):
        return False
    return bool(_FAILURE_SUBJECT.search(subject))


def _recipients(fields: str, prose: str) -> Iterator[Report]:
    """Yields a report for each recipient's block in the fields of a delivery status notification."""
    blocks = [block for block in re.split(r"\n\s*\n", fields) if _field(block, "Action")]
    # The prose may hold the real reason, but with several addresses we cannot tell whose it is.
    context = prose if len(blocks) == 1 else ""
    for block in blocks:
        original = _address(_field(block, "Original-Recipient"))
        recipient = original or _address(_field(block, "Final-Recipient"))
        status = _field(block, "Status")
        diagnostic = _field(block, "Diagnostic-Code")
        if _field(block, "Action").lower().startswith("fail"):
            yield diagnose(recipient, status, diagnostic or f"{status} {context}", context=context)
        else:
            yield Report(Feedback.OTHER, recipient, status=status.partition(" ")[0], detail=diagnostic)


def _complaints(fields: str, message: Message) -> list[Report]:
    kind = _field(fields, "Feedback-Type").lower()
    returned = (_header(part, "To") for part in list(message.walk())[1:])
    recipient = _address(_field(fields, "Original-Rcpt-To")) or _address(" ".join(returned))
    if kind == "not-spam":
        return [Report(Feedback.OTHER, recipient, kind)]
    # A failed DMARC check is reported in this form too, though no reader has complained.
    return [Report(Feedback.COMPLAINT, recipient, kind, counts=kind != "auth-failure")]


def _own_parts(message: Message) -> Iterator[Message]:
    """Yields the mail's parts, but not those within the returned mail, which could say anything."""
    if message.get_content_maintype() != "multipart":
        yield message
        return
    payload = message.get_payload()
    if not isinstance(payload, list):  # its boundary is broken
        del message["Content-Type"]
        yield message
        return
    for part in payload:
        if isinstance(part, Message):
            yield from _own_parts(part)


def _text(part: Message) -> str:
    """Returns a part as plain text, with the headers of any messages within it."""
    payload = part.get_payload()
    if isinstance(payload, list):
        text = "\n\n".join(_with_headers(block) for block in payload if isinstance(block, Message))
    else:
        text = _decoded(part)
    if part.get_content_type() == "text/html":
        text = html_text.to_text(text)
    return text.replace("\r\n", "\n").replace("’", "'")


def _with_headers(block: Message) -> str:
    headers = "".join(f"{name}: {value}\n" for name, value in block.items())
    return headers + _text(block)


def _decoded(part: Message) -> str:
    data = part.get_payload(decode=True)
    if not isinstance(data, bytes):
        return ""
    try:
        return data.decode(part.get_content_charset() or "utf-8", errors="replace")
    except (LookupError, ValueError):
        return data.decode(errors="replace")


def _header(message: Message, name: str) -> str:
    value = str(message.get(name, ""))
    try:
        return str(make_header(decode_header(value)))
    except (MessageError, LookupError, ValueError):
        return value


def _field(block: str, name: str) -> str:
    """Returns a field's value on one line, or "" if the block has no such field."""
    found = re.search(rf"^{name} ?:(.*(?:\n[ \t].*)*)", block, re.IGNORECASE | re.MULTILINE)
    return " ".join(found[1].split()) if found else ""


def _address(text: str) -> str:
    """Returns the first address in the text, or "" if it has none."""
    found = _ADDRESS.search(text)
    return found[0].strip("'") if found else ""
