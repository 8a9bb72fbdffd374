"""A half-loaded, odd or half-migrated ledger publishes nothing, cancels nothing, and is reported."""

import os
import sqlite3
from contextlib import closing

import pytest

from notifier.cards.builtin import card_editing
from notifier.core.errors import NotifierError
from tests.support.pack import ANN

DEEP = "[" * 600 + '"x"' + "]" * 600


def test_a_hiding_value_that_turns_null_stands_until_someone_accepts_that(pack):
    pack.change("new", "Solid", draft="true")
    pack.change("new", draft=None)
    pack.change("new", summary="Edited")
    assert pack.news() == {}
    assert all(text in pack.problems()["doubt:nulls"] for text in ("Card new", "coalesce(draft, false)"))
    pack.cli("baseline")
    assert pack.web.get("/cards/new").status_code == 404
    pack.cli("scan", "--accept")
    pack.scan()
    assert (pack.news(), pack.problems()) == ({"new": "Solid"}, {})


def test_a_hiding_column_that_vanishes_is_a_failed_read_until_someone_accepts_it(pack, desk):
    pack.change("new", "Solid", draft="true")
    pack.sql("alter table cards rename column draft to is_draft")
    for _ in range(2):
        with pytest.raises(NotifierError, match='no longer has "draft"'):
            pack.scan()
    assert "Accept the ledger as it is" in desk.get("/").text
    desk.post("/scan", accept="yes")
    assert (pack.news(), pack.problems()) == ({"new": "Solid"}, {})


def test_a_hiding_key_may_leave_one_record_but_not_all_of_many(empty):
    empty.use_builtin_ledger()

    def load(drafts, **options):
        cards = {
            f"c{n}": {"id": f"c{n}", "title": "T", **({"draft": "true"} if n in drafts else {})}
            for n in range(8)
        }
        card_editing.import_cards(empty.site, "test", cards, card_editing.ImportOptions(**options))

    load(range(7))
    load(range(6))
    with pytest.raises(NotifierError, match="--accept"):
        load(())
    assert list(empty.news()) == ["c6"]
    load((), accept=True)
    assert len(empty.news()) == 7


def test_an_unknown_word_under_draft_hides_and_is_reported(pack):
    pack.change("new", "Solid", draft="Checked")
    assert (pack.news(), 'draft is "checked"' in pack.problems()["doubt:words"]) == ({}, True)


def test_cards_that_only_a_change_of_hidden_makes_public_are_no_news(pack):
    pack.change("old", "Draft")
    pack.configure(ledger={"hidden": {}})
    pack.change("new", "Solid")
    assert (pack.news(), pack.web.get("/cards/old").status_code) == ({"new": "Solid"}, 200)


def test_values_that_only_look_alike_are_the_same(pack):
    pack.announce("a", "\u00c9valu\u00e9")
    pack.change("a", "E\u0301valu\u200be\u0301")
    pack.change("b", "\u200bDraft\u00ad")
    assert (pack.news(), pack.web.get("/cards/b").status_code) == ({}, 404)


def test_a_card_page_shows_a_cleared_field_as_missing(pack):
    pack.configure(ledger={"watch": ["status", "risk"]})
    pack.change("a", risk="Hazardous")
    pack.change("a", status="", risk=None)
    page = pack.web.get("/cards/a").text
    assert ("Hazardous" in page, "not given" in page, "Promising" in page) == (False, True, True)


@pytest.fixture
def half_loaded(pack):
    """One mail waits and another digest is approved, when a scan sees only one of 23 rows."""
    for number in range(20):
        pack.put(f"f{number}", "Solid")
    pack.cli("baseline")
    pack.queue("a")
    pack.change("b", "Solid")
    pack.approve()
    pack.configure(ledger={"query": "select * from cards where id = 'c'"})
    pack.change("c", "Solid")
    assert pack.send() + pack.send() == []
    return pack


def test_when_many_cards_are_absent_at_once_mail_and_releases_wait_for_their_return(half_loaded):
    assert "22 of 23" in half_loaded.problems()["doubt:absent"]
    assert half_loaded.web.get("/cards/a").status_code == 404
    half_loaded.configure(ledger={"query": "select * from cards"})
    half_loaded.scan()
    assert [mail.subject for mail in half_loaded.send()] == ["Card a is now Solid", "Card b is now Solid"]


def test_accepting_the_loss_keeps_the_drafts_news_and_emptied_mail_can_be_retried_days_later(half_loaded):
    pack = half_loaded
    pack.cli("scan", "--accept")
    assert (pack.send(), pack.states(), list(pack.news())) == ([], {ANN: "cancelled"}, ["c"])
    pack.clock.advance(days=2)
    pack.configure(ledger={"query": "select * from cards"})
    pack.scan()
    assert pack.newsletter.delivery.retry(1) == 1
    assert [mail.subject for mail in pack.send()] == ["Card a is now Solid"]


def test_a_row_that_cannot_be_read_is_skipped_and_what_holds_its_card_waits(pack):
    pack.queue("a")
    pack.put("b", draft="true")
    pack.change("a", topic=DEEP)
    assert '"a" cannot be read' in pack.problems()["rows"]
    assert [pack.web.get(f"/cards/{card}").status_code for card in "ab"] == [200, 404]
    assert pack.send() + pack.send() == []
    pack.change("a", topic="Safety")
    assert len(pack.send()) == 1
    pack.change("c", "Solid")
    digest_id = pack.approve()
    pack.put("c", topic=DEEP)
    assert (pack.send(), pack.digest(digest_id).state) == ([], "approved")


def test_any_failure_of_a_scan_is_recorded(pack):
    # No path may hold this character, and the ValueError for it is none of our own errors.
    pack.configure(ledger={"url": "sqlite:///led\0ger.db"})
    with pytest.raises(NotifierError):
        pack.scan()
    assert "The scan failed" in pack.problems()["ledger"]
    assert "embedded null" in pack.problems()["ledger"]


def test_reading_another_users_sqlite_file_leaves_nothing_beside_it(pack, monkeypatch):
    pack.sql("pragma journal_mode = wal")
    pack.put("a", "Solid")
    monkeypatch.setattr(os, "geteuid", lambda: 54321)
    pack.scan()
    assert [path.name for path in pack.folder.glob("ledger.db*")] == ["ledger.db"]
    with closing(sqlite3.connect(pack.folder / "ledger.db")) as site:
        site.execute("update cards set status = 'Solid' where id = 'b'")
        site.commit()
        pack.scan()
    assert list(pack.news()) == ["a", "b"]


def test_a_ledger_that_comes_back_in_stages_stays_in_doubt_until_it_is_whole(half_loaded):
    half_loaded.configure(ledger={"query": "select * from cards where id != 'a'"})
    half_loaded.scan()
    assert (half_loaded.send(), "doubt:absent" in half_loaded.problems()) == ([], True)


def test_a_hiding_value_stands_also_if_it_came_on_a_row_that_was_skipped(pack):
    pack.change("a", draft="true", topic=DEEP)
    pack.change("a", draft=None, topic="Safety")
    assert pack.web.get("/cards/a").status_code == 404
