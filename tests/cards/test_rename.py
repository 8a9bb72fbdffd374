import pytest

from tests.support.pack import BOB


@pytest.mark.parametrize("when", ["before the ledger changes", "before a scan", "after a scan"])
def test_a_renamed_card_keeps_history_followers_and_old_links(pack, when):
    pack.subscribe(BOB, cards="a")
    pack.change("a", "Shaky")
    pack.write(intro="My words")
    pack.announce("a", "Shaky")
    steps = [lambda: pack.sql("update cards set id = 'new/a' where id = 'a'"), pack.scan]
    steps.insert(
        ["before the ledger changes", "before a scan", "after a scan"].index(when),
        lambda: pack.cli("ledger", "rename", "a", "new/a"),
    )
    for step in steps:
        step()
    assert pack.news() == {}
    assert "My words" in pack.web.get("/archive/1").text
    assert all(
        'Promising → <strong class="mark">Shaky' in pack.web.get(f"/cards/{name}").text
        for name in ("a", "new/a")
    )
    pack.announce("new/a", "Solid")
    assert "Shaky → Solid" in pack.relay.to(BOB)[1].text


def test_two_living_cards_are_not_merged(pack):
    assert "saw both" in pack.cli("ledger", "rename", "a", "b", code=1).err
    assert "No scan has seen" in pack.cli("ledger", "rename", "nope", "x", code=1).err


def test_the_built_in_ledger_is_renamed_too(empty):
    empty.use_builtin_ledger()
    (empty.folder / "cards.csv").write_text("id,title\nold,Card")
    empty.cli("ledger", "import", empty.folder / "cards.csv")
    empty.cli("ledger", "rename", "old", "new")
    assert ([card["id"] for card in empty.cli("ledger", "export").json()], empty.news()) == (["new"], {})
