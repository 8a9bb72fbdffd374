"""An editor's text after approval: what readers see of it now, and editing it for the web."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto

from sqlalchemy import select

from notifier.cards import card_lookup, card_names, mentions
from notifier.cards.mentions import Concern
from notifier.core.editor_texts import CLOSING, INTRO, SUBJECT, Part, TextKey
from notifier.core.errors import Conflict, NotFound
from notifier.core.sections import Section
from notifier.core.text_edits import Edit, to_save
from notifier.digests import lifecycle, stored_images
from notifier.digests.drafts import draft as drafts
from notifier.store import audit
from notifier.store.models import Card, Correction, Digest, EditorText, Item, Mention
from notifier.store.transaction import Tx


class Medium(Enum):
    """Where a digest is shown. An edit after release is for the web alone."""

    MAIL = auto()
    WEB = auto()


@dataclass
class Shown:
    """How one digest's texts differ now from those that were approved."""

    # A text that is kept from readers is blank here.
    replaced: dict[TextKey, str] = field(default_factory=dict)
    edited_at: datetime | None = None

    def text(self, key: TextKey, approved: str) -> str:
        """Returns what readers get in place of the approved text."""
        return self.replaced.get(key, approved)

    def section(self, approved: Section) -> Section:
        """Returns what readers get in place of an approved section."""
        heading = self.text(TextKey.of_heading(approved.id), approved.heading)
        text = self.text(TextKey.of_section(approved.id), approved.text)
        return replace(approved, heading=heading, text=text)


class NeedsConfirmation(Conflict):
    """A text that would be public at once names what readers cannot see. Nothing was saved."""

    def __init__(self, cards: Sequence[Card], question: str) -> None:
        super().__init__(
            f"Nothing was saved: your text names what is hidden or withdrawn, {mentions.titles(cards)}.",
            "If readers are to read that, save the same text again.",
        )
        # A form sends this back as its `answer`.
        self.question = question


def shown(tx: Tx, digests: Sequence[Digest], medium: Medium) -> Mapping[int, Shown]:
    """Returns what readers see now of each digest's texts, by the digest's id."""
    found = {digest.id: Shown() for digest in digests}
    theirs = EditorText.digest_id.in_(found)
    for concern in mentions.concerns(tx, theirs & Mention.named & ~EditorText.on_the_web):
        found[concern.digest_id].replaced[concern.key] = ""
    if medium is Medium.MAIL:
        return found
    edits = select(EditorText).where(theirs, EditorText.on_the_web).order_by(EditorText.saved_at)
    for edit in tx.scalars(edits):
        its = found[edit.digest_id or 0]
        its.replaced[edit.key] = edit.body
        its.edited_at = edit.saved_at
    for concern in mentions.concerns(tx, theirs & Mention.named & EditorText.on_the_web):
        found[concern.digest_id].replaced[concern.key] = ""
    return found


def editable(tx: Tx, digest: Digest) -> dict[TextKey, str]:
    """Returns every text that can be edited, as it was last written, even if it is kept from readers."""
    written = mentions.texts_of(tx, digest) | mentions.texts_of(tx, digest, on_the_web=True)
    blank = {SUBJECT: "", INTRO: ""}
    for section in drafts.sections_of(tx, digest):
        blank |= section.texts
    return blank | {CLOSING: ""} | {key: text.body for key, text in written.items()}


def edit_on_the_web(tx: Tx, digest_id: int, edits: Mapping[str, Edit], answer: str | None = None) -> Digest:
    """Replaces texts of a released digest on its pages and feeds, and returns the digest. Mail never changes.

    `edits` is keyed by `TextKey.field`. A text that is kept from readers is confirmed by saving it unchanged.
    Raises NeedsConfirmation as `ask_once` does.
    """
    tx.lock_editorial()
    digest = lifecycle.require(tx, digest_id)
    if digest.release is None:
        raise Conflict(f"Digest {digest_id} is not released, so it has no page yet.", "Edit it as a draft.")
    bodies = _texts_to_save(tx, digest, edits)
    ask_once(tx, digest, bodies, answer)
    mentions.record_confirmed(tx, digest, bodies, on_the_web=True)
    mentions.confirm(tx, [one for one in concerns_on_the_web(tx, digest) if not one.named])
    if bodies:
        tx.content_moved()
        audit.record(tx, "text edited on the web", digest, mentions.texts_in_words(tx, bodies))
    return digest


