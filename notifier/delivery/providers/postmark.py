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
        headers = [("X-PM-TrackOpens", "false"), ("X-PM-TrackLinks", "None"), ("X-PM-KeepID", "true")]
        if list_mail:
            headers.append(("X-PM-Message-Stream", smtp.postmark_stream))
        return headers

    def marked(self, mark: str) -> list[Header]:
        return [(f"X-PM-Metadata-{MARK}", mark)]

    def events(self, tx: Tx, payload: Any) -> Iterator[HookEvent]:
        record_type = payload["RecordType"]
        is_a_reactivation = record_type == "SubscriptionChange" and not payload.get("SuppressSending")
        if is_a_reactivation:
            return
        # Each type of record has its own names for these.
        kind = _first_text(payload, "Type", "SuppressionReason")
        address = _first_text(payload, "Email", "Recipient")
        event_id = f"{kind} {_first_text(payload, 'ID', 'ChangedAt')}"
        words = _first_text(payload, "Details", "Description")
        mail = MailNames(mark=_mark(payload), message_id=text_at(payload, "MessageID"))
        if "SpamComplaint" in (kind, record_type):
            yield HookEvent(event_id, Report(Feedback.COMPLAINT, address), mail)
        elif kind in ("SMTPApiError", "TemplateRenderingFailed"):
            yield dropped(f"{kind} {text_at(payload, 'ID')}", address, why=words or kind, mail=mail)
        elif report := _report(kind, address, words):
            yield HookEvent(event_id, report, mail)


def _first_text(payload: Any, *keys: str) -> str:
    """Returns the value of the first of these keys that has one, or ""."""
    for key in keys:
        if text := text_at(payload, key):
            return text
    return ""


def _report(kind: str, address: str, words: str) -> Report | None:
    """Returns what a bounce or a suppression says of its address, or None for a kind that we ignore."""
    if kind in ("ManualSuppression", "Unsubscribe"):
        return left(address)
    report = diagnose(address, "", words)
    if kind in ("HardBounce", "BadEmailAddress"):
        return judged(report, permanent=True)
    if kind in ("SoftBounce", "DnsError"):
        return judged(report, permanent=False)
    if kind in ("Blocked", "DMARCPolicy", "SpamNotification"):
        return replace(report, kind=Feedback.SOFT, counts=False)
    return None


def _mark(payload: Any) -> str:
    """Returns our mark from the record's metadata, or "" if it has none."""
    metadata = payload.get("Metadata") or {}
    # The key comes from a header's name, whose case a server on the way may change.
    return text_at({key.lower(): value for key, value in metadata.items()}, MARK)
