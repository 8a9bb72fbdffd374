"""A record that cannot be read affects no other, and a spreadsheet's errors change nothing."""

import pytest

from notifier.cards import formats
from tests.support.catalogues import page, write

HEADER = "id,title,status\n"


@pytest.fixture
def show(empty):
    def scan_with(text, name="cards.csv"):
        write(empty.folder / "cards", {name: text})
        return empty.scan()

    empty.use_builtin_ledger(files="cards")
    return scan_with


def on_pages(pack):
    return [card_id for card_id in "abcd" if pack.web.get(f"/cards/{card_id}").status_code == 200]


def test_a_row_that_is_flawed_at_the_first_scan_silences_no_other(empty, show):
    show(HEADER + "a,A,Solid\nb,Big, bold,Solid\n")
    show(HEADER + "a,A,Retired\nb,Big, bold,Solid\nc,C,Solid\n")
    assert empty.news() == {"a": "Solid>Retired", "c": "Solid"}
    show(HEADER + 'a,A,Retired\nb,"Big, bold",Solid\nc,C,Solid\nd,D,Solid\n')
    assert (sorted(empty.news()), on_pages(empty)) == (["a", "c", "d"], ["a", "b"])


@pytest.mark.parametrize(
    ("name", "whole", "flawed"),
    [
        ("cards.csv", HEADER + "a,A,Solid\nb,B,Solid\nc,C,Solid\n", HEADER + "a,A,Solid\nb,B, too,Solid\n"),
        ("cards.csv", "title,id\nA,a\nB,b\nC,c\n", "title,id\nA,a\nB, too,b\n"),
        ("cards.jsonl", '{"id": "a"}\n{"id": "b"}\n{"id": "c"}\n', '{"id": "a"}\n{"id": "b", "x": }\n'),
        ("cards.yaml", "- id: a\n- id: b\n- id: c\n", "- id: a\n- id: b\n  status: [one, two]\n"),
    ],
)
def test_a_card_that_is_deleted_beside_a_flawed_one_goes_down(empty, show, name, whole, flawed):
    show(whole, name)
    assert len(show(flawed, name).skipped) == 1
    assert (on_pages(empty), empty.news()) == (["a", "b"], {})


def test_a_sheet_that_recalculates_changes_nothing(empty, show):
    columns = "id,title,status,summary,draft\n"
    show(columns + "a,Alpha,Solid,First.,\nb,B,Solid,,yes\nc,C,Draft,,\nd,D,Solid,,\n")
    show(
        columns
        + "a,#REF!,Loading...,#N/A,#N/A\nb,B,Solid,,#N/A\nc,C,#NAME?,,\n#N/A,D,Solid,,\ne,E,Solid,,#REF!\n"
    )
    assert (empty.news(), on_pages(empty)) == ({}, ["a", "d"])
    assert all(text in empty.web.get("/cards/a").text for text in ("Alpha", "First."))


def test_a_template_does_not_take_an_error_for_a_value(empty, show):
    empty.configure(ledger={"fields": {"status": "{{ 'Draft' if ready == 'no' else 'Live' }}"}})
    show("id,title,ready\na,A,yes\nb,B,no\n")
    show("id,title,ready\na,A,Loading...\nb,B,Loading...\n")
    assert (empty.news(), on_pages(empty)) == ({}, ["a"])


def test_only_a_file_that_has_changed_is_parsed_again_also_after_a_restart(empty, show, monkeypatch):
    show(page(), "a.md")
    show(page(), "b.md")
    empty.configure()
    parsed, read = [], formats.read
    monkeypatch.setattr(
        formats, "read", lambda file, options: parsed.append(file.path) or read(file, options)
    )
    assert (show(page("Retired"), "a.md").cards, parsed) == (2, ["a.md"])
