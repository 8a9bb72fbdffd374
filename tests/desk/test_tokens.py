"""Who made a token, and what becomes of it when they stop being an admin."""

import io
import re

import pytest

from notifier.editors import accounts
from tests.support import installation
from tests.support.desk import Desk
from tests.support.pack import EDITOR

LEAVER = "leaver@example.org"


def make_token(desk, name):
    return re.search(r"pack_[\w-]+", desk.post("/tokens", name=name, scope="subscribers").text)[0]


def works(pack, secret):
    return pack.web.get("/api/v1/subscribers", headers={"authorization": f"Bearer {secret}"}).is_success


@pytest.fixture
def token(pack, desk):
    """The token "crm", which a second admin made."""
    return make_token(Desk(pack, LEAVER), "crm")


@pytest.fixture
def terminal(monkeypatch):
    """Makes what a test types into a command come from a terminal."""

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(installation.io, "StringIO", Terminal)


def test_tokens_show_who_made_them(pack, desk, token):
    pack.cli("tokens", "add", "site", "--scope", "cards")
    crm, site = pack.cli("tokens", "list", "--json").json()
    assert crm["created_by"] == LEAVER
    assert "command line" in site["created_by"]
    assert LEAVER in pack.cli("tokens", "list").out
    page = desk.get("/tokens").text
    assert LEAVER in page
    assert "no longer an admin" not in page


@pytest.mark.parametrize("route", ["/team/remove", "/team/role"])
def test_the_desk_revokes_a_leaving_admins_tokens_and_no_others(pack, desk, token, route):
    own = make_token(desk, "site")
    assert "Keep “crm” working" in desk.get("/team").text
    assert "Revoked 1 token" in desk.post(route, email=LEAVER, role="editor").text
    assert not works(pack, token)
    assert works(pack, own)
    assert "Token revoked" in desk.get("/audit").text


@pytest.mark.parametrize("route", ["/team/remove", "/team/role"])
def test_the_desk_keeps_only_the_tokens_that_were_ticked(pack, desk, token, route):
    made_since = make_token(Desk(pack, LEAVER), "later")
    desk.post(route, email=LEAVER, role="editor", keep="crm")
    assert works(pack, token)
    assert not works(pack, made_since)
    assert "no longer an admin" in desk.get("/tokens").text


def test_a_refused_removal_revokes_nothing(pack, desk):
    own = make_token(desk, "site")
    assert desk.post("/team/remove", email=EDITOR).status_code == 409
    assert works(pack, own)


def test_a_role_that_stays_or_rises_revokes_nothing(pack, desk, token):
    desk.post("/team/role", email=LEAVER, role="editor", keep="crm")
    desk.post("/team/role", email=LEAVER, role="editor")
    desk.post("/team/role", email=LEAVER, role="admin")
    assert works(pack, token)


def test_the_command_line_does_not_make_the_last_admin_an_editor(pack, desk):
    own = make_token(desk, "site")
    assert "the last admin" in pack.cli("editors", "role", EDITOR, "editor", code=1).err
    assert works(pack, own)


COMMANDS = [("remove", LEAVER), ("role", LEAVER, "editor")]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_script_revokes_a_leaving_admins_tokens_and_is_told(pack, token, command):
    assert "Revoked the tokens that they made: crm." in pack.cli("editors", *command).out
    assert not works(pack, token)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_script_can_keep_a_leaving_admins_tokens(pack, token, command):
    assert "still work: crm" in pack.cli("editors", *command, "--keep-tokens").out
    assert works(pack, token)


@pytest.mark.parametrize(("answer", "kept"), [("\n", False), ("y\n", False), ("n\n", True)])
def test_a_terminal_is_asked_about_a_leaving_admins_tokens(pack, token, terminal, answer, kept):
    assert "crm" in pack.cli("editors", "remove", LEAVER, stdin=answer).err
    assert works(pack, token) == kept


def test_a_question_without_an_answer_changes_nothing(pack, token, terminal):
    pack.cli("editors", "remove", LEAVER, code=1)
    assert pack.get(accounts.find, LEAVER)
    assert works(pack, token)


def test_a_restore_does_not_bring_back_a_token_that_went_with_its_maker(pack, desk, token):
    pack.cli("backup", pack.folder / "backup.db")
    desk.post("/team/remove", email=LEAVER)
    pack.configure()
    pack.cli("restore", pack.folder / "backup.db", "--yes")
    pack.configure()
    assert pack.newsletter.tokens.all() == []
