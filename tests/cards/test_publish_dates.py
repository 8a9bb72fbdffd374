"""When a card's dates hide it. A date that is open to doubt never publishes a card early."""

from datetime import UTC, datetime

import pytest

from notifier.cards.records import publish_dates
from notifier.cards.records.publish_dates import SECTION_ENDS, SECTION_STARTS, Calendar, Timing


def day(year, month, number):
    return datetime(year, month, number, tzinfo=UTC)


FIRST_OF_JUNE = Calendar(day(2026, 6, 1), UTC, order=None)


@pytest.mark.parametrize(
    ("text", "latest"),
    [
        ("2026-03-04", day(2026, 3, 4)),
        ("03/04/2026", day(2026, 4, 3)),
        ("2026-11", day(2026, 12, 1)),
        ("January 2026", day(2026, 2, 1)),
        ("December 2026", day(2027, 1, 1)),
        ("winter 2026/2027", day(2028, 1, 1)),
        ("soon", None),
    ],
)
def test_a_text_means_the_latest_moment_that_it_can(text, latest):
    assert publish_dates.latest_meaning(text, FIRST_OF_JUNE) == latest


@pytest.mark.parametrize(
    ("record", "timing"),
    [
        ({}, Timing()),
        ({"publish_date": "2026-06-01"}, Timing()),
        ({"publish_date": "2026-06-02"}, Timing(hides=True, changes_at=day(2026, 6, 2))),
        ({"publish_date": "soon"}, Timing(hides=True, unreadable="soon")),
        (
            {"publish_date": "2020-01-01", SECTION_STARTS: ["2026-07-01"]},
            Timing(hides=True, changes_at=day(2026, 7, 1)),
        ),
    ],
)
def test_a_card_waits_for_its_own_date_and_its_sections(record, timing):
    assert publish_dates.timing(record, FIRST_OF_JUNE) == timing


@pytest.mark.parametrize(
    ("record", "timing"),
    [
        ({"expiry_date": "2026-06-02"}, Timing(changes_at=day(2026, 6, 2))),
        ({"expiry_date": "2026-06-01"}, Timing(hides=True)),
        ({"expiry_date": "05/07/2026"}, Timing(hides=True)),
        ({"expiry_date": "later"}, Timing(hides=True, unreadable="later")),
        ({"expiry_date": "2030-01-01", SECTION_ENDS: ["2026-05-01"]}, Timing(hides=True)),
    ],
)
def test_a_card_expires_at_the_earliest_moment_that_its_dates_can_mean(record, timing):
    assert publish_dates.timing(record, FIRST_OF_JUNE) == timing
