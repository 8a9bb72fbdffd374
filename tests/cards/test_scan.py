import pytest

from notifier.cards import card_lookup
from notifier.cards.scan import scanning
from notifier.cards.sources.sql_source import SqlSource
from notifier.core.errors import ConfigError, NotifierError


def test_the_first_scan_is_a_silent_baseline(empty):
    empty.put("a", "Solid")
    assert empty.scan().baseline
    assert empty.news() == {}


def test_an_unchanged_ledger_is_no_news_across_restarts_and_rewrites(pack):
    pack.scan()
    pack.configure()
    pack.scan()
    pack.sql("delete from cards where id = 'a'")
    pack.change("a", "Promising", topic="Safety")
    assert pack.news() == {}


def test_an_unchanged_scan_writes_only_its_own_record(pack):
    before = pack.dump()
    pack.scan()
    after = pack.dump()
    assert [name for name in before if before[name] != after[name]] == ["state"]
    assert len(set(after["state"]) - set(before["state"])) == 1


def test_values_compare_trimmed_and_case_folded(pack):
    pack.change("a", "  PROMISING ")
    assert pack.news() == {}


@pytest.mark.parametrize("blank", ["", "  "])
def test_a_blank_value_leaves_the_last_known_one(pack, blank):
    pack.change("a", blank)
    assert pack.news() == {}
    pack.change("a", "Solid")
    assert pack.news() == {"a": "Promising>Solid"}


def test_a_hiding_value_that_goes_blank_still_hides(pack):
    pack.change("new", "draft")
    pack.change("new", "")
    assert pack.get(card_lookup.listed_card, "new") is None


def test_a_blank_title_falls_back_to_the_last_one_then_to_the_id(pack):
    pack.put("a", "Solid", title="")
    pack.change("nameless", "Solid", title=None)
    assert {item.news.title for item in pack.draft().items} == {"Card a", "nameless"}


def test_a_card_is_created_when_it_first_becomes_public(pack):
    pack.put("unknown", summary="No status yet")
    pack.change("new", "Draft")
    assert pack.news() == {}
    pack.change("new", "Solid")
    [item] = pack.draft().items
    assert (item.news.kind, item.news.changes[0].old) == ("created", None)


@pytest.mark.parametrize("flag", ["true", "TRUE", 1, "t", "yes"])
def test_any_spelling_of_a_true_draft_flag_hides(pack, flag):
    pack.change("new", "Solid", draft=flag)
    assert pack.news() == {}
    pack.change("new", draft="false")
    assert pack.news() == {"new": "Solid"}


def test_hiding_deleting_and_returning_are_no_news(pack):
    pack.put("a", "draft")
    pack.sql("delete from cards where id = 'b'")
    assert pack.scan().hidden == 2
    pack.put("a", "Promising")
    pack.change("b", "Promising")
    assert pack.news() == {}


def test_a_card_that_returns_with_another_value_has_changed(pack):
    pack.change("a", "draft")
    pack.change("a", "Solid")
    assert pack.news() == {"a": "Promising>Solid"}


def test_a_newly_watched_field_starts_silently_even_on_an_absent_card(pack):
    pack.sql("delete from cards where id = 'b'")
    pack.change("a", risk="Low")
    pack.configure(ledger={"watch": ["status", "risk"]})
    pack.scan()
    pack.change("b", "Promising", risk="High")
    assert pack.news() == {}
    pack.change("a", "Solid", risk="High")
    assert pack.news() == {"a": "Promising>Solid Low>High"}


def test_a_field_that_is_watched_again_starts_silently(pack):
    pack.configure(ledger={"watch": ["status", "risk"]})
    pack.change("a", risk="Low")
    pack.configure(ledger={"watch": ["status"]})
    pack.change("a", risk="High")
    pack.configure(ledger={"watch": ["status", "risk"]})
    pack.scan()
    assert pack.news() == {}


