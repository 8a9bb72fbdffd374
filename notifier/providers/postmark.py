"""Postmark."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from notifier.config.settings import Smtp
from notifier.domain.diagnosis import Report, diagnose
from notifier.domain.states import Feedback
from notifier.mail.mime import Header
from notifier.providers.base import HookEvent, Provider, dropped, judged, left, text_at
from notifier.site import Tx


class Postmark(Provider):
    """Its hook signs in with `hooks.username` and `hooks.password`, and posts one record at a time."""

    company = "Postmark"
    tracking_advice = (
        "Turn off server-wide open tracking, which overrides our header, and ask Postmark "
        "to let you manage unsubscribes, or it adds its own link."
    )

    def host(self, region: str) -> str:
        return "smtp-broadcasts.postmarkapp.com"

    def headers(self, smtp: Smtp, *, list_mail: bool) -> list[Header]:
        stream = [("X-PM-Message-Stream", smtp.postmark_stream)] if list_mail else []
        return [("X-PM-TrackOpens", "false"), ("X-PM-TrackLinks", "None"), ("X-PM-KeepID", "true"), *stream]

    def events(self, tx: Tx, payload: Any) -> Iterator[HookEvent]:
        kind = payload.get("Type") or payload.get("SuppressionReason")
        address = text_at(payload, "Email") or text_at(payload, "Recipient")
        report = diagnose(address, "", text_at(payload, "Details") or text_at(payload, "Description"))
        if payload["RecordType"] == "SubscriptionChange" and not payload.get("SuppressSending"):
            return
        if "SpamComplaint" in (kind, payload["RecordType"]):
            report = Report(Feedback.COMPLAINT, address)
        elif kind in ("SMTPApiError", "TemplateRenderingFailed"):
            why = text_at(payload, "Details") or text_at(payload, "Description") or kind
            yield dropped(f"{kind} {text_at(payload, 'ID')}", address, why, text_at(payload, "MessageID"))
            return
        elif kind in ("ManualSuppression", "Unsubscribe"):
            report = left(address)
        elif kind in ("HardBounce", "BadEmailAddress", "SoftBounce", "DnsError"):
            report = judged(report, permanent=kind in ("HardBounce", "BadEmailAddress"))
        elif kind in ("Blocked", "DMARCPolicy", "SpamNotification"):
            report = replace(report, kind=Feedback.SOFT, counts=False)
        else:
            return
        yield HookEvent(
            f"{kind} {text_at(payload, 'ID') or text_at(payload, 'ChangedAt')}",
            report,
            text_at(payload, "MessageID"),
        )
