import pytest

from notifier.core.files.written_dates import AmbiguousDate, as_written, parse_time


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-13 14:05:00.000000+00:00",
        "2024-03-13 14:05:00.000000 +0000 UTC",
        "2024-03-13T15:05:00+01:00",
        "3/13/24 2:05 PM",
        "13.03.2024 14:05",
        "March 13th, 2024 at 2:05 pm",
        "13-Mar-2024 14:05",
        "45364.586805556",
        "1710338700",
        "Wed, 13 Mar 2024 16:05:00 +0200",
        "Wed Mar 13 2024 15:05:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_times_are_read_as_tools_and_spreadsheets_write_them(text):
    assert parse_time(text).isoformat() == "2024-03-13T14:05:00+00:00"


@pytest.mark.parametrize(
    ("text", "day"),
    [("31/12/99", "1999-12-31"), ("2026-05-28T00:30+02:00", "2026-05-28"), ("2024/03/04", "2024-03-04")],
)
def test_the_day_is_the_one_that_was_written(text, day):
    assert str(as_written(text, "dmy").date()) == day


@pytest.mark.parametrize("text", ["03/04/2026", "Fri 3-4-26", "10:00 03/04/2026"])
def test_a_date_that_could_be_two_days_is_refused(text):
    with pytest.raises(AmbiguousDate):
        parse_time(text)


@pytest.mark.parametrize("text", ["May 2024", "2022", "3 June", "Tuesday", "10:00", "202405"])
def test_a_missing_part_is_not_made_up(text):
    with pytest.raises(ValueError, match=text[:4]):
        parse_time(text)
