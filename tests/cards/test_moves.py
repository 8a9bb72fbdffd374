"""A card keeps its identity when its id changes."""

import pytest

from notifier.cards.records import card_identity
from notifier.cards.records.card_identity import Traits
from tests.support import ledgers
from tests.support.catalogues import Repository, write
from tests.support.desk import Desk
from tests.support.ledgers import card
from tests.support.pack import ANN, BOB

OLD = Traits("old", "http://www.x.example/helm/", "HELM", "Tests models.", "2026-01-05")
A, B = card("a"), card("b")
Z = A | {"id": "z"}


def traits(card_id, link="", title="", summary="", date=""):
    return Traits(card_id, link, title, summary, date)


@pytest.mark.parametrize(
    ("arrived", "others", "is_a_move"),
    [
        ([traits("new", link="https://x.example/helm", title="Helm")], [], True),
        ([traits("new", summary="Tests models.", date="2026-01-05")], [], True),
        ([traits("new", title="HELM")], [], False),
        ([traits("new", title="HELM", date="2026-01-05")], [traits("other", date="2026-01-05")], False),
        ([OLD._replace(id="new"), OLD._replace(id="copy")], [], False),
        (
            [traits("new", link=OLD.link, title="HELM"), traits("b", summary=OLD.summary, date=OLD.date)],
            [],
            False,
        ),
    ],
)
def test_two_traits_must_agree_that_no_third_card_has(arrived, others, is_a_move):
    assert card_identity.moves([OLD], arrived, others) == ({"old": "new"} if is_a_move else {})


def test_blank_values_match_nothing():
    assert card_identity.moves([traits("old", title="HELM")], [traits("new", title="HELM")], []) == {}


@pytest.fixture
def show(empty):
    show_cards = ledgers.sql(empty)
    show_cards([A, B])
    empty.subscribe(ANN)
    empty.subscribe(BOB, cards="a")
    return lambda *cards: show_cards(list(cards))


def test_the_move_is_no_news_but_any_other_difference_is(empty, show):
    empty.sql("update tools set id = 'z', status = 'Retired' where id = 'a'")
    found = empty.cli("scan", "--json").json()
    assert (found["moved"], found["created"], found["hidden"]) == ({"a": "z"}, 0, 0)
    assert empty.news() == {"z": "Solid>Retired"}


@pytest.mark.parametrize(("days", "news"), [(6, {}), (8, {"z": "Solid"})])
def test_the_new_id_may_come_up_to_a_week_later(empty, show, days, news):
    show(B)
    empty.clock.advance(days=days)
    show(Z, B)
    assert empty.news() == news


@pytest.mark.parametrize("announced", [False, True])
def test_the_new_id_may_come_first_unless_it_was_announced(empty, show, announced):
    show(A, Z, B)
    if announced:
        empty.approve()
        empty.send()
    show(Z, B)
    assert (empty.news(), empty.web.get("/cards/a").status_code) == ({}, 404 if announced else 200)


def test_a_hold_a_note_and_an_approved_item_follow_the_card(empty, show):
    show(A | {"status": "Retired"}, B | {"status": "Retired"})
    empty.write(notes={"a": "Worth a look."})
    empty.cli("digest", "hold", "b")
    empty.approve()
    show(Z | {"status": "Retired"}, B | {"id": "y", "status": "Retired"})
    assert [item.news.card_id for item in empty.draft().held] == ["y"]
    assert ["Worth a look." in mail.text for mail in empty.send()] == [True, True]


def test_when_every_id_changes_nothing_is_in_doubt(empty, show):
    cards = [card(f"n{number}") for number in range(30)]
    show(*cards)
    empty.cli("baseline")
    show(*(one | {"id": f"new-{one['id']}"} for one in cards))
    assert (empty.news(), empty.problems()) == ({}, {})


def test_a_page_after_git_mv_is_the_same_card(empty):
    repository = Repository(empty.folder / "repository")
    repository.commit({"tools/helm.md": "# HELM\n\nTests models.", "tools/arc.md": "# ARC\n\nQuestions."})
    empty.use_builtin_ledger(git=str(repository.folder))
    empty.scan()
    repository.git("mv", "tools", "benchmarks")
    repository.commit({})
    assert '"tools/helm" is now "benchmarks/helm"' in empty.cli("scan").err
    assert (empty.news(), empty.web.get("/cards/tools/helm").status_code) == ({}, 200)


