"""What an editor does to the draft from a page of the desk, which may be out of date by then."""

from collections.abc import Collection, Mapping

from notifier.core.editor_texts import TextKey
from notifier.core.follows import Follows
from notifier.core.text_edits import Edit
from notifier.digests.drafts import changes_since, draft, draft_items, draft_texts
from notifier.digests.drafts.changes_since import Difference, DifferenceKind, ShownDraft
from notifier.digests.drafts.draft_items import Direction
from notifier.digests.review import test_sends
from notifier.newsletter.groups.method_group import MethodGroup
from notifier.newsletter.own_errors import with_own_errors
from notifier.site import Site


@with_own_errors
class DeskDraft(MethodGroup):
    """Each method covers only what the page showed, and its effect is never marked as someone else's."""

    def __init__(self, site: Site, actor: str, *, page: ShownDraft, editor_id: int) -> None:
        super().__init__(site, actor)
        self._page = page
        self._editor_id = editor_id

    def catch_up(self, *, acknowledge: bool) -> None:
        """Marks all that has changed since the page. `acknowledge` drops the marks that it showed."""
        now = self._shown_now()
        with self._writing() as tx:
            changes_since.catch_up(tx, self._editor_id, page=self._page, now=now, acknowledge=acknowledge)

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
            if confirms is not None:
                draft_texts.confirm_text(tx, confirms)
            if edits:
                draft_texts.write_typed(tx, draft_texts.Typed(edits, self._page, written_for))
        self._take_in([Difference.of_text(key) for key in edits])

    def confirm_note(self, card_id: str) -> None:
        """Uses a note that was written for other values."""
        with self._writing() as tx:
            draft_texts.confirm_note(tx, card_id, self._page)
        self._take_in([Difference(DifferenceKind.REWORDED, card_id)])

    def move(self, card_ids: Collection[str], direction: Direction) -> None:
        with self._writing() as tx:
            draft_items.move(tx, card_ids, direction)
        self._take_in([Difference(DifferenceKind.ORDER)])

    def hold(self, card_ids: Collection[str]) -> None:
        with self._writing() as tx:
            draft_items.hold(tx, card_ids)
        self._take_in(_each(DifferenceKind.GONE, card_ids))

    def unhold(self, card_ids: Collection[str]) -> None:
        with self._writing() as tx:
            draft_items.hold(tx, card_ids, held=False)
        self._take_in(_each(DifferenceKind.ADDED, card_ids))

    def unhold_all(self) -> None:
        with self._reading() as tx:
            held = [item.news.card_id for item in draft.load(tx).held]
        self.unhold(held)

    def dismiss(self, card_ids: Collection[str], *, listed: bool) -> None:
        """Dismisses the values that the page showed. Raises Conflict if a card has changed again since."""
        seen = {card_id: self._page.values_mark(card_id) for card_id in card_ids}
        with self._writing() as tx:
            draft_items.dismiss(tx, seen, listed=listed)
        self._take_in(_each(DifferenceKind.GONE, card_ids))

    def undo_dismissal(self, card_ids: Collection[str]) -> None:
        with self._writing() as tx:
            draft_items.undo_dismissal(tx, card_ids)
        self._take_in(_each(DifferenceKind.ADDED, card_ids))

    def undo_last_dismissal(self) -> None:
        """Puts back all the items that were dismissed together most recently."""
        with self._reading() as tx:
            dismissed = draft_items.dismissed(tx)
        latest = max((review.dismissed_at for _, review in dismissed if review.dismissed_at), default=None)
        self.undo_dismissal([card.id for card, review in dismissed if review.dismissed_at == latest])

    def queue_test(self, follows: Follows) -> None:
        """Has the sender mail the draft to this editor, or real cards if it is empty."""
        with self._writing() as tx:
            test_sends.send(tx, self._actor, test_sends.choose(tx, sample=True), follows)

    def _take_in(self, own: Collection[Difference]) -> None:
        now = self._shown_now()
        with self._writing() as tx:
            changes_since.take_in(tx, self._editor_id, own=own, now=now)

    def _shown_now(self) -> ShownDraft:
        # Without the write lock, since a large draft takes seconds to load.
        with self._reading() as tx:
            return ShownDraft.of(draft.load(tx))


def _each(kind: DifferenceKind, card_ids: Collection[str]) -> list[Difference]:
    return [Difference(kind, card_id) for card_id in card_ids]
