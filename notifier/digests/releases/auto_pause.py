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
    """The id of the newest digest that must pause, and why.

    Its own mail and its roundups are judged apart, since they go to different readers at different times.
    A roundup that already waits for a paused digest does not pause its other digests as well.
    """
    running = select(Digest).where(Digest.state.in_(lifecycle.TRANSITIONS[lifecycle.Action.PAUSE]))
    for digest in tx.scalars(running.order_by(Digest.release.desc())).all():
        if not mail_counts.has_mail(tx, digest, OPEN):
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
        if reason := reason_to_pause(own, "mails", settings) or reason_to_pause(
            in_roundups, "roundups", settings
        ):
            return digest.id, reason
    return None


def start_afresh(tx: Tx, digest: Digest) -> None:
    """An editor has chosen to go on, so from now only later mail of the digest and its roundups is judged."""
    digest.results_at_resume = _results(tx, digest, whole=True)
    for one in tx.scalars(
        select(Roundup).where(Roundup.id.in_(roundups.holding(Digest.id == digest.id)))
    ).all():
        one.results_at_resume = _results(tx, one, whole=True)


def _results(tx: Tx, of: Digest | Roundup | CompoundSelect[str], *, whole: bool = False) -> Counter[str]:
    if isinstance(of, Digest):
        deliveries, bounces = Delivery.digest_id == of.id, Bounce.digest_id == of.id
    else:
        ids = [of.id] if isinstance(of, Roundup) else of
        deliveries, bounces = Delivery.roundup_id.in_(ids), Bounce.roundup_id.in_(ids)
    return tally(tx, deliveries, bounces, whole=whole)
