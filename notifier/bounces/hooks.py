"""Providers' webhooks: who sent it, and what it reports. Nothing here makes a request of its own."""

import hmac
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

from notifier.bounces import ingest
from notifier.common.errors import InvalidInput, NotifierError
from notifier.config.settings import Hooks
from notifier.domain.diagnosis import MAILBOX_TROUBLE, diagnose
from notifier.domain.links import same_secret
from notifier.domain.states import Feedback
from notifier.site import Site, Tx
from notifier.store import rate_limits
from notifier.store.rate_limits import Limit
from notifier.subscribers.feedback import Report

Headers = Mapping[str, str]

_CONFIRMATIONS = "ses_confirmations"
_SNS_LINK = re.compile(r"https://sns\.[a-z0-9-]+\.amazonaws\.com(?:\.cn)?/[!-~]*")
# Longer than any provider retries.
_REPLAY_WINDOW = timedelta(days=2)


class NotAuthentic(NotifierError):
    """The request does not prove that it comes from the provider."""


class Event(NamedTuple):
    id: str
    report: Report
    message_id: str


def receive(site: Site, provider: str, headers: Headers, body: bytes) -> int:
    """Returns how many reports were new."""
    authentic, read = PROVIDERS[provider]
    if not authentic(site.settings.hooks, headers, body):
        raise NotAuthentic(
            f"This request is not signed or signed in as {provider} should.", "Check the [hooks] settings."
        )
    with site.write(provider) as tx:
        try:
            events = list(read(tx, json.loads(body)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            raise InvalidInput(
                f"That is not a notification as {provider} sends them.", "Check the hook's settings there."
            ) from None
        # In one order, so that two batches at once cannot wait for each other's addresses.
        events.sort(key=lambda event: event.report.recipient.lower())
        return sum(ingest.from_provider(tx, provider, *event) for event in events)


def ses_confirmations(tx: Tx) -> dict[str, str]:
    """Topic -> the link by which an admin confirms our subscription to it."""
    return dict(tx.state(_CONFIRMATIONS, {}))


def _basic(settings: Hooks, headers: Headers, _body: bytes) -> bool:
    password = settings.password.get_secret_value()
    expected = "Basic " + b64encode(f"{settings.username}:{password}".encode()).decode()
    return bool(password) and same_secret(expected, headers.get("authorization", ""))


def _mailgun_signed(settings: Hooks, _headers: Headers, body: bytes) -> bool:
    key = settings.mailgun_signing_key.get_secret_value()
    try:
        proof = json.loads(body)["signature"]
        expected = hmac.digest(key.encode(), f"{proof['timestamp']}{proof['token']}".encode(), "sha256").hex()
        return bool(key) and same_secret(expected, str(proof["signature"]))
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


def _sendgrid_signed(settings: Hooks, headers: Headers, body: bytes) -> bool:
    from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    try:
        key = serialization.load_der_public_key(b64decode(settings.sendgrid_public_key))
        if not isinstance(key, ec.EllipticCurvePublicKey):
            return False
        signed = headers["x-twilio-email-event-webhook-timestamp"].encode() + body
        key.verify(
            b64decode(headers["x-twilio-email-event-webhook-signature"]), signed, ec.ECDSA(hashes.SHA256())
        )
    except (ValueError, KeyError, InvalidSignature, UnsupportedAlgorithm):
        return False
    return True


def _ses(tx: Tx, envelope: Any) -> Iterator[Event]:
    topic, waiting = envelope["TopicArn"], ses_confirmations(tx)
    if topic not in tx.settings.hooks.ses_topics:
        raise NotAuthentic("That topic is not known here.", "Add it to hooks.ses_topics.")
    if envelope["Type"] == "SubscriptionConfirmation" and _SNS_LINK.fullmatch(envelope["SubscribeURL"]):
        tx.set_state(_CONFIRMATIONS, {**waiting, topic: envelope["SubscribeURL"]})
    if envelope["Type"] != "Notification":
        return
    if waiting.pop(topic, None):
        tx.set_state(_CONFIRMATIONS, waiting)
    # SES announces a new destination in plain words.
    message: Any = json.loads(envelope["Message"]) if envelope["Message"].lstrip().startswith("{") else {}
    message_id, bounce, complaint = (
        _get(message, "mail", "messageId"),
        message.get("bounce"),
        message.get("complaint"),
    )
    for person in bounce["bouncedRecipients"] if bounce else ():
        report = diagnose(
            _get(person, "emailAddress"), _get(person, "status"), _get(person, "diagnosticCode")
        )
        # An auto-reply comes as a transient bounce that no server refused.
        if (
            bounce["bounceType"] == "Permanent"
            or report.status
            or bounce.get("bounceSubType") == "MailboxFull"
        ):
            event_id = _get(bounce, "feedbackId") or envelope["MessageId"]
            yield Event(event_id, _settled(report, permanent=bounce["bounceType"] == "Permanent"), message_id)
    if complaint and complaint.get("complaintFeedbackType") not in ("not-spam", "auth-failure"):
        for person in complaint["complainedRecipients"]:
            report = Report(Feedback.COMPLAINT, _get(person, "emailAddress"))
            yield Event(_get(complaint, "feedbackId") or envelope["MessageId"], report, message_id)


def _postmark(_tx: Tx, record: Any) -> Iterator[Event]:
    kind, address = (
        record.get("Type") or record.get("SuppressionReason"),
        _get(record, "Email") or _get(record, "Recipient"),
    )
    report = diagnose(address, "", _get(record, "Details") or _get(record, "Description"))
    if record["RecordType"] == "SubscriptionChange" and not record.get("SuppressSending"):
        return
    if "SpamComplaint" in (kind, record["RecordType"]):
        report = Report(Feedback.COMPLAINT, address)
    elif kind == "ManualSuppression":
        report = ingest.left(address)
    elif kind in ("HardBounce", "BadEmailAddress", "SoftBounce", "DnsError"):
        report = _settled(report, permanent=kind in ("HardBounce", "BadEmailAddress"))
    elif kind in ("Blocked", "DMARCPolicy", "SpamNotification", "SMTPApiError"):
        report = replace(report, kind=Feedback.SOFT, counts=False)
    else:
        return
    yield Event(
        f"{kind} {_get(record, 'ID') or _get(record, 'ChangedAt')}", report, _get(record, "MessageID")
    )


def _mailgun(tx: Tx, payload: Any) -> Iterator[Event]:
    proof, data = payload["signature"], payload["event-data"]
    # The event itself is not signed, so a signature that was overheard must not work again.
    if not abs(tx.now.timestamp() - float(proof["timestamp"])) < _REPLAY_WINDOW.total_seconds() / 2:
        raise NotAuthentic("That signature is too old.", "Check this machine's clock.")
    if not rate_limits.take(
        tx, Limit(f"mailgun {tx.site.keys.sign('hook', str(proof['signature']))}", 1, _REPLAY_WINDOW)
    ):
        return
    address, reason = _get(data, "recipient"), _get(data, "reason")
    if data["event"] == "complained" or reason == "suppress-complaint":
        report = Report(Feedback.COMPLAINT, address)
    elif data["event"] == "unsubscribed":
        report = ingest.left(address)
    elif data["event"] == "failed" and data.get("severity") == "permanent":
        status = data.get("delivery-status") or {}
        report = diagnose(
            address, _get(status, "enhanced-code"), _get(status, "message") or _get(status, "description")
        )
        report = _settled(
            report, permanent=reason not in ("old", "espblock", "generic", "suppress-unsubscribe")
        )
    else:
        return
    # An id is unique only within its day.
    yield Event(
        f"{_get(data, 'id')} {_get(data, 'timestamp')}",
        report,
        _get(data, "message", "headers", "message-id"),
    )


def _sendgrid(_tx: Tx, events: Any) -> Iterator[Event]:
    for event in events:
        address, kind, reason = _get(event, "email"), event["event"], _get(event, "reason")
        if kind == "spamreport" or (kind, reason) == ("dropped", "Spam Reporting Address"):
            report = Report(Feedback.COMPLAINT, address)
        elif kind in ("unsubscribe", "group_unsubscribe"):
            report = ingest.left(address)
        elif kind == "bounce" or (kind == "dropped" and reason in ("Bounced Address", "Invalid")):
            blocked = event.get("type") == "blocked"
            report = _settled(diagnose(address, _get(event, "status"), reason), permanent=not blocked)
            report = (
                replace(report, counts=False) if blocked and not report.status.endswith(".2.2") else report
            )
        else:
            continue
        yield Event(_get(event, "sg_event_id") or json.dumps(event), report, _get(event, "smtp-id"))


def _settled(report: Report, *, permanent: bool) -> Report:
    """The provider's word stands, unless the server's own shows a policy block or a full mailbox."""
    passing = (
        not report.counts
        or re.match(r"4|5\.2\.[12]", report.status)
        or MAILBOX_TROUBLE.search(report.detail.lower())
    )
    return replace(report, kind=Feedback.DEAD if permanent and not passing else Feedback.SOFT)


def _get(data: Any, *path: str) -> str:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return "" if data is None else str(data)


PROVIDERS: dict[str, tuple[Callable[[Hooks, Headers, bytes], bool], Callable[[Tx, Any], Iterator[Event]]]] = {
    "ses": (_basic, _ses),
    "postmark": (_basic, _postmark),
    "mailgun": (_mailgun_signed, _mailgun),
    "sendgrid": (_sendgrid_signed, _sendgrid),
}
