"""What a site generator would not publish is hidden: by front matter, sections, names and configuration."""

from copy import deepcopy
from datetime import UTC, datetime
from pathlib import Path

import pytest

from notifier.cards.builtin.card_import import read_cards
from notifier.cards.mapping import folder_rules, site_generators
from notifier.cards.proposal.catalogue_proposal import propose
from notifier.config.settings import Ledger
from tests.support.catalogues import Repository, write
from tests.support.site_pages import TODAY, cards, each_alone, page, public, records


@pytest.mark.parametrize(
    ("keys", "opposite"),
    [
        ("headless: true", "headless: false"),
        ("build: {render: never}", "build: {render: always, list: never}"),
        ("_build: {render: link}", "_build: {render: true}"),
        ("render: false", "render: true"),
        ("unlisted: true", "unlisted: false"),
        ("publish: false", "publish: true"),
        ("permalink: false", "permalink: /a/"),
        ("expiryDate: 2026-05-01", "expiryDate: 2026-07-01"),
        ("unpublishdate: 2026-05-01", "unpublishdate: 2026-07-01"),
        ("published: 2026-07-01", "published: 2026-05-01"),
        ("published: true\ndate: 2026-07-01", "published: true\ndate: git Last Modified"),
        ("publishDate: 2026-07-01", "publishDate: 2026-05-01\ndate: 2026-07-01"),
        ("date: 31. Dezember 2026", "date: 31. Januar 2026"),
        ("date: end of 2026", "date: end of 2025"),
    ],
)
@pytest.mark.parametrize("records_in", ["", "parts"])
def test_a_page_that_its_site_leaves_out_is_hidden(keys, opposite, records_in):
    files = {"a.md": page(f"{keys}\nparts: [{{id: a}}]"), "b.md": page(f"{opposite}\nparts: [{{id: b}}]")}
    assert public(files, records=records_in) == {"b"}


def test_keys_of_front_matter_mean_nothing_in_a_table():
    assert public({"a.csv": "id,headless,render,date\nchrome,yes,no,2999-01-01"}) == {"chrome"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("_index.md", page("cascade: {draft: true}")),
        ("_index.md", page("cascade: [{color: red}, {Draft: true, _target: {kind: page}}]")),
        ("_index.md", page("cascade: [{build: {render: never}, target: {path: '/plans/**'}}]")),
        ("_index.md", page("cascade: {draft: true, target: {path: '/above/plans/**', lang: en}}")),
        ("_index.md", page("cascade: {expiryDate: 2026-01-01}")),
        ("_index.md", page("publishDate: 2027-01-01")),
        ("_index.md", "+++\ndraft = true\n+++\n"),
        ("_index.en.md", page("draft: true")),
        ("index.md", page("draft: true")),
        ("index.md", page("headless: true")),
        ("plans.json", '{"permalink": false}'),
        ("plans.11tydata.json", '{"draft": true}'),
        (".meta.yml", "draft: true"),
    ],
)
@pytest.mark.parametrize("is_a_card", [True, False])
def test_a_section_hides_all_that_is_below_it(name, text, is_a_card):
    files = {f"plans/{name}": text, "plans/a.md": page(), "plans/deep/b.md": page(), "plans-old/c.md": page()}
    shown = public(files, exclude=[] if is_a_card else [name])
    assert shown - {"plans/_index"} == {"plans-old/c"}


SITE = {
    "_config.yml": "title: A site\ncollections: {tools: {output: true}}\nexclude: [notes]",
    "_tools/shown.md": page(),
    "notes/a.md": page(),
    "plans/_index.md": page("cascade: {draft: true}"),
    "plans/deep/a.md": page(),
    "ideas/.meta.yml": "draft: true",
    "ideas/a.md": page(),
    "pictures/pictures.json": "{broken",
}
ONLY_PAGES = {"include": ["*.md"], "exclude": ["_index.md"]}


@pytest.mark.parametrize("source", ["files", "git"])
def test_a_scan_reads_what_governs_its_pages_though_the_patterns_leave_it_out(empty, source):
    repository = Repository(empty.folder / "site")
    repository.commit(SITE)
    empty.use_builtin_ledger(**{source: str(repository.folder)}, **ONLY_PAGES)
    found = empty.cli("ledger", "check", "--json").json()
    assert ([card["id"] for card in found["cards"] if card["public"]], found["rows"]) == (["_tools/shown"], 4)
    assert empty.scan().skipped == []
    repository.commit({"plans/_index.md": page()})
    empty.scan()
    assert empty.news() == {"plans/deep/a": "published"}


def test_so_do_an_import_and_a_proposal(tmp_path):
    write(tmp_path, SITE)
    imported = read_cards([tmp_path], Ledger(**ONLY_PAGES)).cards
    assert [name for name, record in imported.items() if "draft" not in record] == ["_tools/shown"]
    proposed = propose(str(tmp_path), ONLY_PAGES).found.cards
    assert [card.id for card in proposed if card.public] == ["_tools/shown"]


@pytest.mark.parametrize("keys", ["build: {render: never}", "render: false", "unlisted: true"])
def test_a_section_without_a_page_of_its_own_keeps_its_pages(keys):
    assert public({"s/_index.md": page(keys), "s/a.md": page()}) == {"s/a"}


