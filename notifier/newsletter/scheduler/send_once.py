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
    sender = Sender(site, stop)
    jobs = Jobs(site, stop, on_queued=lambda queued: progress("Queueing", queued))
    mailbox_errors = jobs.read_bounces(now=True)
    done = jobs.run_due()
    with site.read() as tx:
        waiting = counts(tx).waiting
    sender.run(until_idle=True, progress=lambda finished: progress("Sending", finished, waiting))
    alerts_queued = jobs.wrap_up()
    if alerts_queued:
        sender.run(until_idle=True)
    errors = [*mailbox_errors, *done.errors, *sender.health.messages]
    with site.read() as tx:
        errors += _refusals(tx, sender)
        if tx.state(RESTORE_HOLD):
            errors.append("Sending is held after a restore or a move, until `notifier lift-hold`.")
        finished = {state.value: sender.tally[state] for state in FINISHED}
        mails = Counts(waiting=counts(tx).waiting, **finished)
        kept_back = problems.message(tx, ProblemKind.AUTO)
    return SendReport(releases=done.releases, mails=mails, errors=errors, kept_back=kept_back)


def _refusals(tx: Tx, sender: Sender) -> list[str]:
    """Returns what to say of mail that is held for the relay's refusals, or of which none was accepted."""
    # A hold's `about` says what is held. A relay that cannot be reached leaves it blank.
    holds = [one.message for one in problems.standing(tx) if one.kind is ProblemKind.RELAY and one.about]
    if holds:
        return holds
    if sender.health.messages:  # the report has those, and they say why
        return []
    last_refusal = sender.refused_everything
    if not last_refusal:
        return []
    return [f"The relay has accepted none of the mail, and says: {last_refusal.rstrip('.')}."]
