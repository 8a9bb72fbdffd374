"""What a restore keeps of released digests: later corrections, withdrawals and edits on the web.

Row ids are reused after a restore, so nothing is matched by them. A text that the replaced database keeps
from readers comes along blank, since the backup may not know the card that it names.
"""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from notifier.cards import mentions
from notifier.core.editor_texts import TextKey
from notifier.digests.content import approved_texts
from notifier.digests.content.approved_texts import Medium
from notifier.digests.releases import corrections
from notifier.mail import markdown
from notifier.store import audit
from notifier.store.models import Correction, Digest, EditorText, Item, StoredImage
from notifier.store.transaction import Tx


class _Identity(NamedTuple):
    """Says which correction is meant, in any copy of the database."""

    item_uid: str
    at: datetime
    # Tells apart those of one moment.
    number: int


def later_corrections(old: Tx, tx: Tx) -> None:
    """Adds the corrections and withdrawals that the backup's items lack. None of them is mailed again."""
    known = _corrections(tx)
    for identity, later in _corrections(old).items():
        if identity in known:
            continue
        later_item = old.get_one(Item, later.item_id)
        item = _same_item(tx, later_item)
        if item is None:
            continue
        key = TextKey.of_correction(later_item.card_id, later.id, withdrawn=later.withdrawn)
        note = _shown(old, later_item.digest_id, Medium.MAIL).text(key, later.note)
        correction = Correction(
            item_id=item.id, withdrawn=later.withdrawn, note=note, at=later.at, mailed=later.mailed
        )
        digest = tx.get_one(Digest, item.digest_id)
        _copy_images(old, tx, note)
        corrections.publish(tx, digest, item, correction)
        action: audit.Action = "item withdrawn" if later.withdrawn else "item corrected"
        audit.record(tx, action, digest, f"{item.news.title}, carried over by a restore")


def later_edits(old: Tx, tx: Tx) -> None:
    """Puts each text on the web that was edited there since the backup. Call `later_corrections` first."""
    correction_ids = _correction_ids(old, tx)
    for edit in old.scalars(select(EditorText).where(EditorText.on_the_web)).all():
        later_digest = old.get_one(Digest, edit.digest_id)
        digest = _same_digest(tx, later_digest)
        key = _same_key(old, tx, edit, correction_ids=correction_ids)
        if digest is None or key is None:
            continue
        own = mentions.texts_of(tx, digest, on_the_web=True).get(key)
        if _is_up_to_date(own, edit):
            continue
        body = _shown(old, later_digest.id, Medium.WEB).text(edit.key, edit.body)
        _copy_images(old, tx, body)
        mentions.record_confirmed(tx, digest, {key: body}, on_the_web=True)
        mentions.texts_of(tx, digest, on_the_web=True)[key].saved_at = edit.saved_at


def _is_up_to_date(own: EditorText | None, edit: EditorText) -> bool:
    """Returns whether the backup's own text is newer than the edit, or says the same."""
    if own is None:
        return False
    return own.saved_at > edit.saved_at or own.body == edit.body


def _correction_ids(old: Tx, tx: Tx) -> dict[int, int]:
    """Returns the backup's id of each correction that both databases have, by its id in `old`."""
    known = _corrections(tx)
    ids = {}
    for identity, later in _corrections(old).items():
        if identity in known:
            ids[later.id] = known[identity].id
    return ids


def _copy_images(old: Tx, tx: Tx, text: str) -> None:
    for use in markdown.images_in(text):
        if later := old.get(StoredImage, use.name or ""):
            tx.merge(StoredImage(name=later.name, data=later.data, uploaded_at=later.uploaded_at))


def _corrections(tx: Tx) -> dict[_Identity, Correction]:
    found = {}
    seen = Counter[tuple[str, datetime]]()
    oldest_first = select(Correction, Item.uid).join(Item).order_by(Correction.id)
    for correction, uid in tx.execute(oldest_first):
        identity = _Identity(uid, correction.at, number=seen[uid, correction.at])
        found[identity] = correction
        seen[uid, correction.at] += 1
    return found


def _shown(old: Tx, digest_id: int, medium: Medium) -> approved_texts.Shown:
    digest = old.get_one(Digest, digest_id)
    return approved_texts.shown(old, [digest], medium)[digest_id]


def _same_item(tx: Tx, later: Item) -> Item | None:
    return tx.scalar(select(Item).where(Item.uid == later.uid))


def _same_digest(tx: Tx, later: Digest) -> Digest | None:
    same = select(Digest).where(Digest.release == later.release, Digest.released_at == later.released_at)
    return tx.scalar(same)


def _same_key(old: Tx, tx: Tx, edit: EditorText, correction_ids: dict[int, int]) -> TextKey | None:
    """Returns the edited text's key in the backup, where its card or its correction may have another id.

    Returns None if the backup lacks its item.
    """
    if not edit.card_id:
        return edit.key
    its_item = select(Item).where(Item.digest_id == edit.digest_id, Item.card_id == edit.card_id)
    item = _same_item(tx, old.scalars(its_item).one())
    if item is None:
        return None
    return TextKey(edit.part, item.card_id, correction_ids.get(edit.correction_id, 0))
