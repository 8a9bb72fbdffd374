"""What Team says about an invitation, and what an invitation outlasts."""

import pytest

from notifier.core.relay.failure_diagnosis import Report
from notifier.core.states import Feedback, ProblemKind
from notifier.editors import accounts
from notifier.store import problems
from notifier.store.state_keys import RESTORE_HOLD
from notifier.subscribers import suppression
from tests.support.desk import Fields
from tests.support.pack import ANN, EDITOR

NEW = "new@example.org"


def is_admin(pack, email=NEW):
    return pack.get(accounts.require, email).admin


def test_inviting_an_admin_again_by_command_keeps_the_role(pack):
    pack.cli("editors", "invite", NEW, "--admin")
    assert "as an admin" in pack.cli("editors", "invite", NEW).out
    assert is_admin(pack)
    assert "an admin" in pack.relay.to(NEW)[-1].text


def test_adding_an_invited_admin_keeps_the_role(pack):
    pack.cli("editors", "invite", NEW, "--admin")
    refused = pack.cli("editors", "add", NEW, "--password-stdin", stdin="correct horse", code=1)
    assert "notifier editors password" in refused.err
    pack.cli("editors", "password", NEW, "--password-stdin", stdin="correct horse")
    assert is_admin(pack)


def test_inviting_an_admin_again_on_the_desk_keeps_the_role_and_says_so(pack, desk):
    desk.post("/team/invite", email=NEW, role="admin")
    assert "They stay an admin" in desk.post("/team/invite", email=NEW, role="editor").text
    assert is_admin(pack)


def test_inviting_again_from_an_old_page_does_not_give_back_admin_rights(pack, desk):
    old_page = desk.post("/team/invite", email=NEW, role="admin").text
    desk.post("/team/role", email=NEW, role="editor")
    [form] = [one for one in old_page.split("<form") if "Invite again" in one]
    assert 'name="role"' not in form
    desk.post("/team/invite", Fields(f"<form{form}").values)
    assert not is_admin(pack)


def test_inviting_an_editor_again_as_an_admin_is_a_change_of_role(pack, desk):
    pack.cli("editors", "invite", NEW)
    pack.cli("editors", "invite", NEW, "--admin")
    assert is_admin(pack)
    assert "Role changed" in desk.get("/audit").text


def test_team_shows_an_invitation_waiting_then_sent_then_expired(pack, desk):
    assert "invitation waiting" in desk.post("/team/invite", email=NEW).text
    pack.send()
    assert "invitation sent" in desk.get("/team").text
    pack.clock.advance(days=2)
    assert "invitation expired" in desk.get("/team").text


@pytest.mark.parametrize("reply", ["550 5.1.1 No such user here", "451 4.3.0 Try again later"])
def test_team_shows_a_refused_invitation_with_the_relays_reason(pack, desk, reply):
    pack.relay.on_rcpt = lambda address: reply if address == NEW else None
    desk.post("/team/invite", email=NEW)
    pack.send()
    page = desk.get("/team?done=invite").text
    assert "invitation refused" in page
    assert reply in page
    assert "on its way" not in page


def test_only_the_latest_invitations_mail_counts(pack, desk):
    pack.relay.on_rcpt = lambda address: "550 5.1.1 No such user here"
    desk.post("/team/invite", email=NEW)
    pack.send()
    pack.relay.on_rcpt = lambda address: None
    pack.clock.advance(minutes=1)
    desk.post("/team/invite", email=NEW)
    pack.send()
    assert "invitation sent" in desk.get("/team").text


def test_team_shows_an_invitation_held_while_the_relay_refuses_our_mail(pack, desk):
    pack.configure(smtp={"username": "us", "password": "wrong", "security": "starttls"})
    desk.post("/team/invite", email=NEW)
    pack.send()
    page = desk.get("/team").text
    assert "invitation held" in page
    assert "The relay failed" in page


def test_team_shows_an_invitation_held_after_a_restore(pack, desk):
    pack.do(lambda tx: tx.set_state(RESTORE_HOLD, tx.now))
    desk.post("/team/invite", email=NEW)
    assert pack.send() == []
    assert "invitation held" in desk.get("/team").text


def test_team_shows_an_invitation_that_bounced_after_the_relay_took_it(pack, desk):
    desk.post("/team/invite", email=NEW)
    pack.send()
    report = Report(Feedback.DEAD, NEW, "5.1.1", "No such mailbox")
    pack.do(suppression.record, report, pack.key(NEW), None, "mail", "a report")
    page = desk.get("/team").text
    assert "invitation bounced" in page
    assert "No such mailbox" in page


def test_the_command_line_lists_the_state_of_an_invitation(pack):
    pack.relay.on_rcpt = lambda address: "451 4.3.0 Try again later"
    pack.cli("editors", "invite", NEW, code=1)
    assert "451 4.3.0 Try again later" in pack.cli("editors", "list").out
    [listed] = pack.cli("editors", "list", "--json").json()
    assert listed["invitation"]["state"] == "refused"


def test_erasing_a_reader_leaves_the_invitation_to_that_address(pack, desk):
    pack.queue()
    desk.post("/team/invite", email=ANN)
    pack.newsletter.subscribers.erase(ANN)
    [mail] = [one for one in pack.send() if one.recipient == ANN]
    assert "/desk/password/" in mail.text
    assert "invitation sent" in desk.get("/team").text


def test_erasing_a_reader_leaves_an_alert_to_that_editor(pack, desk):
    pack.subscribe(EDITOR)
    pack.do(problems.report, ProblemKind.LEDGER, "It is away.")
    pack.run_jobs()
    pack.newsletter.subscribers.erase(EDITOR)
    assert [mail.recipient for mail in pack.send()] == [EDITOR]


def test_a_signup_that_expires_leaves_what_team_knows_of_the_invitation(pack, desk):
    pack.sign_up(NEW)
    pack.clock.advance(days=6, hours=12)
    desk.post("/team/invite", email=NEW)
    pack.send()
    pack.clock.advance(days=1)
    pack.send()
    assert "invitation sent" in desk.get("/team").text


def test_erasing_a_former_editor_leaves_their_address_in_no_mail(pack, desk):
    desk.post("/team/invite", email=ANN)
    pack.send()
    desk.post("/team/remove", email=ANN)
    pack.newsletter.subscribers.erase(ANN)
    assert ANN not in repr(pack.dump()["deliveries"])
