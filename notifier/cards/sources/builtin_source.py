"""The built-in ledger's storage: one JSON record per card."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import delete, select

from notifier.cards.records.publish_dates import Calendar
from notifier.cards.sources.ledger_reading import Reading
from notifier.core.batches import batches
from notifier.site import Site
from notifier.store import schema
from notifier.store.models import BuiltinCard
from notifier.store.state_keys import BUILTIN_COLUMNS, LastScan
from notifier.store.transaction import Tx


class BuiltinSource:
    """The ledger in our own database, for sites that keep none."""

    editable = True
    advice_when_empty = "Run `notifier ledger import`."

    def read(self, site: Site, before: LastScan | None = None, *, accept: bool = False) -> Reading:
        schema.require_current(site.engine)
        with site.read() as tx:
            return read(tx)


def read(tx: Tx) -> Reading:
    """Returns the cards as this transaction sees them, with its own changes."""
    rows = [tuple(row) for row in tx.connection().execute(select(BuiltinCard.id, BuiltinCard.data))]
    ledger = tx.settings.ledger
    reading = Reading(
        ledger=ledger,
        calendar=Calendar(tx.now, tx.settings.newsletter.timezone, ledger.date_order),
        rows=rows,
        record=lambda row: json.loads(row[1]),
    )
    if rows:
        reading.check_columns(["status", *tx.state(BUILTIN_COLUMNS)], "Change the setting.")
    return reading


def is_empty(tx: Tx) -> bool:
    return tx.scalar(select(BuiltinCard.id).limit(1)) is None


def ever_held_a_card(tx: Tx) -> bool:
    return bool(tx.state(BUILTIN_COLUMNS))


def get(tx: Tx, card_id: str) -> dict[str, Any] | None:
    """Returns one card's record, or None if there is no such card."""
    data = tx.scalar(select(BuiltinCard.data).where(BuiltinCard.id == card_id))
    if data is None:
        return None
    return dict(json.loads(data))


def records(tx: Tx) -> dict[str, dict[str, Any]]:
    """Returns every card's record by id, in the order of the ids."""
    rows = tx.execute(select(BuiltinCard.id, BuiltinCard.data).order_by(BuiltinCard.id))
    return {card_id: json.loads(data) for card_id, data in rows}


def compact(card: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the record without its blank values. Only a blank status means more than no key would."""
    return {key: value for key, value in card.items() if value or key == "status"}


def write(tx: Tx, cards: Mapping[str, Mapping[str, Any]], remove: Collection[str] = ()) -> None:
    """Adds or replaces `cards`, and deletes those in `remove`. It does not scan."""
    if cards:
        upsert = tx.upsert(BuiltinCard)
        tx.connection().execute(
            upsert.on_conflict_do_update(index_elements=["id"], set_={"data": upsert.excluded.data}),
            [{"id": card_id, "data": json.dumps(compact(card))} for card_id, card in cards.items()],
        )
        columns = {"id", "title", *tx.state(BUILTIN_COLUMNS)}.union(*cards.values())
        tx.set_state(BUILTIN_COLUMNS, sorted(columns))
    for batch in batches(list(remove)):
        tx.affected(delete(BuiltinCard).where(BuiltinCard.id.in_(batch)))
