from html import unescape
from pathlib import Path

import pytest

from notifier.cards.builtin.card_import import read_cards
from notifier.cards.sources import builtin_source
from notifier.config.settings import Ledger
from notifier.core.errors import NotifierError
from notifier.ops.demo import sample_cards
from tests.support.installation import run_cli
from tests.support.samples import first_of

CARD = {"id": "010", "title": "Café, 1.10", "status": "no", "topics": ["A", "B"]}
FORMATS = {
    "c.csv": 'id,title,status,topics\n010,"Café, 1.10",no,"A, B"\n',
    "semicolons.csv": "Our cards\n\nID;Title;STATUS;Topic\n;;;\n010;Café, 1.10;no;A, B\n",
    "c.tsv": "id\ttitle\tstatus\ttopics\n010\tCafé, 1.10\tno\tA,B\n",
    "c.json": '{"cards": [{"id": "010", "title": "Café, 1.10", "status": "no", "topics": ["A", "B"]}]}',
    "c.jsonl": '\n{"id": "010", "title": "Café, 1.10", "status": "no", "topics": ["A", "B"]}\n',
    "c.yaml": "- id: 010\n  title: Café, 1.10\n  status: no\n  topics: [A, B]\n",
    "by-id.yml": "010:\n  <<: {status: no}\n  title: Café, 1.10\n  topics: A, B\n",
    "yaml.md": "---\nid: 010\nstatus: no\ntopics: [A, B]\n---\n# Café, 1.10\n",
    "toml.md": '+++\nid = "010"\ntitle = "Café, 1.10"\nstatus = "no"\ntopics = ["A", "B"]\n+++\n',
}
PROSE = """A **broad** study of [language models](https://example.org/lm)[1]. More follows.

## Method

Text.

## References

1. Liang and others, 2022, arXiv:2211.09110
2. [The site](https://example.org/site)
"""


@pytest.fixture
def pack(empty):
    empty.use_builtin_ledger()
    (empty.folder / "cards").mkdir()

    def bring(files, *flags, code=0):
        for name, text in files.items():
            (empty.folder / "cards" / name).parent.mkdir(exist_ok=True)
            (empty.folder / "cards" / name).write_text(text, "utf-8")
        return empty.cli("ledger", "import", empty.folder / "cards", *flags, code=code)

    empty.bring = bring
    return empty


def read(tmp_path, name, text, encoding="utf-8", **options):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return list(read_cards([tmp_path / name], **options).cards.values())


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_every_format_saved_any_way_gives_the_same_card(tmp_path, name, encoding, newline):
    assert read(tmp_path, name, FORMATS[name].replace("\n", newline), encoding) == [CARD]


def test_prose_gives_id_title_summary_and_sources(tmp_path):
    [card] = read(tmp_path, "holistic-evaluation.md", PROSE)
    assert (card["id"], card["title"]) == ("holistic-evaluation", "Holistic evaluation")
    assert card["summary"] == "A broad study of language models. More follows."
    assert [source["url"] for source in card["sources"]] == [
        "https://arxiv.org/abs/2211.09110",
        "https://example.org/site",
    ]


def test_a_catalogue_row_needs_no_id_and_shows_what_is_unique(pack):
    pack.bring(
        {
            "c.csv": (
                "Name,Capability,One-line summary,What is unique,How it compares\nBIG "
                "bench,Knowledge,Tasks.,Many,Wider"
            )
        }
    )
    page = pack.web.get("/cards/big-bench").text
    assert all(text in page for text in ("Knowledge", "Tasks.", "<dd>Many", "<dd>Wider"))
    assert "published" not in page


