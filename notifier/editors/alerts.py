"""Tells the editors about problems: once, then every three days while the cause stands."""

from datetime import timedelta

from sqlalchemy import select

from notifier.domain.states import Kind
from notifier.outbox import queue
from notifier.site import Tx
from notifier.store import problems, rate_limits
from notifier.store.models import Editor
from notifier.store.problems import Cause
from notifier.store.rate_limits import Limit

REMIND_AFTER = timedelta(days=3)
# These come and go with a flaky server, and each return must not be another mail.
_FLAPPING = (Cause.LEDGER, Cause.ROWS, Cause.MAILBOX, Cause.TEMPLATE)
_QUIET_AFTER_FLAP = timedelta(hours=6)
# Mail is held by these, so the alert would only arrive once it was over.
_UNMAILABLE = (Cause.RELAY, Cause.RESTORED)
_ABOUT_THE_DRAFT = (Cause.DRAFT, Cause.AUTO, Cause.SENT_BACK)


def queue_due(tx: Tx) -> int:
    """Returns how many mails it queued."""
    tx.lock("alerts")
    editors = tx.scalars(select(Editor.email)).all()
    queued = 0
    for problem in problems.standing(tx) if editors else ():
        cause = problems.cause_of(problem.key)
        if cause in _UNMAILABLE or (problem.told_at and tx.now - problem.told_at < REMIND_AFTER):
            continue
        if cause in _FLAPPING and not rate_limits.take(
            tx, Limit(f"alert {problem.key}", 1, _QUIET_AFTER_FLAP)
        ):
            continue
        about = {
            "title": problems.TITLES[cause],
            "message": problem.message,
            "desk_url": tx.site.links.url("/desk/draft" if cause in _ABOUT_THE_DRAFT else "/desk/"),
            "reminder": problem.told_at is not None,
        }
        for email in editors:
            queue.add(tx, Kind.ALERT, email, about)
        problems.mark_told(tx, problem)
        queued += len(editors)
    return queued
