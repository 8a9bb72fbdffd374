"""Amazon SES, which reports through SNS."""

import json
import re
from collections.abc import Iterator
from typing import Any

from notifier.config.settings import Smtp
from notifier.core.errors import InvalidInput
from notifier.core.relay.failure_diagnosis import Report, diagnose
from notifier.core.relay.smtp_replies import clean_reason
from notifier.core.states import Feedback
from notifier.delivery.providers.plain_relay import (
    MARK,
    HookEvent,
    MailNames,
    NotAuthentic,
    Provider,
    dropped,
    judged,
    text_at,
)
from notifier.mail.mime import Header
from notifier.store.state_keys import SES_CONFIRMATIONS
from notifier.store.transaction import Tx

_SNS_LINK = re.compile(r"https://sns\.[a-z0-9-]+\.amazonaws\.com(?:\.cn)?/[!-~]*")


class Ses(Provider):
    """Its hook signs in with `hooks.username` and `hooks.password`, and names one of `hooks.ses_topics`."""

    company, default_region = "Amazon", "us-east-1"
    has_own_return_path = True
    rewrites = ("Message-ID", "Date")
    tracking_advice = (
        "In the configuration set, publish no open or click events, and turn off "
        "engagement metrics in Virtual Deliverability Manager."
    )

    def host(self, region: str) -> str:
        return f"email-smtp.{region or self.default_region}.amazonaws.com"

    def headers(self, smtp: Smtp, *, list_mail: bool) -> list[Header]:
        return [("X-SES-CONFIGURATION-SET", smtp.ses_configuration_set)] if smtp.ses_configuration_set else []

    def marked(self, mark: str) -> list[Header]:
        return [("X-SES-MESSAGE-TAGS", f"{MARK}={mark}")]

    def own_message_id(self, reply: str) -> str:
        return clean_reason(reply).rpartition(" ")[2]

    def events(self, tx: Tx, payload: Any) -> Iterator[HookEvent]:
        if "TopicArn" not in payload and ("notificationType" in payload or "eventType" in payload):
            raise InvalidInput(
                "This came by SNS's raw message delivery, which does not name its topic.",
                "Turn raw message delivery off in the subscription.",
            )
        topic, waiting = payload["TopicArn"], tx.state(SES_CONFIRMATIONS)
        if topic not in tx.settings.hooks.ses_topics:
            raise NotAuthentic("That topic is not known here.", "Add it to hooks.ses_topics.")
        if payload["Type"] == "SubscriptionConfirmation" and _SNS_LINK.fullmatch(payload["SubscribeURL"]):
            tx.set_state(SES_CONFIRMATIONS, {**waiting, topic: payload["SubscribeURL"]})
        if payload["Type"] != "Notification":
            return
        if topic in waiting:
            tx.set_state(SES_CONFIRMATIONS, {other: waiting[other] for other in waiting.keys() - {topic}})
        # SES announces a new destination in plain words.
        message: Any = json.loads(payload["Message"]) if payload["Message"].lstrip().startswith("{") else {}
        mail = _names(message.get("mail") or {})
        bounce, complaint = message.get("bounce"), message.get("complaint")
        for address in message["mail"]["destination"] if "reject" in message else ():
            yield dropped(payload["MessageId"], address, text_at(message, "reject", "reason"), mail)
        for person in bounce["bouncedRecipients"] if bounce else ():
            report = diagnose(
                text_at(person, "emailAddress"), text_at(person, "status"), text_at(person, "diagnosticCode")
            )
            # An auto-reply comes as a transient bounce that no server refused.
            if (
                bounce["bounceType"] == "Permanent"
                or report.status
                or bounce.get("bounceSubType") == "MailboxFull"
            ):
                event_id = text_at(bounce, "feedbackId") or payload["MessageId"]
                yield HookEvent(event_id, judged(report, permanent=bounce["bounceType"] == "Permanent"), mail)
        if complaint and complaint.get("complaintFeedbackType") not in ("not-spam", "auth-failure"):
            for person in complaint["complainedRecipients"]:
                report = Report(Feedback.COMPLAINT, text_at(person, "emailAddress"))
                yield HookEvent(text_at(complaint, "feedbackId") or payload["MessageId"], report, mail)


def _names(mail: Any) -> MailNames:
    """Only a configuration set's events have tags, and an identity's have our headers only if asked to."""
    tags = mail.get("tags") or {}
    marks = tags.get(MARK) or [""]
    headers = {header["name"].lower(): header["value"] for header in mail.get("headers") or ()}
    return MailNames(
        mark=str(marks[0]), message_id=text_at(headers, "message-id"), relay_id=text_at(mail, "messageId")
    )
