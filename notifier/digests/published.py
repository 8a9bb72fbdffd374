"""What the archive, card pages and feeds may show: released digests, less what is hidden now."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import and_, select

from notifier.digests import editions
from notifier.digests.editions import Edition
from notifier.mail.entries import Entry
from notifier.site import Tx
from notifier.store.models import Digest, Item

_AT_A_TIME = 5


def newest_first(tx: Tx, before: int | None = None, most: int = 500) -> Iterator[Edition]:
    """The editions that have something to show, among the `most` releases before release `before`."""
    top = min(before - 1, tx.latest_release()) if before else tx.latest_release()
    for last in range(top, max(0, top - most), -_AT_A_TIME):
        found = editions.of_releases(tx, last - _AT_A_TIME + 1, last)
        yield from (edition for edition in reversed(found) if not edition.empty)


def latest(tx: Tx) -> Edition | None:
    """The newest edition with a standing item or a letter, for the front page."""
    return next((edition for edition in newest_first(tx, most=20) if edition.entries or edition.letter), None)


def by_id(tx: Tx, digest_id: int) -> Edition | None:
    """A released digest's edition, or None if there is none or nothing of it may be shown."""
    digest = tx.scalar(select(Digest).where(Digest.id == digest_id, Digest.release.is_not(None)))
    edition = editions.of_digest(tx, digest) if digest else None
    return None if edition is None or edition.empty else edition


def card_history(tx: Tx, card_id: str) -> list[tuple[int, datetime, Entry]]:
    """(digest id, release time, entry) for what was announced about a card, newest first."""
    released = select(Digest.id).where(Digest.release.is_not(None))
    found = editions.entries(tx, and_(Item.card_id == card_id, Item.digest_id.in_(released)))
    times = {digest.id: digest.released_at for digest in digests_about(tx, card_id)}
    return [
        (item.digest_id, at, entry)
        for item, entry in reversed(found)
        if entry and (at := times[item.digest_id])
    ]


def digests_about(tx: Tx, card_id: str) -> Sequence[Digest]:
    """The released digests that had an item about this card, newest first."""
    released = select(Digest).join(Item).where(Item.card_id == card_id, Digest.release.is_not(None))
    return tx.scalars(released.order_by(Digest.release.desc())).all()
