"""What each format makes of a file."""

import pytest

from notifier.cards.builtin.card_import import read_cards
from notifier.cards.formats import markup
from notifier.config.settings import Ledger
from notifier.core.errors import NotifierError
from notifier.core.files.documents import from_yaml
from tests.support.catalogues import write

BODY = "\n\nChecks many things.\n"
PAGES = {
    "json.md": '{\n "title": "Alpha", "status": "Beta"\n}' + BODY,
    "semicolons.md": ';;;\n"title": "Alpha",\n"status": "Beta"\n;;;' + BODY,
    "labelled.md": '---toml\ntitle = "Alpha"\nstatus = "Beta"\n---' + BODY,
    "long-fence.md": "-----\ntitle: Alpha\nstatus: Beta\n-----" + BODY,
    "comment.md": "<!-- Licence:\nMIT -->\n\n---\ntitle: Alpha\nstatus: Beta\n---" + BODY,
    "lines.md": "Title: Alpha\nStatus: Beta\nAuthor: A,\n  B" + BODY,
    "bullets.md": "# Alpha\n\n* **Status:** [Beta](https://example.org)\n* **Date**: 2020-01-01" + BODY,
    "tight.md": "# Alpha\n- Status: `Beta`  \n- Start Date: 2020-01-01" + BODY,
    "later.md": "# Alpha" + BODY + "\n- Status: Beta\n",
    "fenced.md": "```\n  Title: Alpha\n  Status: Beta\n```" + BODY,
    "section.md": "# Alpha\n\nDate: 2020-01-01\n\n## Status\n\n**Beta** (since May), see below.\n\n## Context"
    + BODY,
    "pre.mediawiki": (
        "<pre>\n  BIP: 1\n  Title: Alpha\n  Status: Beta\n</pre>\n\n==Abstract==\n\nChecks '''many''' things."
    ),
    "lines.rst": "Title: ``Alpha``\nStatus: Beta\n\n.. note:: Old.\n\n   Very.\n\nAbstract\n========" + BODY,
    "fields.rst": "=====\nAlpha\n=====\n\n:Status: *Beta*" + BODY,
    "section.adoc": "= Alpha\n\n== Status\n\nBeta\n\n== Context" + BODY,
    "lines.txt": "Title: Alpha\nStatus: Beta" + BODY,
    "code.mdx": (
        "---\ntitle: Alpha\nstatus: Beta\n---\nexport const a = 1\n\n:::tip[Hi]\n\nNo.\n\n:::\n\n<Box />"
    )
    + BODY,
    "html.csv": (
        'name,status,description\n<b>Alpha</b>,**Beta**,"<p>Checks <a href=x>many</a></p><p>things&#46;</p>"'
    ),
    "api.json": (
        '{"data": [{"id": 1, "attributes": {"Name": "Alpha", "Status": "Beta", "blurb": "Checks many '
        'things."}}]}'
    ),
}
DRAFTS = {
    "dot.csv": "id,status\na,draft.",
    "emoji.csv": "id,status\na,📝 Draft",
    "wide.csv": "id,status\na,ｄｒａｆｔ",
    "ticked.csv": "id,draft\na,checked",
    "unticked.csv": "id,published\na,",
    "unticked.json": (
        '[{"id": "a", "fields": {"Name": "A"}}, {"id": "b", "fields": {"Published": true, "Draft": 1}}]'
    ),
    "org.txt": "#+TITLE: A\n#+DRAFT: true\n",
    "line.md": "Status: draft\nSome prose right below.",
    "below.md": "---\ntitle: A\n---\n\nStatus: Draft\n",
    "sentence.md": "# A\n\n## Status\n\nThis is still an early draft that nobody should rely on yet.",
    "remark.md": "# A\n\n* Status: Draft (do not publish)",
    "bar.md": "# A\n\n**Date:** 2026-01-01 | **Status:** Draft",
    "numbered.md": "# A\n\n## 1. Status\n\n2026-03-04: Draft",
    "down.md": "# A\n\n| Key | Value |\n|---|---|\n| Status | Draft |",
    "across.md": "# A\n\n| Author | Status |\n|---|---|\n| X | Draft |",
    "site.adoc": "= A\n:page-status: draft\n",
    "asked.csv": "id,Draft?\na,yes",
    "cms.json": '[{"id": "a", "publishedAt": null}]',
    "2999-01-01-post.md": "---\ntitle: A\n---",
    "future.md": "---\npublishDate: 2999-01-01\n---",
    "dated.md": "---\ndate: 2999-01-01T10:00:00+01:00\n---",
    "soon.yaml": "id: a\npublish_date: soon",
}


