"""Mailgun."""

import hmac
import json
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from notifier.config.settings import Hooks, Smtp
from notifier.core.links import same_secret
from notifier.core.relay.failure_diagnosis import Report, diagnose
from notifier.core.states import Feedback
from notifier.delivery.providers.plain_relay import (
    MARK,
    Headers,
    HookEvent,
    MailNames,
    NotAuthentic,
    Provider,
    judged,
    left,
    text_at,
)
from notifier.mail.mime import Header
from notifier.store import rate_limits
from notifier.store.rate_limits import Limit
from notifier.store.transaction import Tx

# Longer than Mailgun retries.
_REPLAY_WINDOW = timedelta(days=2)


class Mailgun(Provider):
    """Its hook is signed with `hooks.mailgun_signing_key`, and posts one event at a time."""

    company = "Mailgun"
    default_region = "us"
    has_own_return_path = True

    def host(self, region: str) -> str:
        return "smtp.eu.mailgun.org" if region.startswith("eu") else "smtp.mailgun.org"

    def headers(self, smtp: Smtp, *, list_mail: bool) -> list[Header]:
        return [(f"X-Mailgun-Track{what}", "no") for what in ("", "-Clicks", "-Opens")]

    def marked(self, mark: str) -> list[Header]:
        return [("X-Mailgun-Variables", f'{{"{MARK}": "{mark}"}}')]

    def is_authentic(self, hooks: Hooks, headers: Headers, body: bytes) -> bool:
        key = hooks.mailgun_signing_key.get_secret_value()
        try:
            proof = json.loads(body)["signature"]
            signed = f"{proof['timestamp']}{proof['token']}"
            expected = hmac.digest(key.encode(), signed.encode(), "sha256").hex()
            return bool(key) and same_secret(expected, str(proof["signature"]))
        except (ValueError, LookupError, TypeError, RecursionError):
            return False

    def events(self, tx: Tx, payload: Any) -> Iterator[HookEvent]:
        proof, data = payload["signature"], payload["event-data"]
        if not _use_up_signature(tx, proof):
            return
        report = _report(data)
        if report is None:
            return
        mail = MailNames(
            mark=text_at(data, "user-variables", MARK),
            message_id=text_at(data, "message", "headers", "message-id"),
        )
        # An id is unique only within its day.
        yield HookEvent(f"{text_at(data, 'id')} {text_at(data, 'timestamp')}", report, mail)


def _use_up_signature(tx: Tx, proof: Any) -> bool:
    """Returns whether this is the signature's first use. Raises NotAuthentic if it is not recent.

    The event itself is not signed, so a signature that was overheard must not work again.
    """
    age = abs(tx.now.timestamp() - float(proof["timestamp"]))
    is_recent = age < _REPLAY_WINDOW.total_seconds() / 2
    if not is_recent:
        raise NotAuthentic("That signature is too old.", "Check this machine's clock.")
    name = tx.site.keys.sign("hook", str(proof["signature"]))
    return rate_limits.take(tx, Limit(f"mailgun {name}", 1, _REPLAY_WINDOW))


def _report(data: Any) -> Report | None:
    """Returns what an event says of its address, or None if it is of a kind that we ignore."""
    kind = data["event"]
    address = text_at(data, "recipient")
    reason = text_at(data, "reason")
    if kind == "complained" or reason == "suppress-complaint":
        return Report(Feedback.COMPLAINT, address)
    if kind == "unsubscribed" or reason == "suppress-unsubscribe":
        return left(address)
    if kind != "failed" or data.get("severity") != "permanent":
        return None
    status = data.get("delivery-status")
    words = text_at(status, "message") or text_at(status, "description")
    report = diagnose(address, text_at(status, "enhanced-code"), words)
    # With these reasons Mailgun itself does not hold the address to be dead, though its server may.
    if reason in ("old", "espblock", "generic"):
        return judged(report, permanent=report.kind is Feedback.DEAD)
    return judged(report, permanent=True)
