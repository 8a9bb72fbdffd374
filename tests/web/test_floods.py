"""A flood of requests costs honest readers one more click at most, and the mail that it causes is bounded."""

import pytest

from tests.support.desk import Fields, add_editor, visitor
from tests.support.pack import ANN, BOB, CAT, EDITOR

PER_HOUR = 20


@pytest.fixture
def small(pack):
    pack.configure(signup={"per_hour": PER_HOUR})
    add_editor(pack)
    return pack


def flood(pack, emails, route="/subscribe"):
    """Each request comes from another client. Returns their statuses."""
    return [
        visitor(pack, f"198.51.100.{n}").post(route, data={"email": one}).status_code
        for n, one in enumerate(emails)
    ]


def strangers(count, name="stranger"):
    return [f"{name}{number}@example.net" for number in range(count)]


def in_two_steps(web, route, **fields):
    first = web.post(route, data=fields)
    return web.post(route, data=Fields(first.text).values) if "One more step" in first.text else first


def recipients(pack):
    return [mail.recipient for mail in pack.send()]


@pytest.mark.parametrize(("route", "emails"), [("/subscribe", [CAT] * 30), ("/manage", strangers(30))])
def test_requests_that_cause_no_mail_leave_the_allowance_and_the_editors_are_told_once(small, route, emails):
    assert set(flood(small, emails, route)) == {200}
    web = visitor(small)
    assert web.post("/subscribe", json={"email": BOB}).status_code == 202
    assert web.post("/manage", data={"email": ANN}).status_code == 200
    assert sorted(set(recipients(small)) - {CAT}) == [ANN, BOB, EDITOR]
    assert ("signup.per_hour" in small.problems()["flood"], recipients(small)) == (True, [])
    small.clock.advance(minutes=62)
    small.send()
    assert small.problems() == {}


def test_refused_requests_count_as_a_flood_too(small):
    small.configure(signup={"per_client_hour": 2})
    for _ in range(PER_HOUR):
        small.web.post("/subscribe", data={"email": CAT})
    assert "flood" in small.problems()


def test_under_pressure_forms_take_a_second_step_and_programs_are_refused(small):
    assert flood(small, strangers(25)) == [200] * PER_HOUR + [429] * 5
    small.send()
    web, token = visitor(small), small.newsletter.tokens.add("site", ["signup"])
    assert web.post("/subscribe", json={"email": BOB}).status_code == 429
    assert (
        web.post(
            "/api/v1/subscribers", json={"email": BOB}, headers={"authorization": f"Bearer {token}"}
        ).status_code
        == 429
    )
    step = web.post("/subscribe", data={"email": BOB})
    assert (step.status_code, "inbox" in step.text, "<script" in step.text, recipients(small)) == (
        429,
        False,
        False,
        [],
    )
    done = in_two_steps(web, "/subscribe", email=f" {BOB}\n", topic=["Safety", "Tools"], cadence="weekly")
    assert ("Check your inbox" in done.text, dict(web.cookies)) == (True, {})
    web.post(small.send()[0].link("confirm"))
    assert (small.subscriber(BOB).follows.topics, small.subscriber(BOB).cadence) == (
        {"safety", "tools"},
        "weekly",
    )
    assert in_two_steps(web, "/manage", email=ANN).text == in_two_steps(web, "/manage", email=CAT).text
    web.post(small.link("manage", ANN), data={"action": "copy"})
    assert recipients(small) == [ANN, ANN]


def test_a_ticket_is_for_one_address_and_expires(small):
    flood(small, strangers(PER_HOUR))
    web = visitor(small)
    form = Fields(web.post("/subscribe", data={"email": BOB}).text).values
    assert web.post("/subscribe", data={**form, "email": CAT}).status_code == 429
    assert web.post("/subscribe", json=form).status_code == 429
    small.clock.advance(minutes=62)
    flood(small, strangers(PER_HOUR, "later"))
    assert "One more step" in web.post("/subscribe", data=form).text
    assert {BOB, CAT}.isdisjoint(recipients(small))


def test_robots_that_take_the_second_step_are_bounded_too_and_one_cannot_empty_it(small):
    flood(small, strangers(PER_HOUR))
    robot = visitor(small)
    assert [in_two_steps(robot, "/subscribe", email=one).status_code for one in strangers(5, "a")] == [
        200
    ] * 3 + [429] * 2
    answers = [
        in_two_steps(visitor(small, f"203.0.113.{n}"), "/subscribe", email=one)
        for n, one in enumerate(strangers(9, "b"))
    ]
    assert [answer.status_code for answer in answers] == [200] * 7 + [429] * 2
    assert len(set(recipients(small)) - {EDITOR}) == PER_HOUR + 10


def test_what_is_left_of_a_clients_second_steps_shows_no_subscriber(small):
    flood(small, strangers(PER_HOUR))
    for number, email in enumerate((ANN, CAT)):
        web = visitor(small, f"203.0.113.{number}")
        answers = [in_two_steps(web, "/manage", email=one).status_code for one in (email, *strangers(3))]
        assert answers == [200, 200, 200, 429]


def test_the_second_step_of_an_embedded_form_ends_on_our_page(small):
    small.configure(signup={"allowed_origins": ["https://example.net"]})
    flood(small, strangers(PER_HOUR))
    done = in_two_steps(visitor(small), "/subscribe", email=BOB, redirect="https://example.net/thanks")
    assert (done.history, "Check your inbox" in done.text) == ([], True)
