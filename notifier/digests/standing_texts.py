"""Texts that are written once and go out again and again: the closing of every digest, and the welcome."""

from dataclasses import dataclass

from notifier.cards import mentions
from notifier.cards.mentions import Concern
from notifier.core.editor_texts import CLOSING, WELCOME, TextKey
from notifier.core.errors import InvalidInput
from notifier.core.text import listing
from notifier.core.text_edits import Edit, to_save
from notifier.digests import stored_images
from notifier.store import audit
from notifier.store.models import EditorText
from notifier.store.transaction import Tx

KEYS = (CLOSING, WELCOME)


@dataclass(frozen=True)
class StandingText:
    """A text in Markdown, which is off while it is blank."""

    text: str
    # Why it is kept from readers until an editor saves it again, or "" if it may go.
    waits: str


def key_of(name: str) -> TextKey:
    """Returns the key of the standing text with this name. Raises InvalidInput for any other name."""
    for key in KEYS:
        if key.field == name:
            return key
    known = listing([f'"{key.field}"' for key in KEYS])
    raise InvalidInput(f'There is no standing text "{name}".', f"The names are {known}.", "name")


def body_of(tx: Tx, key: TextKey) -> str:
    """Returns a standing text as it was last saved, or "" if it never was."""
    stored = mentions.texts_of(tx, None).get(key)
    return stored.body if stored else ""


def concerns_of(tx: Tx, key: TextKey) -> list[Concern]:
    """Returns the cards that the text names although readers cannot see them, unless that was confirmed."""
    return mentions.concerns(tx, mentions.STANDING & (EditorText.part == key.part))


def read(tx: Tx, key: TextKey) -> StandingText:
    """Returns a standing text, with what keeps it from readers."""
    waits = ""
    if concerns := concerns_of(tx, key):
        waits = (
            f"The {key.part} names {mentions.titles(concerns)}, which readers cannot see. "
            "If they are to read that, save the same text again."
        )
    return StandingText(text=body_of(tx, key), waits=waits)


def save(tx: Tx, key: TextKey, edit: Edit) -> None:
    """Replaces a standing text. Saving it unchanged confirms it.

    Raises EditConflict if someone else has changed it since `edit.was`.
    """
    tx.lock_editorial()
    edit = edit.tidied(key.tidy)
    stored = body_of(tx, key)
    if edit.text == stored:
        _confirm(tx, key)
        return
    changed = to_save({key.field: stored}, {key.field: edit})
    if not changed:  # they left the text as they saw it, so another editor's newer one stays
        return
    stored_images.check_text(tx, key, edit.text)
    # Saving a blank first drops what the old text left to be confirmed. The new one is judged by itself,
    # since it was written for no particular cards.
    mentions.record(tx, None, {key: ""})
    mentions.record(tx, None, {key: edit.text})
    tx.content_moved()
    audit.record(tx, "standing text edited", detail=key.field)


def _confirm(tx: Tx, key: TextKey) -> None:
    if concerns := concerns_of(tx, key):
        mentions.confirm(tx, concerns)
        tx.content_moved()
        audit.record(tx, "text confirmed", detail=f"the standing {key.part}")
