"""The requests to confirm that an import mails to a whole list. They pause like a digest's mail.

A run is all such requests from the first until none is unsent, even if several imports have added to it.
"""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, exists, select, update

from notifier.core.errors import Conflict
from notifier.core.follows import Cadence, Follows
from notifier.core.states import OPEN, CancelReason, DeliveryState, ProblemKind
from notifier.core.text import count
from notifier.mail.mail_kinds import ConfirmMail, Kind
from notifier.site import Site
from notifier.store import audit, problems
from notifier.store.models import Bounce, Delivery, Signup
from notifier.store.outbox import mail_counts, mail_queue, pause_rule
from notifier.store.state_keys import RECONFIRMING, Reconfirming
from notifier.store.transaction import Tx
from notifier.store.write_access import WRITERS_GAP, writing
from notifier.subscribers import consent

# How long a request waits for its mail. We do not keep a stranger's address for ever.
UNSENT_LIFETIME = timedelta(days=90)


class Progress(NamedTuple):
    """How many of the requests have been sent, still wait, or have failed."""

    sent: int
    waiting: int
    failed: int
    paused: bool


def ask(tx: Tx, address: str, follows: Follows, cadence: Cadence) -> None:
    """Stores a signup and queues its confirmation, behind those of readers who have just signed up."""
    signup = consent.keep_request(
        tx, address, follows=follows, cadence=cadence, source=consent.RECONFIRMATION
    )
    signup.expires_at = tx.now + UNSENT_LIFETIME
    delivery = mail_queue.add(tx, ConfirmMail(signup=signup.token), address, bulk=True)
    if tx.state(RECONFIRMING) is None:
        tx.set_state(RECONFIRMING, Reconfirming(delivery))


def start_lifetime(tx: Tx, tokens: Collection[str]) -> None:
    """Starts the seven days in which these signups can be confirmed, once their mail has left or failed."""
    open_ones = update(Signup).where(Signup.token.in_(tokens), Signup.expires_at > tx.now)
    tx.affected(open_ones.values(expires_at=tx.now + consent.SIGNUP_LIFETIME))


def progress(tx: Tx) -> Progress | None:
    """Returns how the requests stand, or None if none is unsent."""
    run = tx.state(RECONFIRMING)
    if run is None:
        return None
    found = mail_counts.by_state(tx, _mail(run))
    waiting = sum(found[state] for state in OPEN)
    if not waiting:
        return None
    return Progress(
        sent=found[DeliveryState.SENT], waiting=waiting, failed=found[DeliveryState.FAILED], paused=run.paused
    )


def is_paused(tx: Tx) -> bool:
    run = tx.state(RECONFIRMING)
    return run is not None and run.paused


def reason_to_pause(tx: Tx) -> str | None:
    """Returns why the requests must pause now, or None if there is no need."""
    run = tx.state(RECONFIRMING)
    if run is None or run.paused:
        return None
    if not _any_unsent(tx, run):
        return None
    found = _results(tx, run)
    found.subtract(run.results_at_resume)
    return pause_rule.reason_to_pause(found, "requests", tx.settings.bounces)


def pause_automatically(tx: Tx) -> None:
    """Pauses the requests if they are going badly, and tells the editors why."""
    tx.lock("imports")
    if reason := reason_to_pause(tx):
        pause(tx, reason)


def pause(tx: Tx, reason: str = "") -> None:
    """Stops the unsent requests until they are resumed or cancelled. Raises Conflict if there are none."""
    run = _claim(tx)
    reason = reason or f"Paused by {tx.actor}."
    _change_run(tx, replace(run, paused=True), "requests paused", detail=reason)
    advice = "Check where the list came from. An admin can then resume or cancel them, under Subscribers."
    problems.report(tx, ProblemKind.REQUESTS_PAUSED, f"{reason} {advice}")


def resume(tx: Tx) -> None:
    """Lets paused requests go on. Raises Conflict if none is unsent.

    The automatic pause then judges only the mail that follows.
    """
    run = _claim(tx)
    if not run.paused:
        return
    resumed = replace(run, paused=False, results_at_resume=_results(tx, run, whole=True))
    _change_run(tx, resumed, "requests resumed")


