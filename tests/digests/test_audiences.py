"""Who gets a digest, which of its items, and whose mail waits while a card is in doubt."""

from datetime import UTC, datetime

import pytest

from notifier.core.card_facts import News
from notifier.core.follows import EVERYTHING, Follows
from notifier.digests.content.editions import Edition
from notifier.digests.fanout import Audience
from notifier.mail import briefs

VISION = Follows.of(topics=["Vision"])
SPEECH = Follows.of(topics=["Speech"])
CARD_A = Follows.of(cards=["a"])
CARD_Z = Follows.of(cards=["z"])


def brief(card_id, topic):
    news = News(card_id=card_id, kind="created", title=card_id, changes=(), topics=(topic,))
    return briefs.of(news, make=None, source=None)


A = brief("a", "Audio")
B = brief("b", "Vision")


def edition(**fields):
    date = datetime(2026, 1, 1, tzinfo=UTC)
    return Edition(id=1, number=1, date=date, subject="News", briefs=[A, B], size=2, **fields)


@pytest.mark.parametrize(
    ("follows", "cards"),
    [
        (EVERYTHING, ["a", "b"]),
        (VISION, ["b"]),
        (CARD_A, ["a"]),
        (VISION | CARD_A, ["a", "b"]),
        (SPEECH, []),
        (CARD_Z, []),
    ],
)
def test_news_goes_only_to_those_who_follow_its_card_or_topic(follows, cards):
    audience = Audience(digest_id=1, cards={"a", "b"}, topics={"audio", "vision"}, letter=False)
    assert audience.includes(follows) is bool(cards)
    assert [one.card_id for one in edition().briefs_for(follows)] == cards


@pytest.mark.parametrize(
    ("addressed_to", "follows", "gets_it"),
    [
        ([], EVERYTHING, True),
        ([], SPEECH, True),
        ([], CARD_A, False),
        (["Vision"], EVERYTHING, True),
        (["Vision"], VISION, True),
        (["Vision"], SPEECH, False),
        (["Vision"], CARD_A, False),
    ],
)
def test_a_letter_goes_whole_or_not_at_all_whatever_it_features(addressed_to, follows, gets_it):
    audience = Audience(digest_id=1, cards={"a", "b"}, topics=set(addressed_to), letter=True)
    letter = edition(letter=True, topics=addressed_to)
    assert audience.includes(follows) is gets_it
    assert list(letter.briefs_for(follows)) == ([A, B] if gets_it else [])


@pytest.mark.parametrize(
    ("state", "follows", "waits"),
    [
        ({}, EVERYTHING, False),
        ({"in_doubt": [A]}, EVERYTHING, True),
        ({"in_doubt": [A]}, CARD_A, True),
        ({"in_doubt": [A]}, VISION, False),
        ({"letter": True}, VISION, False),
        ({"letter": True, "in_doubt": [A]}, VISION, True),
        ({"text_waits": True}, VISION, True),
    ],
)
def test_mail_waits_only_if_it_would_hold_what_is_in_doubt(state, follows, waits):
    assert edition(**state).waits_for(follows) is waits
