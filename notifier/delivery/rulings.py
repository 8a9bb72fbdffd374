"""Carries out what was ruled about refusals: on their mail, their readers and their digests."""

from collections.abc import Sequence

from sqlalchemy import exists, select

from notifier.delivery import retries
from notifier.digests import actions
from notifier.domain.diagnosis import Report, enhanced_status
from notifier.domain.links import random_token
from notifier.domain.refusals import LONG_RUN, RUN, Refusal, Ruling
from notifier.domain.replies import Stage, Verdict
from notifier.domain.states import DeliveryState, Feedback
from notifier.mail.kinds import Kind
from notifier.outbox import queue
from notifier.site import Tx
from notifier.store.models import Delivery
from notifier.subscribers import feedback, reconfirmation, repair

_BOUNCES = {Verdict.DEAD: Feedback.DEAD, Verdict.SOFT: Feedback.SOFT}
_TEMPORARY = (Verdict.RETRY, Verdict.FAULT)


def carry_out(tx: Tx, ruling: Ruling) -> int:
    """Returns by how many the failed deliveries have grown."""
    # Addresses are locked in one order, and before deliveries, or erasing and we could wait for each other.
    repair.undo_events(tx, [one.event for one in ruling.undone if one.event])
    for one in sorted(ruling.upheld, key=lambda one: one.reader):
        _count_against_address(tx, one)
    failed = 0
    for one in ruling.undone:
        if delivery := _claim(tx, one, DeliveryState.FAILED):
            delivery.state, delivery.due_at, delivery.attempts = (
                DeliveryState.WAITING,
                tx.now,
                delivery.attempts - 1,
            )
            actions.reopen(tx, delivery)
            queue.note_reopened(tx, DeliveryState.FAILED)
            failed -= 1
    for one in ruling.try_again:
        if delivery := _claim(tx, one):
            delivery.due_at = min(delivery.queued_at, tx.now)  # ahead of the rest
    for one in (*ruling.upheld, *ruling.unproven, *ruling.deferred):
        if delivery := _claim(tx, one):
            failed += _use_attempt(
                tx, delivery, temporary=one.verdict in _TEMPORARY or one in ruling.deferred
            )
    tx.flush()
    return failed


def digests_own(tx: Tx, refusals: Sequence[Refusal]) -> list[Refusal]:
    """Those of one digest, if its content was refused again and again while other mail went."""
    for group in {one.group for one in refusals if one.group.startswith(("digest ", "roundup "))}:
        own = [one for one in refusals if one.group == group and one.stage is not Stage.RCPT]
        proven = {one.reader for one in own if one.vouched_by not in (None, "", group)}
        widespread = len(proven) >= LONG_RUN and len({one.domain for one in own}) > 1
        if widespread or (len(proven) >= RUN and not _some_went(tx, group)):
            return own
    return []


def pause_digest(tx: Tx, refusal: Refusal) -> None:
    if delivery := tx.get(Delivery, refusal.delivery):
        actions.pause_for_refusal(
            tx, delivery, f"The relay refuses it while other mail goes: {refusal.reason}."
        )


def _some_went(tx: Tx, group: str) -> bool:
    kind, _, name = group.partition(" ")
    its_mail = Delivery.digest_id == int(name) if kind == "digest" else Delivery.roundup_id == name
    return bool(tx.scalar(select(exists().where(its_mail, Delivery.state == DeliveryState.SENT))))


def _claim(tx: Tx, refusal: Refusal, state: DeliveryState = DeliveryState.WAITING) -> Delivery | None:
    """Its delivery, unless that has moved on or its reader was erased."""
    found = select(Delivery).where(
        Delivery.id == refusal.delivery, Delivery.state == state, Delivery.recipient != ""
    )
    return tx.scalar(found.with_for_update().execution_options(populate_existing=True))


def _count_against_address(tx: Tx, refusal: Refusal) -> None:
    delivery = (
        tx.get(Delivery, refusal.delivery, populate_existing=True) if refusal.verdict in _BOUNCES else None
    )
    if delivery and delivery.recipient and delivery.state is DeliveryState.WAITING:
        report = Report(
            _BOUNCES[refusal.verdict], delivery.recipient, enhanced_status(refusal.reason), refusal.reason
        )
        refusal.event = f"relay {delivery.token} {random_token()[:8]}"
        feedback.record(tx, report, refusal.reader, delivery, repair.RELAY, refusal.event)


def _use_attempt(tx: Tx, delivery: Delivery, *, temporary: bool) -> bool:
    """Returns whether the delivery has failed."""
    delivery.attempts += 1
    later = retries.later(tx.settings.smtp.retry, delivery.attempts, tx.now)
    delivery.state, delivery.due_at = later if temporary else (DeliveryState.FAILED, tx.now)
    failed = delivery.state is DeliveryState.FAILED
    if failed and delivery.kind is Kind.CONFIRM and delivery.bulk and delivery.about:
        reconfirmation.start_lifetime(tx, [delivery.about["signup"]])
    return failed
