"""What a subscriber can change or ask for on their manage page."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import exists, select

from notifier.core.errors import Conflict, InvalidInput
from notifier.core.follows import Cadence, Follows
from notifier.core.release_spans import Spans
from notifier.core.states import OPEN, SUBSCRIBED, Status
from notifier.core.text import translatable
from notifier.mail.mail_kinds import DataMail, Kind, ManageMail
from notifier.store import audit
from notifier.store.models import Delivery, Subscriber
from notifier.store.outbox import mail_queue
from notifier.store.rate_limits import Limit
from notifier.store.transaction import Tx
from notifier.subscribers import consent, directory, floods

MAX_PAUSE_DAYS = 366


def choose(tx: Tx, key: str, follows: Follows, cadence: Cadence) -> None:
    """Sets what a subscriber follows and how often they get mail. Raises Conflict if they have left."""
    subscriber = subscribed(tx, key)
    if (follows, cadence) == (subscriber.follows, subscriber.cadence):
        return
    subscriber.follows = follows
    subscriber.change_cadence(cadence, tx.now, tx.latest_release())
    audit.record(tx, "choices changed", subscriber)


def pause(tx: Tx, key: str, days: int) -> None:
    """Stops a subscriber's mail for some days. Only what is released meanwhile is skipped.

    Raises InvalidInput if `days` is out of range, and Conflict if they have left.
    """
    if not 1 <= days <= MAX_PAUSE_DAYS:
        raise InvalidInput("That is no length of pause.", f"Choose 1 to {MAX_PAUSE_DAYS} days.", "days")
    subscriber = subscribed(tx, key)
    if subscriber.paused_until and subscriber.paused_until <= tx.now:
        _end_pause(tx, subscriber)
    if subscriber.status is Status.ACTIVE:
        subscriber.paused_after = tx.latest_release()
    subscriber.status = Status.PAUSED
    subscriber.paused_until = tx.now + timedelta(days=days)
    audit.record(tx, "paused", subscriber)


def resume(tx: Tx, key: str) -> None:
    """Ends a subscriber's pause early. It is safe to repeat. Raises Conflict if they have left."""
    subscriber = subscribed(tx, key)
    if subscriber.status == Status.PAUSED:
        _end_pause(tx, subscriber)


def end_due_pauses(tx: Tx) -> int:
    """Ends a batch of the pauses that have run out, and returns how many."""
    due = select(Subscriber).where(Subscriber.status == Status.PAUSED, Subscriber.paused_until <= tx.now)
    ended = tx.scalars(due.limit(200).with_for_update(skip_locked=True)).all()
    for subscriber in ended:
        _end_pause(tx, subscriber)
    return len(ended)


def request_link(tx: Tx, key: str, asker: floods.Asker) -> None:
    """Queues the manage link, if the address may have it. Raises TooMany."""
    allowance = floods.admit(tx, asker)
    _mail(tx, key, ManageMail(), allowance=allowance)


def request_copy(tx: Tx, key: str, client: str) -> datetime | None:
    """Queues a copy of their data, and returns when it is due, or None if the address may not have it.

    Only the reader's own link can ask, so a flood of other requests does not stand in the way.
    Raises TooMany if this client has asked too often.
    """
    floods.admit_client(tx, client)
    return _mail(tx, key, DataMail(), allowance=())


def is_owed_a_copy(tx: Tx, key: str) -> bool:
    """Returns whether a copy of their data is still to be sent."""
    unsent = exists().where(Delivery.key == key, Delivery.kind == Kind.DATA, Delivery.state.in_(OPEN))
    return bool(tx.scalar(select(unsent)))


def subscribed(tx: Tx, key: str) -> Subscriber:
    """Locks and returns an active or paused subscriber. Raises Conflict for any other address."""
    subscriber = directory.claim(tx, key)
    if subscriber is None or subscriber.status not in SUBSCRIBED:
        raise Conflict(
            translatable("This address is not subscribed."), translatable("Sign up again to get mail.")
        )
    return subscriber


def _end_pause(tx: Tx, subscriber: Subscriber) -> None:
    # A pause ends when it ran out, not when we noticed.
    ended_at = min(tx.now, subscriber.paused_until or tx.now)
    subscriber.status = Status.ACTIVE
    subscriber.paused_until = None
    subscriber.slot_after = ended_at
    _skip_releases(subscriber, after=subscriber.paused_after or 0, last=_last_release_by(tx, ended_at))
    subscriber.paused_after = None
    mail_queue.end_pause(tx, subscriber.id)
    audit.record(tx, "pause ended", subscriber)


def _last_release_by(tx: Tx, moment: datetime) -> int:
    if moment < tx.now:
        return tx.latest_release(until=moment)
    return tx.latest_release()


def _skip_releases(subscriber: Subscriber, *, after: int, last: int) -> None:
    """Keeps the releases from `after` + 1 to `last` from ever being sent to the subscriber."""
    if subscriber.cursor >= after:
        subscriber.cursor = max(subscriber.cursor, last)
        return
    if last <= after:
        return
    # They are still owed something from before the pause, so the cursor must stay.
    earlier = subscriber.skipped or Spans()
    still_ahead = [(start, end) for start, end in earlier.pairs if end > subscriber.cursor]
    subscriber.skipped = Spans((*still_ahead, (after + 1, last)))


def _mail(tx: Tx, key: str, mail: ManageMail | DataMail, allowance: Sequence[Limit]) -> datetime | None:
    subscriber = directory.find(tx, key)
    if subscriber is None or subscriber.status not in mail.recipients:
        return None
    return consent.queue_within_limits(tx, mail, subscriber.email, allowance=allowance)
