"""Changing the built-in ledger. Each change is scanned at once, in the same transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import update

from notifier.cards import card_lookup, sources
from notifier.cards.builtin.card_import import Imported
from notifier.cards.records import card_keys
from notifier.cards.records.card_parts import as_text, several
from notifier.cards.scan import scanning
from notifier.cards.scan.scan_results import Scan
from notifier.cards.sources import builtin_source
from notifier.cards.sources.ledger_reading import by_id
from notifier.core.card_facts import check_id
from notifier.core.errors import ConfigError, Conflict, InvalidInput, NotFound
from notifier.core.text import one_line, slug, web_url
from notifier.core.text_edits import Edit, to_save
from notifier.site import Site
from notifier.store import audit
from notifier.store.models import Card
from notifier.store.state_keys import LAST_SCAN
from notifier.store.transaction import Tx
from notifier.store.write_access import writing

Cards = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class ImportOptions:
    """How to import. `prune` removes the cards that are not given, and `quiet` tells nobody."""

    prune: bool = False
    quiet: bool = False
    # Without it, the first import into a ledger that never held a card is quiet.
    announce: bool = False
    dry_run: bool = False
    # Go on although a key that hides cards has left all of them.
    accept: bool = False
    # A card without a key for its status counts as having a blank one, and so is not public.
    no_default_status: bool = False


def import_cards(site: Site, actor: str, cards: Cards, options: ImportOptions | None = None) -> Imported:
    """Stores all of the cards or none, and scans them. A dry run does the same work, and then undoes it."""
    options = options or ImportOptions()
    with writing(site, actor) as tx:
        _prepare(tx)
        quiet = _is_quiet(tx, options)
        stored = builtin_source.records(tx)
        if options.no_default_status:
            cards = {key: {"status": "", **card} for key, card in cards.items()}
        _require_watchable(tx, cards)
        added = [key for key in cards if key not in stored]
        changed = _changed(tx, stored, cards)
        removed = []
        if options.prune:
            removed = [key for key in stored if key not in cards]
        to_write = {key: cards[key] for key in added + changed}
        found = _write(tx, to_write, remove=removed, accept=options.accept)
        listed = []
        if quiet:
            listed = scanning.settle_quietly(tx, only=cards).listed
        if to_write or removed:
            detail = f"{len(added)} added, {len(changed)} changed, {len(removed)} removed"
            audit.record(tx, "cards imported", detail=detail)
        if options.dry_run:
            tx.rollback()
    return Imported(
        added=len(added),
        changed=len(changed),
        unchanged=len(cards) - len(added) - len(changed),
        removed=len(removed),
        baseline=quiet,
        dry_run=options.dry_run,
        added_ids=added,
        changed_ids=changed,
        removed_ids=removed,
        listed_ids=listed,
        moved=found.moved,
    )


def put_card(tx: Tx, card_id: str, card: Mapping[str, Any]) -> None:
    """Adds or replaces one whole card, and scans it."""
    _prepare(tx)
    stored = builtin_source.get(tx, card_id)
    _require_watchable(tx, {card_id: card})
    if stored:
        audit.record(tx, "card edited", card_id, ", ".join(_keys_that_differ(stored, card)))
    else:
        audit.record(tx, "card added", card_id)
    _write(tx, {card_id: card})


def import_records(
    site: Site, actor: str, given: Sequence[Mapping[str, Any]], options: ImportOptions
) -> Imported:
    """Imports cards as a program sends them. Raises InvalidInput for a flawed one, or a repeated id."""
    normal = (card_keys.from_json(one, f"Card {number}") for number, one in enumerate(given, 1))
    cards, repeated = by_id((card["id"], card) for card in normal)
    if repeated:
        raise InvalidInput(
            f'The id "{min(repeated)}" is given twice, so nothing was imported.', "Remove one."
        )
    return import_cards(site, actor, cards, options)


def add_card(tx: Tx, card_id: str, edits: Mapping[str, Edit], reason: str = "") -> str:
    """Adds a card that a person typed, and returns its id. Without `card_id`, the title gives one."""
    _prepare(tx)
    record = _edited(tx, {}, edits, reason=reason)
    card_id = check_id(one_line(card_id) or slug(record["title"]))
    if builtin_source.get(tx, card_id):
        raise InvalidInput(f'There is a card with the id "{card_id}" already.', "Choose another.", "id")
    put_card(tx, card_id, {"id": card_id, **record})
    return card_id


def edit_card(tx: Tx, card_id: str, edits: Mapping[str, Edit], reason: str = "") -> None:
    """Saves only the fields that a person changed. Raises EditConflict if someone else did too."""
    _prepare(tx)
    stored = _require(tx, card_id)
    put_card(tx, card_id, _edited(tx, stored, edits, reason=reason))
    if reason.strip():  # it was typed for this change, even if in the same words as for the last
        tx.affected(
            update(Card).where(Card.id == card_id).values(settled_reason="", reason_values=Card.values)
        )


def rename_card(tx: Tx, old: str, new: str) -> None:
    """Gives a card its new id in the ledger itself, if that is ours to change."""
    if record := editable_record(tx, old):
        _write(tx, {new: {**record, "id": new}}, remove=[old])


def editable_record(tx: Tx, card_id: str) -> dict[str, Any] | None:
    """Returns the card's record with the status that stands, or None if it cannot be edited here."""
    if not sources.of(tx.settings).editable:
        return None
    record = builtin_source.get(tx, card_id)
    if not record:
        return record
    return _with_standing_status(record, tx.get(Card, card_id))