def test_an_editor_sees_a_move_on_the_desk_and_can_undo_it(empty, show):
    desk = Desk(empty)
    show(Z, B)
    assert "Cards under a new id" in desk.get("/cards").text
    desk.post("/card-actions", card="z", action="undo-move")
    show(Z, B | {"summary": "Edited"})
    assert empty.news() == {"z": "Solid"}
    assert [empty.web.get(f"/cards/{name}").status_code for name in ("a", "z")] == [404, 404]
    assert empty.subscriber(BOB).follows.cards == {"a"}
    show(A, Z, B)
    assert (empty.news(), empty.web.get("/cards/a").status_code) == ({"z": "Solid"}, 200)


def test_a_move_stands_once_a_digest_has_told_of_it(empty, show):
    show(Z | {"status": "Retired"}, B)
    empty.approve()
    assert "Undo its approval first" in empty.cli("ledger", "undo-move", "z", code=1).err
    assert "No scan has taken" in empty.cli("ledger", "undo-move", "b", code=1).err


@pytest.mark.parametrize("unknown", [None, "#N/A"])
def test_a_hiding_value_that_stands_moves_with_its_card(empty, unknown):
    empty.sql("create table tools (id, title, summary, status, draft)")
    empty.sql("insert into tools values ('a', 'A', 'About a.', 'Solid', 1), ('b', 'B', '', 'Solid', 0)")
    empty.configure(ledger={"query": "select * from tools"})
    empty.scan()
    empty.sql("update tools set id = 'z', draft = ? where id = 'a'", rows=[[unknown]])
    assert (empty.scan().moved, empty.news()) == ({"a": "z"}, {})


@pytest.mark.parametrize("status", ["Draft", "Solid"])
def test_a_page_that_moves_and_loses_its_status_keeps_its_last_one(empty, status):
    empty.use_builtin_ledger(files="cards")
    text = "# HELM\n\nTests models."
    write(empty.folder / "cards", {"a.md": f"---\nstatus: {status}\n---\n{text}", "b.md": "# ARC"})
    empty.scan()
    write(empty.folder / "cards", {"a.md": None, "z.md": text})
    assert (empty.scan().moved, empty.news()) == ({"a": "z"}, {})
    assert empty.web.get("/cards/z").status_code == (200 if status == "Solid" else 404)


def test_a_draft_that_is_published_under_a_new_id_is_news_at_once(empty, show):
    draft = card("c", "Draft")
    show(A, B, draft)
    show(A, B, draft | {"id": "y", "status": "Solid"})
    assert empty.news() == {"y": "Solid"}


def test_a_rename_does_not_repeat_what_was_announced_under_the_new_id(empty, show):
    retired = Z | {"status": "Retired"}
    show(A, retired, B)
    empty.approve()
    empty.send()
    show(retired, B)
    empty.cli("ledger", "rename", "a", "z")
    assert empty.news() == {}


def test_a_hold_still_covers_the_new_card_once_a_move_is_undone(empty, show):
    show(Z | {"status": "Retired"}, B)
    empty.cli("digest", "hold", "z")
    empty.cli("ledger", "undo-move", "z")
    assert [item.news.card_id for item in empty.draft().held] == ["z"]


def restore_after(pack, change):
    pack.cli("backup", pack.folder / "backup.db")
    change()
    pack.close()
    pack.cli("restore", pack.folder / "backup.db", "--yes")
    pack.configure()


@pytest.mark.parametrize("kind", [ledgers.sql, ledgers.imports])
def test_a_card_that_moved_and_was_hidden_by_an_editor_is_one_hidden_card_after_a_restore(empty, kind):
    show_cards = kind(empty)
    show_cards([A, B])

    def move_and_hide():
        show_cards([Z, B])
        empty.cli("ledger", "hide", "z")

    restore_after(empty, move_and_hide)
    empty.scan()
    assert (empty.news(), empty.web.get("/cards/a").status_code) == ({}, 404)
    empty.cli("ledger", "unhide", "a")
    assert (empty.news(), empty.web.get("/cards/a").status_code) == ({}, 200)


def test_a_card_that_moved_and_was_hidden_in_the_ledger_keeps_its_identity_after_a_restore(empty, show):
    restore_after(empty, lambda: show(Z | {"status": "Draft"}, B))
    empty.scan()
    show(Z, B)
    assert (empty.news(), empty.subscriber(BOB).follows.cards) == ({}, {"z"})


def test_unhiding_does_not_publish_a_card_that_a_restore_took_from_the_ledger(empty):
    show_cards = ledgers.imports(empty)
    show_cards([A, B])

    def add_and_hide():
        show_cards([A, B, card("c")])
        empty.cli("ledger", "hide", "c")

    restore_after(empty, add_and_hide)
    empty.scan()
    empty.cli("ledger", "unhide", "c")
    assert empty.news() == {}
