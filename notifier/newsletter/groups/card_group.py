"""`Newsletter.cards`: the cards as they were last scanned, and changing them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from notifier.cards import card_lookup, card_renaming, visibility
from notifier.cards.builtin import card_editing
from notifier.cards.builtin.card_editing import ImportOptions
from notifier.cards.builtin.card_import import Imported
from notifier.cards.records import card_keys
from notifier.cards.scan.ledger_inspection import Inspection, inspect_ledger
from notifier.core.card_facts import fields_only
from notifier.core.errors import NotFound
from notifier.core.text_edits import Edit
from notifier.digests.drafts import draft_items
from notifier.newsletter.groups.method_group import MethodGroup, names
from notifier.newsletter.own_errors import with_own_errors
from notifier.store.models import Card
from notifier.store.transaction import Tx


@dataclass(frozen=True)
class ScannedCard:
    """A card as the latest scan saw it. Readers see it on our pages only if it is public and listed."""

    id: str
    title: str
    summary: str
    url: str
    topics: list[str]
    values: dict[str, str | None]
    public: bool
    listed: bool
    hidden_by_editor: bool


@with_own_errors
class CardGroup(MethodGroup):
    """The cards of any ledger. Only those of the built-in one can be written."""

    def get(self, card_id: str) -> ScannedCard:
        """Returns one card, even if it is hidden. Raises NotFound."""
        with self._reading() as tx:
            return _stored(tx, card_id)

    def page(self, *, after: str = "", limit: int = 100) -> list[ScannedCard]:
        """Returns the cards whose ids follow `after`, hidden ones included."""
        following = select(Card).where(Card.id > after).order_by(Card.id).limit(limit)
        with self._reading() as tx:
            return [_plain(card) for card in tx.scalars(following)]

    def topics(self) -> list[str]:
        """Returns the topics that readers can see, in alphabetical order."""
        with self._reading() as tx:
            return list(card_lookup.topics(tx).values())

    def check(self, limit: int = 10) -> Inspection:
        """Returns what a scan would see, with the first `limit` cards, and stores none of it."""
        return inspect_ledger(self._site, limit)

    def hide(self, card_id: str) -> ScannedCard:
        """Keeps a card from readers, whatever the ledger says, and returns it."""
        with self._writing() as tx:
            return _plain(visibility.set_hidden(tx, card_id, hidden=True))

    def unhide(self, card_id: str) -> ScannedCard:
        """Leaves it to the ledger again whether a card is public, and returns the card."""
        with self._writing() as tx:
            return _plain(visibility.set_hidden(tx, card_id, hidden=False))

    def list_without_mail(self, card_ids: Iterable[str]) -> list[ScannedCard]:
        """Puts new cards on our pages and tells nobody, whether they are in the draft or were dismissed."""
        with self._writing() as tx:
            current = [card_lookup.current_id(tx, card_id) for card_id in names(card_ids)]
            draft_items.list_without_mail(tx, current)
            return [_stored(tx, card_id) for card_id in current]

    def list_dismissed(self, card_id: str) -> None:
        """As `list_without_mail`, but raises Conflict for a card that has news which nobody has seen."""
        with self._writing() as tx:
            visibility.list_without_mail(tx, card_id)

    def rename(self, old: str, new: str) -> int:
        """Gives a card a new id, with its history. Returns how many subscribers follow it."""
        with self._writing() as tx:
            return card_renaming.rename(tx, old, new)

    def undo_move(self, card_id: str) -> str:
        """Parts a card from the one that a scan took it for, and returns the id of that one."""
        with self._writing() as tx:
            return card_renaming.undo_move(tx, card_id)

    # The built-in ledger. Each change is scanned at once, and for another ledger these raise ConfigError.

    def put(self, card_id: str, card: Mapping[str, Any]) -> ScannedCard:
        """Adds or replaces one card, which has the keys that a card's file would have."""
        record = card_keys.from_json({**card, "id": card_id}, "The card")
        with self._writing() as tx:
            card_editing.put_card(tx, record["id"], record)
            return _stored(tx, record["id"])

    def remove(self, card_id: str) -> None:
        """Removes one card, and tells nobody. Raises NotFound, or Conflict for the last."""
        with self._writing() as tx:
            card_editing.remove_card(tx, card_id)

    def put_all(
        self,
        cards: Sequence[Mapping[str, Any]],
        *,
        prune: bool = False,
        quiet: bool = False,
        announce: bool = False,
        accept: bool = False,
        dry_run: bool = False,
        no_default_status: bool = False,
    ) -> Imported:
        """Stores all of these cards or none, with the options of `notifier ledger import`."""
        options = ImportOptions(
            prune=prune,
            quiet=quiet,
            announce=announce,
            accept=accept,
            dry_run=dry_run,
            no_default_status=no_default_status,
        )
        return card_editing.import_records(self._site, self._actor, cards, options)

    def export(self) -> list[dict[str, Any]]:
        """Returns every card as `put_all` takes it."""
        with self._reading() as tx:
            return card_editing.all_records(tx)

    def add_typed(self, card_id: str, edits: Mapping[str, Edit], reason: str) -> str:
        """Adds a card from the desk's form, and returns its id. If that is blank, the title gives one."""
        with self._writing() as tx:
            return card_editing.add_card(tx, card_id, edits, reason)

    def edit_typed(self, card_id: str, edits: Mapping[str, Edit], reason: str) -> None:
        """Saves the fields that were changed on the desk. Raises EditConflict if someone else did too."""
        with self._writing() as tx:
            card_editing.edit_card(tx, card_id, edits, reason)

    def editable(self, card_id: str) -> dict[str, Any] | None:
        """Returns a card as the built-in ledger stores it, or None if it cannot be edited here."""
        with self._reading() as tx:
            return card_editing.editable_record(tx, card_id)

    def require_editable(self) -> None:
        """Raises ConfigError unless the ledger is the built-in one."""
        with self._reading() as tx:
            card_editing.require_editable(tx)


def _stored(tx: Tx, card_id: str) -> ScannedCard:
    tx.flush()
    card = tx.get(Card, card_id, populate_existing=True)
    if card is None:
        raise NotFound("No scan has seen such a card.", "Check its id.")
    return _plain(card)


def _plain(card: Card) -> ScannedCard:
    return ScannedCard(
        id=card.id,
        title=card.title,
        summary=card.summary,
        url=card.url,
        topics=list(card.topics),
        values=dict(fields_only(card.values)),
        public=card.public,
        listed=card.listed,
        hidden_by_editor=card.hidden_by_editor,
    )
