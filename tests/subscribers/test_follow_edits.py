"""How the ticks on a manage page combine with follows that another tab has changed meanwhile."""

import pytest

from notifier.core.errors import InvalidInput
from notifier.core.follows import EVERYTHING, Follows
from notifier.subscribers.follow_edits import FollowsEdit, Ticks

UNTOUCHED = Ticks(now=frozenset(), before=frozenset())


def edited(stored, *, before, now, scope="some", scope_before="some"):
    """Returns the follows after a form whose topics, one letter each, went from `before` to `now`."""
    topics = Ticks(now=frozenset(now), before=frozenset(before))
    edit = FollowsEdit(scope, scope_before, topics=topics, cards=UNTOUCHED, unlisted=UNTOUCHED)
    # Only the box for unlisted follows needs the database.
    return edit.applied_to(None, Follows.of(stored))


@pytest.mark.parametrize(
    ("stored", "before", "now", "after"),
    [
        pytest.param("a", "a", "ab", "ab", id="a tick adds"),
        pytest.param("ab", "ab", "a", "a", id="an untick removes"),
        pytest.param("ac", "a", "ab", "abc", id="added elsewhere"),
        pytest.param("a", "ab", "abc", "ac", id="removed elsewhere"),
        pytest.param("c", "ab", "ab", "c", id="nothing touched"),
    ],
)
def test_only_the_boxes_that_the_reader_touched_change(stored, before, now, after):
    assert edited(stored, before=before, now=now) == Follows.of(after)


def test_a_form_that_does_not_say_what_it_began_with_replaces_the_follows():
    assert edited("ab", before="", now="c", scope_before=None) == Follows.of("c")


@pytest.mark.parametrize(("scope_before", "after"), [("some", EVERYTHING), ("everything", Follows.of("a"))])
def test_everything_is_followed_only_if_the_reader_has_just_chosen_it(scope_before, after):
    assert edited("a", before="", now="", scope="everything", scope_before=scope_before) == after


def test_unticking_the_last_box_does_not_subscribe_to_everything():
    with pytest.raises(InvalidInput, match="Nothing is ticked"):
        edited("a", before="a", now="")
