"""Twilio SendGrid."""

import json
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from notifier.config.settings import Hooks, Smtp
from notifier.domain.diagnosis import Report, diagnose
from notifier.domain.states import Feedback
from notifier.mail.mime import Header
from notifier.providers.base import Headers, HookEvent, Provider, judged, left, text_at
from notifier.site import Tx

_FILTERS = ("clicktrack", "opentrack", "subscriptiontrack", "ganalytics")


class SendGrid(Provider):
    """Its hook is signed with the key in `hooks.sendgrid_public_key`, and posts events in batches."""

    company, username = "SendGrid", "apikey"

    def host(self, region: str) -> str:
        return "smtp.sendgrid.net"

    def headers(self, smtp: Smtp, *, list_mail: bool) -> list[Header]:
        return [
            ("X-SMTPAPI", json.dumps({"filters": {name: {"settings": {"enable": 0}} for name in _FILTERS}}))
        ]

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
            if kind == "spamreport" or (kind, reason) == ("dropped", "Spam Reporting Address"):
                report = Report(Feedback.COMPLAINT, address)
            elif kind in ("unsubscribe", "group_unsubscribe"):
                report = left(address)
            elif kind == "bounce" or (kind == "dropped" and reason in ("Bounced Address", "Invalid")):
                blocked = event.get("type") == "blocked"
                report = judged(diagnose(address, text_at(event, "status"), reason), permanent=not blocked)
                report = (
                    replace(report, counts=False)
                    if blocked and not report.status.endswith(".2.2")
                    else report
                )
            else:
                continue
            yield HookEvent(
                text_at(event, "sg_event_id") or json.dumps(event), report, text_at(event, "smtp-id")
            )