@pytest.mark.parametrize(
    ("target", "shown"),
    [
        ("path: '/plans/**'", {"_index", "news/a", "news/_index"}),
        ("path: '{/plans,/plans/**}'", {"_index", "news/a", "news/_index"}),
        ("kind: section", {"news/a", "plans/b"}),
        ("path: '**/b'", set()),
    ],
)
def test_a_cascade_hides_what_its_target_may_match(target, shown):
    files = dict.fromkeys(["news/_index.md", "news/a.md", "plans/b.md"], page())
    files["_index.md"] = page(f"cascade: {{draft: true, target: {{{target}}}}}")
    assert public(files) == shown


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("s.json", '{"draft": true}', {"s/a"}),
        ("s.json", '{"permalink": false}', set()),
        ("_index.md", page("draft: true"), set()),
        ("_index.md", page("cascade: {draft: true}"), set()),
    ],
)
def test_a_page_can_opt_out_of_a_data_files_draft_only(name, text, shown):
    assert public({f"s/{name}": text, "s/a.md": page("draft: false")}) == shown


def test_pages_appear_and_expire_with_their_section():
    files = {
        "s/_index.md": page("date: 2026-07-01\nexpiryDate: 2026-09-01"),
        "s/a.md": page("date: 2020-01-01"),
    }
    july, september = (datetime(2026, month, 1, tzinfo=UTC) for month in (7, 9))
    assert cards(files)["s/a"].changes_at == july
    assert "s/a" in public(files, on=TODAY._replace(now=july))
    assert public(files, on=TODAY._replace(now=september)) == set()
    assert "s/a" in public(files, fields={"publish_date": ""})


def test_what_lies_in_a_bundle_is_no_page_on_a_site_with_sections():
    files = {"story/index.md": page(), "story/notes.md": page()}
    assert public(files) == {"story/index", "story/notes"}
    assert public(files | {"_index.md": ""}) == {"story/index"}


def test_an_underscore_keeps_a_page_private_unless_include_names_it():
    files = dict.fromkeys(["_part.md", "#a.md", "x/~b.md", "_wip/a.md", "_docs/c.md", "d_e.md"], page())
    assert public(files) == {"d_e"}
    assert public(files, include=["*.md", "/_docs/*.md"]) == {"d_e", "_docs/c"}


def test_a_post_needs_a_date_in_its_name_and_waits_for_its_own():
    files = dict.fromkeys(["_posts/2020-1-1-a.md", "_posts/2027-1-1-b.md", "_posts/c.md"], page())
    files["_posts/2020-01-01-d.md"] = page("publishDate: 2020-01-01\ndate: 2027-01-01")
    assert public(files) == {"_posts/2020-1-1-a"}


def test_jekylls_configuration_says_what_it_builds():
    config = """
        title: A site
        collections: {docs: {output: true}, staff: {output: false}, notes: {output: true}}
        exclude: [old, "*.wip.md"]
        defaults:
        - {scope: {path: inbox}, values: {published: false}}
        - {scope: {path: "", type: notes}, values: {published: false}}
        - {scope: {path: ""}, values: {layout: page}}
    """
    names = ["_docs/a", "_staff/b", "_notes/c", "old/d", "x/old/e", "vendor/gems/e", "x/f.wip", "inbox/g"]
    files = {f"site/{name}.md": page() for name in names}
    files |= {"site/_config.yml": config, "site/inbox/h.md": page("published: true")}
    assert public(files) == {"site/_docs/a", "site/x/old/e", "site/inbox/h"}


def test_a_broken_configuration_hides_no_collection_and_shows_nothing_new():
    assert records({"_config.yml": "collections: [", "_docs/a.md": page()}) == {}


def test_mkdocs_configuration_says_what_it_builds():
    config = "draft_docs: |\n  drafts/  # anywhere\n  *_wip.md\n  !/ok_wip.md\nexclude_docs: /inner.md"
    names = ["x/drafts/a", "b_wip", "ok_wip", "inner", "x/inner"]
    files = {"mkdocs.yml": config} | {f"docs/{name}.md": page() for name in names}
    assert public(files) == {"docs/ok_wip", "docs/x/inner"}


def test_drafts_show_where_nothing_is_to_hide():
    files = {"s/_index.md": page("cascade: {draft: true}"), "s/a.md": page(), "b.md": page("unlisted: true")}
    assert public(files, hidden={}) == {"s/_index", "s/a", "b"}


@pytest.mark.parametrize("broken", ["---\ndraft: true\n", "---\ncascade: [\n---\n", "<!-- draft: true -->"])
def test_pages_wait_for_a_broken_section_but_can_still_hide_themselves(broken):
    files = {"s/_index.md": broken, "s/a.md": page(), "s/b.md": page("private: true"), "c.md": page()}
    settings = {"exclude": ["_index.md"], "hidden": {"private": ["true"]}}
    assert (set(records(files, **settings)), public(files, **settings)) == ({"s/b", "c"}, {"c"})
    [flaw] = folder_rules.together(each_alone(files, **settings))["s/a.md"].flaws
    assert (flaw.ids, "s/_index.md" in flaw.cause) == (["s/a"], True)


def test_settling_leaves_what_each_file_gave_as_it_was():
    files = {"s/_index.md": page("draft: true\ndate: 2027-01-01"), "s/a.md": page(), "s/a.de.md": page()}
    alone = each_alone(files | {"t/index.md": "---\n", "t/b.md": page()})
    before = deepcopy(alone)
    assert folder_rules.together(alone) != before
    assert alone == before


def test_the_manual_names_every_key():
    manual = (Path(__file__).parents[2] / "docs/static-sites.md").read_text("utf-8").lower()
    assert [rule.key for rule in site_generators.RULES if f"`{rule.key}" not in manual] == []
