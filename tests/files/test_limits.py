"""A file that would take more memory than a small server has is refused with the cause."""

import io
import json
import resource
import subprocess
import sys

import pytest
from openpyxl import Workbook

from notifier.core.errors import FileError
from notifier.core.files import documents
from tests.support.lists import open_document, open_document_row
from tests.support.pack import ANN
from tests.support.samples import first_of

GIGABYTE = 1024**3


def with_a_stray_cell(reference):
    book, content = Workbook(), io.BytesIO()
    book.active.append(["email", "name"])
    book.active.append([ANN, "Ann"])
    book.active[reference] = "x"
    book.save(content)
    return content.getvalue()


def within_a_gigabyte(pack, *arguments):
    """Runs a command in a process of its own, which cannot take the tests' memory with it."""
    return subprocess.run(
        [sys.executable, "-m", "notifier", *arguments],
        cwd=pack.folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (GIGABYTE, GIGABYTE)),
    )


IMPORTS = {"list": ("subscribers", "import", "--consented"), "cards": ("ledger", "import")}


@pytest.mark.slow
@pytest.mark.parametrize("what", first_of(IMPORTS))
def test_a_spreadsheet_with_a_stray_cell_in_its_far_corner_is_refused_with_that_cell(empty, what):
    empty.use_builtin_ledger()
    (empty.folder / "a.xlsx").write_bytes(with_a_stray_cell("CQ1048576"))
    done = within_a_gigabyte(empty, *IMPORTS[what], "a.xlsx")
    assert (done.returncode, "reaches to the cell CQ1048576" in done.stderr) == (1, True)


def test_an_open_document_with_a_stray_cell_is_refused_too(empty):
    gap = '<table:table-row table:number-rows-repeated="99998"><table:table-cell/></table:table-row>'
    content = open_document([open_document_row(ANN), gap, open_document_row("x", after_columns=94)])
    with pytest.raises(FileError, match="reaches to the cell CQ100000"):
        empty.import_list(content, name="a.ods")


def test_a_stray_cell_near_the_table_is_read(empty):
    assert empty.import_list(with_a_stray_cell("B5000")).added == 1


RECORDS = [{}, {"id": "a", "title": "A title that fills sixty bytes or so."}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "cause"),
    [(IMPORTS["list"], "is JSON"), (IMPORTS["cards"], "would take too much memory")],
    ids=IMPORTS,
)
@pytest.mark.parametrize("record", first_of(RECORDS))
def test_60_mb_of_json_under_a_cap_of_a_gigabyte_is_refused_with_the_cause(empty, command, cause, record):
    empty.use_builtin_ledger()
    one = json.dumps(record)
    path = empty.folder / "a.json"
    path.write_text(f"[{f'{one},' * (60_000_000 // (len(one) + 1))}{one}]")
    done = within_a_gigabyte(empty, *command, "a.json")
    path.unlink()
    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr


def test_the_limits_hold_for_yaml_and_json_lines(monkeypatch):
    monkeypatch.setattr(documents, "MOST_VALUES", 10)
    monkeypatch.setattr(documents, "MOST_ENTRIES", 3)
    assert documents.from_yaml("[a, b, c]", "a.yaml") == [["a", "b", "c"]]
    with pytest.raises(FileError, match="more than 3 entries"):
        documents.from_yaml("[a, b, c, d]", "a.yaml")
    with pytest.raises(FileError, match="more than 10 values"):
        documents.from_yaml("---\n{a: b}\n" * 11, "a.yaml")
    with pytest.raises(FileError, match="more than 3 lines"):
        documents.from_json("{}", "a.jsonl", first_line=4)
