from datetime import UTC, datetime

import pytest

from tests.support.pack import ANN, BOB, CAT
from tests.support.samples import first_of, sample


def subjects(pack, email):
    return [mail.subject for mail in pack.relay.to(email)]


def choose(pack, email, **fields):
    assert pack.web.post(pack.link("manage", email), data=fields).status_code == 303


def test_following_a_card_and_its_topic_gives_the_card_once(pack):
    pack.subscribe(BOB, topics="safety", cards="a")
    pack.announce("a")
    [mail] = pack.relay.to(BOB)
    assert mail.text.count("Promising → Solid") == 1


def test_no_matching_item_is_no_mail(pack):
    pack.subscribe(BOB, cards="b")
    assert [mail.recipient for mail in pack.announce("a")] == [ANN]
    assert BOB not in pack.states()


def test_the_editors_subject_goes_only_to_those_who_get_every_item(pack):
    pack.subscribe(BOB, topics="Safety")
    pack.subscribe(CAT, topics="Safety|Tools")
    pack.change("a", "Solid")
    pack.write(subject="Both at once")
    pack.announce("b")
    assert [subjects(pack, email) for email in (ANN, BOB, CAT)] == [
        ["Both at once"],
        ["Card a is now Solid"],
        ["Both at once"],
    ]


def test_a_letter_goes_to_all_but_those_who_follow_only_cards(pack):
    pack.subscribe(BOB, cards="a")
    pack.subscribe(CAT, topics="Tools", cadence="daily")
    pack.write(subject="A letter", intro="Dear readers")
    pack.approve()
    assert [mail.recipient for mail in pack.send()] == [ANN]
    pack.clock.advance(days=1)
    assert [(mail.recipient, mail.subject) for mail in pack.send()] == [(CAT, "A letter")]


def test_a_roundup_has_one_entry_per_card_with_every_step(pack):
    pack.subscribe(BOB, cadence="weekly")
    pack.announce("a", "Shaky", reason="First")
    pack.announce("a", "Solid", reason="Second")
    pack.announce("new", "Shaky")
    pack.announce("new", "Solid")
    pack.clock.advance(days=7)
    [mail] = pack.send()
    assert mail.subject == "Weekly roundup: New: Card new, and 1 more"
    assert mail.text.count("Card a\n") == 1
    assert all(text in mail.text for text in ("Promising → Shaky → Solid", "First", "Second"))


def test_after_downtime_a_reader_gets_one_roundup(pack):
    pack.subscribe(BOB, cadence="daily")
    pack.announce("a")
    pack.announce("b")
    pack.clock.advance(days=9)
    assert len(pack.send() + pack.send()) == 1


def test_a_weekly_reader_who_switches_to_each_gets_the_weeks_items_once(pack):
    pack.subscribe(BOB, cadence="weekly")
    pack.announce("a")
    pack.announce("b")
    choose(pack, BOB, cadence="each")
    pack.announce("c")
    pack.clock.advance(days=14)
    pack.send()
    assert subjects(pack, BOB) == ["Roundup: Card a is now Solid, and 1 more", "Card c is now Solid"]


def test_signing_up_again_in_mid_week_loses_and_repeats_nothing(pack):
    pack.subscribe(BOB, cadence="weekly")
    pack.announce("a")
    pack.web.post(pack.sign_up(BOB))
    pack.clock.advance(days=7)
    pack.send()
    assert subjects(pack, BOB)[1:] == ["Card a is now Solid"]


def test_a_backlog_waits_for_the_new_cadences_next_slot(pack):
    pack.subscribe(BOB, cadence="weekly")
    pack.announce("a")
    pack.clock.advance(days=2)
    choose(pack, BOB, cadence="daily")
    assert pack.send() == []
    pack.clock.advance(days=1)
    assert len(pack.send()) == 1


def test_news_from_a_pause_is_skipped_and_news_after_it_is_not(pack):
    choose(pack, ANN, action="pause", days="7")
    pack.announce("a")
    pack.change("b", "Solid")
    pack.clock.advance(days=8)
    pack.approve()
    pack.send()
    assert subjects(pack, ANN) == ["Card b is now Solid"]


def test_roundups_wait_for_a_paused_digest_and_leave_out_a_cancelled_one(pack):
    pack.subscribe(BOB, cadence="daily")
    pack.announce("a")
    paused = pack.queue("b")
    pack.newsletter.digests.act("pause", paused)
    pack.clock.advance(days=1)
    assert pack.send() == []
    pack.newsletter.digests.act("cancel", paused)
    assert [mail.subject for mail in pack.send()] == ["Card a is now Solid"]


def roundup_times(pack, cadence, start, hours, minutes=30):
    """With news at every step, when does the reader's mail get queued?"""
    pack.clock.now = start
    pack.subscribe(BOB, cadence=cadence)
    for step in range(hours * 60 // minutes):
        pack.queue("a", f"Step {step}")
        pack.clock.advance(minutes=minutes)
    return [f"{row.queued_at:%a %d %H:%M}" for row in pack.deliveries() if row.recipient == BOB]


@pytest.mark.parametrize(
    ("hour", "start", "expected"),
    first_of(
        [
            ("01:30", datetime(2026, 11, 1, 4, 30, tzinfo=UTC), ["Sun 01 05:30", "Mon 02 06:30"]),
            ("02:30", datetime(2026, 3, 8, 4, 30, tzinfo=UTC), ["Sun 08 07:30", "Mon 09 06:30"]),
        ]
    ),
)
@pytest.mark.slow
def test_one_roundup_a_day_when_new_yorks_clocks_change(pack, hour, start, expected):
    pack.configure(newsletter={"timezone": "America/New_York"}, roundup={"hour": hour})
    minutes = sample(usual=60, thorough=30)
    assert roundup_times(pack, "daily", start, hours=28, minutes=minutes) == expected


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (datetime(2027, 1, 13, 8, tzinfo=UTC), "Wed 13 11:00"),
        (datetime(2026, 7, 15, 8, tzinfo=UTC), "Wed 15 10:00"),
    ],
)
@pytest.mark.slow
def test_weekly_at_noon_in_berlin(pack, start, expected):
    pack.configure(newsletter={"timezone": "Europe/Berlin"}, roundup={"hour": 12, "weekday": "Wednesday"})
    assert roundup_times(pack, "weekly", start, hours=sample(usual=6, thorough=30), minutes=60) == [expected]


def test_a_sent_digest_can_still_be_kept_from_roundups(pack):
    pack.subscribe(BOB, cadence="weekly")
    pack.announce("a")
    pack.newsletter.digests.act("cancel", 1)
    pack.clock.advance(days=7)
    assert pack.send() == []
