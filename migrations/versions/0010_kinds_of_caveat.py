"""Keeps each kind of caveat under a key of its own, and no longer behind an English label."""

import json
import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

# In the order in which a card shows them, after its plain caveats.
KEYS = {"Does not measure": "does_not_measure", "Known gap": "known_gaps", "Disputed": "disputed_statements"}
LABEL = re.compile(f"(?:^|, )(?:{'|'.join(KEYS)}): ")
JSON = sa.JSON(none_as_null=True)
BUILTIN = sa.table("builtin_cards", sa.column("id"), sa.column("data"))
STATE = sa.table("state", sa.column("key"), sa.column("value", sa.JSON))
CARDS = sa.table("cards", sa.column("id"), sa.column("watched", JSON), sa.column("settled", JSON))


def upgrade() -> None:
    builtin_cards()
    watched_caveats()


def builtin_cards() -> None:
    used: set[str] = set()
    for card_id, data in op.get_bind().execute(sa.select(BUILTIN)).all():
        record = json.loads(data)
        parted = by_kind(record.get("caveats", []))
        if parted.keys() - {"caveats"}:
            used |= parted.keys()
            del record["caveats"]
            op.execute(
                BUILTIN.update().where(BUILTIN.c.id == card_id).values(data=json.dumps(record | parted))
            )
    # The keys that the ledger has ever had, which are those that can be watched.
    row = STATE.c.key == "builtin_columns"
    if columns := op.get_bind().scalar(sa.select(STATE.c.value).where(row)):
        op.execute(STATE.update().where(row).values(value=sorted(used.union(columns))))


def by_kind(caveats: list[str]) -> dict[str, list[str]]:
    """Labels in another order than ours were typed by a person. They stay, since mail shows the first."""
    parted: dict[str, list[str]] = {}
    keys = []
    for caveat in caveats:
        label, _, text = caveat.partition(": ")
        key = "caveats"
        if text and label in KEYS:
            key, caveat = KEYS[label], text
        keys.append(key)
        parted.setdefault(key, []).append(caveat)
    if keys != sorted(keys, key=["caveats", *KEYS.values()].index):
        return {"caveats": caveats}
    return parted


def watched_caveats() -> None:
    """Where `caveats` is watched, the loss of the labelled ones must be no news.

    Unless it has news already, it counts as newly watched.
    """
    watching = sa.select(CARDS).where(sa.cast(CARDS.c.watched, sa.Text).contains('"caveats"'))
    for card_id, watched, settled in op.get_bind().execute(watching).all():
        if not any(LABEL.search((values or {}).get("caveats") or "") for values in (watched, settled)):
            continue
        has_news = settled is not None and settled.get("caveats") != watched.get("caveats")
        mend = with_plain_caveats if has_news else without_caveats
        op.execute(
            CARDS.update().where(CARDS.c.id == card_id).values(watched=mend(watched), settled=mend(settled))
        )


def without_caveats(values: dict[str, Any] | None) -> dict[str, Any] | None:
    if values is None:
        return None
    return {name: value for name, value in values.items() if name != "caveats"}


def with_plain_caveats(values: dict[str, Any]) -> dict[str, Any]:
    """The labelled ones stood at the end."""
    return values | {"caveats": LABEL.split(values.get("caveats") or "")[0] or None}
