"""`records = "list"`, `repeats = "last"`, and files that appear just outside `include`."""

import pytest

from notifier.cards import formats
from notifier.cards.formats.format_types import File, FormatOptions
from notifier.cards.sources import builtin_source
from tests.support.catalogues import Repository, page, write
from tests.support.desk import add_editor
from tests.support.pack import EDITOR

URL = "https://example.org/a"


@pytest.mark.parametrize(
    ("bullet", "summary"),
    [
        (f"- [A]({URL}) - Does *one* thing.", "Does one thing."),
        (f"* **[A]({URL})**: Bold.", "Bold."),
        (f"1. ⭐ [A]({URL}) \u2013 Starred.", "Starred."),
        (f"- [![badge](https://example.org/b.svg)](https://example.org/b) [A]({URL})", ""),
        (f"- Group\n  - [A][a] Nested,\n    on two lines.\n\n[a]: {URL}", "Nested, on two lines."),
        (f"- [Top](#top)\n- See [B]({URL}).\n<!-- - [C]({URL}) -->\n- [A]({URL})", ""),
        (f"```\n- [B]({URL})\n```\n- [x] [A]({URL})", ""),
    ],
)
def test_a_bullet_that_starts_with_a_link_is_a_record(bullet, summary):
    file = File("README.md", "README.md", f"# List\n\n## Tools\n\n{bullet}\n".encode())
    [found] = formats.read(file, FormatOptions(records="list"))
    assert (found.raw, found.context["heading"]) == ({"title": "A", "url": URL, "summary": summary}, "Tools")


def test_a_dot_makes_one_record_of_a_file_that_looks_like_a_wrapper():
    file = File("a.yaml", "a.yaml", b"name: A\nparts: [{id: x}, {id: y}]")
    assert len(formats.read(file, FormatOptions())) == 2
    [found] = formats.read(file, FormatOptions(records="."))
    assert found.raw["name"] == "A"


@pytest.fixture
def radar(empty):
    editions = {"v9/a.md": page("Trial", title="Alpha", topics="Web"), "v10/a.md": page("Adopt")}
    folder = write(empty.folder / "radar", editions | {"v9/b.md": page("Trial")})
    empty.watch(files=str(folder), repeats="last", fields={"id": "{{ file.stem }}"})
    empty.scan()
    return folder


def test_later_editions_override_earlier_ones_key_by_key(empty, radar):
    write(radar, {"v11/a.md": page("Hold")})
    empty.scan()
    [item] = empty.draft().items
    assert (empty.news(), item.news.title, list(item.news.topics)) == ({"a": "Adopt>Hold"}, "Alpha", ["Web"])


def test_a_broken_edition_does_not_take_its_card_back(empty, radar):
    write(radar, {"v10/a.md": "---\nstatus: Adopt"})
    assert len(empty.scan().skipped) == 1
    assert empty.news() == {}


def test_a_card_stays_hidden_while_the_edition_that_hides_it_is_broken(empty, radar):
    write(radar, {"v9/c.md": page("Trial", draft="true"), "v10/c.md": page("Adopt")})
    empty.scan()
    write(radar, {"v9/c.md": "---\ndraft: true"})
    empty.scan()
    assert empty.news() == {}


def test_an_import_takes_repeats_too(empty):
    empty.use_builtin_ledger()
    folder = write(
        empty.folder / "in", {"2025.csv": "id,title,status\na,A,Trial", "2026.csv": "id,status\na,Hold"}
    )
    empty.cli("ledger", "import", folder, "--repeats", "last")
    card = empty.get(builtin_source.records)["a"]
    assert (card["title"], card["status"]) == ("A", "Hold")


@pytest.mark.parametrize("source", ["files", "git"])
def test_the_editors_hear_once_of_cards_just_outside_include(empty, source):
    add_editor(empty)
    repository = Repository(empty.folder / "cards")
    repository.commit({"p/a.md": page(title="A"), "p/b.md": page(title="B"), "p/known.mdx": page(title="K")})
    empty.watch(**{source: str(repository.folder)}, include=["p/*.md"], exclude=["p/no.mdx"])

    def alerts_after(files):
        repository.commit(files)
        empty.scan()
        empty.clock.advance(days=4)
        return [mail.text for mail in empty.send() if mail.recipient == EDITOR]

    assert alerts_after({}) == []
    unlike = {"p/notes.mdx": "# Notes", "p/later.mdx": "", "p/no.mdx": page(), "far/away/c.md": page()}
    assert alerts_after(unlike) == []
    [alert] = alerts_after({"p/later.mdx": page(title="L"), "q/c.md": page(title="C")})
    assert "leaves them out: p/later.mdx and q/c.md." in " ".join(alert.split())
    assert alerts_after({"q/c.md": page("Retired", title="C")}) == []
    assert empty.news() == {}
