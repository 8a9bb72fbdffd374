"""A page's dates are read in each of our languages, and one that cannot be read hides it."""

from datetime import date
from pathlib import Path

import pytest
from babel.dates import format_date

from notifier.cards.records import hiding_rules
from notifier.core import language
from notifier.core.files.written_dates import as_written
from tests.support.site_pages import cards, page


@pytest.mark.parametrize(
    "locale", sorted(one.name for one in Path(language.__file__).parent.glob("locales/??"))
)
def test_dates_are_read_in_each_of_our_languages(locale):
    days = [date(2026, month, day) for month in range(1, 13) for day in (1, 28)]
    assert [as_written(format_date(day, "long", locale)).date() for day in days] == days


@pytest.mark.parametrize(
    "text", ["1er mai 2026", "1º de maio de 2026", "1 maja 2026 r.", "1. Mai 2026 10:30"]
)
def test_a_day_may_be_an_ordinal(text):
    assert as_written(text).date() == date(2026, 5, 1)


@pytest.mark.parametrize("key", ["date", "published", "publishDate", "expiryDate"])
@pytest.mark.parametrize("text", ["bald", "31. joulukuuta 2026"])
def test_a_date_that_cannot_be_read_hides_its_page_and_is_named(key, text):
    card = cards({"a.md": page(f"{key}: {text}")})["a"]
    assert card.hiding == {hiding_rules.BY_UNREADABLE_DATE: hiding_rules.quoted(text)}
