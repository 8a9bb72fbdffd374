"""Pauses a digest whose mail goes badly, before a stale list gets the sender's account closed."""

from collections.abc import Mapping

from sqlalchemy import exists, func, select

from notifier.config.settings import Bounces
from notifier.domain.states import DeliveryState, DigestState, Feedback
from notifier.outbox.counts import counts
from notifier.site import Tx
from notifier.store import problems
from notifier.store.models import Bounce, Delivery, Digest
from notifier.store.problems import Cause

# When most mail is refused, the cause is ours or the relay's, though no reply has said so.
_MOST_FAILURES = 0.8


def tripped(tx: Tx) -> dict[int, str]:
    """Digest id -> why it must pause."""
    reported = exists().where(Bounce.digest_id == Digest.id)
    failed = exists().where(Delivery.digest_id == Digest.id, Delivery.state == DeliveryState.FAILED)
    reasons = {}
    for digest in tx.scalars(select(Digest).where(Digest.state == DigestState.SENDING, reported | failed)):
        since = {name: number - digest.forgiven.get(name, 0) for name, number in _results(tx, digest).items()}
        if reason := _judge(since, tx.settings.bounces):
            reasons[digest.id] = reason
    return reasons


def report(tx: Tx, digest_id: int, reason: str) -> None:
    advice = "Check the reasons on its page and where the list came from, then resume or cancel it."
    problems.report(tx, Cause.BRAKE, f"Digest {digest_id}: {reason} {advice}", about=digest_id)


def forgive(tx: Tx, digest: Digest) -> None:
    """An editor has chosen to go on, so only what follows counts."""
    digest.forgiven = _results(tx, digest)


def _judge(results: Mapping[str, int], settings: Bounces) -> str | None:
    tried = results["tried"]
    for name, verb, rate in (
        ("dead", "bounced", settings.pause_at_bounces),
        ("complaint", "drew a complaint", settings.pause_at_complaints),
        ("failed", "failed", _MOST_FAILURES),
    ):
        # One complaint among the first few hundred is chance, not a rate.
        if rate and tried >= settings.pause_after and results[name] > max(1, rate * tried):
            return f"{results[name]:,} of {tried:,} mails {verb}, over {rate:.1%}."
    return None


def _results(tx: Tx, digest: Digest) -> dict[str, int]:
    reports = select(Bounce.kind, func.count(Bounce.key.distinct())).group_by(Bounce.kind)
    people = dict(tx.execute(reports.where(Bounce.digest_id == digest.id, Bounce.counts)).all())
    mails = counts(tx, digest)
    return {
        "tried": mails.sent + mails.failed,
        "failed": mails.failed,
        "dead": people.get(Feedback.DEAD, 0),
        "complaint": people.get(Feedback.COMPLAINT, 0),
    }
