"""Saving the texts of a draft, and confirming them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import select

from notifier.cards import mentions, news_places
from notifier.core.editor_texts import CLOSING, INTRO, SUBJECT, Part, TextKey
from notifier.core.errors import Conflict, NotFound
from notifier.core.text_edits import Edit, EditConflict, to_save
from notifier.digests import standing_texts, stored_images
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts import draft_items
from notifier.digests.drafts.draft import Draft
from notifier.digests.drafts.shown_draft import ShownDraft, ShownItem
from notifier.store import audit
from notifier.store.models import Card, CardReview, Digest, EditorText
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
    part, _, which = field.partition(":")
    if part == Part.NOTE and which:
        return TextKey.of_note(which)
    is_a_number = which.isascii() and which.isdecimal()
    if part in (Part.HEADING, Part.SECTION) and is_a_number:
        return TextKey(Part(part), section_id=int(which[:9]))
    return {key.field: key for key in (SUBJECT, INTRO, CLOSING)}.get(field)


def write(tx: Tx, texts: Mapping[TextKey, str], draft_id: int | None = None) -> None:
    """Saves texts from a command or the API, all or none. Saving a text confirms what it was waiting for."""
    draft = drafts.open_for_editing(tx, draft_id)
    fields = {key.field for key in texts}
    # A concern without a digest is the standing closing's, which is not being saved.
    own_concerns = [one for one in draft.concerns if one.digest_id]
    mentions.confirm(tx, [one for one in own_concerns if one.key.field in fields])
    _save(tx, draft, {key: key.tidy(text) for key, text in texts.items()})


def write_typed(tx: Tx, typed: Typed, draft_id: int | None = None) -> None:
    """Saves what an editor changed on a page, all or none. It confirms nothing.

    A note on an item that has changed again meanwhile is kept, and is not sent until it is confirmed. Raises
    EditConflict if someone else has changed one of the texts, or has approved the draft.
    """
    draft = drafts.open_for_editing(tx, draft_id)
    edits = {key.field: edit.tidied(key.tidy) for key, edit in typed.edits.items()}
    current = _texts(draft, edits)
    if typed.page.id != draft.id:
        cause = "That draft was approved meanwhile, or discarded, so nothing was saved. This is the next one."
        raise EditConflict({field: current.get(field, "") for field in edits}, cause)
    changed = to_save(current, edits)
    noted = [item for item in draft.every_item if item.card_id in typed.written_for]
    up_to_date = {item.card_id for item in noted if typed.written_for[item.card_id] == item.values_mark}
    texts = {key: changed[key.field] for key in typed.edits if key.field in changed}
    outdated = {key.card_id for key in texts} - up_to_date
    _save(tx, draft, texts, outdated=outdated, also_beside=typed.page.items)


def use_standing_closing(tx: Tx, draft_id: int | None = None) -> None:
    """Drops the draft's own closing."""
    tx.lock_editorial()
    digest = drafts.row(tx, draft_id)
    digest.own_closing = None
    digest.edited_at = tx.now
    mentions.forget(tx, digest, [CLOSING])
    audit.record(tx, "draft edited", digest, "the closing")


def confirm_text(tx: Tx, fingerprint: str, draft_id: int | None = None) -> None:
    """Confirms the texts that wait for it, if the draft is still the one whose page warned of them."""
    draft = drafts.open_for_editing(tx, draft_id)
    if not draft.concerns or draft.fingerprint != fingerprint:
        return
    mentions.confirm(tx, draft.concerns)
    digest = drafts.row(tx, draft.id)
    digest.edited_at = tx.now
    audit.record(tx, "text confirmed", digest, mentions.titles(draft.concerns))


def confirm_note(tx: Tx, card_id: str, page: ShownDraft, draft_id: int | None = None) -> None:
    """Uses a note that was written for other values. Raises Conflict unless `page` showed both."""
    draft = drafts.open_for_editing(tx, draft_id)
    [item] = draft_items.items_for(tx, draft.every_item, [card_id])
    if not item.unconfirmed_note:
        return
    if page.items.get(card_id) != ShownItem.of(item):
        raise Conflict(f"{item.news.title} or its note changed again since you looked.", "Look again.")
    _save(tx, draft, {TextKey.of_note(card_id): item.unconfirmed_note})


def _texts(draft: Draft, edits: Mapping[str, Edit]) -> dict[str, str]:
    """Returns the text that stands in each field, for comparing with the one that an edit started from."""
    current = {key.field: text for key, text in draft.texts.items()}
    for item in draft.every_item:
        field = item.note_key.field
        current[field] = item.news.note
        if not item.unconfirmed_note:
            continue
        # Nobody has rewritten a note that was only set aside because its card moved.
        if field in edits and edits[field].was == item.unconfirmed_note:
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
        stored_images.check_text(tx, key, text)
    digest = drafts.row(tx, draft.id)
    own = {key: text for key, text in texts.items() if not key.card_id}
    _save_own(tx, digest, own)
    by_card = {key.card_id: text for key, text in texts.items() if key.card_id}
    notes = _save_notes(tx, draft, by_card, outdated)
    for saved in mentions.record(tx, digest, own | notes).values():
        if not saved.card_id:
            _record_beside(tx, draft, saved, also_beside)
    digest.edited_at = tx.now
    audit.record_once(tx, "draft edited", digest, mentions.texts_in_words(tx, texts))
    if own.get(CLOSING) == "" and not standing_texts.body_of(tx, CLOSING):
        # No closing is no text of the editor's, unless it switches a standing one off.
        digest.own_closing = None
        mentions.forget(tx, digest, [CLOSING])


def _save_own(tx: Tx, digest: Digest, texts: Mapping[TextKey, str]) -> None:
    """Stores the texts that are not notes. Raises NotFound if one's section is gone."""
    sections = {section.id: section for section in drafts.section_rows(tx, digest)}
    for key, text in texts.items():
        if key == SUBJECT:
            digest.subject = text
        elif key == INTRO:
            digest.intro = text
        elif key == CLOSING:
            digest.own_closing = text
        elif key.section_id not in sections:
            raise NotFound("That section has been removed, so nothing was saved.", "Add it again.")
        elif key.part is Part.HEADING:
            sections[key.section_id].heading = text
        else:
            sections[key.section_id].body = text


def _save_notes(
    tx: Tx, draft: Draft, notes: Mapping[str, str], outdated: Collection[str]
) -> dict[TextKey, str]:
    """Stores notes by their cards' ids, and returns them by their keys."""
    if not notes:
        return {}
    items = draft_items.items_for(tx, draft.every_item, notes)
    placements = draft_items.placements_of(tx, draft, items)
    for item in items:
        placement = placements[item.card_id]
        placement.note = notes[item.card_id]
        placement.note_values = dict(item.values)
        if item.card_id in outdated:
            # The page kept only a hash of its values, so these stand in: the card never has them.
            placement.note_values = dict.fromkeys(item.values)
        if isinstance(placement, CardReview):
            placement.dismissed_at = None
    return {item.note_key: notes[item.card_id] for item in items}


def _record_beside(tx: Tx, draft: Draft, text: EditorText, on_the_page: Collection[str]) -> None:
    """Notes all cards that were in the draft, or on its author's page, while the text was written."""
    with_news = select(Card.id).where(news_places.in_draft(drafts.row(tx, draft.id)))
    mentions.record_beside_all(tx, text, with_news)
    gone_since = set(on_the_page).difference(item.card_id for item in draft.every_item)
    featured = [item.card_id for item in draft.items if item.featured]
    mentions.record_beside(tx, text, [*gone_since, *featured])
