"""`ledger inspect` on repositories: the mapping that it writes gives the true news, or it asks."""

import json
import shlex
import tomllib
from datetime import UTC, datetime, timedelta

import pytest

from notifier.cards.proposal.catalogue_proposal import propose
from notifier.cards.proposal.questions import Unanswered
from notifier.cli import inspect_commands
from tests.support.catalogues import Repository, page, write

START = datetime(2026, 1, 1, tzinfo=UTC)
RINGS = ("Green", "Amber", "Red")


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")


def news_after(pack, repository, before, after):
    """Returns the news of a second commit, by the mapping that is written after the first."""
    repository.commit(before)
    adopt(pack, repository, "--all-public")
    assert pack.cli("scan", "--json").json()["skipped"] == []
    repository.commit(after)
    pack.cli("scan")
    return pack.news()


def ledger_of(pack):
    return tomllib.loads(pack.config_file.read_text())["ledger"]


def adopt(pack, repository, *options):
    pack.cli("ledger", "inspect", repository.folder, "--write", *options)
    pack.watch(**ledger_of(pack))


def tool(number, **keys):
    return "".join(f"{key}: {value}\n" for key, value in {"name": f"Tool {number}", **keys}.items())


def tools(count=9, **keys):
    return {
        f"tools/t{n}.yaml": tool(n, **{key: values[n % len(values)] for key, values in keys.items()})
        for n in range(count)
    }


def wiki(number, status, above=""):
    return f"{above}<pre>\n  ZIP: {number}\n  Title: T{number}\n  Status: {status}\n</pre>\n\nText."


def test_proposals_in_two_formats_are_both_read(empty, repository):
    before = {f"zip-{n}.mediawiki": wiki(n, "Draft") for n in range(1, 8)}
    before["zip-8.md"] = "```\n  ZIP: 8\n  Title: T8\n  Status: Draft\n```\n\nText."
    before["zip-9.mediawiki"] = wiki(9, "Draft", above="Changed lately:\n* a typo\n\n")
    after = {"zip-8.md": before["zip-8.md"].replace("Draft", "Final"), "zip-1.mediawiki": wiki(1, "Final")}
    assert news_after(empty, repository, before, after) == {"1": "Draft>Final", "8": "Draft>Final"}


def test_a_status_under_an_unknown_key_is_found_by_its_shape(empty, repository):
    before = tools(light=RINGS, category=("Data", "Web"), free=("true", "false"), since=(2020, 2021))
    after = {"tools/t0.yaml": tool(0, light="Red", category="Web")}
    assert news_after(empty, repository, before, after) == {"tools/t0": "Green>Red"}


def test_of_two_keys_with_few_values_the_status_is_the_one_that_changes(repository):
    repository.commit(tools(light=RINGS, wing=("East", "West")))
    with pytest.raises(Unanswered, match="Which key is the status"):
        propose(str(repository.folder))
    repository.commit({"tools/t0.yaml": tool(0, light="Red", wing="East")})
    assert propose(str(repository.folder)).ledger["fields"]["status"] == "{{ light }}"


def test_a_key_that_never_changes_in_a_long_history_is_no_status(repository):
    every = list(tools(60, wing=("East", "West")).items())
    for start in range(0, 60, 8):
        repository.commit(dict(every[start : start + 8]))
    assert "status" not in propose(str(repository.folder)).ledger["fields"]


def test_a_status_in_figures_is_known_only_by_its_changes(repository):
    repository.commit(tools(ring=(0, 1, 2), sector=(1, 1, 2, 3)))
    assert "status" not in propose(str(repository.folder)).ledger["fields"]
    repository.commit({"tools/t0.yaml": tool(0, ring=2, sector=1)})
    assert propose(str(repository.folder)).ledger["fields"]["status"] == "{{ ring }}"


def test_a_few_corrections_among_many_new_cards_make_no_status(repository):
    every = list(tools(120, auth=("key", "oauth"), cors=("open", "closed", "unknown")).items())
    for number in range(8):
        corrected = {f"tools/t{number}.yaml": tool(number, auth="none", cors="open")} if number < 3 else {}
        repository.commit(dict(every[number * 15 : number * 15 + 15]) | corrected)
    assert "status" not in propose(str(repository.folder)).ledger["fields"]


def test_cards_that_move_between_folders_have_their_folder_as_a_status(empty, repository):
    repository.commit({f"rfcs/open/{name}.md": f"---\ntitle: {name}\nby: x\n---\nText." for name in "abcd"})

    def move(name):
        text = (repository.folder / f"rfcs/open/{name}.md").read_text()
        return {f"rfcs/open/{name}.md": None, f"rfcs/done/{name}.md": text}

    for name in "ab":
        repository.commit(move(name))
    adopt(empty, repository, "--include", "rfcs/")
    empty.cli("scan")
    repository.commit(move("c"))
    empty.cli("scan")
    assert empty.news() == {"c": "open>done"}


