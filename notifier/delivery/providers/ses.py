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

    company = "Amazon"
    default_region = "us-east-1"
    has_own_return_path = True
    rewrites = ("Message-ID", "Date")
    tracking_advice = (
        "In the configuration set, publish no open or click events, and turn off "
        "engagement metrics in Virtual Deliverability Manager."
    )

    def host(self, region: str) -> str:
        return f"email-smtp.{region or self.default_region}.amazonaws.com"

    def headers(self, smtp: Smtp, *, list_mail: bool) -> list[Header]:
        if not smtp.ses_configuration_set:
            return []
        return [("X-SES-CONFIGURATION-SET", smtp.ses_configuration_set)]

    def marked(self, mark: str) -> list[Header]:
        return [("X-SES-MESSAGE-TAGS", f"{MARK}={mark}")]

    def own_message_id(self, reply: str) -> str:
        return clean_reason(reply).rpartition(" ")[2]

    def events(self, tx: Tx, payload: Any) -> Iterator[HookEvent]:
        topic = _known_topic(tx, payload)
        if payload["Type"] == "SubscriptionConfirmation":
            _keep_confirmation_link(tx, topic, payload["SubscribeURL"])
        if payload["Type"] != "Notification":
            return
        _forget_confirmation_link(tx, topic)
        # SES announces a new destination in plain words.
        if not payload["Message"].lstrip().startswith("{"):
            return
        message = json.loads(payload["Message"])
        mail = _names(message.get("mail") or {})
        if "reject" in message:
            why = text_at(message, "reject", "reason")
            for address in message["mail"]["destination"]:
                yield dropped(payload["MessageId"], address, why=why, mail=mail)
        if bounce := message.get("bounce"):
            for report in _bounces(bounce):
                yield HookEvent(_event_id(payload, bounce), report, mail)
        if complaint := message.get("complaint"):
            for report in _complaints(complaint):
                yield HookEvent(_event_id(payload, complaint), report, mail)


def _known_topic(tx: Tx, payload: Any) -> str:
    """Returns the request's topic. Raises InvalidInput for raw delivery, NotAuthentic for a foreign topic."""
    is_bare_event = "notificationType" in payload or "eventType" in payload
    if is_bare_event and "TopicArn" not in payload:
        raise InvalidInput(
            "This came by SNS's raw message delivery, which does not name its topic.",
            "Turn raw message delivery off in the subscription.",
        )
    topic: str = payload["TopicArn"]
    if topic not in tx.settings.hooks.ses_topics:
        raise NotAuthentic("That topic is not known here.", "Add it to hooks.ses_topics.")
    return topic


def _keep_confirmation_link(tx: Tx, topic: str, link: str) -> None:
    """Stores the link by which an admin confirms the subscription, if it leads to SNS."""
    if _SNS_LINK.fullmatch(link):
        tx.set_state(SES_CONFIRMATIONS, {**tx.state(SES_CONFIRMATIONS), topic: link})


def _forget_confirmation_link(tx: Tx, topic: str) -> None:
    links = tx.state(SES_CONFIRMATIONS)
    if topic in links:
        tx.set_state(SES_CONFIRMATIONS, {other: link for other, link in links.items() if other != topic})


def _bounces(bounce: Any) -> Iterator[Report]:
    for person in bounce["bouncedRecipients"]:
        address = text_at(person, "emailAddress")
        report = diagnose(address, text_at(person, "status"), text_at(person, "diagnosticCode"))
        if bounce["bounceType"] == "Permanent":
            yield judged(report, permanent=True)
        # An auto-reply comes as a transient bounce that no server refused.
        elif report.status or bounce.get("bounceSubType") == "MailboxFull":
            yield judged(report, permanent=False)


def _complaints(complaint: Any) -> Iterator[Report]:
    if complaint.get("complaintFeedbackType") in ("not-spam", "auth-failure"):
        return
    for person in complaint["complainedRecipients"]:
        yield Report(Feedback.COMPLAINT, text_at(person, "emailAddress"))


def _event_id(payload: Any, feedback: Any) -> str:
    return text_at(feedback, "feedbackId") or payload["MessageId"]


def _names(mail: Any) -> MailNames:
    """Returns what an event calls its mail.

    Only a configuration set's events have tags, and an identity's have our headers only if asked to.
    """
    tags = mail.get("tags") or {}
    marks = tags.get(MARK) or [""]
    listed = mail.get("headers") or ()
    headers = {header["name"].lower(): header["value"] for header in listed}
    return MailNames(
        mark=str(marks[0]), message_id=text_at(headers, "message-id"), relay_id=text_at(mail, "messageId")
    )
