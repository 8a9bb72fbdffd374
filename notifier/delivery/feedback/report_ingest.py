"""Ties a mailed bounce or complaint to the mail that it is about, and acts on that mail's reader."""

import re
from dataclasses import dataclass

from sqlalchemy import select

from notifier.core.errors import InvalidInput
from notifier.core.links import same_secret
from notifier.core.relay.failure_diagnosis import Report
from notifier.core.states import Feedback
from notifier.delivery.feedback import mailed_reports
from notifier.store.models import Delivery
from notifier.store.outbox.mail_queue import TOKEN_LENGTH
from notifier.store.transaction import Tx
from notifier.subscribers import directory, suppression

_RETURN_TAG = re.compile(rf"\+([0-9a-f]{{{TOKEN_LENGTH + 12}}})@")
_MESSAGE_ID = re.compile(rf"(?<![\w+])([0-9a-f]{{{TOKEN_LENGTH}}})@")
_MOST_CANDIDATES = 20


@dataclass(frozen=True)
class Ingested:
    """What came of one mailed report.

    `acted` is false for a repeat, and for one that is not about our mail.
    """

    kind: Feedback
    acted: bool
    why: str


def ingest(tx: Tx, raw: bytes) -> Ingested:
    """Reads one mail from the bounce mailbox, and acts on it if it is a report about mail that we sent.

    Anyone can mail us a report, so it must hold our signed return path or Message-ID.
    It touches only the reader of that mail.
    """
    parsed = mailed_reports.parse(raw)
    # There is always one, and failures come first.
    report = parsed.reports[0]
    text = parsed.text.lower()
    if report.kind is Feedback.OTHER:
        return Ingested(report.kind, acted=False, why="not a bounce or complaint")
    by_tag = _by_return_tag(tx, text)
    delivery = by_tag or _by_token(tx, tokens_in_message_ids(text))
    if delivery is None:
        return Ingested(report.kind, acted=False, why="not about a mail that we sent")
    key = tx.site.keys.address_key(delivery.recipient)
    about_them = next((one for one in parsed.reports if address_key(tx, one.recipient) == key), None)
    if about_them:
        report = about_them
    elif by_tag is None and _needs_the_return_path(report):
        return Ingested(report.kind, acted=False, why="about another address than the one we mailed")
    # The failure may be another recipient's, while our reader's mail was only delayed.
    if report.kind is Feedback.OTHER:
        return Ingested(report.kind, acted=False, why="not a bounce or complaint")
    name = _event_name(delivery, report)
    if not suppression.record(tx, report, key, delivery, source=suppression.MAILED, event=name):
        return Ingested(report.kind, acted=False, why="recorded before")
    return Ingested(report.kind, acted=True, why="recorded")


def _needs_the_return_path(report: Report) -> bool:
    """Returns whether a report that does not name our reader counts only with our signed return path.

    A forwarded or redacted report names someone else. A complaint counts all the same, but a bounce does not.
    """
    return bool(report.recipient) and report.kind is not Feedback.COMPLAINT


def _event_name(delivery: Delivery, report: Report) -> str:
    """Returns the name under which a report counts only once."""
    name = f"mail {delivery.token} {report.kind} {report.counts}"
    # A report with a status code still counts after one on the same mail that had none.
    if not report.certain:
        name += " by wording"
    return name


def tokens_in_message_ids(text: str) -> list[str]:
    """Returns the delivery's token from each Message-ID in the text that looks like one of ours."""
    return _MESSAGE_ID.findall(text)[:_MOST_CANDIDATES]


def signed_token(tx: Tx, tag: str) -> str | None:
    """Returns the delivery's token in a return path's tag or a mark, or None if we did not sign that."""
    token = tag[:TOKEN_LENGTH]
    if same_secret(tx.site.keys.return_tag(token), tag):
        return token
    return None


def address_key(tx: Tx, address: str) -> str | None:
    """Returns the key of an address as a report writes it, or None if that is no address."""
    try:
        return directory.key_of(tx, address.rpartition("<")[2].rstrip("> "))
    except InvalidInput:
        return None


def _by_return_tag(tx: Tx, text: str) -> Delivery | None:
    """Returns the delivery whose signed return path is in the text, or None if there is none."""
    tags = _RETURN_TAG.findall(text)[:_MOST_CANDIDATES]
    tokens = [signed_token(tx, tag) for tag in tags]
    return _by_token(tx, [token for token in tokens if token])


def _by_token(tx: Tx, tokens: list[str]) -> Delivery | None:
    """Returns a delivery with one of these tokens whose address was not erased, or None."""
    return tx.scalar(select(Delivery).where(Delivery.token.in_(tokens), Delivery.recipient != ""))