def cancel(site: Site, actor: str) -> int:
    """Cancels the unsent requests and forgets their addresses. Returns how many there were.

    It works in batches, and leaves the rest paused if it is cut short. Raises Conflict if none is unsent.
    """
    with writing(site, actor) as tx:
        run = replace(_claim(tx), paused=True)
        tx.set_state(RECONFIRMING, run)
        tx.content_moved()
    total = 0
    while True:
        with writing(site, actor) as tx:
            tx.lock("imports")
            unsent = select(Delivery).where(_mail(run), Delivery.state.in_(OPEN))
            batch = tx.scalars(unsent.limit(mail_queue.BATCH)).all()
            if not batch:
                _change_run(tx, None, "requests cancelled", detail=count(total, "request"))
                return total
            total += _cancel_batch(tx, batch)
        time.sleep(WRITERS_GAP)


def _cancel_batch(tx: Tx, batch: Sequence[Delivery]) -> int:
    """Deletes the signups behind these mails, and cancels the mails. Returns how many it cancelled."""
    tokens = [delivery.about.get("signup") for delivery in batch if delivery.about]
    tx.affected(delete(Signup).where(Signup.token.in_(tokens)))
    return mail_queue.move_batch(
        tx,
        Delivery.id.in_([delivery.id for delivery in batch]),
        DeliveryState.CANCELLED,
        cancel_reason=CancelReason.SIGNUP_CLOSED,
        lease_owner=None,
        recipient="",
        key=None,
        about=None,
    )


def sweep_batch(tx: Tx) -> int:
    """Puts a batch of resumed requests back into the queue, and returns how many.

    It ends the run once no request is unsent.
    """
    if tx.state(RECONFIRMING) is None:
        return 0
    tx.lock("imports")
    run = tx.state(RECONFIRMING)
    if run is None:  # it ended while we waited for the lock
        return 0
    if not _any_unsent(tx, run):
        tx.set_state(RECONFIRMING, None)
        problems.clear(tx, ProblemKind.REQUESTS_PAUSED)
        return 0
    if run.paused:
        return 0
    still_paused = _mail(run) & (Delivery.state == DeliveryState.PAUSED)
    return mail_queue.move_batch(tx, still_paused, DeliveryState.WAITING)


def after_restore(tx: Tx) -> None:
    """Cuts the life of unsent requests to the usual seven days, since they may have left after the backup."""
    soon = tx.now + consent.SIGNUP_LIFETIME
    tx.affected(update(Signup).where(Signup.expires_at > soon).values(expires_at=soon))


def _claim(tx: Tx) -> Reconfirming:
    """Locks and returns the run of requests. Raises Conflict if none of them is unsent."""
    tx.lock("imports")
    run = tx.state(RECONFIRMING)
    if run is None or not _any_unsent(tx, run):
        raise Conflict("No request to reconfirm is waiting.", "All of them have gone, or were cancelled.")
    return run


def _change_run(tx: Tx, run: Reconfirming | None, event: audit.Action, *, detail: str = "") -> None:
    """Stores the run's new state, or its end if `run` is None, and records the event."""
    tx.set_state(RECONFIRMING, run)
    problems.clear(tx, ProblemKind.REQUESTS_PAUSED)
    tx.content_moved()
    audit.record(tx, event, detail=detail)


def _mail(run: Reconfirming) -> ColumnElement[bool]:
    """Returns the condition that a delivery is one of the run's requests."""
    return (Delivery.id >= run.first_delivery) & (Delivery.kind == Kind.CONFIRM) & Delivery.bulk


def _any_unsent(tx: Tx, run: Reconfirming) -> bool:
    return bool(tx.scalar(select(exists().where(_mail(run), Delivery.state.in_(OPEN)))))


def _results(tx: Tx, run: Reconfirming, *, whole: bool = False) -> Counter[str]:
    """Returns the counts by which the automatic pause judges the run.

    Unless `whole`, they are empty as long as nothing has failed or been reported.
    """
    its_bounces = exists().where(_mail(run), Delivery.key == Bounce.key, Delivery.queued_at <= Bounce.at)
    return pause_rule.tally(tx, _mail(run), its_bounces, whole=whole)
