"""Which items and letters a reader's follows ask for."""

import pytest

from notifier.core.follows import EVERYTHING, Follows

SAFETY = Follows.of(topics=["Safety"])
HELM = Follows.of(cards=["helm"])


@pytest.mark.parametrize(
    ("follows", "card_id", "topics", "expected"),
    [
        (EVERYTHING, "helm", [], True),
        (SAFETY, "helm", ["Coding", "SAFETY"], True),
        (SAFETY, "helm", ["Coding"], False),
        (SAFETY, "safety", [], False),
        (HELM, "helm", ["Coding"], True),
        (HELM, "HELM", [], False),
        (HELM, "mmlu", ["helm"], False),
    ],
)
def test_an_item_goes_to_those_who_follow_its_card_or_a_topic_of_it(
    follows: Follows, card_id: str, topics: list[str], expected: bool
) -> None:
    assert follows.matches(card_id, topics) is expected


@pytest.mark.parametrize(
    ("follows", "addressed_to", "expected"),
    [
        (EVERYTHING, [], True),
        (EVERYTHING, ["Coding"], True),
        (SAFETY, [], True),
        (SAFETY, ["Safety"], True),
        (SAFETY, ["Coding"], False),
        (HELM, [], False),
        (HELM, ["Safety"], False),
    ],
)
def test_a_letter_goes_by_topic_and_never_to_those_who_follow_only_cards(
    follows: Follows, addressed_to: list[str], expected: bool
) -> None:
    assert follows.gets_letter_to(addressed_to) is expected


def test_blank_names_beside_others_are_not_followed() -> None:
    assert Follows.of(topics=[" ", " safety "], cards=[""]) == SAFETY


@pytest.mark.parametrize("follows", [EVERYTHING, SAFETY, HELM, SAFETY | HELM])
def test_follows_are_read_back_as_they_were_stored(follows: Follows) -> None:
    assert Follows.load(follows.dump()) == follows
