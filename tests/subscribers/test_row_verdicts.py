"""Which rows of a list may be mailed, decided from the file alone and without a database."""

import io
from datetime import UTC

import pytest

from notifier.core.files.spreadsheets import SheetsCopy
from notifier.subscribers.lists.column_plan import make_plans
from notifier.subscribers.lists.list_options import ListOptions, Match
from notifier.subscribers.lists.list_survey import survey
from notifier.subscribers.lists.list_tables import read_sources
from notifier.subscribers.lists.row_reading import Refused, RowParser


def last_status(text, name="list.csv", **answers):
    """Returns the status that the list's last row gives its person, or "refused" if it gives none."""
    options = ListOptions(**answers)

    def read():
        return read_sources(io.BytesIO(text.encode()), name, options, SheetsCopy(io.BytesIO()))

    tables = survey(read(), name, options=options, progress=lambda _rows: None)
    [plan] = make_plans(tables, options)
    results = [result for source in read() for _, result in RowParser(plan, None, UTC).read(source)]
    if isinstance(results[-1], Refused):
        return "refused"
    return results[-1].status


def two_rows(headings, first, last):
    return f"Email,{headings}\nann@example.org,{first}\nbob@example.org,{last}"


@pytest.mark.parametrize(
    ("cell", "status"),
    [
        ("yes", "active"),
        ("2024-03-01", "active"),
        ("yes 2024-03-01", "active"),
        ("withdrawn 2024-03-01", "unknown"),
        ("no", "unknown"),
        ("", "unknown"),
        ("maybe", "unknown"),
        ("unsubscribed", "unsubscribed"),
    ],
)
def test_only_a_yes_or_a_date_is_consent(cell, status):
    assert last_status(two_rows("Opted in", "yes", cell)) == status


@pytest.mark.parametrize(
    ("heading", "cell", "status"),
    [
        ("Unsubscribed?", "no", "active"),
        ("Unsubscribed?", "", "active"),
        ("Unsubscribed?", "n/a", "active"),
        ("Unsubscribed?", "yes", "unsubscribed"),
        ("Unsubscribed?", "x", "unsubscribed"),
        ("Unsubscribed?", "2024-03-01", "unsubscribed"),
        ("Unsubscribed?", "maybe", "unknown"),
        ("Bounced", "yes", "bounced"),
    ],
)
def test_a_column_about_leaving_lets_in_only_a_no_or_a_blank(heading, cell, status):
    assert last_status(two_rows(heading, "no", cell)) == status


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        ("active,no", "active"),
        ("active,yes", "unsubscribed"),
        ("pending,no", "pending"),
        ("bounced,yes", "unsubscribed"),
        ("complained,yes", "complained"),
    ],
)
def test_the_firmest_cell_decides_a_row(cells, status):
    assert last_status(two_rows("Status,Unsubscribed", "active,no", cells)) == status


@pytest.mark.parametrize(
    ("name", "status"),
    [("members.csv", "active"), ("unsubscribed.csv", "unsubscribed"), ("unconfirmed.csv", "unknown")],
)
def test_a_file_named_after_people_who_are_out_subscribes_nobody(name, status):
    assert last_status("Email\nann@example.org", name) == status


@pytest.mark.parametrize(("cell", "status"), [("patron", "active"), ("unsubscribed", "unknown")])
def test_choosing_a_value_settles_a_doubt_only(cell, status):
    text = two_rows("Group", "donor", cell)
    assert last_status(text, only=[Match("Group", cell)]) == status


def test_an_ignored_column_still_keeps_out_someone_who_asked_to_leave():
    text = two_rows("Notes", "likes cats", "asked to unsubscribe")
    assert last_status(text, ignored=["Notes"]) == "unknown"
