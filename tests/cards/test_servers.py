"""Outside ledgers on the real database servers."""

import tomllib

import pytest
from sqlalchemy import make_url

from notifier.cards import card_lookup
from notifier.core.errors import NotifierError
from tests.support.proxy import StallingProxy

pytestmark = pytest.mark.slow

UUID = "0b0e8a5c-3f6d-4c1e-9a55-7d2f1c9e4b10"
SCHEMAS = {
    "postgresql": [
        "create type stage as enum ('beta', 'stable')",
        "create table tools (uuid uuid primary key, name text, state stage, level int, "
        "is_draft boolean, due date, "
        "price numeric(6, 2), tags text[])",
        f"insert into tools values ('{UUID}', 'Tööl 🚀', 'beta', 1, false, '2026-01-01', 1.50, "
        f"'{{Safety,Tools}}')",
    ],
    "mariadb": [
        "create table tools (uuid uuid primary key, name text, state enum('beta', 'stable'), "
        "level int, is_draft bit(1), "
        "due date, price decimal(6, 2), tags json)",
        f"insert into tools values ('{UUID}', 'Tööl 🚀', 'beta', 1, false, '2026-01-01', 1.50, "
        "json_array('Safety', 'Tools'))",
    ],
    "sqlite": [
        "create table tools (uuid text primary key, name text, state text, level int, "
        "is_draft boolean, due date, "
        "price real, tags text)",
        f"insert into tools values ('{UUID}', 'Tööl 🚀', 'beta', 1, false, '2026-01-01', 1.50, "
        "'Safety, Tools')",
    ],
}
QUERY = (
    "select uuid as id, name as Title, state as status, level, is_draft as draft, due, price, "
    "tags as topics from tools"
)
ENDLESS = {
    "postgresql": "select 1 as id, 1 as title, pg_sleep(30) as status",
    "mariadb": "select 1 as id, 1 as title, sum(seq * seq % 7) as status from seq_1_to_10000000000",
    "sqlite": (
        "with recursive n(i) as (select 1 union all select i + 1 from n) select 1 id, 1 title, "
        "max(i) status from n"
    ),
}
WRITES = {
    "postgresql": [
        "with gone as (delete from tools returning *) select uuid as id, name as title, "
        "state as status from gone",
        "select 1; commit; begin read write; delete from tools; commit; select 1 as id, 1 as title, "
        "1 as status",
    ],
    "mariadb": ["select 1 as id, 1 as title, wipe() as status", "select 1; delete from tools"],
    "sqlite": ["with x as (select 1) delete from tools returning uuid as id, name as title, state as status"],
}


@pytest.fixture(params=SCHEMAS)
def ledger(request, empty):
    empty.kind = request.param
    if request.param == "sqlite":
        url, empty.execute = f"sqlite:///{empty.folder}/ledger.db", empty.sql
        empty.sql("drop table cards")
    else:
        server = request.getfixturevalue(request.param)
        url = server.new_database()
        empty.execute = lambda statement: server.execute(statement, url)
    for statement in SCHEMAS[request.param]:
        empty.execute(statement)
    empty.configure(ledger={"url": url, "query": QUERY})
    return empty


def test_every_column_type_reads_the_same_on_every_server(ledger):
    labels = {"level": {"1": "Promising", "2": "Solid"}}
    ledger.configure(
        ledger={
            "watch": ["status", "level", "due", "price"],
            "values": labels,
            "url_pattern": "https://x.example/{id}",
        }
    )
    ledger.scan()
    ledger.execute("update tools set state = 'stable', level = 2, due = '2026-02-03', price = 20")
    ledger.scan()
    assert ledger.news() == {UUID: "beta>stable Promising>Solid 2026-01-01>2026-02-03 1.5>20"}
    news = ledger.draft().items[0].news
    assert (news.title, news.topics, news.url) == (
        "Tööl 🚀",
        ("Safety", "Tools"),
        f"https://x.example/{UUID}",
    )
    ledger.execute("update tools set is_draft = true")
    ledger.scan()
    assert ledger.get(card_lookup.listed_card, UUID) is None


def test_a_query_cannot_write(ledger):
    if ledger.kind == "mariadb":
        ledger.execute(
            "create function wipe() returns int modifies sql data begin delete from tools; return 1; end"
        )
    for query in WRITES[ledger.kind]:
        ledger.configure(ledger={"query": query})
        with pytest.raises(NotifierError, match="query failed"):
            ledger.scan()
        assert len(ledger.execute("select * from tools")) == 1


def test_an_endless_query_is_cut_off(ledger):
    ledger.configure(ledger={"query": ENDLESS[ledger.kind], "timeout": "0.3s"})
    with pytest.raises(NotifierError, match="took too long"):
        ledger.scan()


