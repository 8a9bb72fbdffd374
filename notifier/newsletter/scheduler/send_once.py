"""Sending all that is due, once and without the service."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from notifier.core.states import FINISHED, ProblemKind
from notifier.delivery.sending.sender import Sender
from notifier.digests.releases.release import Releases
from notifier.newsletter.scheduler.jobs import Jobs
from notifier.site import Site
from notifier.store import problems
from notifier.store.outbox.mail_counts import Counts, counts
from notifier.store.state_keys import RESTORE_HOLD
from notifier.store.transaction import Tx


@dataclass(frozen=True)
class SendReport:
    """What one run did. In `mails`, `waiting` is what is left in the whole outbox."""

    releases: Releases
    mails: Counts
    errors: list[str]
    # Why auto mode leaves the draft, or some of its items, to an editor.
    kept_back: str | None


def send_due(
    site: Site, stop: threading.Event | None = None, progress: Callable[..., None] = lambda *_: None
) -> SendReport:
    """Reads bounces, does all due work but scanning, and sends until nothing more can go now.

    `progress` is called with a step's name, how many more it has done, and its total if that is known.
    """
    sender, jobs = Sender(site, stop), Jobs(site, stop, lambda queued: progress("Queueing", queued))
    unread, done = jobs.read_bounces(now=True), jobs.run_due()
    with site.read() as tx:
        waiting = counts(tx).waiting
    sender.run(until_idle=True, progress=lambda finished: progress("Sending", finished, waiting))
    if jobs.wrap_up():
        sender.run(until_idle=True)
    errors = [*unread, *done.errors, *sender.health.messages]
    with site.read() as tx:
        errors += _refusals(tx, sender)
        if tx.state(RESTORE_HOLD):
            errors.append("Sending is held after a restore or a move, until `notifier lift-hold`.")
        mails = Counts(waiting=counts(tx).waiting, **{state: sender.tally[state] for state in FINISHED})
        kept_back = problems.message(tx, ProblemKind.AUTO)
    return SendReport(done.releases, mails, errors, kept_back)


def _refusals(tx: Tx, sender: Sender) -> list[str]:
    """Returns what to say of mail that is held for the relay's refusals, or of which none was accepted."""
    holds = [one.message for one in problems.standing(tx) if one.kind is ProblemKind.RELAY and one.about]
    if holds or sender.health.messages or not sender.refused_everything:
        return holds
    return [f"The relay has accepted none of the mail, and says: {sender.refused_everything.rstrip('.')}."]
