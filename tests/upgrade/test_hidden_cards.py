"""What the upgrade makes of cards that earlier releases stored in their own way."""

import json
from contextlib import suppress

import pytest
from sqlalchemy import text

from notifier.core.errors import NotifierError
from notifier.store import schema
from notifier.store.write_access import writing

CARD = (
    "INSERT INTO cards (id, title, summary, url, reason, topics, detail, search, watched, settled, public, "
    "row_hash, hiding) VALUES ('a', 'A', '', '', '', '[]', '{}', 'a', :values, :values, false, 'x', :hiding)"
)
SOLID = json.dumps({"status": "Solid"})


def upgrade_from(pack, *statements):
    """Runs these, each with its values, on the previous release's tables, and upgrades them."""
    with writing(pack.site) as tx:
        schema.rebuild_as_previous(tx.connection())
        scanned = "INSERT INTO state (key, value) VALUES ('scan', :scan)"
        tx.execute(text(scanned), {"scan": json.dumps({"generation": 1, "rows": 1, "watch": ["status"]})})
        for statement, values in statements:
            tx.execute(text(statement), values)
    pack.cli("init")
    pack.configure()


@pytest.mark.parametrize(
    "change", ["update cards set draft = null", "alter table cards rename draft to other"]
)
def test_a_card_that_was_hidden_for_an_unrecorded_reason_stays_hidden(empty, change):
    empty.put("a", "Solid", draft="true")
    upgrade_from(empty, (CARD, {"values": SOLID, "hiding": json.dumps({"?": "yes"})}))
    empty.sql(change)
    with suppress(NotifierError):
        empty.scan()
    assert (empty.web.get("/cards/a").status_code, len(empty.problems())) == (404, 1)


def test_a_hidden_card_that_was_announced_earlier_returns_to_the_pages(empty):
    empty.put("a", "Solid", draft="false")
    upgrade_from(empty, (CARD, {"values": SOLID, "hiding": json.dumps({"draft": "yes"})}))
    empty.scan()
    assert (empty.web.get("/cards/a").status_code, empty.news()) == (200, {})


def test_a_built_in_card_that_was_stored_without_a_status_does_not_get_the_default(empty):
    empty.use_builtin_ledger()
    stored = "INSERT INTO builtin_cards (id, data) VALUES ('a', :data)"
    upgrade_from(empty, (stored, {"data": json.dumps({"id": "a", "title": "Card a"})}))
    assert (empty.scan().cards, empty.news()) == (1, {})
