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
# SendGrid drops mail to an address on one of its own lists. Each such reason stands for an earlier event.
_DROPPED_AFTER = {
    "Spam Reporting Address": "spamreport",
    "Unsubscribed Address": "unsubscribe",
    "Bounced Address": "bounce",
    "Invalid": "bounce",
}


class SendGrid(Provider):
    """Its hook is signed with the key in `hooks.sendgrid_public_key`, and posts events in batches."""

    company = "SendGrid"
    username = "apikey"
    has_own_return_path = True

    def host(self, region: str) -> str:
        return "smtp.sendgrid.net"

    def marked(self, mark: str) -> list[Header]:
        """Returns the header with the mark. It also switches off tracking, since a mail may have only one."""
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
            signature = b64decode(headers["x-twilio-email-event-webhook-signature"])
            key.verify(signature, signed, ec.ECDSA(hashes.SHA256()))
        except (ValueError, KeyError, InvalidSignature, UnsupportedAlgorithm):
            return False
        return True

    def events(self, tx: Tx, payload: Any) -> Iterator[HookEvent]:
        for event in payload:
            event_id = text_at(event, "sg_event_id") or json.dumps(event)
            mail = MailNames(mark=text_at(event, MARK), message_id=text_at(event, "smtp-id"))
            if report := _report(event):
                yield HookEvent(event_id, report, mail)
            elif event["event"] == "dropped":
                why = text_at(event, "reason") or "dropped"
                yield dropped(event_id, text_at(event, "email"), why=why, mail=mail)


def _report(event: Any) -> Report | None:
    """Returns what an event says of its address, or None if it says nothing of that."""
    kind = event["event"]
    address = text_at(event, "email")
    reason = text_at(event, "reason")
    if kind == "dropped":
        kind = _DROPPED_AFTER.get(reason)
    if kind == "spamreport":
        return Report(Feedback.COMPLAINT, address)
    if kind in ("unsubscribe", "group_unsubscribe"):
        return left(address)
    if kind != "bounce":
        return None
    report = diagnose(address, text_at(event, "status"), reason)
    if event.get("type") == "blocked":
        return replace(report, kind=Feedback.SOFT, counts=_blames_the_address(report))
    return judged(report, permanent=True)


def _blames_the_address(block: Report) -> bool:
    """Returns whether a block is really a dead address, a full mailbox or a domain that does not exist."""
    if block.kind is Feedback.DEAD or block.status.endswith(".2.2"):
        return True
    return bool(_NO_DOMAIN.search(block.detail))
