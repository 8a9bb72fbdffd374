"""A static site's folder gives the cards that its generator would publish, and only their visible text."""

from copy import deepcopy
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from babel.dates import format_date

from notifier.cards.builtin.card_import import read_cards
from notifier.cards.formats import markdown_prose
from notifier.cards.formats.format_types import File
from notifier.cards.mapping import folder_rules, site_generators
from notifier.cards.mapping.file_contents import FileContents
from notifier.cards.mapping.file_records import Mapping
from notifier.cards.proposal.catalogue_proposal import propose
from notifier.cards.records import hiding_rules
from notifier.cards.records.publish_dates import Calendar
from notifier.cards.records.seen_cards import finish
from notifier.config.settings import Ledger
from notifier.core import language
from notifier.core.files.written_dates import as_written
from tests.support.catalogues import Repository, write

TODAY = Calendar(datetime(2026, 6, 1, tzinfo=UTC), UTC, None)


def page(keys="", body="Text."):
    return f"---\ntitle: A page\n{keys}\n---\n{body}\n"


def each_alone(files, **settings):
    """Returns what each file gives, after the way through storage that a scan takes."""
    mapping = Mapping(Ledger(**settings), TODAY)
    read = {path: mapping.read(File(path, path, text.encode())) for path, text in files.items()}
    return {path: FileContents.load(contents.dump()) for path, contents in read.items()}


def records(files, **settings):
    settled = folder_rules.together(each_alone(files, **settings))
    return {record["id"]: record for contents in settled.values() for record in contents.records}


def cards(files, on=TODAY, **settings):
    ledger = Ledger(**settings)
    return {name: finish(name, record, ledger, on) for name, record in records(files, **settings).items()}


def public(files, on=TODAY, **settings):
    return {
        name for name, card in cards(files, on, **settings).items() if not hiding_rules.hides(card.hiding)
    }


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


def test_translations_give_no_card_and_are_named():
    translations = ["g/index.de.md", "g/index.pt-BR.md", "node.zh-hans.md", "node.fil.md"]
    files = dict.fromkeys(["g/index.md", "node.md", "node.js.md", "node.old.md", "node.io.md"], page())
    files |= dict.fromkeys(translations, page("draft: true"))
    assert public(files) == set(records(files)) == {"g/index", "node", "node.js", "node.old", "node.io"}
    settled = folder_rules.together(each_alone(files))
    assert [path for path, contents in settled.items() if contents.stray] == translations
    assert settled["g/index.de.md"].stray.cause == "g/index.de.md is a translation of g/index.md."


def test_a_page_that_has_only_translations_gives_one_card():
    files = {f"g/index.{code}.md": page(body=code) for code in ("fr", "en", "de")}
    files |= {f"about.{code}.md": page(body=code) for code in ("fr", "de")}
    found = records(files, fields={"id": "{{ file.folder if file.stem == 'index' else file.stem }}"})
    assert {name: record["summary"] for name, record in found.items()} == {"g": "en", "about.de": "de"}


def test_one_language_can_be_chosen():
    files = {"g/index.md": page(body="en"), "g/index.de.md": page(body="de")}
    assert records(files, include=["*.de.md"])["g/index"]["summary"] == "de"


def test_an_excluded_section_file_is_excluded_in_every_language():
    files = dict.fromkeys(["_index.md", "_index.de.md", "a.md"], page())
    assert set(records(files, exclude=["_index.md"])) == {"a"}


COMMENTS = [
    ("%%", "%%"),
    ("<!--", "-->"),
    ("{% comment %}", "{% endcomment %}"),
    ("{%- comment -%}{% comment %}x{% endcomment %}", "{%- endcomment -%}"),
    ("{/*", "*/}"),
    ("{{/*", "*/}}"),
    ("{{< comment >}}", "{{< /comment >}}"),
    ("{#", "#}"),
    ("{::comment}", "{:/comment}"),
]


@pytest.mark.parametrize(("opens", "closes"), COMMENTS)
def test_comments_never_reach_readers(opens, closes):
    short = f"{opens} secret {closes}"
    long = f"{opens}\n\nTitle: secret\n\n# secret\n\nsecret https://example.org/secret\n\n{closes}"
    sources = f"## References\n\n[Paper {short}](https://example.org/paper)\n\n{long}"
    files = {
        "a.md": f"{long}\n\n# Alpha {short}\n\nReal {short} text. {long}\n\n{sources}",
        "b.md": f"---\ntitle: 'Alpha {short}'\nsummary: '{short} Real text.'\nsources: ['P {short}']\n---",
        "c.md": f"# Alpha\n\nReal text. {opens} never closed\n\n## Summary\n\nsecret",
    }
    found = records(files)
    assert {(one["title"], one["summary"]) for one in found.values()} == {("Alpha", "Real text.")}
    assert found["a"]["sources"] == [{"title": "Paper", "url": "https://example.org/paper"}]
    assert "secret" not in repr(found)


