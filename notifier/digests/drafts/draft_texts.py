"""Saving the draft's subject, intro and notes, and confirming them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from notifier.cards import mentions
from notifier.core.editor_texts import INTRO, SUBJECT, Part, TextKey
from notifier.core.errors import Conflict
from notifier.core.text_edits import Edit, EditConflict, to_save
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts import draft_items
from notifier.digests.drafts.changes_since import ShownDraft, ShownItem
from notifier.digests.drafts.draft import Draft, DraftItem
from notifier.store import audit
from notifier.store.transaction import Tx


@dataclass(frozen=True)
class Typed:
    """Texts that an editor typed on the desk, with what their page showed meanwhile."""

    edits: Mapping[TextKey, Edit]
    page: ShownDraft
    # Card id -> the `values_mark` of its item when the note was typed, which may be before this page.
    written_for: Mapping[str, str]


def key_of(field: str) -> TextKey | None:
    """Returns the draft's text that has this name in a form, or None if it is no such name."""
    part, _, card_id = field.partition(":")
    if part == Part.NOTE and card_id:
        return TextKey.of_note(card_id)
    return {SUBJECT.field: SUBJECT, INTRO.field: INTRO}.get(field)


def write(tx: Tx, texts: Mapping[TextKey, str], fingerprint: str | None = None) -> None:
    """Saves texts from a command or the API, all or none. Saving a text confirms what it was waiting for.

    Raises Conflict if a `fingerprint` is given and the draft no longer has it.
    """
    draft = drafts.open_for_editing(tx)
    if fingerprint not in (None, draft.fingerprint):
        raise Conflict("The draft has changed since you read it, so nothing was edited.", "Read it again.")
    mentions.confirm(tx, [one for one in draft.concerns if one.key in texts])
    _save(tx, draft, {key: key.tidy(text) for key, text in texts.items()})


def write_typed(tx: Tx, typed: Typed) -> None:
    """Saves what an editor changed on a page, all or none. It confirms nothing.

    A note on an item that has changed again meanwhile is kept, and is not sent until it is confirmed. Raises
    EditConflict if someone else has changed one of the texts, or has approved the draft.
    """
    draft = drafts.open_for_editing(tx)
    edits = {key.field: edit.tidied(key.tidy) for key, edit in typed.edits.items()}
    current = _texts(draft, edits)
    if typed.page.id != draft.id:
        theirs = {field: current[field] for field in edits if current.get(field)}
        cause = "That draft has been approved meanwhile, so nothing was saved. This is the next one."
        raise EditConflict(theirs, cause)
    changed = to_save(current, edits)
    outdated = {
        item.news.card_id
        for item in _every_item(draft)
        if typed.written_for.get(item.news.card_id) != item.values_mark
    }
    texts = {key: changed[key.field] for key in typed.edits if key.field in changed}
    _save(tx, draft, texts, outdated=outdated, also_beside=typed.page.items)


def confirm_text(tx: Tx, fingerprint: str) -> None:
    """Confirms the texts that wait for it, if the draft is still the one whose page warned of them."""
    draft = drafts.open_for_editing(tx)
    if not draft.concerns or draft.fingerprint != fingerprint:
        return
    mentions.confirm(tx, draft.concerns)
    digest = drafts.row(tx)
    digest.edited_at = tx.now
    audit.record(tx, "text confirmed", digest, mentions.titles(draft.concerns))


def confirm_note(tx: Tx, card_id: str, page: ShownDraft) -> None:
    """Uses a note that was written for other values. Raises Conflict unless `page` showed both."""
    draft = drafts.open_for_editing(tx)
    [item] = draft_items.items_for(tx, _every_item(draft), [card_id])
    if not item.unconfirmed_note:
        return
    if page.items.get(card_id) != ShownItem.of(item):
        raise Conflict(f"{item.news.title} or its note changed again since you looked.", "Look again.")
    _save(tx, draft, {TextKey.of_note(card_id): item.unconfirmed_note})


def _every_item(draft: Draft) -> list[DraftItem]:
    return [*draft.items, *draft.held]


def _texts(draft: Draft, edits: Mapping[str, Edit]) -> dict[str, str]:
    """Returns the text that stands in each field, for comparing with the one that an edit started from."""
    current = {SUBJECT.field: draft.own_subject, INTRO.field: draft.intro}
    for item in _every_item(draft):
        field = TextKey.of_note(item.news.card_id).field
        current[field] = item.news.note
        # Nobody has rewritten a note that was only set aside because its card moved.
        if item.unconfirmed_note and field in edits and edits[field].was == item.unconfirmed_note:
            current[field] = item.unconfirmed_note
    return current


def _save(
    tx: Tx,
    draft: Draft,
    texts: Mapping[TextKey, str],
    *,
    outdated: Collection[str] = (),
    also_beside: Collection[str] = (),
) -> None:
    """Stores texts. The notes on the `outdated` cards were written for values that these no longer have."""
    if not texts:
        return
    for key, text in texts.items():
        key.check_length(text)
    _save_notes(
        tx, draft, {key.card_id: text for key, text in texts.items() if key.part is Part.NOTE}, outdated
    )
    digest = drafts.row(tx)
    digest.subject = texts.get(SUBJECT, digest.subject)
    digest.intro = texts.get(INTRO, digest.intro)
    digest.edited_at = tx.now
    gone_since = set(also_beside).difference(item.news.card_id for item in _every_item(draft))
    for key, saved in mentions.record(tx, digest, texts).items():
        if not key.card_id:
            mentions.record_beside_all(tx, saved, drafts.cards_with_news())
            mentions.record_beside(tx, saved, gone_since)
    audit.record(tx, "draft edited", digest, mentions.texts_in_words(tx, texts))


def _save_notes(tx: Tx, draft: Draft, notes: Mapping[str, str], outdated: Collection[str]) -> None:
    if not notes:
        return
    items = draft_items.items_for(tx, _every_item(draft), notes)
    reviews = draft_items.reviews_of(tx, notes)
    for item in items:
        card_id = item.news.card_id
        review = reviews[card_id]
        review.note = notes[card_id]
        review.dismissed_at = None
        review.note_values = _values_unknown(item) if card_id in outdated else dict(item.values)


def _values_unknown(item: DraftItem) -> dict[str, str | None]:
    """Returns values that the card never has. They stand for those of which a page kept a hash."""
    return dict.fromkeys(item.values)
