"""Ties roundups to the digests in them, so that they are counted, paused and retried with those digests."""

import hashlib
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Select, delete, exists, select

from notifier.core.states import DigestState
from notifier.store.models import Delivery, Digest, Roundup, RoundupPart
from notifier.store.transaction import Tx


def register(tx: Tx, digest_ids: Sequence[int]) -> str:
    """Returns the id of the roundup that holds exactly these digests, and makes it if it is new."""
    tx.lock("retention", shared=True)
    roundup_id = hashlib.sha256(repr(sorted(digest_ids)).encode()).hexdigest()[:20]
    if tx.scalar(select(Roundup.id).where(Roundup.id == roundup_id)):
        return roundup_id
    # Two batches that made the same roundups in opposite orders would wait for each other.
    tx.lock("new roundups")
    insert = tx.upsert(Roundup).values(id=roundup_id).on_conflict_do_nothing()
    is_new = tx.scalar(insert.returning(Roundup.id))
    if is_new:
        tx.insert_many(RoundupPart, ["digest_id"], [(one,) for one in digest_ids], roundup_id=roundup_id)
    return roundup_id


def holding(which: ColumnElement[bool]) -> Select[str]:
    """Returns a query for the ids of the roundups that hold a digest for which `which` is true."""
    return select(RoundupPart.roundup_id).join(Digest).where(which).correlate(None)


def parts_of(roundup_id: str | None) -> ColumnElement[bool]:
    """Returns the condition for the digests that a roundup holds, cancelled ones included."""
    return Digest.id.in_(select(RoundupPart.digest_id).where(RoundupPart.roundup_id == roundup_id))


def mail_of(digest: Digest) -> list[ColumnElement[bool]]:
    """Returns conditions for a digest's own deliveries, and for those of the roundups that hold it.

    They are apart because each has its own index. A cancelled digest is no longer in any roundup.
    """
    own = Delivery.digest_id == digest.id
    if digest.state is DigestState.CANCELLED:
        return [own]
    in_roundups = Delivery.roundup_id.in_(holding(Digest.id == digest.id))
    return [own, in_roundups]


def forget_unused(tx: Tx) -> None:
    """Deletes the roundups whose deliveries retention has removed."""
    tx.lock("retention")
    tx.affected(delete(Roundup).where(~exists().where(Delivery.roundup_id == Roundup.id)))
