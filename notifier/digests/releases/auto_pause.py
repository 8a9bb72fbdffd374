"""Finds a digest whose mail goes badly, so that it is paused before a stale list gets the sender blocked."""

from collections import Counter

from sqlalchemy import CompoundSelect, select

from notifier.core.states import OPEN, DigestState
from notifier.digests import lifecycle
from notifier.store.models import Bounce, Delivery, Digest, Roundup
from notifier.store.outbox import mail_counts, roundups
from notifier.store.outbox.pause_rule import reason_to_pause, tally
from notifier.store.transaction import Tx


def next_to_pause(tx: Tx) -> tuple[int, str] | None:
    """Returns the id of the newest digest that must pause and the reason, or None if none must.

    Its own mail and its roundups are judged apart, since they go to different readers at different times.
    A roundup that already waits for a paused digest does not pause its other digests as well.
    """
    running = select(Digest).where(Digest.state.in_(lifecycle.TRANSITIONS[lifecycle.Action.PAUSE]))
    for digest in tx.scalars(running.order_by(Digest.release.desc())).all():
        if not mail_counts.has_mail(tx, digest, OPEN):
            continue
        reason = _reason_in_own_mail(tx, digest) or _reason_in_roundups(tx, digest)
        if reason:
            return digest.id, reason
    return None


def start_afresh(tx: Tx, digest: Digest) -> None:
    """Has only later mail of the digest and its roundups judged, since an editor has chosen to go on."""
    digest.results_at_resume = _own_results(tx, digest, whole=True)
    its_roundups = select(Roundup).where(Roundup.id.in_(roundups.holding(Digest.id == digest.id)))
    for roundup in tx.scalars(its_roundups).all():
        roundup.results_at_resume = _roundup_results(tx, [roundup.id], whole=True)


def _reason_in_own_mail(tx: Tx, digest: Digest) -> str | None:
    # Once its own mail has gone, late reports about that are no reason to stop its roundups.
    if digest.state is not DigestState.SENDING:
        return None
    results = _own_results(tx, digest)
    results.subtract(digest.results_at_resume)
    return reason_to_pause(results, "mails", tx.settings.bounces)


def _reason_in_roundups(tx: Tx, digest: Digest) -> str | None:
    paused = roundups.holding(Digest.state == DigestState.PAUSED)
    running = roundups.holding(Digest.id == digest.id).except_(paused)
    results = _roundup_results(tx, running)
    for earlier in tx.scalars(select(Roundup.results_at_resume).where(Roundup.id.in_(running))):
        results.subtract(earlier)
    return reason_to_pause(results, "roundups", tx.settings.bounces)


def _own_results(tx: Tx, digest: Digest, *, whole: bool = False) -> Counter[str]:
    return tally(tx, Delivery.digest_id == digest.id, Bounce.digest_id == digest.id, whole=whole)


def _roundup_results(tx: Tx, ids: list[str] | CompoundSelect[str], *, whole: bool = False) -> Counter[str]:
    return tally(tx, Delivery.roundup_id.in_(ids), Bounce.roundup_id.in_(ids), whole=whole)