def ask_once(tx: Tx, digest: Digest, bodies: Mapping[TextKey, str], answer: str | None) -> None:
    """Raises NeedsConfirmation if texts name what readers cannot see, unless this is their second saving.

    A form proves that with its `answer`. Commands and the API give None, and the digest remembers what they
    were asked last. To keep that, this commits before it raises, so call it before changing anything.
    """
    unseen = _unseen_cards(tx, digest, bodies)
    if not unseen:
        return
    asked_about = (sorted(bodies.items()), [card.id for card in unseen])
    question = hashlib.sha256(repr(asked_about).encode(errors="replace")).hexdigest()
    if answer is None:
        answer = digest.question
    if answer == question:
        digest.question = None
        return
    digest.question = question
    tx.commit()
    raise NeedsConfirmation(unseen, question)


def concerns_on_the_web(tx: Tx, digest: Digest) -> list[Concern]:
    """Returns the concerns of the versions that the digest's pages show."""
    replaced = mentions.texts_of(tx, digest, on_the_web=True)
    return [one for one in mentions.concerns_of(tx, digest) if one.on_the_web or one.key not in replaced]


def explain(tx: Tx, concerns: Sequence[Concern]) -> list[str]:
    """Returns a sentence for each text that has left the pages, and one for items that went unnamed."""
    naming = defaultdict(list)
    for concern in concerns:
        if concern.named:
            naming[concern.key].append(concern)
    sentences = [
        f"Readers no longer see {mentions.texts_in_words(tx, [key])}, which names {_gone(its)}."
        for key, its in naming.items()
    ]
    if beside := [one for one in concerns if one.key not in naming]:
        staying = mentions.texts_in_words(tx, [one.key for one in beside])
        sentences.append(
            f"The digest has lost {_gone(beside)}. Readers still see {staying}, "
            "so check that nothing there speaks of it in other words."
        )
    return sentences


def _texts_to_save(tx: Tx, digest: Digest, edits: Mapping[str, Edit]) -> dict[TextKey, str]:
    """Returns the texts that the edits change, and those that they confirm by repeating them.

    Raises NotFound for an unknown field, EditConflict, and InvalidInput for a text that is unfit.
    """
    current = editable(tx, digest)
    keys = {key.field: key for key in current}
    if unknown := sorted(edits.keys() - keys.keys()):
        raise NotFound(f'Digest {digest.id} has no text "{unknown[0]}".', "A correction can add one.")
    tidied = {name: edit.tidied(keys[name].tidy) for name, edit in edits.items()}
    changed = to_save({key.field: body for key, body in current.items()}, tidied)
    bodies = {keys[name]: body for name, body in changed.items()}
    for key, body in bodies.items():
        stored_images.check_text(tx, key, body)
    kept_back = {one.key for one in concerns_on_the_web(tx, digest) if one.named}
    confirmed = {key: current[key] for key in kept_back if key.field in edits}
    return confirmed | bodies


def _gone(concerns: Sequence[Concern]) -> str:
    """Returns the cards' titles, with whether they were hidden or withdrawn."""
    ways = sorted({"withdrawn" if one.withdrawn else "hidden" for one in concerns})
    return f"{mentions.titles(concerns)} ({' or '.join(ways)} since)"


def _unseen_cards(tx: Tx, digest: Digest, bodies: Mapping[TextKey, str]) -> list[Card]:
    """Returns the hidden cards and withdrawn items that the texts name. A text may name its own item."""
    withdrawals = select(Item.card_id).join(Correction).where(Correction.withdrawn)
    withdrawn = set(tx.scalars(withdrawals.where(Item.digest_id + 0 == digest.id)))
    unseen = {}
    for key, card_ids in card_names.named_in(tx, bodies).items():
        for card in card_lookup.by_id(tx, card_ids - {key.card_id}).values():
            is_on_the_pages = card.public and card.listed
            if not is_on_the_pages:
                unseen[card.id] = card
            if card.id in withdrawn and key.part is not Part.WITHDRAWAL:
                unseen[card.id] = card
    return [unseen[card_id] for card_id in sorted(unseen)]
