"""The table of transitions is what the desk, the command line and the API offer and accept."""

import re

import pytest

from notifier.core.states import DigestState
from notifier.digests.lifecycle import EDITORS_TRANSITIONS, TRANSITIONS, Action
from tests.support.pack import BOB

WAYS = {
    "approved": (
        lambda pack: (pack.change("a", "Solid"), pack.approve()),
        ["send-now", "take-back", "cancel"],
    ),
    "returned": (
        lambda pack: (pack.change("a", "Solid"), pack.newsletter.digests.act("take-back", pack.approve())),
        [],
    ),
    "sending": (lambda pack: pack.queue(), ["pause", "cancel"]),
    "paused": (lambda pack: pack.newsletter.digests.act("pause", pack.queue()), ["resume", "cancel"]),
    "awaiting-roundups": (
        lambda pack: (pack.subscribe(BOB, cadence="weekly"), pack.announce()),
        ["pause", "cancel"],
    ),
    "discarded": (lambda pack: pack.newsletter.drafts.discard(1), ["restore"]),
    "sent": (lambda pack: pack.announce(), []),
    "cancelled": (lambda pack: pack.newsletter.digests.act("cancel", pack.queue()), []),
}


@pytest.fixture
def bearer(pack):
    return {"authorization": f"Bearer {pack.newsletter.tokens.add('t', ['digests', 'approve'])}"}


def test_every_state_is_reached_and_only_one_is_final():
    assert {state for moves in TRANSITIONS.values() for state in moves.values()} == {*WAYS, "draft"}
    left = {state for moves in TRANSITIONS.values() for state in moves}
    assert set(DigestState) - left == {DigestState.CANCELLED}


@pytest.mark.parametrize("state", WAYS)
def test_all_three_front_ends_offer_the_same_actions_and_refuse_the_others(pack, desk, bearer, state):
    reach, offered = WAYS[state]
    reach(pack)
    assert pack.digest(1).state == state
    assert pack.cli("digest", "show", 1, "--json").json()["actions"] == offered
    assert pack.web.get("/api/v1/digests/1", headers=bearer).json()["actions"] == offered
    buttons = re.findall(r'name="action" value="([\w-]+)"', desk.get("/digests/1").text)
    # Before release, "cancel" is another name for taking back, and the desk has one button for both.
    assert buttons == (offered[1::-1] if state == "approved" else offered)
    for action in (Action.TAKE_BACK, Action.PAUSE, Action.RESUME, Action.CANCEL, Action.RETRY):
        if state not in EDITORS_TRANSITIONS[action]:
            assert "does not apply" in pack.cli("digest", action, 1, code=1).err
            assert pack.web.post(f"/api/v1/digests/1/{action}", headers=bearer).status_code == 409
            assert desk.post("/digests/1", action=action).status_code == 409
    assert pack.digest(1).state == state


def test_the_api_steers_a_digest_but_cannot_do_the_schedulers_part(pack, bearer):
    pack.change("a", "Solid")
    pack.approve(at=pack.clock.now.replace(day=20))
    assert pack.web.post("/api/v1/digests/1/release", headers=bearer).status_code == 422
    pack.web.post("/api/v1/digests/1/send-now", headers=bearer)
    pack.run_jobs()
    assert pack.web.post("/api/v1/digests/1/pause", headers=bearer).json()["state"] == "paused"


def test_a_command_without_an_id_means_the_one_that_is_sending(pack):
    pack.subscribe(BOB, cadence="weekly")
    pack.announce("a")
    pack.queue("b")
    assert "Paused digest 2" in pack.cli("digest", "pause").out
    assert "Queued 0 failed mails" in pack.cli("digest", "retry", 2).out


def test_cancelling_a_digest_that_shows_as_sent_takes_its_id(pack):
    pack.subscribe(BOB, cadence="weekly")
    pack.announce("a")
    assert "Name one" in pack.cli("digest", "cancel", code=1).err
    assert "released already" in pack.cli("digest", "send-now", 1).out
    assert pack.digest(1).state is DigestState.AWAITING_ROUNDUPS
