"""Invitations, roles, and passwords that editors change or reset themselves."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from notifier.core.states import ProblemKind
from notifier.store import problems
from tests.support.desk import Desk, Fields, submit, visitor
from tests.support.pack import EDITOR

NEW, PASSWORD, OTHER = "new@example.org", "correct horse", "battery staple"


@pytest.fixture
def account(pack):
    pack.cli("editors", "add", EDITOR, "--admin", "--password-stdin", stdin=PASSWORD)


def link_in(mail):
    [link] = re.findall(r"https://\S+/desk/password/\S+", mail.text)
    assert link in mail.html
    return link


def reset_link(pack):
    submit(visitor(pack), "/desk/forgot", email=EDITOR)
    [mail] = pack.send()
    return link_in(mail)


def sign_in(pack, password, email=EDITOR, client="192.0.2.1"):
    return submit(visitor(pack, client), "/desk/sign-in", email=email, password=password)


def roles(pack):
    return {one.email: one.admin for one in pack.newsletter.editors.all()}


def test_an_invitation_is_opened_freely_and_used_once(pack, desk):
    assert "They are invited" in desk.post("/team/invite", email=" New@Example.org ", role="editor").text
    [mail] = pack.send()
    link, web, before = link_in(mail), visitor(pack), pack.dump()
    assert (mail.recipient, link.rpartition("/")[2] in repr(before)) == (NEW, False)
    assert (web.get(link).status_code, web.head(link).status_code, pack.dump()) == (200, 200, before)
    assert sign_in(pack, "", NEW).status_code == 422
    assert "too short" in submit(web, link, password="short").text
    form = Fields(web.get(link).text).values
    assert web.post(link, data={**form, "password": PASSWORD}).url.path == "/desk/"
    assert web.get("/desk/team").status_code == 403
    assert submit(visitor(pack), link, password=OTHER).status_code == 404
    assert (sign_in(pack, OTHER, NEW).status_code, sign_in(pack, PASSWORD, NEW).status_code) == (422, 200)
    assert "an editor already" in desk.post("/team/invite", email=NEW, role="admin").text
    assert roles(pack) == {EDITOR: True, NEW: False}


@pytest.mark.parametrize(
    "end",
    [
        lambda pack, desk: pack.clock.advance(days=2),
        lambda pack, desk: desk.post("/team/remove", email=NEW),
        lambda pack, desk: desk.post("/team/invite", email=NEW),
    ],
)
def test_an_invitation_ends(pack, desk, end):
    desk.post("/team/invite", email=NEW)
    link = link_in(pack.send()[0])
    end(pack, desk)
    assert submit(visitor(pack), link, password=PASSWORD).status_code == 404


def test_someone_who_has_not_accepted_gets_no_other_mail_and_a_withdrawn_invitation_does_not_go(pack, desk):
    desk.post("/team/invite", email="typo@example.org")
    desk.post("/team/remove", email="typo@example.org")
    statuses = [desk.post("/team/invite", email=NEW).status_code for _ in range(6)]
    assert (statuses, [mail.recipient for mail in pack.send()]) == ([200] * 5 + [429], [NEW])
    pack.do(problems.report, ProblemKind.LEDGER, "It names a hidden card.")
    submit(visitor(pack), "/desk/forgot", email=NEW)
    assert [mail.recipient for mail in pack.send()] == [EDITOR]


def test_a_test_send_does_not_go_to_someone_who_was_only_invited(pack):
    pack.cli("editors", "invite", NEW)
    pack.change("a", "Solid")
    assert "not clear" in pack.cli("digest", "test", code=2).err


def test_the_command_line_invites_at_once(pack):
    assert NEW in pack.cli("editors", "invite", NEW, "--admin").out
    assert "an admin" in pack.relay.to(NEW)[0].text
    assert "admin, invited" in pack.cli("editors", "list").out
    assert "No admin is left" in pack.cli("editors", "remove", NEW).err


def test_the_last_admin_stays_and_an_open_invitation_is_no_admin(pack, desk):
    desk.post("/team/invite", email=NEW, role="admin")
    for route in ("/team/remove", "/team/role"):
        refused = desk.post(route, email=EDITOR, role="editor")
        assert (refused.status_code, "the last admin" in refused.text) == (409, True)
    other = Desk(pack, "other@example.org", admin=False)
    desk.post("/team/role", email="other@example.org", role="admin")
    assert other.get("/team").status_code == 200
    assert desk.post("/team/role", email=EDITOR, role="editor").url.path == "/desk/"
    assert desk.get("/team").status_code == 403
    other.post("/team/remove", email=EDITOR)
    assert desk.get("/draft").url.path == "/desk/sign-in"
    assert other.post("/team/remove", email=EDITOR).status_code == 404


def test_two_admins_who_remove_each_other_leave_one(pack, desk):
    other = Desk(pack, NEW)
    with ThreadPoolExecutor() as threads:
        list(
            threads.map(
                lambda one, email: one.post("/team/remove", email=email), (desk, other), (NEW, EDITOR)
            )
        )
    assert list(roles(pack).values()) == [True]


def test_changing_a_password_takes_the_old_one_and_ends_all_else(pack, account):
    here, elsewhere, link = Desk(pack), Desk(pack), reset_link(pack)
    assert here.post("/account", current="wrong", password=OTHER).status_code == 422
    assert "is changed" in here.post("/account", current=PASSWORD, password=OTHER).text
    assert (here.get("/draft").url.path, elsewhere.get("/draft").url.path) == ("/desk/draft", "/desk/sign-in")
    assert (visitor(pack).get(link).status_code, sign_in(pack, OTHER).status_code) == (404, 200)
    assert [here.post("/account", current="guess", password=OTHER).status_code for _ in range(6)][-1] == 429


def test_asking_for_a_reset_shows_no_account_and_changes_no_password(pack, account):
    web = visitor(pack)
    answers = [web.post("/desk/forgot", data={"email": email}) for email in (EDITOR, NEW, EDITOR)]
    assert len({(answer.status_code, answer.text) for answer in answers}) == 1
    assert [mail.recipient for mail in pack.send()] == [EDITOR]
    assert sign_in(pack, PASSWORD).status_code == 200
    assert web.post("/desk/forgot", data={"email": "nobody"}).status_code == 422


def test_a_reset_link_lasts_an_hour_and_ends_other_sessions_and_links(pack, account):
    session, expired = Desk(pack), reset_link(pack)
    pack.clock.advance(minutes=50)
    spare = reset_link(pack)
    pack.clock.advance(minutes=10)
    link = reset_link(pack)
    assert [submit(visitor(pack), one, password=OTHER).status_code for one in (expired, link, spare)] == [
        404,
        200,
        404,
    ]
    assert session.get("/draft").url.path == "/desk/sign-in"


@pytest.mark.parametrize("by_link", [True, False])
def test_a_reset_gets_an_editor_past_a_flood_of_wrong_passwords(pack, account, by_link):
    for client in range(10):
        web = visitor(pack, f"198.51.100.{client}")
        form = Fields(web.get("/desk/sign-in").text).values | {"email": EDITOR, "password": "guess"}
        assert {web.post("/desk/sign-in", data=form).status_code for _ in range(5)} == {422}
    assert sign_in(pack, PASSWORD).status_code == 429
    if by_link:
        assert submit(visitor(pack), reset_link(pack), password=OTHER).url.path == "/desk/"
    else:
        pack.cli("editors", "password", EDITOR, "--password-stdin", stdin=OTHER)
    assert sign_in(pack, OTHER).status_code == 200


def test_a_flood_of_resets_is_few_mails_and_always_leaves_a_link_that_works(pack, account):
    web = visitor(pack)
    for _ in range(30):
        web.post("/desk/forgot", data={"email": EDITOR})
        pack.send()
        pack.clock.advance(minutes=6)
        assert web.get(link_in(pack.relay.to(EDITOR)[-1])).status_code == 200
    assert len(pack.relay.mails) == 6


def test_a_restore_undoes_no_change_of_role(pack, desk):
    Desk(pack, NEW)
    pack.cli("backup", pack.folder / "backup.db")
    desk.post("/team/role", email=NEW, role="editor")
    pack.configure()
    pack.cli("restore", pack.folder / "backup.db", "--yes")
    pack.configure()
    assert roles(pack) == {EDITOR: True, NEW: False}
