"""Finds a digest whose mail goes badly, so that it is paused before a stale list gets the sender blocked."""

from collections import Counter

from sqlalchemy import CompoundSelect, func, select

from notifier.config.settings import Bounces
from notifier.digests import lifecycle
from notifier.domain.states import OPEN, DeliveryState, DigestState, Feedback
from notifier.outbox import counts, roundups
from notifier.site import Tx
from notifier.store.models import Bounce, Delivery, Digest, Roundup

# When most mail is refused, the cause is ours or the relay's, though no reply has said so.
_MOST_FAILURES = 0.8
_TRIED = (DeliveryState.SENT, DeliveryState.FAILED)


def next_to_pause(tx: Tx) -> tuple[int, str] | None:
    """The id of the newest digest that must pause, and why.

    Its own mail and its roundups are judged apart, since they go to different readers at different times.
    A roundup that already waits for a paused digest does not pause its other digests as well.
    """
    running = select(Digest).where(Digest.state.in_(lifecycle.TRANSITIONS[lifecycle.Action.PAUSE]))
    for digest in tx.scalars(running.order_by(Digest.release.desc())).all():
        if not counts.has_mail(tx, digest, OPEN):
            continue
        # Once its own mail has gone, late reports about that are no reason to stop its roundups.
        own = _results(tx, digest) if digest.state is DigestState.SENDING else Counter[str]()
        going = roundups.holding(Digest.id == digest.id).except_(
            roundups.holding(Digest.state == DigestState.PAUSED)
        )
        in_roundups = _results(tx, going)
        for earlier in tx.scalars(select(Roundup.results_at_resume).where(Roundup.id.in_(going))):
            in_roundups.subtract(earlier)
        own.subtract(digest.results_at_resume)
        settings = tx.settings.bounces
        if reason := _judge(own, "mails", settings) or _judge(in_roundups, "roundups", settings):
            return digest.id, reason
    return None


def start_afresh(tx: Tx, digest: Digest) -> None:
    """An editor has chosen to go on, so from now only later mail of the digest and its roundups is judged."""
    digest.results_at_resume = _results(tx, digest, whole=True)
    for one in tx.scalars(
        select(Roundup).where(Roundup.id.in_(roundups.holding(Digest.id == digest.id)))
    ).all():
        one.results_at_resume = _results(tx, one, whole=True)


def _judge(results: Counter[str], noun: str, settings: Bounces) -> str | None:
    tried = results["tried"]
    for name, verb, rate in (
        (Feedback.DEAD, "bounced", settings.pause_at_bounces),
        (Feedback.COMPLAINT, "drew a complaint", settings.pause_at_complaints),
        (DeliveryState.FAILED, "failed", _MOST_FAILURES),
    ):
        # One complaint among the first few hundred is chance, not a rate.
        if rate and tried >= settings.pause_after and results[name] > max(1, rate * tried):
            return f"{results[name]:,} of {tried:,} {noun} {verb}, over {rate:.1%}."
    return None


def _results(tx: Tx, of: Digest | Roundup | CompoundSelect[str], *, whole: bool = False) -> Counter[str]:
    """Counts the mail that was tried, that which failed, and the people behind each kind of report."""
    if isinstance(of, Digest):
        deliveries, bounces = Delivery.digest_id == of.id, Bounce.digest_id == of.id
    else:
        ids = [of.id] if isinstance(of, Roundup) else of
        deliveries, bounces = Delivery.roundup_id.in_(ids), Bounce.roundup_id.in_(ids)
    reports = select(Bounce.kind, func.count(Bounce.key.distinct())).where(bounces, Bounce.counts)
    results = Counter[str](dict(tx.execute(reports.group_by(Bounce.kind)).all()))
    results.update(counts.by_state(tx, deliveries & (Delivery.state == DeliveryState.FAILED)))
    # Counting sent mail is the dear part, and judging has no need of it while all goes well.
    if results or whole:
        results["tried"] = counts.by_state(tx, deliveries & Delivery.state.in_(_TRIED)).total()
    return results
