"""Leavers who are marked inside a column of dates, or by a line among the rows."""

from datetime import UTC, datetime, timedelta

import pytest

from notifier.core.files import spreadsheets
from tests.support.lists import asked_columns, numbered, questions, workbook
from tests.support.pack import ANN, BOB, CAT

DATES = [
    "2024-03-01",
    "2024-03-01T10:00:00Z",
    "2024-03-01 10:00:00 +0000 UTC",
    "3/14/2024 9:05 PM",
    "14. März 2024",
    "September 3rd 2024",
    "Thu 14 Mar 2024 10:00 GMT",
    "2024年3月1日",
]


@pytest.mark.parametrize("cell", ["withdrawn 2024-03-01", "no (14.03.2024)", "2020-01-01 peruttu 2023"])
def test_a_date_with_a_remark_is_not_consent(empty, cell):
    empty.import_list(f"Email,Consent\n{ANN},yes\n{BOB},{cell}\n{CAT},yes 2024-03-01")
    assert set(empty.statuses()) == {ANN, CAT}


def test_dates_in_any_usual_form_are_times_of_signing_up(empty):
    assert empty.import_list(numbered("Joined", DATES)).added == len(DATES)


@pytest.mark.parametrize("rows", [3, 4500])
@pytest.mark.parametrize("cell", ["2020-01-01 (eronnut)", "eronnut"])
def test_a_remark_among_times_of_signing_up_is_asked_about_and_shown(empty, rows, cell):
    times = [datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=number) for number in range(rows)]
    [question] = questions(empty, numbered("Joined", [*times, cell]))
    assert question.values.listed[0].option == cell


@pytest.mark.parametrize("heading", ["Subscribed to", "Active to", "Registered to", "Consent to date"])
def test_the_end_of_a_period_is_not_taken_for_its_beginning(empty, heading):
    assert asked_columns(empty, f"Email,{heading}\n{ANN},\n{BOB},2021-03-14") == [heading]


@pytest.mark.parametrize(
    "text",
    [
        f"Email\n{ANN}\nEntiset jäsenet\n{BOB}",
        f"Email,Name\n{ANN},Ann\nEhemalige,\n{BOB},Bob",
        f"Name,Email\nAnn,{ANN}\nEhemalige\nBob,{BOB}",
        f"Name,Email\nAnn,{ANN}\nLeft the club,\nBob,{BOB}",
        f"Name,Email\nAnn,{ANN}\n\nEhemalige,seit 2020\nBob,{BOB}",
    ],
)
def test_a_title_among_the_rows_is_asked_about(empty, text):
    assert asked_columns(empty, text) == ["@title"]


def test_someone_without_an_address_is_no_title(empty):
    text = f"Name,Email\nAnn,{ANN}\nDan Roe,\nEve,unknown\n,n/a\nBob,{BOB}"
    assert empty.import_list(text).added == 2


@pytest.mark.parametrize("cell", [f"{BOB} (by phone)", f"{CAT}; {BOB}", f"Bob - {BOB}."])
def test_a_leaver_stays_out_although_the_cell_holds_more_than_the_address(empty, cell):
    empty.import_list(workbook({"Readers": f"Email\n{ANN}\n{BOB}", "Unsubscribed": f"Email\n{cell}"}))
    assert set(empty.statuses()) == {ANN}


def test_a_remark_after_an_address_keeps_out_its_other_rows(empty):
    empty.import_list(f"Email\n{ANN}\n{BOB}\n{BOB} asked to unsubscribe")
    assert set(empty.statuses()) == {ANN}


def test_a_spreadsheet_is_parsed_only_once(empty, monkeypatch):
    parsed = []
    read_sheets = spreadsheets.read_sheets

    def counted(stream, name):
        parsed.append(name)
        return read_sheets(stream, name)

    monkeypatch.setattr(spreadsheets, "read_sheets", counted)
    sheets = {"Readers": numbered("Name", ["Ann"] * 2500), "Unsubscribed": "Email\nr2400@example.org"}
    report = empty.import_list(workbook(sheets))
    assert (report.added, report.suppressed, len(parsed)) == (2499, 1, 1)
