"""The forms at the desk's door work from whichever tab they were opened in."""

import pytest

from notifier.editors import accounts, credentials
from tests.support.desk import Fields, add_editor, submit, visitor
from tests.support.pack import EDITOR

PASSWORD = "correct horse"
TYPED = {"email": EDITOR, "password": PASSWORD}


@pytest.fixture
def web(pack):
    pack.cli("editors", "add", EDITOR, "--password-stdin", stdin=PASSWORD)
    return visitor(pack)


def open_tab(web, route="/desk/sign-in"):
    return Fields(web.get(route).text).values


def test_a_second_tab_signs_in_and_leaves_the_first_tabs_forms_working(pack, web):
    second = open_tab(web, "/desk/cards")
    submit(web, "/desk/sign-in", **TYPED)
    first = open_tab(web, "/desk/")
    assert web.post("/desk/sign-in", data=second | TYPED).url.path == "/desk/cards"
    assert web.post("/desk/scan", data=first).status_code == 200


def test_signing_in_again_starts_the_sessions_time_anew(pack, web):
    submit(web, "/desk/sign-in", **TYPED)
    pack.clock.advance(days=13)
    submit(web, "/desk/sign-in", **TYPED)
    pack.clock.advance(days=13)
    assert web.get("/desk/").url.path == "/desk/"


def test_a_second_tab_signs_in_after_the_first_signed_out(pack, web):
    second = open_tab(web)
    submit(web, "/desk/sign-in", **TYPED)
    web.post("/desk/sign-out", data=open_tab(web, "/desk/"))
    assert web.post("/desk/sign-in", data=second | TYPED).url.path == "/desk/"


def test_two_tabs_that_opened_at_once_both_sign_in(pack, web):
    at_once = visitor(pack)
    tabs = [open_tab(web), open_tab(at_once)]
    web.cookies.update(at_once.cookies)
    for tab in tabs:
        assert web.post("/desk/sign-in", data=tab | TYPED).url.path == "/desk/"


def test_a_form_from_another_browser_does_not_sign_in(pack, web):
    foreign = open_tab(visitor(pack))
    open_tab(web)
    assert web.post("/desk/sign-in", data=foreign | TYPED).status_code == 403


def test_a_second_tab_still_needs_the_right_password(pack, web):
    second = open_tab(web)
    submit(web, "/desk/sign-in", **TYPED)
    assert web.post("/desk/sign-in", data=second | TYPED | {"password": "wrong"}).status_code == 422


def test_an_invitation_that_was_open_in_another_tab_signs_in_as_its_own_account(pack, web):
    pack.newsletter.editors.invite("new@example.org", admin=False)
    link = pack.send()[0].link("desk/password")
    invitation = open_tab(web, link)
    submit(web, "/desk/sign-in", **TYPED)
    earlier_session = {"cookie": f"desk={web.cookies['desk']}"}
    assert "new@example.org" in web.post(link, data=invitation | {"password": "battery staple"}).text
    assert "new@example.org" not in pack.web.get("/desk/", headers=earlier_session).text


def test_a_sign_in_link_that_is_open_twice_opens_the_desk_from_both(pack):
    add_editor(pack)
    link = pack.do(lambda tx: credentials.issue_link(tx, accounts.require(tx, EDITOR)))
    web = visitor(pack)
    for tab in [open_tab(web, link), open_tab(web, link)]:
        assert web.post(link, data=tab).url.path == "/desk/draft"
