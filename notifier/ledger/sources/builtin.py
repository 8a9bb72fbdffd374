"""The built-in ledger's storage: one JSON record per card."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import delete, select

from notifier.common.errors import ConfigError
from notifier.ledger.catalogue import batches
from notifier.ledger.reading import Reading
from notifier.site import Tx
from notifier.store.models import BuiltinCard

# Every key that a card has ever had. One that the last card drops is still a column, and blank.
_COLUMNS = "builtin_columns"


def require(tx: Tx) -> None:
    if not tx.settings.ledger.builtin:
        raise ConfigError(
            "This installation watches an outside ledger, which it never writes to.",
            "Change the card there, or remove ledger.url and ledger.query to use the built-in one.",
        )


def read(tx: Tx) -> Reading:
    rows = [tuple(row) for row in tx.connection().execute(select(BuiltinCard.id, BuiltinCard.data))]
    reading = Reading(tx.settings.ledger, tx.state(_COLUMNS, []), rows, 0, lambda row: json.loads(row[1]))
    if rows:
        reading.check_columns()
    return reading


def ever_held_a_card(tx: Tx) -> bool:
    return bool(tx.state(_COLUMNS))


def get(tx: Tx, card_id: str) -> dict[str, Any] | None:
    data = tx.scalar(select(BuiltinCard.data).where(BuiltinCard.id == card_id))
    return None if data is None else dict(json.loads(data))


def records(tx: Tx) -> dict[str, dict[str, Any]]:
    rows = tx.execute(select(BuiltinCard.id, BuiltinCard.data).order_by(BuiltinCard.id))
    return {card_id: json.loads(data) for card_id, data in rows}


def compact(card: Mapping[str, Any]) -> dict[str, Any]:
    """A blank cell and an absent key are the same, whichever format the card came in."""
    return {key: value for key, value in card.items() if value}


def write(tx: Tx, cards: Mapping[str, Mapping[str, Any]], remove: Collection[str] = ()) -> None:
    if cards:
        upsert = tx.upsert(BuiltinCard)
        tx.connection().execute(
            upsert.on_conflict_do_update(index_elements=["id"], set_={"data": upsert.excluded.data}),
            [{"id": card_id, "data": json.dumps(compact(card))} for card_id, card in cards.items()],
        )
        tx.set_state(_COLUMNS, sorted({"id", "title", *tx.state(_COLUMNS, [])}.union(*cards.values())))
    for batch in batches(list(remove)):
        tx.affected(delete(BuiltinCard).where(BuiltinCard.id.in_(batch)))
