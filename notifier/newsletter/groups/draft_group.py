"""`Newsletter.drafts`: editing a digest before it is approved."""

from collections.abc import Iterable, Mapping

from notifier.core.editor_texts import keyed
from notifier.digests.drafts import draft_items, draft_texts
from notifier.digests.drafts.changes_since import ShownDraft
from notifier.newsletter.groups.desk_draft import DeskDraft
from notifier.newsletter.groups.method_group import MethodGroup, names
from notifier.newsletter.own_errors import with_own_errors


@with_own_errors
class DraftGroup(MethodGroup):
    """Changes to the draft. Each applies whole or not at all. A card without an item raises NotFound."""

    def edit(
        self,
        *,
        subject: str | None = None,
        intro: str | None = None,
        notes: Mapping[str, str] | None = None,
        first: Iterable[str] = (),
        fingerprint: str | None = None,
    ) -> None:
        """Saves the texts that are given, and moves the items in `first` to the top, in that order.

        `notes` is by card id. Saving a text confirms it, if it names a card that readers cannot see. Raises
        Conflict if a `fingerprint` is given and the draft no longer has it.
        """
        with self._writing() as tx:
            draft_texts.write(tx, keyed(subject, intro, notes or {}), fingerprint)
            for card_id in reversed(names(first)):
                draft_items.move(tx, [card_id], "top")

    def hold(self, card_ids: Iterable[str]) -> None:
        """Keeps items out of the draft until after the next release."""
        with self._writing() as tx:
            draft_items.hold(tx, names(card_ids))

    def unhold(self, card_ids: Iterable[str]) -> None:
        """Puts held items back into the draft."""
        with self._writing() as tx:
            draft_items.hold(tx, names(card_ids), held=False)

    def dismiss(self, card_ids: Iterable[str]) -> None:
        """Settles items without telling anyone. A new card stays off our pages until its next change."""
        with self._writing() as tx:
            draft_items.dismiss(tx, dict.fromkeys(names(card_ids)))

    def undo_dismissal(self, card_ids: Iterable[str]) -> None:
        """Makes dismissed items news again."""
        with self._writing() as tx:
            draft_items.undo_dismissal(tx, names(card_ids))

    def as_shown(self, page: ShownDraft, editor_id: int) -> DeskDraft:
        """Returns the draft for an editor who has pressed a button on this page of the desk."""
        return DeskDraft(self._site, self._actor, page=page, editor_id=editor_id)
