"""`Newsletter.delivery`: mail that failed or is held, and the reports that come back."""

from notifier.core.errors import Conflict
from notifier.delivery.feedback import report_ingest, webhooks
from notifier.delivery.feedback.report_ingest import Ingested
from notifier.delivery.providers.plain_relay import Headers
from notifier.digests.releases import digest_actions
from notifier.newsletter.groups.method_group import MethodGroup
from notifier.newsletter.own_errors import with_own_errors
from notifier.store import audit
from notifier.store.outbox import paces
from notifier.store.state_keys import COPIED_AWAY, RESTORE_HOLD
from notifier.store.write_access import writing
from notifier.subscribers import bounce_repair, reconfirmation


@with_own_errors
class DeliveryGroup(MethodGroup):
    """An operator's means when mail does not arrive."""

    def retry(self, digest_id: int | None = None) -> int:
        """Queues the failed mail of a digest again, or else all other failed mail. Returns how much."""
        with self._writing() as tx:
            return digest_actions.retry_failures(tx, digest_id)

    def lift_hold(self) -> None:
        """Lets releases and sending go on after a restore or a move. Raises Conflict if nothing is held."""
        with self._writing() as tx:
            if not tx.state(RESTORE_HOLD):
                raise Conflict("Nothing is held after a restore.", "There is nothing to lift.")
            tx.set_state(RESTORE_HOLD, None)
            tx.set_state(COPIED_AWAY, False)
            audit.record(tx, "hold lifted")

    def overrule_hold(self) -> None:
        """Lets mail go on that is held for the relay's refusals, and believes those. Raises Conflict."""
        with self._writing() as tx:
            paces.overrule(tx)

    def ingest_report(self, mail: bytes) -> Ingested:
        """Acts on a mailed bounce or complaint, if it is about mail that we sent, and says what it was."""
        with writing(self._site, "bounce report") as tx:
            return report_ingest.ingest(tx, mail)

    def receive_hook(self, provider: str, headers: Headers, body: bytes) -> int:
        """Acts on what a provider has posted, and returns how many reports were new. Raises NotAuthentic."""
        return webhooks.receive(self._site, provider, headers, body)

    def bounces(self) -> list[bounce_repair.BounceGroup]:
        """Returns the bounces that came from the relay's own replies, by day and reason, newest first."""
        with self._reading() as tx:
            return bounce_repair.groups(tx)

    def undo_bounces(self, group_id: str) -> int:
        """Stops counting a group of bounces. Returns how many readers are subscribed again."""
        return bounce_repair.undo_group(self._site, self._actor, group_id)

    # The requests to confirm that an import mails to a whole list. With none left, steering is a Conflict.

    def requests(self) -> reconfirmation.Progress | None:
        """Returns how those requests stand, or None if none is unsent."""
        with self._reading() as tx:
            return reconfirmation.progress(tx)

    def pause_requests(self) -> None:
        with self._writing() as tx:
            reconfirmation.pause(tx)

    def resume_requests(self) -> None:
        with self._writing() as tx:
            reconfirmation.resume(tx)

    def cancel_requests(self) -> int:
        """Cancels the unsent requests and forgets their addresses. Returns how many there were."""
        return reconfirmation.cancel(self._site, self._actor)
