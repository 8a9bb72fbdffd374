"""Checks a test mail as it arrived, which shows what any relay does to our mail."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from urllib.parse import urlsplit

from notifier.core.errors import InvalidInput
from notifier.core.links import SAMPLE_TOKEN, Links, random_token
from notifier.core.text import count, listing, one_line, shorten
from notifier.mail import tracking_guard
from notifier.mail.content_summary import HEADER, MailContents, Summary
from notifier.ops.doctor import receiver_verdicts
from notifier.ops.doctor.findings import Finding, fail, ok

_HOW_TO_GET_ONE = (
    "Run `notifier digest test EMAIL --sample`, and save the mail that arrives as an .eml file, "
    'with "Download original" or the like. Do not forward it.'
)
_STOP_THE_RELAY = (
    "Switch off tracking and footers at the relay, or use another. If your own mailbox rewrites mail, "
    "as some company filters do, test with a different one."
)
_UNSUBSCRIBE_HEADERS = {"list-unsubscribe", "list-unsubscribe-post"}


def check(raw: bytes, links: Links) -> Iterator[Finding]:
    """Yields the findings about one received mail. Raises InvalidInput if it is no mail of ours."""
    message = _parse(raw)
    text = _body(message, "plain")
    html = _body(message, "html")
    arrived = MailContents.of(text=text, html=html)
    sent = Summary.from_header(str(message.get(HEADER, "")))
    if sent is None and not _leads_to_us(arrived, links):
        cause = f"That is no test mail of ours: it has no {HEADER} header and no link to {links.base}."
        raise InvalidInput(cause, _HOW_TO_GET_ONE)
    if sent is None:
        cause = f"It lacks our {HEADER} header, so it is no test mail of ours, or the relay removed that."
        yield fail("Links", f"{cause} Its links and words cannot be compared.", _HOW_TO_GET_ONE)
    else:
        yield _links(sent, arrived)
    if added := _additions(message, html):
        yield fail("Additions", f"The mail arrived with {listing(added)}.", _STOP_THE_RELAY)
    elif sent is not None:
        yield _words(sent, Summary.of(arrived))
    yield _unsubscribe_headers(message, links)
    yield from receiver_verdicts.check(message)


def _parse(raw: bytes) -> EmailMessage:
    try:
        message = message_from_bytes(raw.removeprefix(BOM_UTF8).lstrip(), policy=policy.default)
    except (LookupError, ValueError) as error:  # the email package fails so on some damaged headers
        raise InvalidInput(f"That mail cannot be read: {error}.", _HOW_TO_GET_ONE) from None
    if "From" not in message:
        raise InvalidInput("That file is not a mail's source: it has no From header.", _HOW_TO_GET_ONE)
    return message


def _body(message: EmailMessage, subtype: str) -> str:
    """Returns all parts of this type as one text, since a relay may add a footer as a part of its own."""
    parts = [part for part in message.walk() if part.get_content_type() == f"text/{subtype}"]
    try:
        return "\n".join(part.get_content() for part in parts)
    except (LookupError, ValueError) as error:
        raise InvalidInput(f"That mail cannot be read: {error}.", _HOW_TO_GET_ONE) from None


def _leads_to_us(arrived: MailContents, links: Links) -> bool:
    return any(link.startswith(links.base) for link in arrived.links)


def _links(sent: Summary, arrived: MailContents) -> Finding:
    strange = [link for link in arrived.links if not sent.has_link(link)]
    if strange:
        places = listing(sorted({_place(link) for link in strange}), 3)
        cause = f"{count(len(strange), 'link')} arrived that we did not send, leading to {places}."
        return fail("Links", cause, _STOP_THE_RELAY)
    lost = len(sent.links) - len(arrived.links)
    if lost:
        cause = f"{count(lost, 'link')} of ours did not arrive."
        return fail("Links", cause, f"Check that the file is whole. {_STOP_THE_RELAY}")
    return ok("Links", f"{count(len(arrived.links), 'link')} arrived unchanged.")


def _place(link: str) -> str:
    """Returns the host that a link leads to, or the link itself if it has none, short enough to print."""
    try:
        host = urlsplit(link).hostname
    except ValueError:
        host = None
    return shorten(one_line(host or link), 60)


def _additions(message: EmailMessage, html: str) -> list[str]:
    """Returns words for each thing in the mail that we never send."""
    shown = []
    added = []
    for part in message.walk():
        if part.is_multipart() or part.get_content_type() in ("text/plain", "text/html"):
            continue
        source = "cid:" + str(part.get("Content-ID", "")).strip("<> ")
        if "Content-ID" in part and source in html:
            shown.append(source)
        else:
            added.append(f"an attachment ({part.get_content_type()})")
    # A test mail's links belong to no reader, so the guard gets a marker that occurs nowhere.
    added += tracking_guard.check_html(html, marker=random_token(), allowed=shown)
    return sorted(set(added))


def _words(sent: Summary, arrived: Summary) -> Finding:
    if sent.html != arrived.html:
        return fail("Additions", "The HTML has other words or images than we sent.", _STOP_THE_RELAY)
    if sent.text != arrived.text:
        return fail("Additions", "The plain text has other words than we sent.", _STOP_THE_RELAY)
    return ok("Additions", "No image, script, footer or attachment was added.")


def _unsubscribe_headers(message: EmailMessage, links: Links) -> Finding:
    expected = {
        "List-Unsubscribe": f"<{links.url(f'/unsubscribe/{SAMPLE_TOKEN}')}>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
    }
    fix = "Have the relay leave both List-Unsubscribe headers alone, and test with today's base_url."
    for name, value in expected.items():
        found = _as_written(message, name)
        if not found:
            return fail("Unsubscribe", f"The {name} header is missing.", fix)
        if found != [value]:
            # It is not quoted, since it may be a reader's own link.
            return fail("Unsubscribe", f"The {name} header is not the {value} of a test mail.", fix)
    signatures = _as_written(message, "DKIM-Signature")
    if signatures and not any(map(_covers_unsubscribing, signatures)):
        return fail(
            "Unsubscribe",
            "No DKIM signature covers both List-Unsubscribe headers, so mail programs may offer no button.",
            "Have the relay sign both, or sign the mail yourself: `notifier dkim keygen`.",
        )
    return ok("Unsubscribe", "Both List-Unsubscribe headers arrived whole.")


def _as_written(message: EmailMessage, name: str) -> list[str]:
    """Returns each such header without spaces. None is decoded, since encoding one voids it."""
    return ["".join(value.split()) for key, value in message.raw_items() if key.lower() == name.lower()]


def _covers_unsubscribing(signature: str) -> bool:
    signed = re.search(r"(?:^|;)h=([^;]*)", signature.lower())
    return signed is not None and _UNSUBSCRIBE_HEADERS.issubset(signed[1].split(":"))