def read(tmp_path, files, **ledger):
    return read_cards([write(tmp_path / "cards", files)], Ledger(**ledger))


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_metadata_in_any_form_gives_the_same_plain_card(tmp_path, name, encoding, newline):
    [card] = read(tmp_path, {name: PAGES[name].replace("\n", newline).encode(encoding)}).cards.values()
    assert (card["title"], card["status"], card["summary"]) == ("Alpha", "Beta", "Checks many things.")


@pytest.mark.parametrize("name", DRAFTS)
def test_a_draft_is_hidden_however_it_is_written(tmp_path, name):
    batch = read(tmp_path, {name: DRAFTS[name]})
    assert sum(batch.census.hidden_by_cause.values()) == len(batch.cards)


@pytest.mark.parametrize(
    "text",
    [
        "—\ntitle = A\ndraft = true\n—\n",
        "# A\n\nText.\n\n<!-- draft: true -->",
        "export const meta = {\n  title: 'A',\n  draft: true,\n}",
        "---js\n{\n  draft: true\n}\n---",
        '{"title": "A", "draft": true,}',
        "# A\n\n## One\n\n## Two\n\nStatus: Draft (do not publish)",
        "<!-- x -->\n---\ntitle: A\ndraft: true\n",
        "---\ndraft: false\ndraft: true\n---",
    ],
)
def test_metadata_that_cannot_be_read_is_refused(tmp_path, text):
    with pytest.raises(NotifierError, match=r"a\.md"):
        read(tmp_path, {"a.md": text})


@pytest.mark.parametrize(
    "start", ["Note: it is new.", "----\n\nIt is new.", "It is new.\n\n```yaml\nstatus: draft\n```"]
)
def test_prose_is_not_taken_for_metadata(tmp_path, start):
    batch = read(tmp_path, {"a.md": start})
    assert (batch.cards["a"]["summary"][-7:], batch.census.hidden_by_cause, batch.census.without_status) == (
        "is new.",
        {},
        1,
    )


