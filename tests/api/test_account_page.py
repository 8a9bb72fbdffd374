"""What a site's own account page does for a reader, through the API."""

import pytest

from tests.support.pack import ANN, BOB


@pytest.fixture
def call(pack):
    secret = pack.newsletter.tokens.add("account page", ["subscribers"])

    def call(method, route, **body):
        headers = {"authorization": f"Bearer {secret}"}
        return pack.web.request(method, f"/api/v1{route}", json=body or None, headers=headers)

    return call


def choices(answer):
    return [answer.raise_for_status().json()[key] for key in ("topics", "cards", "cadence")]


def test_it_offers_the_topics_of_listed_cards_alone(pack, call):
    pack.change("d", "Solid", topic="Unannounced")
    assert call("GET", "/topics").json() == ["Safety", "Tools"]


def test_a_change_keeps_what_it_leaves_out_and_decides_the_next_mail(pack, call):
    assert choices(call("PATCH", "/subscribers/1", topics=["Tools"], cadence="weekly")) == [
        ["tools"],
        [],
        "weekly",
    ]
    assert choices(call("PATCH", "/subscribers/1", cards=["x"])) == [["tools"], ["x"], "weekly"]
    call("PATCH", "/subscribers/1", cadence="each")
    assert choices(call("POST", "/subscribers/lookup", email=ANN)) == [["tools"], ["x"], "each"]
    assert [len(pack.announce(card_id)) for card_id in "ab"] == [0, 1]


def test_dropping_the_last_follow_does_not_bring_all_mail(call):
    call("PATCH", "/subscribers/1", topics=["Tools"])
    assert call("PATCH", "/subscribers/1", topics=[]).status_code == 422
    assert call("PATCH", "/subscribers/1", topics=["Tools"], everything=True).status_code == 422
    assert choices(call("GET", "/subscribers/1")) == [["tools"], [], "each"]
    assert choices(call("PATCH", "/subscribers/1", everything=True)) == [[], [], "each"]


def test_a_pause_skips_only_what_is_released_during_it(pack, call):
    assert call("POST", "/subscribers/1/pause", days=0).status_code == 422
    assert call("POST", "/subscribers/1/pause", days=30).json()["paused_until"] == "2026-07-01T09:00:00Z"
    assert pack.announce("a") == []
    assert call("POST", "/subscribers/1/resume").json()["paused_until"] is None
    assert [mail.subject for mail in pack.announce("b")] == ["Card b is now Solid"]


def test_nothing_subscribes_someone_who_has_left_or_not_confirmed(pack, call):
    pack.web.post(pack.link("unsubscribe", ANN))
    pack.sign_up(BOB)
    for number, status in ((1, 409), (2, 404)):
        answers = [
            call("PATCH", f"/subscribers/{number}", everything=True),
            call("POST", f"/subscribers/{number}/pause", days=1),
            call("POST", f"/subscribers/{number}/resume"),
        ]
        assert [answer.status_code for answer in answers] == [status] * 3
    assert call("PATCH", "/subscribers/1", status="active").status_code == 422
    pack.clock.advance(days=2)
    assert (pack.announce("a"), pack.readers()) == ([], [])


def test_a_token_that_may_only_request_signups_changes_nobody(pack):
    headers = {"authorization": f"Bearer {pack.newsletter.tokens.add('form', ['signup'])}"}
    assert (
        pack.web.patch("/api/v1/subscribers/1", json={"cadence": "daily"}, headers=headers).status_code == 403
    )
