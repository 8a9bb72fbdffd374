"""Postmark."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from notifier.config.settings import Smtp
from notifier.core.relay.failure_diagnosis import Report, diagnose
from notifier.core.states import Feedback
from notifier.delivery.providers.plain_relay import (
    MARK,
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

_FOR_BROADCASTS = "smtp-broadcasts.postmarkapp.com"
_FOR_OTHER_MAIL = "smtp.postmarkapp.com"


class Postmark(Provider):
    """Its hook signs in with `hooks.username` and `hooks.password`, and posts one record at a time."""

    company = "Postmark"
    has_own_return_path = True
    tracking_advice = (
        "Turn off server-wide open tracking, which overrides our header, and ask Postmark "
        "to let you manage unsubscribes, or it adds its own link."
    )

    def host(self, region: str) -> str:
        return _FOR_BROADCASTS

    def host_advice(self, host: str) -> str:
        if host.lower() == _FOR_OTHER_MAIL:
            return f'Set smtp.host to "{_FOR_BROADCASTS}".'
        return ""

    def headers(self, smtp: Smtp, *, list_mail: bool) -> list[Header]:
        stream = [("X-PM-Message-Stream", smtp.postmark_stream)] if list_mail else []
        return [("X-PM-TrackOpens", "false"), ("X-PM-TrackLinks", "None"), ("X-PM-KeepID", "true"), *stream]

    def marked(self, mark: str) -> list[Header]:
        return [(f"X-PM-Metadata-{MARK}", mark)]

    def events(self, tx: Tx, payload: Any) -> Iterator[HookEvent]:
        kind = payload.get("Type") or payload.get("SuppressionReason")
        address = text_at(payload, "Email") or text_at(payload, "Recipient")
        mail = MailNames(mark=_mark(payload), message_id=text_at(payload, "MessageID"))
        report = diagnose(address, "", text_at(payload, "Details") or text_at(payload, "Description"))
        if payload["RecordType"] == "SubscriptionChange" and not payload.get("SuppressSending"):
            return
        if "SpamComplaint" in (kind, payload["RecordType"]):
            report = Report(Feedback.COMPLAINT, address)
        elif kind in ("SMTPApiError", "TemplateRenderingFailed"):
            why = text_at(payload, "Details") or text_at(payload, "Description") or kind
            yield dropped(f"{kind} {text_at(payload, 'ID')}", address, why, mail)
            return
        elif kind in ("ManualSuppression", "Unsubscribe"):
            report = left(address)
        elif kind in ("HardBounce", "BadEmailAddress", "SoftBounce", "DnsError"):
            report = judged(report, permanent=kind in ("HardBounce", "BadEmailAddress"))
        elif kind in ("Blocked", "DMARCPolicy", "SpamNotification"):
            report = replace(report, kind=Feedback.SOFT, counts=False)
        else:
            return
        yield HookEvent(f"{kind} {text_at(payload, 'ID') or text_at(payload, 'ChangedAt')}", report, mail)


def _mark(payload: Any) -> str:
    """The key comes from a header's name, whose case a server on the way may change."""
    metadata = payload.get("Metadata") or {}
    return text_at({key.lower(): value for key, value in metadata.items()}, MARK)