def test_the_first_import_is_a_baseline_even_after_scans_and_later_ones_are_news(pack):
    pack.scan()
    assert "baseline" in pack.bring({"a.md": "---\nstatus: Beta\n---"}).out
    assert pack.news() == {}
    report = pack.bring({"a.md": "---\nstatus: Stable\n---", "b.md": "# B"}, "--json").json()
    assert (report["added"], report["changed"], report["unchanged"]) == (1, 1, 0)
    assert pack.news() == {"a": "Beta>Stable", "b": "published"}
    before = pack.dump()["builtin_cards"]
    assert "0 added, 0 changed, 2 unchanged" in pack.bring({}).out
    assert pack.dump()["builtin_cards"] == before


def test_announce_quiet_prune_and_dry_run(pack):
    pack.bring({"a.md": "# A", "b.md": "# B"}, "--announce")
    assert list(pack.news()) == ["a", "b"]
    (pack.folder / "cards/b.md").unlink()
    before = pack.dump()
    assert (
        "1 added, 0 changed, 1 unchanged, 1 removed"
        in pack.bring({"c.md": "# C"}, "--prune", "--dry-run").out
    )
    assert pack.dump() == before
    pack.bring({}, "--quiet")
    assert list(pack.news()) == ["b"]
    pack.bring({}, "--prune")
    assert pack.web.get("/cards/b").status_code == 404


def test_a_blanked_status_does_not_publish_a_draft(pack):
    pack.bring({"c.csv": "id,title,status\na,A,draft"})
    pack.bring({"c.csv": "id,title,status\na,A,"})
    assert pack.web.get("/cards/a").status_code == 404


def test_a_shared_id_imports_nothing_and_names_both_files_and_the_way_out(pack):
    error = pack.bring(
        {"x/one.md": "---\nid: same\n---", "y/two.md": "---\nid: same\n---", "ok.md": "# Fine"}, code=1
    ).err
    assert all(text in error for text in ("x/one.md", "y/two.md", "--id-from path"))
    assert pack.get(builtin_source.records) == {}
    pack.bring({}, "--id-from", "path")
    assert list(pack.get(builtin_source.records)) == ["ok", "x/one", "y/two"]


def test_another_key_can_be_the_status_or_be_watched(pack):
    pack.configure(ledger={"watch": ["status", "risk"]})
    assert "risk" in pack.bring({"a.md": "---\nconfidence: low\n---"}, code=2).err
    assert 'Did you mean "confidence"' in pack.bring({}, "--map", "status=confidance", code=2).err
    pack.bring({"a.md": "---\nconfidence: low\nRisk: 1.10\n---"}, "--map", "status=confidence")
    pack.bring({"a.md": "---\nconfidence: high\nRisk: 1.1\n---"}, "--map", "status=confidence")
    assert pack.news() == {"a": "low>high 1.10>1.1"}


@pytest.mark.parametrize("form", ["json", "jsonl", "yaml", "csv"])
def test_export_writes_what_import_reads(pack, form):
    pack.bring(
        {
            "odd.yaml": "{id: '=1+1', title: \"'-x\\ny\", extra: {a: [b]}, version: 1.10, status: 'null'}",
            "p.md": PROSE,
        }
    )
    pack.cli("ledger", "import", Path(sample_cards.__file__).with_name("cards.yaml"))
    exported = pack.cli("ledger", "export", "--format", form).out
    (pack.folder / f"out.{form}").write_text(exported, "utf-8")
    assert "0 added, 0 changed, 11 unchanged" in pack.cli("ledger", "import", pack.folder / f"out.{form}").out
    assert "\n=" not in exported


