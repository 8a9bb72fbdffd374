"""What someone does to a draft from a page of the desk, which may be out of date by then."""

from collections.abc import Collection, Mapping, Sequence

from notifier.core.editor_texts import CLOSING, TextKey
from notifier.core.follows import Follows
from notifier.core.text_edits import Edit
from notifier.digests.drafts import (
    changes_since,
    draft_items,
    draft_order,
    draft_texts,
    several_drafts,
)
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts.draft_order import Direction
from notifier.digests.drafts.shown_draft import ORDER, TOPICS, Difference, DifferenceKind, ShownDraft
from notifier.digests.review import test_sends
from notifier.newsletter.groups.editor_group import Account
from notifier.newsletter.groups.method_group import MethodGroup
from notifier.newsletter.own_errors import with_own_errors
from notifier.site import Site


@with_own_errors
class DeskDraft(MethodGroup):
    """A draft as one person's page showed it.

    Each method covers only what the page showed, and its effect is never marked as someone else's.
    A writer confirms nothing, and news that they put into the collecting draft waits for an editor.
    """

    def __init__(self, site: Site, *, page: ShownDraft, editor: Account, draft_id: int | None) -> None:
        super().__init__(site, editor.email)
        self.page = page
        self.draft_id = draft_id
        self._editor = editor

    def catch_up(self, *, acknowledge: bool) -> None:
        """Marks all that has changed since the page. `acknowledge` drops the marks that it showed."""
        now = self._shown_now(self.draft_id)
        with self._writing() as tx:
            changes_since.catch_up(tx, self._editor.id, page=self.page, now=now, acknowledge=acknowledge)

    def remember(self, *, chosen: Collection[str], last_touched: Collection[str] = ()) -> None:
        """Keeps the ticks for the next page, with the cards that its message is about."""
        with self._writing() as tx:
            draft_id = drafts.row(tx, self.draft_id).id
            changes_since.remember(tx, self._editor.id, draft_id, chosen=chosen, last_touched=last_touched)

    def save(
        self, edits: Mapping[TextKey, Edit], *, written_for: Mapping[str, str], confirms: str | None
    ) -> None:
        """Saves what was typed. Raises EditConflict if someone else has changed one of those texts.

        `written_for` gives each note's `values_mark` at the time of typing. `confirms` is the fingerprint of
        a draft whose warning about hidden cards the editor has answered.
        """
        if not edits and confirms is None:
            return
        with self._writing() as tx:
            if confirms is not None and not self._editor.writer:
                draft_texts.confirm_text(tx, confirms, self.draft_id)
            if edits:
                typed = draft_texts.Typed(edits, self.page, written_for)
                draft_texts.write_typed(tx, typed, self.draft_id)
        self._take_in([Difference.of_text(key) for key in edits])

    def confirm_note(self, card_id: str) -> None:
        """Uses a note that was written for other values."""
        with self._writing() as tx:
            draft_texts.confirm_note(tx, card_id, self.page, self.draft_id)
        self._take_in([Difference(DifferenceKind.REWORDED, card_id)])

    def use_standing_closing(self) -> None:
        with self._writing() as tx:
            draft_texts.use_standing_closing(tx, self.draft_id)
        self._take_in([Difference.of_text(CLOSING)])

    def address(self, topics: Collection[str]) -> None:
        """Addresses a letter to these topics' readers, or with none to all. Raises Conflict for news."""
        with self._writing() as tx:
            several_drafts.address(tx, topics, self.draft_id)
        self._take_in([Difference(DifferenceKind.TEXT, TOPICS)])

    def shift(self, card_ids: Collection[str], direction: Direction) -> None:
        with self._writing() as tx:
            draft_order.shift(tx, card_ids, direction, self.draft_id)
        self._take_in([ORDER])

    def place(self, card_ids: Sequence[str], *, section_id: int, before: str = "") -> None:
        with self._writing() as tx:
            draft_order.place(tx, card_ids, section_id=section_id, before=before, draft_id=self.draft_id)
        self._take_in([ORDER])

    def add_section(self, card_ids: Sequence[str] | None = None) -> int:
        """Adds a section without a heading, with these cards' items if there are any. Returns its id."""
        with self._writing() as tx:
            section_id = draft_order.add_section(tx, self.draft_id)
            if card_ids is not None:
                draft_order.place(tx, card_ids, section_id=section_id, draft_id=self.draft_id)
        self._take_in([*_of_section(section_id), ORDER])
        return section_id

    def remove_section(self, section_id: int) -> None:
        with self._writing() as tx:
            draft_order.remove_section(tx, section_id, self.draft_id)
        self._take_in([*_of_section(section_id), ORDER])

    def shift_section(self, section_id: int, direction: Direction) -> None:
        with self._writing() as tx:
            draft_order.shift_section(tx, section_id, direction, self.draft_id)
        self._take_in([ORDER])

    def make_text_alone(self, section_id: int) -> None:
        with self._writing() as tx:
            draft_order.make_text_alone(tx, section_id, self.draft_id)
        self._take_in([ORDER])

    def hold(self, card_ids: Collection[str]) -> None:
        with self._writing() as tx:
            draft_items.hold(tx, card_ids, self.draft_id)
        self._take_in(_each(DifferenceKind.GONE, card_ids))

    def keep_only(self, card_ids: Collection[str]) -> list[str]:
        """Holds all other news that the page showed, and returns those cards' ids."""
        with self._writing() as tx:
            draft = drafts.open_for_editing(tx, self.draft_id)
            kept = {item.card_id for item in draft_items.items_for(tx, draft.items, card_ids)}
            news = [item.card_id for item in draft.items if not item.featured]
            others = [card_id for card_id in news if card_id in self.page.items and card_id not in kept]
            if others:
                draft_items.hold(tx, others, draft.id)
        self._take_in(_each(DifferenceKind.GONE, others))
        return others

    def unhold_all(self) -> list[str]:
        """Puts back all that is held, and returns those cards' ids."""
        with self._reading() as tx:
            held = [item.card_id for item in drafts.load(tx, self.draft_id).held]
        self.unhold(held)
        return held

    def unhold(self, card_ids: Collection[str]) -> None:
        with self._writing() as tx:
            draft_items.unhold(tx, card_ids, self.draft_id)
            if self._editor.writer:
                draft_items.leave_to_an_editor(tx, card_ids)
        self._take_in(_each(DifferenceKind.ADDED, card_ids))

    def dismiss(self, card_ids: Collection[str], *, listed: bool) -> None:
        """Dismisses the values that the page showed. Raises Conflict if a card has changed again since."""
        seen = {card_id: self.page.values_mark(card_id) for card_id in card_ids}
        with self._writing() as tx:
            draft_items.dismiss(tx, seen, self.draft_id, listed=listed)
        self._take_in(_each(DifferenceKind.GONE, card_ids))

    def undo_dismissal(self, card_ids: Collection[str]) -> None:
        with self._writing() as tx:
            draft_items.undo_dismissal(tx, card_ids, self.draft_id)
        self._take_in(_each(DifferenceKind.ADDED, card_ids))

    def undo_last_dismissal(self) -> list[str]:
        """Puts back all the items that were last dismissed together, and returns those cards' ids."""
        with self._reading() as tx:
            reviews = [review for _, review in tx.execute(draft_items.dismissals())]
        last = [review.card_id for review in reviews if review.dismissed_at == reviews[0].dismissed_at]
        self.undo_dismissal(last)
        return last

    def feature(self, card_ids: Collection[str]) -> None:
        with self._writing() as tx:
            draft_items.feature(tx, card_ids, self.draft_id)
        self._take_in([], brought=card_ids)

    def unfeature(self, card_ids: Collection[str]) -> None:
        with self._writing() as tx:
            draft_items.unfeature(tx, card_ids, self.draft_id)
        self._take_in(_each(DifferenceKind.GONE, card_ids))

    def move_to(self, card_ids: Collection[str], target_id: int | None) -> int:
        """Moves items to another draft, or without an id to a new one. Returns that draft's id."""
        with self._writing() as tx:
            if not target_id:
                target_id = several_drafts.start(tx).id
            draft_items.move_to_draft(tx, card_ids, source_id=self.draft_id, target_id=target_id)
        self._take_in(_each(DifferenceKind.GONE, card_ids))
        there = self._shown_now(target_id)
        with self._writing() as tx:
            changes_since.take_in(tx, self._editor.id, own=[], brought=card_ids, now=there)
        return target_id

    def move_back(self, card_ids: Collection[str], source_id: int) -> None:
        """Fetches items from the draft that they were just moved to."""
        with self._writing() as tx:
            draft_items.move_to_draft(tx, card_ids, source_id=source_id, target_id=self.draft_id)
        self._take_in(_each(DifferenceKind.ADDED, card_ids))

    def discard(self) -> None:
        with self._writing() as tx:
            returned = several_drafts.discard(tx, self.page.id)
            if self._editor.writer:
                draft_items.leave_to_an_editor(tx, returned)

    def queue_test(self, follows: Follows) -> None:
        """Has the sender mail the draft to this editor, or real cards if it is empty."""
        with self._writing() as tx:
            edition = test_sends.choose(tx, self.draft_id, sample=True)
            test_sends.send(tx, self._actor, edition, follows)

    def _take_in(self, own: Collection[Difference], brought: Collection[str] = ()) -> None:
        """Notes that these changes are this person's own, so that their next page does not mark them."""
        now = self._shown_now(self.draft_id)
        with self._writing() as tx:
            changes_since.take_in(tx, self._editor.id, own=own, brought=brought, now=now)

    def _shown_now(self, draft_id: int | None) -> ShownDraft:
        # Without the write lock, since a large draft takes seconds to load.
        with self._reading() as tx:
            return ShownDraft.of(drafts.load(tx, draft_id))


def _each(kind: DifferenceKind, card_ids: Collection[str]) -> list[Difference]:
    return [Difference(kind, card_id) for card_id in card_ids]


def _of_section(section_id: int) -> list[Difference]:
    heading = Difference.of_text(TextKey.of_heading(section_id))
    text = Difference.of_text(TextKey.of_section(section_id))
    return [heading, text]