def test_inspect_proposes_a_query_that_check_accepts_and_nothing_is_stored(ledger):
    ledger.execute("create table users (id int primary key, name text, status text, email text)")
    url = ledger.settings["ledger"]["url"]
    best = ledger.cli("ledger", "inspect", url, "--json").json()[0]
    assert best["table"] == "tools"
    assert "[ledger]" in ledger.cli("ledger", "inspect", url).out
    ledger.configure(ledger={"query": best["query"], "hidden": best["hidden"]})
    before = ledger.dump()
    assert "1 row: 1 public" in ledger.cli("ledger", "check").out
    assert ledger.dump() == before


def test_an_unreachable_server_is_named_without_its_password(pack):
    pack.configure(ledger={"url": "postgresql://reader:hunter2@127.0.0.1:1/site"})
    error = pack.cli("scan", code=1).err
    assert "Cannot open the ledger" in error
    assert "hunter2" not in error + repr(pack.problems())


def test_a_proposal_hides_what_the_tables_flags_hide(empty):
    empty.sql(
        "create table posts (slug, title, status, summary, url, topic, reason, published, "
        "is_private, Deleted_At)"
    )
    for slug, *flags in (("a", 1, 0, None), ("b", 0, 0, None), ("c", 1, 1, None), ("d", 1, 0, "2020-01-01")):
        empty.sql("insert into posts values (?, 'T', 'Solid', '', '', '', '', ?, ?, ?)", slug, *flags)
    empty.sql("insert into posts values ('e', 'T', 'Entwurf', '', '', '', '', 1, 0, null)")
    empty.sql("drop table cards")
    proposal = empty.cli("ledger", "inspect", empty.folder / "ledger.db").out.partition("[ledger]")[2]
    empty.configure(ledger=tomllib.loads(proposal))
    assert [
        card["id"] for card in empty.cli("ledger", "check", "--json").json()["cards"] if card["public"]
    ] == ["a"]


@pytest.mark.parametrize(
    ("column", "shows", "hides"),
    [("Published_At", "2020-01-01 09:00", "2999-01-01 09:00"), ("expiry_date", "2999-01-01", "2020-01-01")],
)
def test_a_proposed_query_keeps_the_dates_that_hide_a_card(empty, column, shows, hides):
    empty.sql(f"create table posts (slug primary key, title, status, {column})")
    empty.sql("insert into posts values (?, 'T', 'Solid', ?)", rows=[("a", shows), ("b", hides), ("c", None)])
    empty.sql("drop table cards")
    proposal = empty.cli("ledger", "inspect", empty.folder / "ledger.db").out.partition("[ledger]")[2]
    empty.configure(ledger=tomllib.loads(proposal))
    cards = empty.cli("ledger", "check", "--json").json()["cards"]
    assert [card["id"] for card in cards if card["public"]] == ["a", "c"]


def test_a_proposal_for_a_database_keeps_the_date_order_that_was_given(empty):
    proposal = empty.cli("ledger", "inspect", empty.folder / "ledger.db", "--date-order", "dmy").out
    assert tomllib.loads(proposal.partition("[ledger]")[2])["date_order"] == "dmy"


def test_arrays_of_enums_are_lists_and_deep_json_spoils_only_its_row(empty, postgresql):
    url = postgresql.new_database()
    for statement in (
        "create type flag as enum ('draft', 'Safety', 'Agents')",
        "create table t (id int, title text, status text, topics flag[], flags flag[], caveats jsonb)",
        "insert into t values (1, 'A', 'ok', '{Safety,Agents}', '{}', null), "
        "(2, 'B', 'ok', '{}', '{draft}', null), "
        f"(3, 'C', 'ok', '{{}}', '{{}}', '{'[' * 600}{']' * 600}')",
    ):
        postgresql.execute(statement, url)
    empty.configure(ledger={"url": url, "query": "select * from t", "hidden": {"flags": ["draft"]}})
    assert len(empty.scan().skipped) == 1
    assert list(empty.get(card_lookup.listed_titles, ["1", "2", "3"])) == ["1"]
    assert list(empty.get(card_lookup.topics)) == ["agents", "safety"]


def test_a_ledger_that_stalls_with_its_connection_up_is_an_error_and_the_next_scan_runs(empty, postgresql):
    url = make_url(postgresql.new_database())
    with StallingProxy(url.port, at=b"as status") as proxy:
        through = url.set(port=proxy.port).update_query_dict({"sslmode": "disable"}).render_as_string(False)
        empty.configure(
            ledger={"url": through, "query": "select 1 as id, 1 as title, 1 as status", "timeout": "1s"}
        )
        with pytest.raises(NotifierError, match="too long"):
            empty.scan()
        assert proxy.hung_up.wait(10)
        assert empty.scan().cards == 1
