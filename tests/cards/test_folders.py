"""What lies in a folder besides cards: conflict copies, links to folders, and Git LFS pointers."""

import pytest

from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.sources import folder_files
from tests.support.catalogues import page, write

TEXT = "It measures how well a model follows long instructions, and reports each scenario apart.\n"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"


def read(root, files, **patterns):
    fetched = folder_files.fetch(write(root, files), FileSelection(**patterns))
    return sorted(file.path for file in fetched.files), fetched.passed_over


@pytest.mark.parametrize(
    "copy",
    [
        "Part.sync-conflict-20260131-120000-ABCDEFG.md",
        "Part (Ann's conflicted copy 2026-01-31).md",
        "Part (Ann's conflicted copy 2026-01-31 (1)).md",
        "Part (In Konflikt stehende Kopie von Ann 2026-01-31).md",
        "Part (Copie en conflit de Ann 2026-01-31).md",
        "Part (conflicted copy 2026-01-31 120000).md",
        "Part_conflict-20260131-120000.md",
        "Part (SFConflict ann@example.org 2026-01-31-12-00-00).md",
        "Part (Conflicted copy Phone 202601311200).md",
        "Part_LAPTOP_Jan-31-120000-2026_Conflict.md",
        "Tools (conflicted copy 2026-01-31 120000)/Part.md",
    ],
)
def test_a_file_whose_name_says_that_it_is_a_conflict_copy_is_one_whatever_it_holds(tmp_path, copy):
    paths, (why,) = read(tmp_path, {"other.md": page(), copy: page(title="Quite different")})
    assert (paths, why.startswith(copy)) == (["other.md"], True)


@pytest.mark.parametrize("keys", [{"title": "Part"}, {}])
@pytest.mark.parametrize(
    "added",
    [" 2", " (1)", "-DESKTOP-AB12CD3", "-Ann's MacBook Pro", "[Conflict]", ".conflict", " (conflicted)"],
)
def test_a_file_that_is_named_after_another_and_reads_like_it_is_a_copy(tmp_path, added, keys):
    files = {"Part.md": page(**keys) + TEXT, f"Part{added}.md": page("Retired", **keys) + TEXT}
    paths, (why,) = read(tmp_path, files)
    assert (paths, "copy of Part.md" in why) == (["Part.md"], True)


def test_a_copy_of_a_sheet_or_of_a_pages_folder_is_found_too(tmp_path):
    sheet = "id,title,status\n" + "".join(f"c{number},Card {number},Solid\n" for number in range(9))
    files = {"cards.csv": sheet, "cards 2.csv": sheet + "new,New,Beta\n"}
    files |= {"tool/index.md": page(title="Tool"), "tool 2/index.md": page("Beta", title="Tool") + "\n"}
    assert read(tmp_path, files)[0] == ["cards.csv", "tool/index.md"]


@pytest.mark.parametrize(
    "files",
    [
        {"Part 2.md": page()},
        {"Part.md": page(), "Part 2.md": page()},
        {"Part.md": page() + TEXT, "Part 2.md": page() + "Something else entirely.\n"},
        {"Part.md": page(title="Part") + TEXT, "Part 2.md": page(title="Part 2") + TEXT},
        {"Part.md": "# Part\n" + TEXT, "Part 2.md": "# Part 2\n" + TEXT},
        {"Notes.md": page(title="Notes") + TEXT, "Notes 2.md": page(title="Notes") + "Other words.\n"},
        {"GPT.md": page(id="gpt") + TEXT, "GPT-4V.md": page(id="gpt-4v") + TEXT},
        {"Merge.md": page() + TEXT, "Merge conflict.md": page(), "Merge (conflict).md": page()},
        {"2026-01-31-conflict-resolution.md": page(), "Conflict (as of 2026-01-31).md": page()},
        {"cards.csv": "id,title\na,A\nb,B\n", "cards 2.csv": "id,title\nc,C\nd,D\n"},
    ],
)
def test_real_cards_with_such_names_are_read(tmp_path, files):
    assert read(tmp_path, files) == (sorted(files), [])


def test_a_file_that_include_names_is_never_taken_for_a_copy(tmp_path):
    files = dict.fromkeys(["Part 2.md", "Part 3.md", "Part.md"], page() + TEXT)
    assert read(tmp_path, files, include=["*.md", "Part 2.md"])[0] == ["Part 2.md", "Part.md"]


def test_what_appears_beside_unchanged_cards_is_reported_and_is_no_news(empty, tmp_path):
    cards = write(empty.folder / "cards", {"a.md": page(title="Alpha") + TEXT})
    empty.use_builtin_ledger(files="cards")
    empty.scan()
    write(cards, {"a 2.md": page("Beta", title="Alpha") + TEXT, "large.md": POINTER})
    (cards / "linked").symlink_to(write(tmp_path / "outside", {"b.md": page()}))
    found = empty.scan()
    assert (found.cards, empty.news()) == (1, {})
    for said in ("a 2.md looks like", "large.md is a Git LFS pointer", "linked is a link to a folder"):
        assert said in "\n".join(found.notes)


def test_a_linked_folder_in_which_no_card_is_looked_for_is_not_named(tmp_path):
    cards = write(tmp_path / "cards", {"a.md": page()})
    for name in ("node_modules", ".hidden", "excluded"):
        (cards / name).symlink_to(tmp_path)
    assert read(cards, {}, exclude=["excluded/"]) == (["a.md"], [])


def test_a_page_about_pointers_is_a_card(tmp_path):
    assert read(tmp_path, {"lfs.md": f"{POINTER}\nThat is what a pointer looks like."}) == (["lfs.md"], [])
