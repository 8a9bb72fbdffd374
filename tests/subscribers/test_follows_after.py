"""A change that is made on a reader's behalf never brings them all our mail by accident."""

import pytest

from notifier.core.errors import InvalidInput
from notifier.core.follows import EVERYTHING, Follows
from notifier.newsletter.groups.subscriber_group import follows_after

TOPIC = Follows.of(["safety"])
BOTH = Follows.of(["safety"], ["mmlu"])


@pytest.mark.parametrize(
    ("stored", "topics", "cards", "expected"),
    [
        (BOTH, None, None, BOTH),
        (BOTH, ["maths"], None, Follows.of(["maths"], ["mmlu"])),
        (BOTH, None, [], TOPIC),
        (EVERYTHING, "safety", None, TOPIC),
        (EVERYTHING, [], [], EVERYTHING),
    ],
)
def test_only_what_is_given_changes(stored, topics, cards, expected):
    assert follows_after(stored, topics=topics, cards=cards, everything=False) == expected


@pytest.mark.parametrize(
    ("stored", "topics", "cards"), [(TOPIC, [], None), (TOPIC, [" "], None), (BOTH, [], [])]
)
def test_dropping_the_last_follow_is_refused(stored, topics, cards):
    with pytest.raises(InvalidInput, match="follow nothing"):
        follows_after(stored, topics=topics, cards=cards, everything=False)


def test_everything_is_followed_when_it_is_asked_for_by_name():
    assert follows_after(BOTH, topics=None, cards=None, everything=True) == EVERYTHING


@pytest.mark.parametrize(("topics", "cards"), [(["safety"], None), (None, ["mmlu"])])
def test_everything_together_with_a_choice_is_refused(topics, cards):
    with pytest.raises(InvalidInput, match="asks for everything"):
        follows_after(TOPIC, topics=topics, cards=cards, everything=True)
