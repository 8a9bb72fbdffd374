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

    company, default_region = "Mailgun", "us"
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
            expected = hmac.digest(
                key.encode(), f"{proof['timestamp']}{proof['token']}".encode(), "sha256"
            ).hex()
            return bool(key) and same_secret(expected, str(proof["signature"]))
        except (ValueError, LookupError, TypeError, RecursionError):
            return False

    def events(self, tx: Tx, payload: Any) -> Iterator[HookEvent]:
        proof, data = payload["signature"], payload["event-data"]
        # The event itself is not signed, so a signature that was overheard must not work again.
        if not abs(tx.now.timestamp() - float(proof["timestamp"])) < _REPLAY_WINDOW.total_seconds() / 2:
            raise NotAuthentic("That signature is too old.", "Check this machine's clock.")
        if not rate_limits.take(
            tx, Limit(f"mailgun {tx.site.keys.sign('hook', str(proof['signature']))}", 1, _REPLAY_WINDOW)
        ):
            return
        address, reason = text_at(data, "recipient"), text_at(data, "reason")
        if data["event"] == "complained" or reason == "suppress-complaint":
            report = Report(Feedback.COMPLAINT, address)
        elif data["event"] == "unsubscribed" or reason == "suppress-unsubscribe":
            report = left(address)
        elif data["event"] == "failed" and data.get("severity") == "permanent":
            status = data.get("delivery-status") or {}
            report = diagnose(
                address,
                text_at(status, "enhanced-code"),
                text_at(status, "message") or text_at(status, "description"),
            )
            # With these reasons Mailgun itself does not hold the address to be dead, though its server may.
            report = judged(
                report, permanent=reason not in ("old", "espblock", "generic") or report.kind is Feedback.DEAD
            )
        else:
            return
        mail = MailNames(
            mark=text_at(data, "user-variables", MARK),
            message_id=text_at(data, "message", "headers", "message-id"),
        )
        # An id is unique only within its day.
        yield HookEvent(f"{text_at(data, 'id')} {text_at(data, 'timestamp')}", report, mail)
