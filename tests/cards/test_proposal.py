"""`ledger inspect` on catalogues that it has never seen, and what builds on it."""

import tomllib
from datetime import UTC, datetime, timedelta

import pytest

from notifier.cards.proposal.catalogue_proposal import propose
from notifier.cards.sources import builtin_source
from tests.support.catalogues import Repository, page, web_server, write
from tests.support.installation import run_cli

TABLE = "## {}\n\n| Proposal | Author |\n|---|---|\n"
CATALOGUES = {
    "numbered pages": (
        {
            **{
                f"ZIPS/zip-{n}.md": page("Final", zip=n, title=f"T{n}", category="Core") for n in (1, 20, 300)
            },
            "zip-template.md": page("Draft", title="<title>"),
            "CONTRIBUTING.md": "# Help",
            "package.json": '{"name": "site"}',
        },
        {"1": "ZIP 1: T1", "20": "ZIP 20: T20", "300": "ZIP 300: T300"},
    ),
    "decision records": (
        {
            **{f"doc/adr/000{n}-x.md": f"# {n}. X\n\n## Status\n\nAccepted" for n in (1, 2)},
            "doc/adr/template.md": "# Title\n\n## Status\n\nProposed | Accepted",
            "doc/adr/README.md": "| Name | Status |\n|---|---|\n| 1. X | Accepted |\n| 2. X | Accepted |",
        },
        {"doc/adr/0001-x": "1. X", "doc/adr/0002-x": "2. X"},
    ),
    "tables under headings": (
        {
            "README.md": TABLE.format("Stage 3")
            + "| A | x |\n| B | x |\n\n"
            + TABLE.format("Stage 2")
            + "| C | y |",
            "x.md": "# X",
        },
        {"A": "A", "B": "B", "C": "C"},
    ),
    "a sheet with its own names": ({"t.csv": "Tool,Phase\nA,Trial\nB,Adopt"}, {"A": "A", "B": "B"}),
    "a file for each": (
        {
            f"tools/{name}.yaml": f"name: {name.upper()}\nring: {ring}"
            for name, ring in (("a", "adopt"), ("b", "hold"))
        },
        {"tools/a": "A", "tools/b": "B"},
    ),
    "cited by a code": (
        {
            f"p/000{n}-x.md": f"# X\n\n* Proposal: [SE-000{n}](000{n}-x.md)\n* Status: **Accepted**"
            for n in (1, 2)
        },
        {"p/0001-x": "SE-0001: X", "p/0002-x": "SE-0002: X"},
    ),
    "pages in an order": (
        {
            f"docs/0{n}-x.md": f"---\nsidebar_position: {n}\n---\n# Summary\n\nText.\n\n# Motivation"
            for n in (1, 2)
        },
        {"docs/01-x": "01 x", "docs/02-x": "02 x"},
    ),
    "a blog": (
        {
            "posts/a.md": "---\ntitle: A\n---",
            "posts/b.md": "---\ntitle: B\nprivate: true\n---",
            "posts/c.md": "# C",
        },
        {"posts/a": "A", "posts/c": "C"},
    ),
}


@pytest.mark.parametrize("name", CATALOGUES)
def test_the_proposal_finds_the_cards(tmp_path, name):
    files, public = CATALOGUES[name]
    proposal = propose(str(write(tmp_path, files)))
    assert {card.id: card.title for card in proposal.found.cards if card.public} == public
    assert bool(proposal.unsure) == (name not in ("numbered pages", "decision records", "cited by a code"))


def test_inspect_shows_statuses_and_an_item_and_write_keeps_the_rest_of_the_file(empty):
    cards = write(
        empty.folder / "cards", {"a.md": page(title="Alpha"), "b.md": page("Draft"), "c.json": "[1]"}
    )
    empty.configure(ledger={"scan_every": "5m"})
    empty.config_file.write_text("# Ours\n" + empty.config_file.read_text())
    before = empty.config_file.read_text()
    shown = empty.cli("ledger", "inspect", cards).out
    assert all(
        part in shown for part in ('1 because status is "Draft"', "--all-public", "New: Alpha", "c.json")
    )
    assert empty.config_file.read_text() == before
    for _ in range(2):
        empty.cli("ledger", "inspect", cards, "--write", "--all-public")
    after, was = tomllib.loads(empty.config_file.read_text()), tomllib.loads(before)
    ledger = after.pop("ledger")
    assert (ledger["scan_every"], ledger["hidden"], "url" in ledger) == ("5m", {}, False)
    assert (after | {"ledger": was["ledger"]}, empty.config_file.read_text()[:6]) == (was, "# Ours")
    assert empty.cli("ledger", "check", "--json").json()["public"] == 2
    empty.put("x", "Solid")
    empty.cli("ledger", "inspect", empty.folder / "ledger.db", "--write")
    assert empty.cli("scan", "--json").json()["cards"] == 1


def test_init_takes_a_source_and_an_address_is_proposed_without_its_secret(empty):
    with web_server() as server:
        server.serve('{"tools": [{"name": "A", "status": "Beta"}]}')
        empty.config_file.unlink()
        done = empty.cli("init", "--ledger", f"{server.url}/t?key=s3cret")
        assert ("s3cret" in done.out + done.err, "s3cret" in empty.config_file.read_text()) == (False, True)
        assert empty.cli("scan", "--json").json()["cards"] == 1


def test_an_import_takes_its_mapping_from_the_configuration_and_its_options(empty):
    empty.use_builtin_ledger(records="tools", include=["*.yml"], fields={"status": "{{ ring }}"})
    cards = write(
        empty.folder / "cards", {"t.yml": "tools: [{name: A, ring: Hold}, {name: B}]", "x.md": "# X"}
    )
    report = empty.cli("ledger", "import", cards, "--field", "id=t-{{ name }}", "--announce", "--json").json()
    assert (report["hidden_by_cause"], empty.news()) == ({"it has no status": 1}, {"t-A": "Hold"})
    assert list(empty.get(builtin_source.records)) == ["t-A", "t-B"]


@pytest.mark.slow
def test_the_demo_opens_on_a_repositorys_real_news(tmp_path):
    repository, now = Repository(tmp_path / "repository"), datetime.now(UTC).replace(microsecond=0)
    for days, files in ((90, "ab"), (60, "b"), (5, "a")):
        repository.commit(
            {f"{name}.md": page(f"Day{days}", title=name.upper()) for name in files},
            date=now - timedelta(days=days),
        )
    command = ["demo", "--once", "--ledger", repository.folder, "--since"]
    assert "Subject: A is now Day5\n" in run_cli(*command, "30d").out
    assert "longer --since" in run_cli(*command, "1d", code=1).err