@pytest.mark.parametrize(("opens", "closes"), COMMENTS)
def test_a_row_in_a_comment_is_no_card(opens, closes):
    table = f"| Name |\n|---|\n| A |\n\n{opens}\n\n| Name |\n|---|\n| B |\n\n{closes}"
    assert set(records({"a.md": table}, records="table")) == {"a"}


@pytest.mark.parametrize(
    ("name", "comment"), [("a.adoc", "////\n\nsecret\n\n////"), ("a.mediawiki", "<!--\n\nsecret\n\n-->")]
)
def test_other_markup_loses_its_comments_too(name, comment):
    assert records({name: f"Status: Solid\n\n{comment}\n\nReal text."})["a"]["summary"] == "Real text."


@pytest.mark.parametrize(
    ("body", "summary"),
    [
        ("See [the fix]({{ site.repo }}/pull/1) now.", "See the fix now."),
        ('See [the fix]({{< ref "a b.md" >}}) now.', "See the fix now."),
        ("See [the fix][f] now.\n\n[f]: {% post_url 2020-01-01-fix %}", "See the fix now."),
        ("Get {{ site.name | upcase }} now.", "Get now."),
        ("Use `{% raw %}{{ name }}{% endraw %}` and `%%`.", "Use {{ name }} and %%."),
        ("```\n%%time\n<!--\n```\n\nIt is 100%% sure.", "It is 100%% sure."),
        ("A [link](/a){:target='_blank'}.\n{: .note .info}", "A link."),
        ("## First {#first}\n\nText.", "Text."),
    ],
)
def test_tags_go_and_code_stays(body, summary):
    assert records({"a.md": page(body=body)})["a"]["summary"] == summary


def test_a_link_that_only_the_generator_can_complete_is_no_source():
    body = "Text.\n\n## Sources\n\n- [A](https://example.org/{{ v }}/a)\n- https://example.org/{{ v }}/b"
    assert "sources" not in records({"a.md": page(body=body)})["a"]


@pytest.mark.parametrize(
    "body",
    [
        "One\ntwo.\n\n## Three\nFour *five*\n\n- six",
        "Title\n=====\n\nText",
        "# A #\n\nb | c\n-|-\n\nText\n> quoted\n\n    code\n\nEnd  \nof it",
        "Text\n```\n\nCode\n\n```\n\n# C#\n\n####### Seven",
    ],
)
def test_plain_blocks_read_as_the_parser_reads_them(body):
    def seen(text):
        return [(block.level, block.text(), block.nested) for block in markdown_prose.blocks(text)]

    assert seen(body) == seen(f"[unused]: https://example.org\n\n{body}")


@pytest.mark.parametrize("heading", ["## Status", "Status\n------", "> ## 2. Current **status**"])
def test_a_section_far_below_the_lead_still_counts(heading):
    assert public({"a.md": page(body="Text.\n\n" * 300 + f"{heading}\n\nDraft")}) == set()


@pytest.mark.parametrize(
    "locale", sorted(one.name for one in Path(language.__file__).parent.glob("locales/??"))
)
def test_dates_are_read_in_each_of_our_languages(locale):
    days = [date(2026, month, day) for month in range(1, 13) for day in (1, 28)]
    assert [as_written(format_date(day, "long", locale)).date() for day in days] == days


@pytest.mark.parametrize(
    "text", ["1er mai 2026", "1º de maio de 2026", "1 maja 2026 r.", "1. Mai 2026 10:30"]
)
def test_a_day_may_be_an_ordinal(text):
    assert as_written(text).date() == date(2026, 5, 1)


@pytest.mark.parametrize("key", ["date", "published", "publishDate", "expiryDate"])
@pytest.mark.parametrize("text", ["bald", "31. joulukuuta 2026"])
def test_a_date_that_cannot_be_read_hides_its_page_and_is_named(key, text):
    card = cards({"a.md": page(f"{key}: {text}")})["a"]
    assert card.hiding == {hiding_rules.BY_UNREADABLE_DATE: hiding_rules.quoted(text)}


def test_a_card_whose_file_turns_out_to_be_a_translation_goes_down(empty):
    write(empty.folder / "site", {"plan.de.md": page(body="Ein Plan."), "other.md": page()})
    empty.use_builtin_ledger(files="site")
    empty.scan()
    assert empty.web.get("/cards/plan.de").status_code == 200
    write(empty.folder / "site", {"plan.md": page("draft: true", body="A plan.")})
    assert empty.scan().skipped == []
    assert empty.web.get("/cards/plan.de").status_code == 404
