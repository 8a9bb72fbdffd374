import pytest

from tests.support.desk import Fields
from tests.support.pack import ANN, BOB, CAT

ROUTE = "/subscribers/import"


def upload(text):
    return {"file": ("list.csv", text)}


def test_an_import_reports_first_and_needs_the_file_once(pack, desk):
    files = upload(f"email\n{BOB}\nnonsense\n")
    assert 'id="mode-error"' in desk.post(ROUTE, files=files).text
    report = desk.post(ROUTE, files=files, mode="consented")
    assert all(text in report.text for text in ("A dry run", "1 subscribed", "Enter an address"))
    assert BOB not in pack.statuses()
    desk.post(ROUTE, Fields(report.text).values, action="import")
    assert pack.statuses()[BOB] == "active"


@pytest.mark.parametrize(
    "change", [{"files": upload(f"email\n{CAT}")}, {"mode": "reconfirm"}, {"column:Unsubscribed": "ignore"}]
)
def test_only_what_the_dry_run_showed_is_imported(pack, desk, change):
    shown = desk.post(ROUTE, files=upload(f"email,Unsubscribed\n{BOB},yes\n{CAT},no"), mode="consented")
    page = desk.post(ROUTE, Fields(shown.text).values, action="import", **change)
    assert "Nothing was imported" in page.text
    assert pack.statuses() == {ANN: "active"}
    desk.post(ROUTE, Fields(page.text).values, action="import")
    assert CAT in pack.statuses()


def test_an_admin_says_what_an_unclear_column_means_sees_the_result_and_imports_that(pack, desk):
    text = f"email,Newsletter,confirmed_at\n{BOB},no,\n{CAT},yes,03/04/2026"
    page = desk.post(ROUTE, files=upload(text), mode="consented")
    assert "Nobody can be imported" in page.text
    assert 'value="import"' not in page.text
    page = desk.post(
        ROUTE, Fields(page.text).values | {"column:Newsletter": "only", "values:Newsletter": "yes"}
    )
    assert "day/month or month/day" in page.text
    page = desk.post(ROUTE, Fields(page.text).values, date_order="dmy")
    assert "1 subscribed" in page.text
    desk.post(ROUTE, Fields(page.text).values, action="import")
    assert pack.statuses() == {ANN: "active", CAT: "active"}