@pytest.mark.parametrize(
    "text",
    [
        "Vec<T> & friends",
        "2*3*4",
        "__init__ and snake_case_name",
        "A* search",
        "x < y > z",
        "Use <div> or <p>",
        r"C:\dir\*.txt",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert markup.from_value(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: A\n---\n## Example\n\nStatus: 200 OK",
        "---\ntitle: A\n---\n## Status\n\nWe are working on it",
        "Goal: speed\nScope: all",
        "---\npublished_at: January 2020\ndate: 1. März 2020\n---",
    ],
)
def test_prose_and_past_dates_neither_give_a_status_nor_hide(tmp_path, text):
    batch = read(tmp_path, {"a.md": text})
    assert (batch.census.without_status, batch.census.hidden_by_cause) == (1, {})


@pytest.mark.parametrize(
    "mark",
    ["draft: true", "status: Draft", "published: false", "publishDate: 2999-01-01", "date: 2999-01-01"],
)
@pytest.mark.parametrize("records", ["releases", "table"])
def test_records_in_a_hidden_page_are_hidden(tmp_path, mark, records):
    text = (
        f"---\n{mark}\nreleases: [{{name: A, status: Solid}}]\n---\n| Name | Status |\n|---|---|\n| A | "
        f"Solid |"
    )
    assert sum(read(tmp_path, {"a.md": text}, records=records).census.hidden_by_cause.values()) == 1


def test_a_mapped_status_publishes_no_draft(tmp_path):
    batch = read(
        tmp_path, {"a.md": '---\nstatus: "**Draft**"\nring: Hold\n---'}, fields={"status": "{{ ring }}"}
    )
    assert batch.census.hidden_by_cause == {'draft is "true"': 1}


def test_restructured_text_loses_its_marks():
    source = r"``*args``\ s, :pep:`8`, `a site <https://example.org>`__, :class:`~int` and **more** [1]_."
    assert markup.from_restructured(source) == "*argss, PEP 8, a site, int and more."


def test_nested_records_know_their_parents_and_their_file(tmp_path):
    text = (
        "Top:\n- name: Group\n  Sub Groups:\n  - name: Sub\n    items:\n    - {name: A, Extra: {Due-Date: "
        "x}, tags: [p, q]}"
    )
    fields = {
        "id": "{{ file.folder }}/{{ file.stem }}/{{ name | lower }}",
        "status": "{{ extra.due_date }}",
        "summary": "{{ parent.parent.name }}, {{ parent.name }}{{ missing.too }}",
        "topics": "{{ tags }}",
    }
    card = read(tmp_path, {"x/y.yml": text}, records="top.sub_groups.items", fields=fields).cards["x/y/a"]
    assert (card["status"], card["summary"], card["topics"]) == ("x", "Group, Sub", ["p", "q"])


def test_rows_of_markdown_tables_come_with_their_heading_and_links(tmp_path):
    text = "## Stage 3\n\n| Proposal | Notes |\n|---|---|\n| [`Temporal`][t] | a<br>b |\n\n[t]: https://example.org/t"
    batch = read(
        tmp_path,
        {"README.md": text},
        include=["README.md"],
        records="table",
        fields={"status": "{{ heading }}"},
    )
    assert {key: batch.cards["temporal"][key] for key in ("title", "status", "url", "notes")} == {
        "title": "Temporal", "status": "Stage 3", "url": "https://example.org/t", "notes": "a b",
    }  # fmt: skip


def test_a_template_that_gives_nothing_leaves_the_field_blank(tmp_path):
    files = {
        "a.md": "---\nphase: One\nblurb: B\n---\nText",
        "b.md": "---\nstatus: Solid\ndescription: D\n---\nText",
    }
    batch = read(tmp_path, files, fields={"status": "{{ phase }}", "summary": "{{ blurb }}"})
    assert (batch.cards["b"]["status"], batch.cards["b"]["summary"]) == ("", "")
    assert (batch.census.hidden_by_cause, batch.census.without_status) == ({"it has no status": 1}, 0)


@pytest.mark.parametrize(
    ("ledger", "message"),
    [
        ({"fields": {"title": "No. {{ numbr }}"}}, 'Did you mean "number"'),
        (
            {"fields": {"title": "{{ title.__class__.__mro__[1].__subclasses__() }}"}},
            "template for title fails",
        ),
        ({"records": "release"}, "It has records under releases"),
        ({"include": ["*.rst"]}, "Correct `include`"),
        ({"watch": ["releases"]}, 'records = "releases"'),
    ],
)
def test_a_mapping_that_cannot_work_is_refused_with_the_way_out(tmp_path, ledger, message):
    with pytest.raises(NotifierError, match=message):
        read(tmp_path, {"a.yaml": "id: a\ntitle: A\nnumber: 1\nreleases: [{cycle: 1}]"}, **ledger)


def test_stray_files_and_copies_are_skipped_and_named(tmp_path):
    export = "Tools " + "0a" * 16
    files = {
        "_category_.json": '{"label": "Tools"}',
        "_index.md": "",
        "LICENSE.txt": "Anyone may.",
        f"{export}.csv": "Name\nAlpha",
        f"{export}_all.csv": "Name\nAlpha",
        f"{export}/Alpha {'1' * 32}.md": "# Alpha",
    }
    batch = read(tmp_path, files)
    assert (list(batch.cards), len(batch.census.skipped_files)) == (["alpha"], 5)


def test_a_repeated_key_matters_only_if_it_is_used(tmp_path):
    warnings = []
    write(tmp_path, {"a.md": "---\nstats: {x: 1, x: 2}\nprivate: no\nprivate: yes\n---"})
    assert read_cards([tmp_path], warn=warnings.append).cards["a"]["private"] == ["no", "yes"]
    assert ['"x"' in warnings[0], '"private"' in warnings[1]] == [True, True]
    with pytest.raises(NotifierError, match="appears twice"):
        read_cards([tmp_path], Ledger(hidden={"private": ["true"]}))


def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    write(tmp_path, {"secret.md": "# Secret", "other/b.md": "# B", "cards/a.md": "# A"})
    (tmp_path / "cards/out.md").symlink_to(tmp_path / "secret.md")
    (tmp_path / "cards/dir").symlink_to(tmp_path / "other")
    batch = read_cards([tmp_path / "cards"])
    named = [sentence.partition(" is a link")[0] for sentence in batch.census.skipped_files]
    assert (list(batch.cards), named) == (["a"], ["dir", "out.md"])


@pytest.mark.parametrize(
    "text",
    [
        "a: b",
        "a:   It's 1.10 - (or/not), ü!  \n\nb_c-d: no",
        "a: null",
        "null: a",
        "a: b\n c",
        "a: b # c",
        "a: 1\nb:",
    ],
)
def test_simple_yaml_reads_as_the_parser_reads_it(text):
    assert from_yaml(text, "a") == from_yaml(f"# A comment calls for the parser.\n{text}", "a")
