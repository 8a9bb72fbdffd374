"""What a bounce or complaint does to a subscriber, wherever the report came from."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import and_, delete, func, select

from notifier.core.relay.failure_diagnosis import Report
from notifier.core.relay.smtp_replies import clean_reason
from notifier.core.states import Feedback, Status
from notifier.core.text import one_line, shorten
from notifier.store.models import Bounce, Delivery, Subscriber
from notifier.store.transaction import Tx
from notifier.subscribers import leaving

# Soft bounces older than this no longer count, and reports about people still subscribed are deleted.
MEMORY = timedelta(days=90)
# The `source` of a report that came as a mail.
MAILED = "mail"
# The reports of which one is enough to suppress an address.
FINAL = and_(Bounce.counts, Bounce.certain, Bounce.kind.in_([Feedback.DEAD, Feedback.COMPLAINT]))


def record(tx: Tx, report: Report, key: str, delivery: Delivery | None, source: str, event: str) -> bool:
    """Stores a report, and suppresses its address if that follows from it.

    Returns whether the report is new. If one with the same `event` is stored already, nothing happens.
    """
    if source == MAILED and not report.certain:
        # The report that confirms another is stored as certain, since the suppression rests on it.
        report = replace(report, certain=_was_called_dead(tx, key))
    row = tx.upsert(Bounce).values(
        event=event,
        key=key,
        **_mail_columns(delivery),
        kind=report.kind,
        status=shorten(one_line(report.status), 20),
        detail=clean_reason(report.detail),
        source=source,
        at=tx.now,
        counts=report.counts,
        certain=report.certain,
    )
    if tx.scalar(row.on_conflict_do_nothing().returning(Bounce.id)) is None:
        return False
    if status := _status_after(tx, report, key):
        leaving.stop(tx, key, status)
    return True


def reports(tx: Tx, key: str) -> Sequence[Bounce]:
    """Returns the stored reports about an address, newest first."""
    return tx.scalars(select(Bounce).where(Bounce.key == key).order_by(Bounce.id.desc())).all()


def forget_old(tx: Tx) -> None:
    """Deletes old reports. Those that explain a suppression stay for as long as it does."""
    bounced = select(Subscriber).where(Subscriber.key == Bounce.key, Subscriber.status == Status.BOUNCED)
    tx.affected(delete(Bounce).where(Bounce.at <= tx.now - MEMORY, ~FINAL, ~bounced.exists()))


def refusing(tx: Tx, keys: Sequence[str]) -> set[str]:
    """Returns those of `keys` that are dead or have complained.

    Someone who never confirmed has no other record of it.
    """
    return set(tx.scalars(select(Bounce.key).where(Bounce.key.in_(keys), FINAL)))


def suppresses(tx: Tx, key: str) -> bool:
    """Returns whether the reports that count are enough to suppress the address."""
    return bool(refusing(tx, [key])) or _keeps_bouncing(tx, key)


def _mail_columns(delivery: Delivery | None) -> dict[str, str | int | None]:
    """Returns the columns of a bounce that say which mail it is about."""
    if delivery is None:
        return {"delivery_token": None, "digest_id": None, "roundup_id": None}
    # A soft bounce counts once for each mail to the list, and never for one that a stranger can cause.
    token = delivery.token if delivery.subscriber_id else None
    return {"delivery_token": token, "digest_id": delivery.digest_id, "roundup_id": delivery.roundup_id}


def _status_after(tx: Tx, report: Report, key: str) -> Status | None:
    """Returns the status that a newly stored report gives its address, or None if the mail goes on."""
    if not report.counts:
        return None
    if report.kind is Feedback.COMPLAINT:
        return Status.COMPLAINED
    if report.kind is Feedback.LEFT:
        return Status.UNSUBSCRIBED
    if report.kind is Feedback.DEAD and report.certain:
        return Status.BOUNCED
    if report.kind is Feedback.SOFT and _keeps_bouncing(tx, key):
        return Status.BOUNCED
    return None


def _was_called_dead(tx: Tx, key: str) -> bool:
    """Returns whether a mailed report has lately called the address dead by its wording.

    Such a report is named after its mail, so one that is new is about a different mail than those stored.
    """
    earlier = select(Bounce.id).where(
        Bounce.key == key,
        Bounce.source == MAILED,
        Bounce.kind == Feedback.DEAD,
        Bounce.counts,
        ~Bounce.certain,
        Bounce.at > tx.now - MEMORY,
    )
    return tx.scalar(earlier.limit(1)) is not None


def _keeps_bouncing(tx: Tx, key: str) -> bool:
    """Returns whether enough different mails have lately bounced softly to suppress the address."""
    mails = select(func.count(Bounce.delivery_token.distinct())).where(
        Bounce.key == key, Bounce.kind == Feedback.SOFT, Bounce.counts, Bounce.at > tx.now - MEMORY
    )
    bounced = tx.scalar(mails) or 0
    return bounced >= tx.settings.bounces.soft_limit
