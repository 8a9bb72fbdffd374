"""What is new in a feed, what has scrolled off, and what was taken down."""

from datetime import UTC, datetime, timedelta

import pytest

from notifier.cards.sources import feed_order

NOW = datetime(2026, 6, 1, tzinfo=UTC)


def entry(number, days_old=None, prefix=""):
    """By default a higher number is newer, and all are months old."""
    at = NOW - timedelta(days=200 - number if days_old is None else days_old)
    keys = {"title": f"Post {number}", "summary": f"Text {number}", "published": at.isoformat()}
    return {"id": f"{prefix}{number}", **keys}


def after(*feeds):
    """Returns the ids that are new in the last feed, and those that were taken down at any time."""
    entries, seen = [], set()
    for feed in feeds:
        feed = [entry(one) if isinstance(one, int) else one for one in feed]
        known = {one.id for one in entries}
        entries, old = feed_order.advance(entries, feed, NOW)
        seen |= {one["id"] for one in feed}
    kept = {one.id for one in entries}
    return sorted(kept - known - old), sorted(seen - kept)


@pytest.mark.parametrize(
    ("feeds", "new", "taken_down"),
    [
        pytest.param([[4, 3, 2], [6, 5, 4]], ["5", "6"], [], id="scrolling"),
        pytest.param([[2, 3, 4], [4, 5, 6]], ["5", "6"], [], id="oldest first"),
        pytest.param([[4, 3, 2], [9, 8, 7]], ["7", "8", "9"], [], id="turned over"),
        pytest.param([[4, 3, 2], [4, 2, 1]], [], ["3"], id="a gap uncovers an old one"),
        pytest.param([[4, 3, 2], [3, 2]], [], ["4"], id="the newest is taken down"),
        pytest.param([[4, 3, 2], [4, 3, 2, entry(1, days_old=13)]], ["1"], [], id="recent below all"),
        pytest.param([[4, 3, 2], [entry(5, days_old=560), 4, 3]], ["5"], [], id="wrong year"),
        pytest.param([[4, 3, 2], [entry(5, days_old=560), 4, 3], [4, 3, 2]], [], ["5"], id="and taken down"),
        pytest.param([[1, 5, 4, 3], [1, 6, 5, 4], [1, 7, 6, 5]], ["7"], [], id="pinned"),
        pytest.param([[1, 4, 3], [1, 8, 7]], ["7", "8"], [], id="pinned above a turn over"),
        pytest.param([[1, 5, 4], [1, 6, 5], [7, 6, 5]], ["7"], [], id="no longer pinned"),
        pytest.param([[5, 4, 3, 2], [entry(2, days_old=1), 6, 5, 4]], ["6"], [], id="edited to the top"),
        pytest.param([[8, 7, 6], [3, 2, 1]], [], [], id="a very old copy"),
    ],
)
def test_position_and_date_decide_together(feeds, new, taken_down):
    assert after(*feeds) == (new, taken_down)


def test_position_alone_decides_where_every_date_is_that_of_the_build():
    builds = [
        [entry(number, days) for number in numbers] for days, numbers in ((2, (4, 3, 2)), (1, (5, 4, 2)))
    ]
    assert after(*builds) == (["5"], ["3"])


def test_entries_under_new_ids_take_the_place_of_their_old_ones():
    entries, _ = feed_order.advance([], [entry(number) for number in (4, 3, 2)], NOW)
    entries, old = feed_order.advance(entries, [entry(number, prefix="s") for number in (5, 4, 3)], NOW)
    assert ([one.id for one in entries], old) == (["s5", "s4", "s3", "2"], set())


@pytest.mark.parametrize("scrolled_off", [False, True])
@pytest.mark.parametrize(
    ("feed", "new"), [([1, 6, 5, 4], []), ([1, 8, 7, 6], ["7", "8"]), ([6, 5, 4, 3], [])]
)
def test_entries_that_were_stored_by_date_lose_none_to_a_pinned_one(scrolled_off, feed, new):
    """Release 0.2.0 stored them so, with those that had scrolled off among them."""
    stored = [
        feed_order.ComparedEntry(entry(number), scrolled_off=scrolled_off) for number in range(6, 0, -1)
    ]
    entries, old = feed_order.advance(stored, [entry(number) for number in feed], NOW)
    assert (sorted(one.id for one in entries), old) == ([*"123456", *new], set())
