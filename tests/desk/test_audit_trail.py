"""The audit trail and a card's history say who did what."""

import re
from html import unescape

import pytest

from notifier.store import audit
from tests.support.desk import Desk
from tests.support.pack import EDITOR

OTHER = "other@example.org"


def words(response):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def history(pack, card_id):
    return [(event.actor, event.action) for event in reversed(pack.get(audit.history, card_id))]


@pytest.fixture
def builtin(empty):
    empty.use_builtin_ledger()
    cards = empty.folder / "cards.csv"
    cards.write_text("id,title,status\na,Alpha,Promising\nb,Beta,Promising\n")
    empty.cli("ledger", "import", cards)
    return empty


def test_a_change_of_role_names_the_new_role(pack, desk):
    Desk(pack, OTHER, admin=False)
    desk.post("/team/role", email=OTHER, role="admin")
    pack.cli("editors", "role", OTHER, "editor")
    trail = words(desk.get("/audit"))
    assert f"{EDITOR} Role changed {OTHER}, now an admin" in trail
    assert f"(command line) Role changed {OTHER}, now an editor" in trail


def test_an_invitation_names_the_role(pack, desk):
    desk.post("/team/invite", email=OTHER, role="admin")
    assert f"Admin invited {OTHER}" in words(desk.get("/audit"))


def test_only_admins_see_what_was_done_about_an_address_that_is_no_subscriber(pack, desk):
    bearer = {"authorization": f"Bearer {pack.newsletter.tokens.add('site', ['signup'])}"}
    pack.web.post("/api/v1/subscribers", json={"email": "new@example.org"}, headers=bearer)
    assert "Signup requested" in desk.get("/audit").text
    assert "Signup requested" not in Desk(pack, OTHER, admin=False).get("/audit").text


def test_a_card_change_on_the_desk_is_the_editors(builtin):
    desk = Desk(builtin)
    desk.post("/cards/a", desk.form("/cards/a"), status="Solid", summary="Better now.")
    assert history(builtin, "a")[1:] == [(EDITOR, "card edited"), (EDITOR, "changed")]
    trail = words(desk.get("/audit"))
    assert f"{EDITOR} Changed status: Promising → Solid Alpha" in trail
    assert f"{EDITOR} Card edited status, summary Alpha" in trail


def test_a_card_change_by_command_is_the_callers(builtin):
    cards = builtin.folder / "cards.csv"
    cards.write_text("id,title,status\na,Alpha,Solid\n")
    builtin.cli("ledger", "import", cards, "--prune")
    for card_id, last in (("a", "changed"), ("b", "hidden")):
        actors, actions = zip(*history(builtin, card_id), strict=True)
        assert actions == ("created", last)
        assert all("command line" in actor for actor in actors)


def test_a_card_change_through_the_api_is_the_tokens(builtin):
    bearer = {"authorization": f"Bearer {builtin.newsletter.tokens.add('site', ['cards'])}"}
    builtin.web.put("/api/v1/cards/c", json={"title": "Gamma", "status": "Solid"}, headers=bearer)
    builtin.web.delete("/api/v1/cards/c", headers=bearer)
    actors, actions = zip(*history(builtin, "c"), strict=True)
    assert actions == ("card added", "created", "card removed", "hidden")
    assert set(actors) == {"token site"}


def test_an_import_is_one_line_of_the_trail_however_many_cards_it_adds(builtin):
    assert [event.action for event in builtin.get(lambda tx: tx.scalars(audit.trail(admin=True)).all())] == [
        "cards imported"
    ]


def test_an_editor_is_not_credited_with_what_their_save_only_noticed(builtin):
    desk = Desk(builtin)
    desk.post("/cards/b", desk.form("/cards/b"), status="Retired")
    builtin.configure(ledger={"hidden": {"status": ["Retired"]}})
    desk = Desk(builtin)
    desk.post("/cards/a", desk.form("/cards/a"), status="Solid")
    assert history(builtin, "b")[-1] == (audit.LEDGER, "hidden")


def test_a_change_in_an_outside_ledger_stays_the_ledgers_whoever_scans(pack, desk):
    pack.put("a", "Solid")
    desk.post("/scan")
    assert history(pack, "a") == [(audit.LEDGER, "changed")]