def test_an_emptied_ledger_is_reported_and_its_return_is_no_news(pack):
    pack.sql("create table kept as select * from cards")
    pack.sql("delete from cards")
    with pytest.raises(NotifierError, match="no rows"):
        pack.scan()
    assert "no rows" in pack.problems()["ledger"]
    assert pack.get(card_lookup.listed_card, "a")
    pack.sql("insert into cards select * from kept")
    pack.scan()
    assert (pack.news(), pack.problems(), pack.send()) == ({}, {}, [])


def test_rows_with_a_blank_or_repeated_id_are_named_and_the_rest_go_on(pack):
    pack.sql(
        "insert into cards (id, title, status) values ('a', 'Twin', 'Solid'), (' ', 'Nameless', 'Solid')"
    )
    found = pack.change("b", "Solid")
    assert found.skipped == ['row 5 ("Nameless") has no id', 'the id "a" is on 2 rows']
    assert pack.news() == {"b": "Promising>Solid"}
    assert pack.get(card_lookup.listed_card, "a").title == "Card a"
    assert "rows" in pack.problems()


def test_one_hidden_row_hides_a_repeated_card(pack):
    pack.sql("insert into cards (id, title, status) values ('a', 'Twin', 'draft')")
    pack.scan()
    assert pack.get(card_lookup.listed_card, "a") is None
    pack.sql("delete from cards where title = 'Twin'")
    pack.scan()
    assert pack.get(card_lookup.listed_card, "a")
    assert pack.problems() == {}


def test_a_scan_that_was_overtaken_starts_again(pack, monkeypatch):
    read = SqlSource.read

    def overtaken(source, site, *_, **__):
        monkeypatch.undo()
        stale = read(source, site)
        pack.change("a", "Promising")
        return stale

    pack.put("a", "Solid")
    monkeypatch.setattr(SqlSource, "read", overtaken)
    pack.scan()
    assert pack.news() == {}


def test_baseline_accepts_the_ledger_silently(pack):
    pack.put("a", "Solid")
    pack.put("new", "Solid")
    assert scanning.baseline(pack.site, "test") == (2, ["new"])
    pack.change("a", "Retired")
    assert pack.news() == {"a": "Solid>Retired"}


@pytest.mark.parametrize(
    ("ledger", "error", "message"),
    [
        ({"query": "select nope from cards"}, NotifierError, "ledger.query failed: no such column: nope"),
        ({"query": "select id, status from cards"}, ConfigError, 'no column "title"'),
        ({"query": "select id, title, status, id from cards"}, ConfigError, '"id" twice'),
        (
            {"query": "select null as id, title, status from cards"},
            NotifierError,
            "No row of the ledger has an id",
        ),
        ({"query": "vacuum into 'copy.db'"}, ConfigError, "must be one SELECT"),
        ({"watch": ["staus"]}, ConfigError, 'Did you mean "status"'),
        ({"hidden": {"secret": ["yes"]}}, ConfigError, 'ledger.hidden names the column "secret"'),
        ({"url": "sqlite:///missing.db"}, NotifierError, "There is no ledger at"),
        ({"url": "nonsense"}, ConfigError, "ledger.url is not a database URL"),
    ],
)
def test_a_broken_ledger_setting_is_named_and_changes_nothing(pack, ledger, error, message):
    before = pack.dump()["cards"]
    pack.put("a", "Solid")
    pack.configure(ledger=ledger)
    with pytest.raises(error, match=message):
        pack.scan()
    assert pack.dump()["cards"] == before


def test_the_default_hidden_setting_may_name_absent_columns(empty):
    empty.configure(ledger={"query": "select id, title, status from cards where title not like ':x%'"})
    assert empty.fill().scan().cards == 3


def test_a_card_that_was_repeated_at_the_first_scan_is_baselined_when_it_can_be_read(empty):
    empty.sql("insert into cards (id, title, status) values ('a', 'One', 'Solid'), ('a', 'Two', 'Solid')")
    empty.scan()
    empty.scan()
    empty.sql("delete from cards where title = 'Two'")
    empty.scan()
    assert empty.news() == {}
    empty.change("a", "Retired")
    assert empty.news() == {"a": "Solid>Retired"}
