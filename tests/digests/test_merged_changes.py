"""How a roundup joins the steps that a card's fields took in several digests."""

import pytest

from notifier.core.card_facts import Change
from notifier.digests.content.merging import joined_changes


def change(old, new, field="status"):
    return Change(field=field, label=field, old=old, new=new, path=(old, new))


@pytest.mark.parametrize(
    ("steps", "path"),
    [
        pytest.param("ab", "ab", id="one step"),
        pytest.param("ab bc", "abc", id="steps that meet"),
        pytest.param("ab Bc", "abc", id="steps that meet in another case"),
        pytest.param("ab cd", "abcd", id="a dismissed step between"),
        pytest.param("ab ba", "aba", id="there and back"),
        pytest.param("ab bc cd de ef", "abcdef", id="too short to gain by an ellipsis"),
        pytest.param("ab bc cd de ef fg", "a…defg", id="the start and the last four"),
    ],
)
def test_a_field_runs_from_its_first_value_to_its_last(steps, path):
    [joined] = joined_changes(change(old, new) for old, new in steps.split())
    assert (joined.old, joined.new, joined.path) == (path[0], path[-1], tuple(path))


def test_fields_are_joined_apart_in_the_order_in_which_they_first_moved():
    joined = joined_changes([change("a", "b"), change("1", "2", field="score"), change("b", "c")])
    assert [(one.field, one.path) for one in joined] == [("status", ("a", "b", "c")), ("score", ("1", "2"))]
