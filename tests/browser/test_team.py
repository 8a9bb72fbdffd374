"""Joining the desk, a forgotten password, single sign-on and a flooded form, each from start to end."""

from contextlib import ExitStack

import pytest

from notifier.editors import credentials
from notifier.store.write_access import writing
from tests.support.accessibility import faults_of
from tests.support.desk import add_editor
from tests.support.identity import identity_provider
from tests.support.pack import BOB, EDITOR, serving
from tests.support.servers import wait_until
from tests.support.threads import aside

pytestmark = pytest.mark.slow

NEW = "new@example.org"


@pytest.fixture
def window(browser, pack):
    """Opens a route in a browser that shares nothing with the others."""
    with ExitStack() as stack:

        def open_at(address, **options):
            context = browser.new_context(base_url=pack.site.links.base, **options)
            page = stack.enter_context(context).new_page()
            page.goto(address)
            return page

        yield open_at


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def test_an_admin_invites_someone_who_joins_forgets_their_password_and_is_removed(pack, window):
    with serving(pack):
        pack.newsletter.editors.invite(EDITOR, admin=True)
        admin = window(aside(pack.send)[0].link("desk/password"))
        faults = faults_of(admin, "invitation")
        admin.get_by_label("New password").fill("correct horse")
        with admin.expect_navigation():
            admin.keyboard.press("Enter")
        admin.get_by_role("link", name="Team").click()
        admin.get_by_label("Email address").fill(NEW)
        with admin.expect_navigation():
            admin.get_by_role("button", name="Send the invitation").dblclick()
        faults += faults_of(admin, "team")
        [invitation] = aside(pack.send)

        laptop = window(invitation.link("desk/password"))
        laptop.get_by_label("New password").fill("short")
        press(laptop, "Save it")
        laptop.get_by_label("New password").fill("battery staple")
        with laptop.expect_navigation():
            laptop.get_by_role("button", name="Save it").dblclick()
        laptop.get_by_role("link", name="Your account").click()
        faults += faults_of(laptop, "account")

        phone = window("/desk/draft", viewport={"width": 360, "height": 700})
        phone.get_by_role("link", name="Forgotten it?").click()
        faults += faults_of(phone, "forgot")
        phone.get_by_label("Email address").fill(NEW)
        press(phone, "Mail me a link")
        # It is queued after the page has been sent.
        phone.goto(link := aside(wait_until, pack.send)[0].link("desk/password"))
        phone.get_by_label("New password").fill("a third password")
        press(phone, "Save it")
        assert phone.url.endswith("/desk/")
        laptop.reload()
        assert "/desk/sign-in" in laptop.url
        laptop.goto(link)
        assert "has been used" in laptop.get_by_role("alert").inner_text()

        row = admin.get_by_role("row").filter(has_text=NEW)
        row.get_by_text("Remove…").click()
        press(admin, f"Remove and sign out : {NEW}")
        phone.reload()
        assert ("/desk/sign-in" in phone.url, faults) == (True, [])


def test_an_admin_signs_in_from_two_tabs_follows_invitations_and_removes_another_admin(pack, window):
    pack.newsletter.editors.add(EDITOR, "correct horse", admin=True)
    add_editor(pack, BOB)
    with writing(pack.site, BOB) as tx:
        credentials.create_token(tx, "crm", ["subscribers"])
        credentials.create_token(tx, "site", ["cards"])
    typo = "typo@example.org"
    pack.relay.on_rcpt = lambda address: "550 5.1.1 No such user here" if address == typo else None
    with serving(pack):
        first = window("/desk/team")
        second = first.context.new_page()
        second.goto("/desk/team")
        for tab in (first, second):
            tab.get_by_label("Email address").fill(EDITOR)
            tab.get_by_label("Password").fill("correct horse")
            press(tab, "Sign in")

        for address in (NEW, typo):
            first.get_by_label("Email address").fill(address)
            press(first, "Send the invitation")
        aside(pack.send)
        first.get_by_text("invitation sent").wait_for()
        first.get_by_text("No such user here").wait_for()

        for tab in (first, second):
            tab.get_by_role("row").filter(has_text=BOB).get_by_text("Remove…").click()
        first.get_by_role("checkbox", name="Keep “site” working").check()
        faults = faults_of(first, "team-removing")
        with first.expect_navigation():
            first.get_by_role("button", name=f"Remove and sign out : {BOB}").dblclick()
        assert "Revoked 1 token" in first.get_by_role("status").inner_text()
        press(second, f"Remove and sign out : {BOB}")
        assert "They may have been removed" in second.get_by_role("alert").inner_text()
        faults += faults_of(second, "team-refused")

        first.goto("/desk/tokens")
        assert "no longer an admin" in first.get_by_role("row", name="site").inner_text()
        faults += faults_of(first, "tokens-kept")
        assert faults == []


def test_single_sign_on_leads_to_the_page_that_was_wanted(pack, window):
    add_editor(pack)
    with identity_provider() as identity:
        identity.add_user("ed", email=EDITOR, email_verified=True)
        pack.configure(oidc={**identity.settings, "required": True})
        with serving(pack):
            page = window("/desk/draft")
            # The provider's page would fetch its styles from elsewhere.
            page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
            assert faults_of(page, "sign-in-sso") == []
            page.get_by_role("link", name="Use single sign-on").click()
            page.locator("input[name=sub][type=text]").fill("ed")
            page.keyboard.press("Enter")
            page.wait_for_url("**/desk/draft")
            kinds = [cookie["name"].partition("-")[0] for cookie in page.context.cookies(page.url)]
            assert sorted(kinds) == ["desk", "door"]


def test_the_second_step_needs_no_script_or_cookie(pack, window):
    pack.configure(signup={"per_hour": 1})
    aside(pack.sign_up, "first@example.org")
    with serving(pack):
        for scripts in (True, False):
            page = window("/", java_script_enabled=scripts)
            page.get_by_label("Your email address").fill(BOB)
            press(page, "Subscribe")
            assert not scripts or faults_of(page, "second-step") == []
        press(page, "Go on with this address")
        assert ([mail.recipient for mail in aside(pack.send)], page.context.cookies()) == ([BOB], [])
