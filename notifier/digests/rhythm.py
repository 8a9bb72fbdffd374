"""The slots of `digest.schedule`: which is due, which is free, and when to remind the editors.

What is done is stored, so that downtime, a restart or a clock change neither skips nor doubles a slot.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import exists, select

from notifier.core.schedules import Schedule
from notifier.core.states import DigestState
from notifier.store.models import Digest
from notifier.store.state_keys import RHYTHM, Rhythm
from notifier.store.transaction import Tx

REMIND_AHEAD = timedelta(hours=24)
_A_MOMENT = timedelta(seconds=1)


def next_free_slot(tx: Tx) -> datetime | None:
    """Returns the first slot for which no digest is approved yet, or None without a schedule."""
    schedule = tx.settings.digest.schedule
    if schedule is None:
        return None
    zone = tx.settings.newsletter.timezone
    slot = schedule.next_slot(tx.now, zone)
    while is_taken(tx, slot):
        slot = schedule.next_slot(slot, zone)
    return slot


def is_taken(tx: Tx, slot: datetime) -> bool:
    """Returns whether a digest is approved for this slot, and has not been taken or sent back."""
    for_then = exists().where(Digest.due_at == slot, Digest.state != DigestState.RETURNED)
    return bool(tx.scalar(select(for_then)))


def follow(tx: Tx) -> None:
    """Starts to follow a schedule that is new or has changed, from its next slot.

    Forgets one that is gone.
    """
    schedule, stored = tx.settings.digest.schedule, tx.state(RHYTHM)
    if schedule is None:
        if stored:
            tx.set_state(RHYTHM, None)
    elif stored is None or stored.schedule != _name(tx, schedule):
        tx.set_state(RHYTHM, Rhythm(schedule=_name(tx, schedule), done=tx.now, reminded=tx.now))


def due_slot(tx: Tx) -> datetime | None:
    """Returns the latest slot if it is not done yet. Earlier ones that were missed are part of it."""
    schedule, stored = tx.settings.digest.schedule, tx.state(RHYTHM)
    if schedule is None or stored is None:
        return None
    if stored.schedule != _name(tx, schedule):
        return None
    slot = schedule.latest_slot(tx.now, tx.settings.newsletter.timezone)
    if slot <= stored.done:
        return None
    return slot


def slot_to_remind_of(tx: Tx) -> datetime | None:
    """Returns the next slot if it is near and free, and the editors have not been reminded of it."""
    schedule, stored = tx.settings.digest.schedule, tx.state(RHYTHM)
    if schedule is None or stored is None:
        return None
    slot = schedule.next_slot(tx.now, tx.settings.newsletter.timezone)
    if slot - tx.now > REMIND_AHEAD:
        return None
    if slot <= stored.reminded or is_taken(tx, slot):
        return None
    return slot


def mark_done(tx: Tx, slot: datetime) -> None:
    """Records that this slot, and every earlier one, is no longer due."""
    if stored := tx.state(RHYTHM):
        tx.set_state(RHYTHM, replace(stored, done=slot))


def mark_reminded(tx: Tx, slot: datetime) -> None:
    """Records that the editors have been reminded of this slot."""
    if stored := tx.state(RHYTHM):
        tx.set_state(RHYTHM, replace(stored, reminded=slot))


def reopen_last_slot(tx: Tx) -> None:
    """Makes the last slot due again, since the digest that auto mode made for it was sent back."""
    if stored := tx.state(RHYTHM):
        mark_done(tx, stored.done - _A_MOMENT)


def bring_back(tx: Tx, *, beyond: datetime) -> None:
    """Starts afresh if a slot later than `beyond` is done, which only a clock that ran ahead can cause."""
    stored = tx.state(RHYTHM)
    if stored and stored.done > beyond:
        tx.set_state(RHYTHM, replace(stored, done=tx.now, reminded=tx.now))


def _name(tx: Tx, schedule: Schedule) -> str:
    """Returns the text by which a change of schedule or time zone is noticed."""
    return f"{schedule} {tx.settings.newsletter.timezone}"
