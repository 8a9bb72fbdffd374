"""Ends an approved digest unsent, so that it is a draft again."""

from sqlalchemy import delete, select, update

from notifier.cards import mentions
from notifier.core.editor_texts import CLOSING, Part, TextKey
from notifier.core.states import ProblemKind
from notifier.digests import lifecycle
from notifier.digests.drafts import changes_since
from notifier.digests.drafts import draft as drafts
from notifier.digests.lifecycle import Action
from notifier.store import problems
from notifier.store.models import CardReview, Digest, DigestSection, EditorText, Feature, Item
from notifier.store.transaction import Tx


def to_draft(tx: Tx, digest: Digest, action: Action, reason: str, *, needs_editor: bool) -> Digest:
    """Returns the draft that holds the digest's news and text from now on.

    That is the collecting one if it came from there, and not both have text of their own. Otherwise it is a
    draft by itself, under the same id. With `needs_editor`, auto mode leaves its news to an editor.
    """
    lifecycle.move(digest, action)
    digest.reason = reason
    problems.clear(tx, ProblemKind.AT_RISK, digest.id)
    _thaw_texts(tx, digest)
    collecting = drafts.row(tx)
    both_have_text = drafts.has_own_text(tx, digest) and drafts.has_own_text(tx, collecting)
    draft = collecting if digest.collects and not both_have_text else digest
    _hand_news_back(tx, digest, draft, needs_editor=needs_editor)
    if draft is collecting:
        _rejoin(tx, digest, collecting)
    else:
        _reopen(tx, digest)
    mentions.move_notes_with_their_news(tx, also_from=digest)
    draft.edited_at = tx.now
    return draft


def _thaw_texts(tx: Tx, digest: Digest) -> None:
    """Undoes what approval did to the digest's texts."""
    if digest.own_closing is None:
        mentions.forget(tx, digest, [CLOSING])
    texts = mentions.texts_of(tx, digest)
    for card_id in drafts.features_of(tx, digest):
        if note := texts.get(TextKey.of_note(card_id)):
            note.part = Part.FEATURE
    tx.flush()


def _hand_news_back(tx: Tx, digest: Digest, draft: Digest, *, needs_editor: bool) -> None:
    """Its cards were never settled, so they are news again by themselves, and only need to know where."""
    its = select(Item.card_id).where(Item.digest_id == digest.id, ~Item.featured)
    changes: dict[str, object] = {"draft_id": draft.id}
    if needs_editor:
        changes["taken_back"] = True
    if rows := [{"card_id": card_id, **changes} for card_id in tx.scalars(its)]:
        upsert = tx.upsert(CardReview).on_conflict_do_update(index_elements=["card_id"], set_=changes)
        tx.connection().execute(upsert, rows)
    tx.affected(update(CardReview).where(CardReview.draft_id == digest.id).values(draft_id=draft.id))


def _rejoin(tx: Tx, digest: Digest, draft: Digest) -> None:
    changes_since.hand_back(tx, digest, draft)
    if not drafts.has_own_text(tx, digest):
        return
    draft.subject = digest.subject
    draft.intro = digest.intro
    draft.own_closing = digest.own_closing
    not_a_note = EditorText.part != Part.NOTE
    tx.affected(delete(EditorText).where(EditorText.digest_id == draft.id, not_a_note))
    tx.affected(
        update(EditorText).where(EditorText.digest_id == digest.id, not_a_note).values(digest_id=draft.id)
    )
    for model in (DigestSection, Feature):
        tx.affected(update(model).where(model.digest_id == digest.id).values(digest_id=draft.id))


def _reopen(tx: Tx, digest: Digest) -> None:
    tx.affected(delete(Item).where(Item.digest_id == digest.id))
    digest.collects = digest.automatic = digest.letter = False
    digest.fingerprint = digest.approved_at = digest.approved_by = digest.due_at = None
    digest.closing = ""
    lifecycle.move(digest, Action.REOPEN)