def test_rows_that_move_between_folders_keep_ids_of_their_own(repository):
    def tables(adopted, held):
        def table(names):
            return "name,summary\n" + "".join(f"Tool {name},All about {name}.\n" for name in names)

        return {"data/adopt/tools.csv": table(adopted), "data/hold/tools.csv": table(held)}

    for adopted, held in (("abc", "defgh"), ("abcd", "efgh"), ("abcde", "fgh")):
        repository.commit(tables(adopted, held))
    found = propose(str(repository.folder), {"include": ["data/"]}).found
    assert sorted(card.values["status"] for card in found.cards) == ["adopt"] * 5 + ["hold"] * 3


def test_answering_none_for_the_status_is_the_same_as_its_option(repository):
    repository.commit(tools(light=RINGS, wing=("East", "West")))
    proposal = propose(str(repository.folder), ask=lambda question: len(question.answers) - 1)
    assert proposal.ledger["fields"]["status"] == "published"


def test_the_data_is_found_among_build_files_and_fixtures(empty, repository):
    def data(count):
        rows = [{"name": f"Site {n}", "link": f"https://example.org/{n}"} for n in range(count)]
        return json.dumps(rows)

    lock = {f"node_modules/p{n}": {"version": "1.0", "license": "MIT"} for n in range(12)}
    before = {
        "sites.json": data(8),
        "package.json": '{"name": "site", "description": "The site of our sites", "scripts": {"a": "b"}}',
        "package-lock.json": json.dumps({"name": "site", "packages": lock}),
        "tests/fixtures/many.json": data(20).replace("Site", "Fake"),
    }
    assert news_after(empty, repository, before, {"sites.json": data(9)}) == {"Site 8": "published"}


def test_a_second_file_with_the_same_records_is_left_out(empty, repository):
    def data(stage, **more):
        return json.dumps([{"title": name, "stage": stage if name == "A" else 1, **more} for name in "ABC"])

    before = {"db.json": data(1, note="Made from the other."), "db.source.json": data(1)}
    after = {"db.json": data(2, note="Made from the other."), "db.source.json": data(2)}
    assert news_after(empty, repository, before, after) == {"A": "1>2"}


def test_namesakes_are_told_apart_by_what_will_not_change(empty, repository):
    def data(link):
        rows = [{"title": "A", "link": link}, {"title": "A", "slug": "a2", "link": "https://example.org/2"}]
        return {"icons.json": json.dumps(rows)}

    assert news_after(empty, repository, data("https://example.org/1"), data("https://example.net/")) == {}


def test_past_news_starts_with_the_first_cards_and_a_file_that_was_only_mended_is_none(repository):
    repository.commit({"README.md": "# Soon"})
    repository.commit({"p/a.md": page(), "p/b.md": "---\nstatus: Solid"})
    repository.commit({"p/b.md": page(), "p/c.md": page()})
    assert [item.id for item in propose(str(repository.folder)).recent.items] == ["p/c"]


def test_a_long_table_does_not_win_over_proposals_without_a_question(repository):
    table = "| Name | Status |\n|---|---|\n" + "".join(f"| Chart {n} | Moved |\n" for n in range(200))
    repository.commit({"charts.md": table} | {f"p/{n}.md": page(title=f"P{n}") for n in range(8)})
    with pytest.raises(Unanswered, match="Which records"):
        propose(str(repository.folder))


def test_a_card_with_a_name_in_capitals_is_no_notice(tmp_path):
    files = {f"{name}.md": page(title=name) for name in ("HHVM", "a", "b", "c", "d")} | {
        "LICENSE.md": "# CC0"
    }
    assert propose(str(write(tmp_path, files))).ledger["exclude"] == ["/LICENSE.md"]


def test_a_repository_without_a_catalogue_gets_a_question(repository):
    repository.commit(
        {"package.json": '{"name": "site", "description": "A site of ours"}', "README.md": "# Hi"}
    )
    with pytest.raises(Unanswered, match="Which records"):
        propose(str(repository.folder))


def two_kinds(first, second):
    pages = {f"{first}/a{n}.md": page("Open", title=f"A{n}") for n in range(4)}
    return pages | {f"{second}/b{n}.md": f"---\ntitle: B{n}\nphase: Early\n---" for n in range(3)}


def test_two_kinds_of_page_in_one_folder_are_both_public(empty, repository):
    after = {"docs/b0.md": "---\ntitle: B0\nphase: Late\n---", "docs/a0.md": page("Done", title="A0")}
    news = news_after(empty, repository, two_kinds("docs", "docs"), after)
    assert news == {"docs/a0": "Open>Done", "docs/b0": "Early>Late"}


def test_a_script_writes_nothing_and_each_candidates_options_work(empty, repository):
    repository.commit(two_kinds("rfcs", "plans"))
    before = empty.config_file.read_text()
    command = ["ledger", "inspect", repository.folder, "--all-public", "--json"]
    assert "--include 'plans/" in empty.cli(*command[:-1], "--write", code=1).err
    assert empty.config_file.read_text() == before
    answers = empty.cli(*command, code=1).json()["question"]["answers"]
    found = [empty.cli(*command, *shlex.split(one["options"])).json()["found"] for one in answers]
    assert [one["public"] for one in found] == [4, 3, 7]


