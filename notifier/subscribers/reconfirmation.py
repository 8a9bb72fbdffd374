"""The requests to confirm that an import mails to a whole list. They pause like a digest's mail."""

import time
from collections import Counter
from collections.abc import Collection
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
    sent: int
    waiting: int
    failed: int
    paused: bool


def ask(tx: Tx, address: str, follows: Follows, cadence: Cadence) -> None:
    """Stores a signup and queues its confirmation, behind those of readers who have just signed up."""
    signup = consent.keep_request(tx, address, follows, cadence, consent.RECONFIRMATION)
    signup.expires_at = tx.now + UNSENT_LIFETIME
    delivery = mail_queue.add(tx, ConfirmMail(signup=signup.token), address, bulk=True)
    if tx.state(RECONFIRMING) is None:
        tx.set_state(RECONFIRMING, Reconfirming(delivery))


def start_lifetime(tx: Tx, tokens: Collection[str]) -> None:
    """The mail of these signups has left or failed, so their seven days begin."""
    open_ones = update(Signup).where(Signup.token.in_(tokens), Signup.expires_at > tx.now)
    tx.affected(open_ones.values(expires_at=tx.now + consent.SIGNUP_LIFETIME))


def progress(tx: Tx) -> Progress | None:
    """How the requests stand, or None if none is unsent."""
    if (run := tx.state(RECONFIRMING)) is None:
        return None
    found = mail_counts.by_state(tx, _mail(run))
    waiting = sum(found[state] for state in OPEN)
    return (
        Progress(found[DeliveryState.SENT], waiting, found[DeliveryState.FAILED], run.paused)
        if waiting
        else None
    )


def is_paused(tx: Tx) -> bool:
    run = tx.state(RECONFIRMING)
    return run is not None and run.paused


def reason_to_pause(tx: Tx) -> str | None:
    """Why the requests must pause now, if they must."""
    run = tx.state(RECONFIRMING)
    if run is None or run.paused or not _any_unsent(tx, run):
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
    run, reason = _claim(tx), reason or f"Paused by {tx.actor}."
    _steer(tx, replace(run, paused=True), "requests paused", reason)
    advice = "Check where the list came from. An admin can then resume or cancel them, under Subscribers."
    problems.report(tx, ProblemKind.REQUESTS_PAUSED, f"{reason} {advice}")


def resume(tx: Tx) -> None:
    """Lets paused requests go on. The automatic pause then judges only the mail that follows."""
    run = _claim(tx)
    if run.paused:
        _steer(tx, Reconfirming(run.first_delivery, False, _results(tx, run, whole=True)), "requests resumed")


def cancel(site: Site, actor: str) -> int:
    """Cancels the unsent requests and forgets their addresses. Returns how many there were.

    It works in batches, and leaves the rest paused if it is cut short.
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
                _steer(tx, None, "requests cancelled", count(total, "request"))
                return total
            tx.affected(
                delete(Signup).where(Signup.token.in_([(one.about or {}).get("signup") for one in batch]))
            )
            total += mail_queue.move_batch(
                tx,
                Delivery.id.in_([one.id for one in batch]),
                DeliveryState.CANCELLED,
                cancel_reason=CancelReason.SIGNUP_CLOSED,
                lease_owner=None,
                recipient="",
                key=None,
                about=None,
            )
        time.sleep(WRITERS_GAP)


def sweep_batch(tx: Tx) -> int:
    """Puts a batch of resumed requests back into the queue, and notes when none is left. Returns how many."""
    if tx.state(RECONFIRMING) is None:
        return 0
    tx.lock("imports")
    run = tx.state(RECONFIRMING)
    if run and not _any_unsent(tx, run):
        tx.set_state(RECONFIRMING, None)
        problems.clear(tx, ProblemKind.REQUESTS_PAUSED)
    elif run and not run.paused:
        return mail_queue.move_batch(
            tx, _mail(run) & (Delivery.state == DeliveryState.PAUSED), DeliveryState.WAITING
        )
    return 0


def after_restore(tx: Tx) -> None:
    """Unsent requests may have left since the backup, so their links stay good for the usual time."""
    soon = tx.now + consent.SIGNUP_LIFETIME
    tx.affected(update(Signup).where(Signup.expires_at > soon).values(expires_at=soon))


def _claim(tx: Tx) -> Reconfirming:
    tx.lock("imports")
    run = tx.state(RECONFIRMING)
    if run is None or not _any_unsent(tx, run):
        raise Conflict("No request to reconfirm is waiting.", "All of them have gone, or were cancelled.")
    return run


def _steer(tx: Tx, run: Reconfirming | None, event: audit.Action, detail: str = "") -> None:
    tx.set_state(RECONFIRMING, run)
    problems.clear(tx, ProblemKind.REQUESTS_PAUSED)
    tx.content_moved()
    audit.record(tx, event, detail=detail)


def _mail(run: Reconfirming) -> ColumnElement[bool]:
    return (Delivery.id >= run.first_delivery) & (Delivery.kind == Kind.CONFIRM) & Delivery.bulk


def _any_unsent(tx: Tx, run: Reconfirming) -> bool:
    return bool(tx.scalar(select(exists().where(_mail(run), Delivery.state.in_(OPEN)))))


def _results(tx: Tx, run: Reconfirming, *, whole: bool = False) -> Counter[str]:
    answers = exists().where(_mail(run), Delivery.key == Bounce.key, Delivery.queued_at <= Bounce.at)
    return pause_rule.tally(tx, _mail(run), answers, whole=whole)
