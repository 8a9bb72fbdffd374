"""Sending once, without the service: all that is due, or one mail."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from notifier.core.errors import NotifierError
from notifier.core.follows import Follows
from notifier.core.states import FINISHED, DeliveryState, ProblemKind
from notifier.delivery.sending.sender import Sender
from notifier.digests.releases.release import Releases
from notifier.digests.review import test_sends
from notifier.newsletter.scheduler.jobs import Jobs
from notifier.site import Site
from notifier.store import problems
from notifier.store.models import Delivery
from notifier.store.outbox.mail_counts import Counts, counts
from notifier.store.state_keys import RESTORE_HOLD
from notifier.store.transaction import Tx
from notifier.store.write_access import writing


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


def send_test(
    site: Site, actor: str, to: str | None, digest_id: int | None, follows: Follows, *, sample: bool
) -> Delivery:
    """Mails a test at once, as `send_single_mail` does."""

    def queue(tx: Tx) -> int:
        edition = test_sends.choose(tx, digest_id, sample=sample)
        return test_sends.send(tx, to or test_sends.only_editor(tx), edition, follows)

    return send_single_mail(site, actor, "test mail", queue)


def send_single_mail(site: Site, actor: str, name: str, queue: Callable[[Tx], int]) -> Delivery:
    """Sends the mail that `queue` adds, and returns it once it is sent or a running service has it.

    Else it raises NotifierError, which calls the mail by `name`.
    """
    sender = Sender(site, bulk=False)
    with writing(site, actor) as tx:
        delivery_id = queue(tx)
    sender.run(until_idle=True)
    with site.read() as tx:
        delivery = tx.get_one(Delivery, delivery_id)
    if delivery.state not in (DeliveryState.SENT, DeliveryState.LEASED):
        why = " ".join(sender.health.messages) or delivery.refusal or ""
        raise NotifierError(f"The {name} is {delivery.state}. {why}".strip(), "See `notifier status`.")
    return delivery