def all_records(tx: Tx) -> list[dict[str, Any]]:
    """Returns every card of the built-in ledger, for an export."""
    require_editable(tx)
    return list(_as_exported(tx, builtin_source.records(tx)).values())


def require_editable(tx: Tx) -> None:
    """Raises ConfigError unless the installation uses the built-in ledger."""
    if not sources.of(tx.settings).editable:
        raise ConfigError(
            "This installation watches an outside ledger, which it never writes to.",
            "Change the card there, or remove ledger.url and query, or files and git, "
            "to use the built-in one.",
        )


def remove_card(tx: Tx, card_id: str) -> None:
    """Removes one card. Raises NotFound, or Conflict if it is the last."""
    _prepare(tx)
    _require(tx, card_id)
    audit.record(tx, "card removed", card_id)
    _write(tx, {}, remove=[card_id])


def _is_quiet(tx: Tx, options: ImportOptions) -> bool:
    if options.quiet:
        return True
    if options.announce:
        return False
    return not builtin_source.ever_held_a_card(tx)


def _require(tx: Tx, card_id: str) -> dict[str, Any]:
    record = editable_record(tx, card_id)
    if record is None:
        raise NotFound(f'The built-in ledger has no card "{card_id}".', "Check its id.")
    return record


def _edited(tx: Tx, stored: Mapping[str, Any], edits: Mapping[str, Edit], *, reason: str) -> dict[str, Any]:
    """Returns the record with the edits in it. Raises InvalidInput or EditConflict."""
    watch = tx.settings.ledger.watch
    typed = {name: edit.tidied(one_line) for name, edit in edits.items()}
    changed = to_save({name: as_text(stored.get(name)) for name in typed}, typed)
    record = {**dict.fromkeys(watch, ""), **stored, **changed}
    if "topics" in changed:
        record["topics"] = several(changed["topics"], ",")
    for name in ("title", watch[0]):
        if not record.get(name):
            raise InvalidInput(f"A card needs a {tx.settings.ledger.label(name)}.", "Fill it in.", name)
    if changed.get("url") and not web_url(changed["url"]):
        raise InvalidInput("That is not a link.", "Write all of it, starting with https://.", "url")
    # A reason belongs to one change, so the next does not inherit it.
    changes_a_watched_field = not changed.keys().isdisjoint(watch)
    if reason.strip() or changes_a_watched_field:
        record["reason"] = one_line(reason)
    return record


def _changed(tx: Tx, stored: Mapping[str, dict[str, Any]], cards: Cards) -> list[str]:
    """Returns the ids of the stored cards that differ. To name the status that stands is no change."""
    differing = {}
    for key, card in cards.items():
        if key in stored and stored[key] != builtin_source.compact(card):
            differing[key] = stored[key]
    exported = _as_exported(tx, differing)
    return [key for key, record in exported.items() if record != builtin_source.compact(cards[key])]


def _as_exported(tx: Tx, stored: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    cards = card_lookup.by_id(tx, [key for key, record in stored.items() if not record.get("status")])
    return {key: _with_standing_status(record, cards.get(key)) for key, record in stored.items()}


def _with_standing_status(record: dict[str, Any], card: Card | None) -> dict[str, Any]:
    """Returns the record. One without a status gets the card's: its last one, or the default."""
    if card is None or record.get("status"):
        return record
    standing = card.values.get("status")
    if not standing:
        return record
    return record | {"status": standing}


def _require_watchable(tx: Tx, cards: Cards) -> None:
    for card_id, card in cards.items():
        try:
            card_keys.check_watchable(card, tx.settings.ledger.watch)
        except InvalidInput as error:
            raise InvalidInput(f'The card "{card_id}": {error.cause}', error.fix) from None


def _keys_that_differ(stored: Mapping[str, Any], card: Mapping[str, Any]) -> list[str]:
    written = builtin_source.compact(card)
    return sorted(key for key in stored.keys() | written.keys() if stored.get(key) != written.get(key))


def _prepare(tx: Tx) -> None:
    """Takes the lock for a change. Raises ConfigError unless the ledger is the built-in one."""
    require_editable(tx)
    tx.lock_editorial()
    if not tx.state(LAST_SCAN).generation:
        # Otherwise the change itself would be the silent first scan.
        scanning.scan_builtin(tx)


def _write(tx: Tx, cards: Cards, *, remove: Sequence[str] = (), accept: bool = False) -> Scan:
    """Stores the change and returns its scan. Raises Conflict if it would remove the last card."""
    builtin_source.write(tx, cards, remove)
    if remove and builtin_source.is_empty(tx):
        raise Conflict(
            "That would leave the ledger empty, so nothing was changed.", "Hide the cards instead."
        )
    return scanning.scan_builtin(tx, edited=[*cards, *remove], accept=accept)
