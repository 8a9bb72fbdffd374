from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from notifier import ConfigError
from notifier.core.schedules import Schedule
from notifier.digests.review import auto_approval
from tests.support.databases import done_once
from tests.support.desk import Desk, add_editor
from tests.support.pack import ANN, EDITOR

FRIDAY = datetime(2026, 6, 5, 9, tzinfo=UTC)
WEEK = timedelta(days=7)


@pytest.fixture
@done_once
def auto(pack):
    pack.use_auto_mode(schedule="friday 09:00")
    pack.send()


def sent_at(pack, moment, to=ANN):
    pack.clock.now = moment
    return [mail for mail in pack.send() if mail.recipient == to]


@pytest.mark.parametrize(
    "text", ["monday, thursday 09:00", " Thursday and Mon 9:00", "mondays,thursdays at 09:00"]
)
def test_a_schedule_is_read_as_people_type_it(text):
    assert Schedule.parse(text) == Schedule(frozenset({0, 3}), time(9))


@pytest.mark.parametrize("text", ["", "friday", "09:00", "fryday 09:00", "friday 24:00", "friday 9pm"])
def test_any_other_schedule_is_refused_with_an_example(pack, text):
    with pytest.raises(ConfigError, match="friday 09:00"):
        pack.configure(digest={"schedule": text})


@pytest.mark.parametrize(
    ("at", "saturday", "expected"),
    [("02:30", "2026-03-07", "2026-03-08T07:30"), ("01:30", "2026-10-31", "2026-11-01T05:30")],
)
def test_a_night_on_which_the_clocks_change_has_one_slot(at, saturday, expected):
    schedule, zone = Schedule.parse(f"sunday {at}"), ZoneInfo("America/New_York")
    slot = schedule.next_slot(datetime.fromisoformat(f"{saturday}T12:00Z"), zone)
    assert (
        slot
        == datetime.fromisoformat(f"{expected}Z")
        == schedule.latest_slot(slot + timedelta(hours=3), zone)
    )
    assert schedule.next_slot(slot, zone) - slot > timedelta(days=6)


def test_auto_mode_sends_at_the_slot_and_an_empty_draft_uses_its_slot_up(auto):
    auto.change("a", "Solid")
    assert [len(sent_at(auto, FRIDAY + timedelta(seconds=offset))) for offset in (-1, 0, 1)] == [0, 1, 0]
    assert sent_at(auto, FRIDAY + WEEK) == []
    auto.change("b", "Solid")
    assert sent_at(auto, FRIDAY + WEEK + timedelta(hours=3)) == []
    assert len(sent_at(auto, FRIDAY + 2 * WEEK)) == 1


def test_after_downtime_one_digest_goes_with_what_no_scan_had_seen(auto):
    auto.put("a", "Solid")
    assert len(sent_at(auto, FRIDAY + 2 * WEEK + timedelta(days=1))) == 1
    auto.change("b", "Solid")
    assert sent_at(auto, auto.clock.now + timedelta(hours=5)) == []


def test_a_slot_waits_for_a_ledger_that_is_away(auto):
    auto.change("a", "Solid")
    auto.sql("alter table cards rename to away")
    assert sent_at(auto, FRIDAY) == []
    auto.sql("alter table away rename to cards")
    assert len(sent_at(auto, FRIDAY + timedelta(hours=1))) == 1


def test_a_clock_that_is_set_back_does_not_repeat_a_slot_and_one_that_ran_ahead_skips_none(auto):
    auto.change("a", "Solid")
    sent_at(auto, FRIDAY)
    auto.change("b", "Solid")
    assert sent_at(auto, FRIDAY - timedelta(hours=2)) + sent_at(auto, FRIDAY + timedelta(minutes=1)) == []
    assert len(sent_at(auto, FRIDAY + 52 * WEEK)) == 1
    sent_at(auto, FRIDAY + timedelta(days=1))
    auto.change("c", "Solid")
    assert len(sent_at(auto, FRIDAY + WEEK)) == 1


def test_another_schedule_starts_from_its_next_slot(auto):
    auto.change("a", "Solid")
    auto.clock.advance(days=2)
    auto.configure(digest={"schedule": "tuesday 09:00"})
    assert auto.send() + auto.send() == []


def test_auto_mode_adds_no_second_digest_to_a_slot_that_an_editor_has_filled(auto):
    auto.change("a", "Solid")
    auto.approve(at="next")
    auto.change("b", "Solid")
    assert [mail.subject for mail in sent_at(auto, FRIDAY)] == ["Card a is now Solid"]


@pytest.mark.parametrize("review", ["manual", "auto"])
def test_editors_are_reminded_once_ahead_of_each_slot_and_not_at_each_change(pack, review):
    pack.configure(digest={"schedule": "friday 09:00", "review": review})
    add_editor(pack)
    pack.write(intro="An essay")
    reminded = []
    for step in range(1, 15):
        pack.change("a", f"S{step}")
        moment = pack.clock.now + timedelta(hours=20)
        reminded += [moment for mail in sent_at(pack, moment, EDITOR) if "is due on" in mail.text]
    assert [moment.strftime("%a %d") for moment in reminded] == ["Thu 04", "Thu 11"]


def test_the_main_button_approves_for_the_next_free_slot_and_another_sends_now(pack):
    pack.configure(digest={"schedule": "friday 09:00"})
    desk = Desk(pack)
    for card_id, label, action in (
        ("a", "5 Jun", "approve"),
        ("b", "12 Jun", "approve"),
        ("c", "19", "approve-now"),
    ):
        pack.change(card_id, "Solid")
        assert f"Approve for Friday {label}" in desk.get("/draft").text
        desk.press(action)
    soon = pack.clock.now + timedelta(minutes=1)
    assert [pack.digest(number).due_at for number in (1, 2, 3)] == [FRIDAY, FRIDAY + WEEK, soon]


def test_a_page_whose_slot_has_passed_approves_nothing(pack):
    pack.configure(digest={"schedule": "friday 09:00"})
    pack.change("a", "Solid")
    desk = Desk(pack)
    page = desk.get("/draft")
    pack.clock.now = FRIDAY + timedelta(hours=1)
    assert "is in the past" in desk.press_on(page, "approve").text


def test_a_slot_whose_digest_was_sent_back_is_filled_again(auto):
    auto.change("a", "Solid")
    auto.change("b", "Solid")
    auto.clock.now = FRIDAY
    assert auto.do(lambda tx: auto_approval.review(tx, scanned=True))
    auto.put("b", draft="true")
    mails = auto.send() + sent_at(auto, FRIDAY + timedelta(minutes=1))
    assert [mail.subject for mail in mails] == ["Card a is now Solid"]


def test_auto_mode_fills_no_slot_without_a_fresh_scan(auto):
    auto.change("a", "Solid")
    auto.clock.now = FRIDAY
    assert auto.do(auto_approval.review) is None
    assert len(auto.send()) == 1


def test_auto_mode_leaves_a_draft_for_which_a_review_was_asked(auto):
    auto.change("a", "Solid")
    auto.newsletter.drafts.request_review("Is it fair?")
    assert sent_at(auto, FRIDAY) == []
    assert "asked for a review" in auto.problems()["auto"]


def test_a_schedule_that_was_taken_out_and_put_back_owes_no_slot(auto):
    auto.configure(digest={"schedule": None})
    sent_at(auto, FRIDAY + timedelta(days=1))
    auto.configure(digest={"schedule": "friday 09:00"})
    auto.change("a", "Solid")
    assert auto.send() + auto.send() == []
