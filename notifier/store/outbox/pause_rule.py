"""The rule by which bulk mail pauses itself, before a stale list gets the sender blocked."""

from collections import Counter

from sqlalchemy import ColumnElement, func, select

from notifier.config.settings import Bounces
from notifier.core.states import DeliveryState, Feedback
from notifier.store.models import Bounce, Delivery
from notifier.store.outbox import mail_counts
from notifier.store.transaction import Tx

# When most mail is refused, the cause is ours or the relay's, though no reply has said so.
_MOST_FAILURES = 0.8
_TRIED = (DeliveryState.SENT, DeliveryState.FAILED)


def tally(
    tx: Tx, deliveries: ColumnElement[bool], bounces: ColumnElement[bool], *, whole: bool = False
) -> Counter[str]:
    """Counts the mail that was tried, that which failed, and the people behind each kind of report.

    Unless `whole`, the count is empty as long as nothing has failed or been reported.
    """
    reports = select(Bounce.kind, func.count(Bounce.key.distinct())).where(bounces, Bounce.counts)
    results = Counter[str](dict(tx.execute(reports.group_by(Bounce.kind)).all()))
    results.update(mail_counts.by_state(tx, deliveries & (Delivery.state == DeliveryState.FAILED)))
    # Counting sent mail is the dear part, and judging has no need of it while all goes well.
    if results or whole:
        results["tried"] = mail_counts.by_state(tx, deliveries & Delivery.state.in_(_TRIED)).total()
    return results


def reason_to_pause(results: Counter[str], noun: str, settings: Bounces) -> str | None:
    """Returns a sentence that says which rate is too high, or None. `noun` names the mail, in the plural."""
    tried = results["tried"]
    if tried < settings.pause_after:
        return None
    for name, verb, rate in (
        (Feedback.DEAD, "bounced", settings.pause_at_bounces),
        (Feedback.COMPLAINT, "drew a complaint", settings.pause_at_complaints),
        (DeliveryState.FAILED, "failed", _MOST_FAILURES),
    ):
        if not rate:  # switched off
            continue
        # One complaint among the first few hundred is chance, not a rate.
        if results[name] > max(1, rate * tried):
            return f"{results[name]:,} of {tried:,} {noun} {verb}, over {rate:.1%}."
    return None
