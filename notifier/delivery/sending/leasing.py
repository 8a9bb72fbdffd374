"""The first step of sending: leasing a batch of the mail that may go now, and making it ready."""

import logging
import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from notifier.core.relay.smtp_replies import clean_reason
from notifier.core.states import DeliveryState, ProblemKind
from notifier.delivery.sending import attempts
from notifier.delivery.sending.eligibility import Eligibility, Stopped
from notifier.delivery.sending.mail_selection import Batch, MailSelection
from notifier.delivery.sending.message_builder import MessageBuilder
from notifier.delivery.sending.ready_mail import Job
from notifier.delivery.sending.relay_health import RelayHealth
from notifier.delivery.sending.sender_writes import Writer
from notifier.mail.render import TemplateError
from notifier.store.outbox.leases import Due, Result
from notifier.store.transaction import Tx
from notifier.subscribers import spool

log = logging.getLogger(__name__)

_BROKEN_TEMPLATE_WAIT = timedelta(seconds=30)


@dataclass
class Leased:
    """What one batch gave: `jobs` to send, and the results to record of mail that may not go."""

    batch: Batch
    jobs: list[Job] = field(default_factory=list)
    stopped: list[Result] = field(default_factory=list)


class Leaser:
    """Leases mail for one sender. Without `bulk`, it takes only confirmations and other single mail."""

    def __init__(
        self, writer: Writer, owner: str, *, eligibility: Eligibility, health: RelayHealth, bulk: bool
    ) -> None:
        self._writer = writer
        self._site = writer.site
        self._eligibility = eligibility
        self._health = health
        self._bulk = bulk
        self._selection = MailSelection(owner, self._site.settings.smtp)
        self._builder = MessageBuilder(self._site)
        self._bulk_resumes = 0.0

    def lease(self, most: int, *, only_single: bool = False, thorough: bool = False) -> Leased:
        """Leases up to `most` mails, checks that each may go, and renders it.

        A `thorough` look reads the queue from its head, however long that takes.
        """
        bulk = self._may_send_bulk() and not only_single
        spool.apply(self._site)
        with self._writer.write() as tx:
            leased = Leased(self._selection.take(tx, most, bulk=bulk, thorough=thorough))
        if not leased.batch.mails:
            return leased
        # Without the write lock, since a large digest takes time to load. If this fails, the leases run out.
        with self._site.read() as tx:
            self._eligibility.refresh(tx)
            for due in leased.batch.mails:
                self._make_ready(tx, due, leased)
        return leased

    def forget(self) -> None:
        """Drops what was rendered, so that an edited template takes effect."""
        self._builder.forget()

    def _may_send_bulk(self) -> bool:
        return self._bulk and time.monotonic() >= self._bulk_resumes

    def _make_ready(self, tx: Tx, due: Due, leased: Leased) -> None:
        """Adds the mail to `leased`: as a job if it may go and can be made, or else as stopped."""
        decision = self._eligibility.decide(tx, due)
        if isinstance(decision, Stopped):
            result = Result.untried(due, decision.state, tx.now)
            leased.stopped.append(result._replace(cancel_reason=decision.reason))
            return
        kind = decision.content.kind
        try:
            envelope = self._builder.envelope(tx, due, decision)
        except TemplateError as error:
            self._health.note(ProblemKind.TEMPLATE, str(error), kind)
            leased.stopped.append(self._wait_for_the_template(due, tx.now))
        except Exception as error:  # a bug, which one mail must not turn into the end of the service
            log.exception("A delivery failed unexpectedly")
            reason = clean_reason(f"Unexpected {error!r}")
            leased.stopped.append(attempts.put_off(due, reason, tx.now, tx.settings.smtp.retry))
        else:
            self._health.note(ProblemKind.TEMPLATE, None, kind)
            leased.jobs.append(
                Job(due=due, cleared=decision, version=self._eligibility.version, envelope=envelope)
            )

    def _wait_for_the_template(self, due: Due, now: datetime) -> Result:
        if not due.bulk:
            return Result.untried(due, DeliveryState.WAITING, now + _BROKEN_TEMPLATE_WAIT)
        # The whole queue waits, rather than each of its mails failing in turn.
        self._bulk_resumes = time.monotonic() + _BROKEN_TEMPLATE_WAIT.total_seconds()
        return Result.untried(due, DeliveryState.WAITING, now)
