"""What a draft's page says of the button that was just pressed.

It is worked out from the draft as it is now.
"""

from collections.abc import Collection
from dataclasses import dataclass

from notifier.digests.drafts import draft_items
from notifier.digests.drafts.draft import Draft
from notifier.store.transaction import Tx

_PLAIN = {
    "save": "Saved.",
    "unseen": "Your edits are saved, but not yet approved. Check the mail, then approve it.",
    "test": "A test is on its way to you.",
    "image": "The image is at the end of the text.",
    "address": "Saved who gets it.",
    "ask": "The editors are asked to review it.",
    "send-back": "It is sent back, with your message.",
    "new-draft": "This draft is yours to fill. New news still lands in the collecting one.",
    "restore": "The draft is back, without the news that it had.",
    "taken-back": "The digest is back in the draft. Nobody was mailed.",
    "confirm-note": "The note is in the mail again.",
    "remove-section": "The section is removed. Its items are still in the draft.",
    "card": "The card is saved.",
    "acknowledge": "Marked as seen.",
}
# What was done -> its sentence, and the action that undoes it.
_TAKEN_OUT = {
    "hold": ("Held {} until this draft is released.", "unhold"),
    "dismiss": ("Dismissed {}.", "undismiss"),
    "list": ("Listed {} on the pages. Nobody is mailed.", "undismiss"),
    "move": ("Moved {} to the other draft.", "move-back"),
    "unfeature": ("{} is no longer featured.", ""),
}


@dataclass(frozen=True)
class Message:
    """A notice on the draft's page. Its text is blank if there is nothing to say."""

    text: str = ""
    # The action that undoes it, if there is one, and the ids of the cards that it is about.
    undo: str = ""
    card_ids: Collection[str] = ()


def after(tx: Tx, draft: Draft, done: str, touched: Collection[str]) -> Message:
    """Returns the message for the action `done`, which was about the `touched` cards."""
    if done in _PLAIN:
        return Message(_PLAIN[done])
    in_draft = {item.card_id for item in draft.items}
    present = [card_id for card_id in touched if card_id in in_draft]
    absent = [card_id for card_id in touched if card_id not in in_draft]
    if done in _TAKEN_OUT and absent:
        sentence, undo = _TAKEN_OUT[done]
        return Message(sentence.format(draft_items.in_words(tx, absent)), undo=undo, card_ids=absent)
    if done == "feature" and present:
        return Message(f"Featured {draft_items.in_words(tx, present)}.", card_ids=present)
    if done == "back":
        return Message(_came_back(tx, present, absent), card_ids=touched)
    return Message()


def _came_back(tx: Tx, present: Collection[str], absent: Collection[str]) -> str:
    sentences = []
    if present:
        sentences.append(f"Back in the draft: {draft_items.in_words(tx, present)}.")
    if absent:
        titles = draft_items.in_words(tx, absent)
        sentences.append(
            f"Undone for {titles}, but that is hidden or has no news here now, so it is not in this draft."
        )
    return " ".join(sentences)
