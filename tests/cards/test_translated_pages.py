"""A page and its translations give one card."""

from notifier.cards.mapping import folder_rules
from tests.support.catalogues import write
from tests.support.site_pages import each_alone, page, public, records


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


def test_a_card_whose_file_turns_out_to_be_a_translation_goes_down(empty):
    write(empty.folder / "site", {"plan.de.md": page(body="Ein Plan."), "other.md": page()})
    empty.use_builtin_ledger(files="site")
    empty.scan()
    assert empty.web.get("/cards/plan.de").status_code == 200
    write(empty.folder / "site", {"plan.md": page("draft: true", body="A plan.")})
    assert empty.scan().skipped == []
    assert empty.web.get("/cards/plan.de").status_code == 404
