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
    """Undoes an approval, and returns the draft that holds the digest's news and text from now on.

    That is the collecting draft if the digest came from there, unless both have text of their own. Otherwise
    it is a draft by itself, under the same id. With `needs_editor`, auto mode leaves its news to an editor.
    """
    lifecycle.move(digest, action)
    digest.reason = reason
    problems.clear(tx, ProblemKind.AT_RISK, digest.id)
    _thaw_texts(tx, digest)
    collecting = drafts.row(tx)
    both_have_text = drafts.has_own_text(tx, digest) and drafts.has_own_text(tx, collecting)
    if digest.collects and not both_have_text:
        draft = collecting
        _hand_news_back(tx, digest, draft, needs_editor=needs_editor)
        _rejoin(tx, digest, draft)
    else:
        draft = digest
        _hand_news_back(tx, digest, draft, needs_editor=needs_editor)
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
    """Assigns the digest's news to the draft. Its cards were never settled, so they are still news."""
    its = select(Item.card_id).where(Item.digest_id == digest.id, ~Item.featured)
    changes: dict[str, object] = {"draft_id": draft.id}
    if needs_editor:
        changes["taken_back"] = True
    rows = [{"card_id": card_id, **changes} for card_id in tx.scalars(its)]
    if rows:
        upsert = tx.upsert(CardReview).on_conflict_do_update(index_elements=["card_id"], set_=changes)
        tx.connection().execute(upsert, rows)
    tx.affected(update(CardReview).where(CardReview.draft_id == digest.id).values(draft_id=draft.id))


def _rejoin(tx: Tx, digest: Digest, draft: Digest) -> None:
    """Moves the digest's marks, texts, sections and features to the collecting draft."""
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
    """Makes the digest a draft by itself, without anything that approval gave it."""
    tx.affected(delete(Item).where(Item.digest_id == digest.id))
    digest.collects = digest.automatic = digest.letter = False
    digest.fingerprint = digest.approved_at = digest.approved_by = digest.due_at = None
    digest.closing = ""
    lifecycle.move(digest, Action.REOPEN)