def test_a_terminal_chooses_by_number(empty, repository, monkeypatch):
    repository.commit(tools(light=RINGS, wing=("East", "West")))
    monkeypatch.setattr(inspect_commands, "has_a_person", lambda: True)
    asked = empty.cli("ledger", "inspect", repository.folder, "--write", stdin="9\n2\n").err
    assert '2. "wing" (east and west)' in asked
    assert ledger_of(empty)["fields"]["status"] == "{{ wing }}"


def test_rows_that_nothing_tells_apart_get_a_question_whose_options_work(empty, tmp_path):
    table = write(tmp_path, {"t.csv": "name,status\nA,Open\nA,Done\nB,Open"}) / "t.csv"
    [answer] = empty.cli("ledger", "inspect", table, "--json", code=1).json()["question"]["answers"]
    found = empty.cli("ledger", "inspect", table, "--json", *shlex.split(answer["options"])).json()["found"]
    assert found["values"] == {"status": {"Done": 1, "Open": 1}}


def blip(ring, **keys):
    return (
        "---\n" + "".join(f"{key}: {value}\n" for key, value in {"ring": ring, **keys}.items()) + "---\nWhy."
    )


def test_a_radars_editions_are_one_card(empty, repository):
    before = {
        f"radar/2025-1/{name}.md": blip("trial", title=name.upper(), sector=name < "c") for name in "abcd"
    }
    before |= {f"radar/2025-9/{name}.md": blip("adopt", title=name.upper()) for name in "ab"}
    after = {"radar/2025-10/a.md": blip("hold"), "radar/2025-10/e.md": blip("trial", title="E")}
    assert news_after(empty, repository, before, after) == {"a": "adopt>hold", "e": "trial"}
    assert ledger_of(empty)["repeats"] == "last"


def test_a_readme_of_linked_bullets_is_a_list(empty, repository):
    def readme(count):
        bullets = [f"- [Tool {n}](https://example.org/{n}) - Does thing {n}." for n in range(count)]
        return "# Awesome\n\n- [Editors](#editors)\n\n## Editors\n\n" + "\n".join(bullets)

    before = {
        "README.md": readme(6),
        "CONTRIBUTING.md": "# How to help\n\nSend us a link.",
        "LICENSE.md": "# CC0",
    }
    assert news_after(empty, repository, before, {"README.md": readme(7)}) == {"Tool 6": "published"}
    [item] = empty.draft().items
    assert (item.news.url, item.news.summary) == ("https://example.org/6", "Does thing 6.")
    assert list(item.news.topics) == ["Editors"]


@pytest.mark.parametrize("name", ["name: Feature {n}\n", ""])
def test_a_file_with_nested_tables_is_one_card(empty, repository, name):
    def feature(n, baseline):
        return name.format(n=n) + f"status:\n  baseline: {baseline}\n  since: 202{n}\nkeys:\n  - a\n  - b\n"

    before = {f"features/{'abcdef'[n]}.yml": feature(n, ("high", "low", "false")[n % 3]) for n in range(6)}
    assert news_after(empty, repository, before, {"features/b.yml": feature(1, "high")}) == {
        "features/b": "low>high"
    }


def test_the_report_fits_a_screen_with_one_count_for_each_cause(empty, tmp_path):
    files = {f"cards/a{n}.md": page(title=f"A{n}") for n in range(5)}
    files |= {f"cards/b{n}.md": "---\nstatus: Open" for n in range(200)}
    files |= {f"cards/c {n}.md": f"---\nstatus: Open\ntitle: [x, y{n}]\n---" for n in range(100)}
    shown = empty.cli("ledger", "inspect", write(tmp_path, files)).out
    assert len(shown.splitlines()) < 30
    assert [line.split()[1] for line in shown.splitlines() if line.startswith("Skipped")] == ["200", "100"]


def test_a_fixture_that_looks_like_a_card_stays_out(empty, repository):
    before = {f"peps/pep-{n}.rst": f"PEP: {n}\nTitle: T{n}\nStatus: Draft\n\nText." for n in range(1, 5)}
    before["tools/tests/peps/pep-9000.rst"] = "PEP: 1\nTitle: A fixture\nStatus: Draft\n\nText."
    assert news_after(empty, repository, before, {}) == {}
    assert (ledger_of(empty)["include"], empty.problems()) == (["peps/pep-*.rst"], {})


def test_the_report_ends_with_the_news_of_the_latest_months(empty, repository):
    commits = {
        0: {
            f"p/{name}.md": page("Open", title=name.upper(), url=f"https://example.org/{name}")
            for name in "abc"
        },
        10: {"p/a.md": page("Long ago", title="A")},
        150: {"p/b.md": page("Done", title="B"), "p/d.md": page("Open", title="D")},
        200: {"p/c.md": None, "p/moved.md": page("Open", title="C", url="https://example.org/c")},
    }
    for days, files in commits.items():
        repository.commit(files, date=START + timedelta(days=days))
    assert empty.cli("ledger", "inspect", repository.folder).out.splitlines()[-3:] == [
        "From 2026-01-11 to 2026-07-20, this would have found 1 new card and 1 change of status.",
        "    New: D",
        "    B: Open → Done",
    ]
