"""Finds the mail, and the readers, that best tell whether a run of refusals is the relay's."""

import random
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Text, and_, exists, func, select, true
from sqlalchemy.orm import aliased

from notifier.domain.refusals import Refusal
from notifier.domain.states import DeliveryState, Status
from notifier.outbox import leases
from notifier.site import Tx
from notifier.store.models import Delivery, Editor, Subscriber

_ASKED = 2
_SENT = aliased(Delivery)
_TOOK_MAIL = exists().where(_SENT.subscriber_id == Delivery.subscriber_id, _SENT.state == DeliveryState.SENT)


def mail_to_try(tx: Tx, refusals: Sequence[Refusal], most: int) -> list[int]:
    """Bulk deliveries that are due, those least like the refused ones first."""
    untried = Delivery.id.not_in([one.delivery for one in refusals])
    groups = {one.group for one in refusals}
    its_group = func.coalesce(
        "digest " + Delivery.digest_id.cast(Text), "roundup " + Delivery.roundup_id, Delivery.kind.cast(Text)
    )
    found: list[int] = []
    for unlike in (its_group.not_in(groups), _elsewhere(refusals), _TOOK_MAIL):
        found += [due.id for due in leases.due_among(tx, untried & unlike, max(1, most // 4))]
    # Dead addresses may have been imported together, so the rest is spread over the whole queue.
    if first := leases.due_among(tx, untried, 1):
        last = tx.scalar(select(func.max(Delivery.id))) or 0
        for _ in range(most):
            beyond = Delivery.id >= random.randint(min(first[0].id, last), last)
            found += [due.id for due in leases.due_among(tx, untried & beyond & Delivery.id.not_in(found), 1)]
        found += [due.id for due in leases.due_among(tx, untried, most)]
    return list(dict.fromkeys(found))[:most]


def readers_to_ask(tx: Tx, refusals: Sequence[Refusal]) -> list[str]:
    """Addresses of readers and editors who lately took mail, at another domain if possible."""
    refused = select(Delivery.recipient).where(Delivery.id.in_([one.delivery for one in refusals]))
    ours = exists().where(
        Subscriber.id == Delivery.subscriber_id, Subscriber.status == Status.ACTIVE
    ) | Delivery.recipient.in_(select(Editor.email).where(Editor.invited_at.is_(None)))
    found: list[str] = []
    for bulk in (True, False):
        took = select(Delivery.recipient).where(
            Delivery.state == DeliveryState.SENT,
            Delivery.bulk == bulk,
            Delivery.recipient.not_in(refused),
            ours,
        )
        for where in (_elsewhere(refusals), true()):
            found += tx.scalars(took.where(where).order_by(Delivery.due_at.desc()).limit(_ASKED))
    return [one for one in dict.fromkeys(found) if one.isascii()][:_ASKED]


def _elsewhere(refusals: Sequence[Refusal]) -> ColumnElement[bool]:
    domains = sorted({one.domain for one in refusals})[:20]
    return and_(true(), *(~Delivery.recipient.endswith(f"@{one}", autoescape=True) for one in domains))