BOMB = "a: &a [x, x, x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{f'*{a}, ' * 9}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.md", "---\ndraft: true\n# Never closed", "never closed"),
        ("c.md", "---\ntitle: a: b\n---", "line 2, is not valid YAML"),
        ("c.md", "---\nstatus: draft\nstatus: Solid\n---", 'line 3: the key "status" appears twice'),
        ("c.md", "+++\n" + "a." * 5000 + "b = 1\n+++", "nested more than 32"),
        ("c.md", "x" * (2**21 + 1), "larger than 2 MB"),
        ("c.yaml", BOMB, "aliases expand"),
        ("c.yaml", "[" * 100_000, "nested more than 32"),
        ("c.yaml", "&a [*a]", "names no earlier anchor"),
        ("c.json", "[" * 100_000, "nested more than 32"),
        ("c.json", "[1]", "not a set of keys and values"),
        ("c.jsonl", '{"id": "a"}\n{"id": }', "line 2, is not valid JSON"),
        ("c.csv", "id,title\na,One, two", "line 2: it has 3 cells under 2 headings"),
        ("c.csv", 'id,title\na,"Open\nb,B', "line 2: a quote is never closed"),
        ("c.csv", "id,title\n,Nameless", "line 2: it has no id"),
        ("c.csv", "a,b\n1,2", "no header"),
        (
            "c.csv",
            "id,last_verified\na,03/04/2026",
            'line 2: the date "03/04/2026" could be day/month or month/day',
        ),
        ("c.pdf", "x", "of no kind that we read"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(tmp_path, name, text, message):
    with pytest.raises(NotifierError, match=message):
        read(tmp_path, name, text)


def test_one_plain_date_settles_the_order_of_the_rest(tmp_path):
    cards = read(tmp_path, "c.csv", "id,last_verified\na,03/04/2026\nb,25/04/2026")
    assert [card["last_verified"] for card in cards] == ["2026-04-03", "2026-04-25"]


OWN_LEDGERS = [("sqlite:///ledger.db", "From the database"), ("mine.md", "From a file")]


@pytest.mark.slow
@pytest.mark.parametrize(("source", "title"), first_of(OWN_LEDGERS))
def test_the_demo_shows_your_own_files_or_database(empty, monkeypatch, source, title):
    empty.put("x", "Solid", title="From the database")
    (empty.folder / "mine.md").write_text("# From a file")
    monkeypatch.chdir(empty.folder)
    assert f"Subject: New: {title}" in run_cli("demo", "--once", "--ledger", source).out


def test_every_public_sample_card_imports_and_renders(pack, corpus):
    pack.configure(digest={"max_items": 20})
    pack.cli(
        "ledger", "import", corpus / "cards", "--id-from", "path", "--map", "status=confidence", "--announce"
    )
    mail, items = pack.cli("digest", "preview").out, pack.draft().items
    assert len(items) == 20
    pack.cli("baseline")
    for item in items:
        page = unescape(pack.web.get(f"/cards/{item.news.card_id}").text)
        assert item.news.changes[0].new in ("low", "medium", "high")
        assert item.news.topics
        assert len(item.news.summary) > 30
        assert item.news.summary in mail
        assert all(row.statement in page for row in item.detail.evidence)
        assert "{'" not in page


def test_drafts_stay_hidden_however_they_are_marked(pack):
    files = {"a.md": "status: draft", "b.md": "published: false", "_drafts/c.md": "", "d.md": ""}
    pack.bring(
        {name: f"---\nconfidence: low\n{line}\n---" for name, line in files.items()},
        "--map",
        "status=confidence",
        "--announce",
    )
    assert list(pack.news()) == ["d"]


def test_a_named_wrapper_is_not_taken_for_a_card(tmp_path):
    assert read(tmp_path, "c.json", '{"name": "My site", "tools": [{"id": "a"}]}') == [{"id": "a"}]


@pytest.mark.parametrize("text", ["id,title\na,Łódź\n", "id: a\ntitle: Łódź\n"], ids=["csv", "yaml"])
def test_a_file_that_is_not_unicode_draws_a_warning_until_its_encoding_is_named(tmp_path, text):
    path, warnings = tmp_path / ("a.csv" if "," in text else "a.yaml"), []
    path.write_bytes(text.encode("cp1250"))
    read_cards([path], warn=warnings.append)
    assert read_cards([path], Ledger(encoding="cp1250"), warn=warnings.append).cards["a"]["title"] == "Łódź"
    [warning] = warnings
    assert all(part in warning for part in ('"£ódŸ"', "--encoding"))
