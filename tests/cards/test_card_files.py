"""The sample files and the public catalogues, which are kept outside the repository."""

import csv
import re

import pytest

from notifier.cards.sources import builtin_source
from tests.support.catalogues import Repository, replace_contents


@pytest.fixture
def bring(empty, corpus):
    empty.use_builtin_ledger()
    return lambda name, *flags, code=0: empty.cli(
        "ledger", "import", corpus / "inputs" / name, *flags, code=code
    )


@pytest.mark.parametrize(
    ("name", "public"),
    [
        *(
            (f"card-{name}", [])
            for name in ("json-front-matter.md", "pelican.md", "long-fence.md", "comment-first.md")
        ),
        *((f"card-{name}", []) for name in ("airtable-api.json", "draft-spelling.csv", "future.md")),
        *(
            (f"card-{name}", ["Alpha"])
            for name in ("airtable.csv", "airtable-published.csv", "hidden-sheet.xlsx")
        ),
        *((f"card-{name}", ["Alpha"]) for name in ("docusaurus", "empty-index", "repeated-key.md")),
        ("card-notion", ["Alpha suite"]),
        ("card-keyed-by-title.yaml", ["Alpha suite", "Beta bench"]),
    ],
)
def test_only_the_public_cards_are_announced(empty, bring, name, public):
    bring(name, "--announce")
    assert [item.news.title for item in empty.draft().items] == public


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("card-adr.md", "status", "Proposed"),
        ("card-adr.md", "summary", "Jobs get lost on restart."),
        ("card-mdx.mdx", "summary", "Checks many things at once."),
        ("card-admonition.md", "summary", "Checks many things at once."),
        ("card-html-summary.csv", "summary", "Alpha checks many things & more. It is new."),
        ("card-jekyll-categories.md", "topics", ["safety", "coding"]),
    ],
)
def test_a_value_is_read_as_it_was_meant(empty, bring, name, key, value):
    bring(name)
    assert [card[key] for card in empty.get(builtin_source.records).values()] == [value]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        *((f"card-{name}.csv", "--encoding") for name in ("cp1250", "cp1251", "mixed-encoding")),
        ("card-docusaurus", "_category_.json"),
        ("card-empty-index", "_index.md"),
        ("card-repeated-key.md", "2026-04"),
        ("card-hidden-sheet.xlsx", "the sheet is hidden"),
        ("card-notion", '1 because status is "Draft"'),
    ],
)
def test_the_report_says_what_it_passed_over(bring, name, said):
    done = bring(name)
    assert said in done.out + done.err


def test_the_advice_on_repeated_ids_works(empty, bring):
    advice = re.search(r"--id-from \w+", bring("card-slugs.csv", code=1).err)[0]
    assert bring("card-slugs.csv", *advice.split(), "--json").json()["added_ids"] == ["C", "C++", "C#"]


def test_invisible_differences_are_no_news_and_a_nested_value_cannot_be_watched(empty, bring):
    bring("card-invisible-1.csv")
    bring("card-invisible-2.csv")
    assert empty.news() == {}
    empty.configure(ledger={"watch": ["status", "releases"]})
    assert "records" in bring("nested/old.yaml", code=1).err


@pytest.mark.slow
@pytest.mark.parametrize("in_git", [False, True], ids=["folder", "git"])
@pytest.mark.parametrize("name", ["peps", "keps", "landscape", "endoflife"])
def test_a_real_catalogue_gives_its_real_news_with_nothing_but_inspect(empty, corpus, tmp_path, name, in_git):
    source, catalogue = tmp_path / "catalogue", corpus / "catalogues" / name
    source.mkdir()
    repository = Repository(source) if in_git else None
    for moment in ("before", "after"):
        replace_contents(source, catalogue / moment)
        if repository:
            repository.commit({})
        if moment == "before":
            empty.cli("ledger", "inspect", source, "--write", "--all-public")
        assert empty.cli("scan", "--json").json()["skipped"] == []
    with (catalogue / "expected.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    by_number = name in ("peps", "keps")
    assert empty.news() == {
        re.search(r"[1-9]\d*", row["card"])[0]
        if by_number
        else row["card"]: f"{row['before']}>{row['after']}".lstrip(">")
        for row in rows
    }
