import pytest

from notifier.editors import accounts, credentials
from tests.support.desk import Desk, Fields, visitor
from tests.support.pack import ANN, EDITOR
from tests.support.routes import routes

PASSWORD = "correct horse"
OPEN = (
    "/desk/sign-in",
    "/desk/enter/1",
    "/desk/forgot",
    "/desk/password/1",
    "/desk/sso",
    "/desk/sso/callback",
)


@pytest.fixture
def account(pack):
    pack.cli("editors", "add", EDITOR, "--password-stdin", stdin=f"{PASSWORD}\n")


def sign_in(pack, password=PASSWORD, email=EDITOR, **more):
    route = pack.site.links.path("/desk/sign-in")
    fields = Fields(pack.web.get(route).text).values
    return pack.web.post(route, data={**fields, "email": email, "password": password, **more})


def test_every_desk_route_refuses_strangers(pack):
    closed = [(method, path) for method, path in routes("/desk") if path not in OPEN]
    csrf = Fields(pack.web.get("/desk/sign-in").text).values["csrf"]
    before = pack.dump()
    assert len(closed) > 25
    for method, path in closed:
        answer = pack.web.request(method, path, data={"csrf": csrf})
        assert answer.status_code == 303, path
        assert answer.headers["location"].startswith("/desk/sign-in")
    assert pack.dump() == before


def test_every_post_refuses_a_missing_or_foreign_csrf_token(pack, desk):
    foreign = Desk(pack, "other@example.org").csrf
    before = pack.dump()
    # Anyone may ask for a reset link, so there is nothing to forge.
    for path in [path for method, path in routes("/desk") if method == "POST" and path != "/desk/forgot"]:
        for fields in ({}, {"csrf": foreign}):
            assert desk.client.post(path, data=fields).status_code == 403, path
    assert pack.dump() == before


def test_no_get_changes_anything(pack, desk):
    pack.queue()
    pack.change("b", "Solid")
    before = pack.dump()
    for method, path in routes("/"):
        if method == "GET":
            assert desk.client.get(path).status_code < 500
    assert pack.dump() == before


def test_only_admins_reach_subscribers_the_team_and_tokens(pack):
    editor = Desk(pack, admin=False)
    for method, path in routes("/desk/subscribers") + routes("/desk/team") + routes("/desk/tokens"):
        assert editor.client.request(method, path, data={"csrf": editor.csrf}).status_code == 403, path
    assert editor.get("/draft").status_code == 200


def test_signing_in_gives_a_new_cookie_scoped_to_the_desk(pack, account):
    pack.configure(newsletter={"base_url": "https://example.org/news/"})
    before = "chosen-by-a-stranger"
    pack.web.cookies.set("desk", before, domain="example.org", path="/news/desk")
    answer = sign_in(pack, email="Editor@Example.org", next="/desk/draft")
    assert answer.headers["location"] == "/news/desk/draft"
    assert answer.cookies["desk"] != before
    for attribute in ("Path=/news/desk", "HttpOnly", "Secure", "SameSite=lax"):
        assert attribute in answer.headers["set-cookie"]
    assert pack.web.get("/news/desk/").status_code == 200
    assert pack.get(accounts.require, EDITOR).password_hash.startswith("$argon2id$")
    assert answer.cookies["desk"] not in repr(pack.dump())


def test_signing_in_leads_nowhere_else(pack, account):
    assert sign_in(pack, next="//evil.example/desk/x").headers["location"] == "/desk/"


def test_attempts_are_throttled_and_reveal_no_account(pack, account):
    assert "do not match" in sign_in(pack, email="nobody@example.org").text
    assert [sign_in(pack, "wrong").status_code for _ in range(6)] == [422] * 5 + [429]
    assert sign_in(pack).status_code == 429
    pack.clock.advance(minutes=15)
    assert sign_in(pack).status_code == 303


@pytest.mark.parametrize(
    "end",
    [
        lambda pack, desk: desk.post("/sign-out"),
        lambda pack, desk: pack.cli("editors", "remove", EDITOR),
        lambda pack, desk: pack.cli(
            "editors", "password", EDITOR, "--password-stdin", stdin="a new password"
        ),
        lambda pack, desk: pack.clock.advance(days=14),
    ],
)
def test_a_session_ends(pack, desk, end):
    kept = {"cookie": f"desk={desk.client.cookies['desk']}"}
    assert pack.web.get("/desk/", headers=kept).status_code == 200
    end(pack, desk)
    assert pack.web.get("/desk/", headers=kept).status_code == 303


def test_a_sign_in_link_opens_a_button_and_works_once(pack, desk):
    link = pack.do(lambda tx: credentials.issue_link(tx, accounts.require(tx, EDITOR)))
    fields = Fields(pack.web.get(link).text).values
    assert pack.web.get("/desk/").status_code == 303
    assert pack.web.post(link, data=fields).headers["location"] == "/desk/draft"
    stranger = visitor(pack)
    assert stranger.post(link, data=Fields(stranger.get("/desk/sign-in").text).values).status_code == 404


def test_the_command_line_manages_accounts(pack, account):
    assert pack.cli("editors", "list", "--json").json() == [
        {"email": EDITOR, "admin": False, "writer": False, "invited_at": None, "invitation": None}
    ]
    assert "already" in pack.cli("editors", "add", EDITOR, "--password-stdin", stdin=PASSWORD, code=1).err
    assert (
        "at least 8" in pack.cli("editors", "add", "b@example.org", "--password-stdin", stdin="x", code=2).err
    )
    assert "--password-stdin" in pack.cli("editors", "add", "b@example.org", code=2).err


def test_only_admins_see_events_of_subscribers_and_tokens_in_the_audit_trail(pack, desk):
    desk.post("/tokens", name="site", scope="cards")
    desk.post(f"/subscribers/{pack.subscriber(ANN).id}", action="unsubscribe")
    desk.post("/scan")
    events = ("Token created", "Unsubscribed", "Scanned")
    editor = Desk(pack, "other@example.org", admin=False)
    assert [event in desk.get("/audit").text for event in events] == [True, True, True]
    assert [event in editor.get("/audit").text for event in events] == [False, False, True]
