import re

import pytest

from tests.support.databases import done_once
from tests.support.desk import add_editor
from tests.support.pack import ANN, BOB, EDITOR
from tests.support.samples import sample


def ask(pack, size):
    pack.import_list("\n".join(f"old{number:03}@example.org" for number in range(size)), "reconfirm")


def test_the_seven_days_start_when_the_mail_leaves(pack):
    ask(pack, 2)
    pack.clock.advance(days=20)
    early, late = pack.send()
    pack.clock.advance(days=6)
    pack.web.post(early.link("confirm"))
    pack.clock.advance(days=1, seconds=1)
    assert pack.web.post(late.link("confirm")).status_code == 404
    assert pack.statuses()[early.recipient] == "active"


STALE_LIST = sample(usual=100, thorough=200)


def refuse_half(address):
    return "550 5.1.1 Unknown" if address[5] in "02468" else None


@done_once
def ask_a_stale_list(pack):
    add_editor(pack)
    pack.configure(bounces={"pause_after": STALE_LIST // 10})
    ask(pack, STALE_LIST)
    pack.relay.on_rcpt = refuse_half
    pack.send()


@pytest.fixture
def paused(pack):
    """Half of the list is dead."""
    ask_a_stale_list(pack)
    pack.relay.on_rcpt = refuse_half
    return pack


def test_requests_to_a_stale_list_pause_themselves_while_other_mail_goes(paused):
    assert len(set(paused.relay.tried)) < STALE_LIST * sample(usual=1, thorough=0.5)
    assert "bounced" in paused.problems()["requests-paused"]
    assert "paused" in paused.relay.to(EDITOR)[0].subject
    paused.web.post(paused.sign_up(BOB))
    assert sorted(mail.recipient for mail in paused.announce() if mail.recipient != EDITOR) == [ANN, BOB]


def test_resumed_requests_are_judged_afresh(paused):
    paused.relay.on_rcpt = lambda address: None
    assert "paused" in paused.cli("subscribers", "requests").out
    paused.cli("subscribers", "requests", "resume")
    paused.send()
    asked = [address for address in paused.relay.tried if address.startswith("old")]
    assert (len(set(asked)), paused.problems()) == (STALE_LIST, {})
    assert "No request" in paused.cli("subscribers", "requests").out


def test_cancelled_requests_are_never_sent_and_their_addresses_are_forgotten(paused, desk):
    assert "Cancel the rest" in desk.get("/subscribers").text
    for _ in range(2):
        assert "Requests to reconfirm" not in desk.post("/subscribers/requests", action="cancel").text
    assert (paused.send(), paused.problems()) == ([], {})
    stored = set(re.findall(r"old\d+@example.org", repr(paused.dump())))
    assert stored < set(paused.relay.tried)
