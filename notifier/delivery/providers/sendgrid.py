"""Twilio SendGrid."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from notifier.config.settings import Hooks
from notifier.core.relay.failure_diagnosis import Report, diagnose
from notifier.core.states import Feedback
from notifier.delivery.providers.plain_relay import (
    MARK,
    Headers,
    HookEvent,
    MailNames,
    Provider,
    dropped,
    judged,
    left,
    text_at,
)
from notifier.mail.mime import Header
from notifier.store.transaction import Tx

_NO_DOMAIN = re.compile(r"unable to get mx|no such host", re.IGNORECASE)
_FILTERS = ("clicktrack", "opentrack", "subscriptiontrack", "ganalytics")
_FILTERS_OFF = json.dumps({name: {"settings": {"enable": 0}} for name in _FILTERS})


class SendGrid(Provider):
    """Its hook is signed with the key in `hooks.sendgrid_public_key`, and posts events in batches."""

    company, username = "SendGrid", "apikey"
    has_own_return_path = True

    def host(self, region: str) -> str:
        return "smtp.sendgrid.net"

    def marked(self, mark: str) -> list[Header]:
        """A mail has only one X-SMTPAPI header, so this one also switches off the tracking."""
        return [("X-SMTPAPI", f'{{"filters": {_FILTERS_OFF}, "unique_args": {{"{MARK}": "{mark}"}}}}')]

    def is_authentic(self, hooks: Hooks, headers: Headers, body: bytes) -> bool:
        from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
        from cryptography.hazmat.primitives import hashes, serialization
        from cryptography.hazmat.primitives.asymmetric import ec

        try:
            key = serialization.load_der_public_key(b64decode(hooks.sendgrid_public_key))
            if not isinstance(key, ec.EllipticCurvePublicKey):
                return False
            signed = headers["x-twilio-email-event-webhook-timestamp"].encode() + body
            key.verify(
                b64decode(headers["x-twilio-email-event-webhook-signature"]),
                signed,
                ec.ECDSA(hashes.SHA256()),
            )
        except (ValueError, KeyError, InvalidSignature, UnsupportedAlgorithm):
            return False
        return True

    def events(self, tx: Tx, payload: Any) -> Iterator[HookEvent]:
        for event in payload:
            address, kind, reason = text_at(event, "email"), event["event"], text_at(event, "reason")
            event_id = text_at(event, "sg_event_id") or json.dumps(event)
            mail = MailNames(mark=text_at(event, MARK), message_id=text_at(event, "smtp-id"))
            why_dropped = reason if kind == "dropped" else None
            if kind == "spamreport" or why_dropped == "Spam Reporting Address":
                yield HookEvent(event_id, Report(Feedback.COMPLAINT, address), mail)
            elif kind in ("unsubscribe", "group_unsubscribe") or why_dropped == "Unsubscribed Address":
                yield HookEvent(event_id, left(address), mail)
            elif kind == "bounce" or why_dropped in ("Bounced Address", "Invalid"):
                report = diagnose(address, text_at(event, "status"), reason)
                yield HookEvent(
                    event_id,
                    _block(report) if event.get("type") == "blocked" else judged(report, permanent=True),
                    mail,
                )
            elif kind == "dropped":
                yield dropped(event_id, address, reason or kind, mail)


def _block(report: Report) -> Report:
    """SendGrid files a full mailbox and a domain that does not exist among its blocks."""
    counts = (
        report.kind is Feedback.DEAD
        or report.status.endswith(".2.2")
        or bool(_NO_DOMAIN.search(report.detail))
    )
    return replace(report, kind=Feedback.SOFT, counts=counts)
