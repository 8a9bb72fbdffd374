"""`Newsletter.drafts`: composing a digest before it is approved."""

from collections.abc import Iterable, Mapping

from notifier.core.editor_texts import keyed
from notifier.core.errors import Conflict
from notifier.digests import stored_images
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts import (
    draft_items,
    draft_order,
    draft_texts,
    review_requests,
    section_plans,
    several_drafts,
)
from notifier.digests.drafts.shown_draft import ShownDraft
from notifier.newsletter.groups.desk_draft import DeskDraft
from notifier.newsletter.groups.editor_group import Account
from notifier.newsletter.groups.method_group import MethodGroup, names
from notifier.newsletter.own_errors import with_own_errors


@with_own_errors
class DraftGroup(MethodGroup):
    """Changes to a draft, each of which applies whole or not at all.

    `draft` is a draft's id, and without it they act on the collecting one. A card without an item there
    raises NotFound, and a digest that is no longer a draft raises Conflict.
    """

    def new(self, *, topics: Iterable[str] = ()) -> int:
        """Starts another draft, and returns its id. With topics, it is a letter to their readers."""
        with self._writing() as tx:
            return several_drafts.start(tx, names(topics)).id

    def discard(self, draft: int) -> None:
        """Puts a draft away, and returns its news to the collecting one. Its action "restore" undoes that."""
        with self._writing() as tx:
            several_drafts.discard(tx, draft)

    def edit(
        self,
        *,
        subject: str | None = None,
        intro: str | None = None,
        closing: str | None = None,
        standing_closing: bool = False,
        notes: Mapping[str, str] | None = None,
        sections: Mapping[str, Iterable[str]] | None = None,
        section_texts: Mapping[str, str] | None = None,
        remove_sections: Iterable[str] = (),
        first: Iterable[str] = (),
        topics: Iterable[str] | None = None,
        fingerprint: str | None = None,
        draft: int | None = None,
    ) -> None:
        """Saves what is given. Saving a text confirms it, if it names a card that readers cannot see.

        `notes` is by card id. `sections` gives each heading the ids of the cards to put there, and adds the
        section if it is new, as `section_texts` does. The items in `first` move to the top of their sections.
        `standing_closing` drops the draft's own. Raises Conflict if the draft no longer has `fingerprint`.
        """
        sections = sections or {}
        cards = {heading: names(card_ids) for heading, card_ids in sections.items()}
        with self._writing() as tx:
            tx.lock_editorial()
            draft_id = drafts.row(tx, draft).id
            if fingerprint is not None and fingerprint != drafts.load(tx, draft_id).fingerprint:
                raise Conflict(
                    "The draft has changed since you read it, so nothing was edited.", "Read it again."
                )
            if topics is not None:
                several_drafts.address(tx, names(topics), draft_id)
            if standing_closing:
                draft_texts.use_standing_closing(tx, draft_id)
            texts = keyed(subject=subject, intro=intro, closing=closing, notes=notes or {})
            draft_texts.write(tx, texts, draft_id)
            section_plans.apply(
                tx, draft_id, cards=cards, texts=section_texts or {}, removed=names(remove_sections)
            )
            for card_id in reversed(names(first)):
                draft_order.shift(tx, [card_id], "top", draft_id)

    def hold(self, card_ids: Iterable[str], *, draft: int | None = None) -> None:
        """Keeps news out of a draft until that draft is released or discarded."""
        with self._writing() as tx:
            draft_items.hold(tx, names(card_ids), draft)

    def unhold(self, card_ids: Iterable[str], *, draft: int | None = None) -> None:
        """Puts held news back."""
        with self._writing() as tx:
            draft_items.unhold(tx, names(card_ids), draft)

    def dismiss(self, card_ids: Iterable[str], *, draft: int | None = None) -> None:
        """Settles news without telling anyone. A new card stays off our pages until its next change."""
        with self._writing() as tx:
            draft_items.dismiss(tx, dict.fromkeys(names(card_ids)), draft)

    def undo_dismissal(self, card_ids: Iterable[str], *, draft: int | None = None) -> None:
        """Makes dismissed items news again."""
        with self._writing() as tx:
            draft_items.undo_dismissal(tx, names(card_ids), draft)

    def feature(self, card_ids: Iterable[str], *, draft: int | None = None) -> None:
        """Adds items that show listed cards as they are, and settle nothing.

        Raises Conflict for a card that has news.
        """
        with self._writing() as tx:
            draft_items.feature(tx, names(card_ids), draft)

    def unfeature(self, card_ids: Iterable[str], *, draft: int | None = None) -> None:
        """Takes featured cards out, with their notes."""
        with self._writing() as tx:
            draft_items.unfeature(tx, names(card_ids), draft)

    def move(self, card_ids: Iterable[str], *, to: int | None, draft: int | None = None) -> None:
        """Moves items with their notes `to` a draft, from `draft` or else from whichever has each of them."""
        with self._writing() as tx:
            tx.lock_editorial()
            by_source: dict[int, list[str]] = {}
            for card_id in names(card_ids):
                source_id = draft or draft_items.draft_with(tx, card_id)
                by_source.setdefault(source_id, []).append(card_id)
            for source_id, moving in by_source.items():
                draft_items.move_to_draft(tx, moving, source_id=source_id, target_id=to)

    def add_image(self, data: bytes, *, alt: str) -> str:
        """Stores an image for any text, and returns the Markdown that shows it. `alt` says what it shows."""
        from notifier.mail import image_uploads  # slow to import

        prepared = image_uploads.prepare(data)
        with self._writing() as tx:
            return stored_images.add(tx, prepared, alt)

    def request_review(self, message: str = "", *, draft: int | None = None) -> None:
        """Has the editors mailed that a draft waits for them."""
        with self._writing() as tx:
            review_requests.ask(tx, message, draft)

    def send_back(self, message: str, *, draft: int | None = None) -> None:
        """Answers a request for review with what should change. Whoever asked on the desk is mailed."""
        with self._writing() as tx:
            review_requests.send_back(tx, message, draft)

    def as_shown(self, page: ShownDraft, editor: Account, draft: int | None = None) -> DeskDraft:
        """Returns a draft for someone who has pressed a button on this page of the desk."""
        return DeskDraft(self._site, page=page, editor=editor, draft_id=draft)
