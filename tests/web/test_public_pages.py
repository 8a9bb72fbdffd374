import re
from xml.etree import ElementTree

import pytest
from starlette.testclient import TestClient

from notifier.web import create_app
from tests.support.pack import ANN, BOB
from tests.support.routes import routes
from tests.support.samples import first_of

ATOM = {"": "http://www.w3.org/2005/Atom"}


def entries(pack, query=""):
    feed = ElementTree.fromstring(pack.web.get(f"/feed.atom{query}").content)
    return {
        entry.findtext("id", None, ATOM): entry.findtext("title", None, ATOM)
        for entry in feed.findall("entry", ATOM)
    }


def test_two_changes_to_one_card_are_two_feed_entries(pack):
    pack.announce("a", "Shaky", title="A & <b>")
    first = entries(pack)
    pack.announce("a", "Solid")
    pack.announce("b", "Solid")
    assert list(entries(pack, "?card=a").values()) == ["A & <b> is now Solid", "A & <b> is now Shaky"]
    assert list(entries(pack, "?topic=TOOLS").values()) == ["Card b is now Solid"]
    assert first.items() < entries(pack).items()


def test_a_feed_answers_304_until_it_changes(pack):
    pack.announce("a")
    cached = {"if-none-match": pack.web.get("/feed.atom").headers["etag"]}
    pack.clock.advance(days=1)
    assert pack.web.get("/feed.atom", headers=cached).status_code == 304
    pack.change("a", "draft")
    assert pack.web.get("/feed.atom", headers=cached).status_code == 200


def test_nothing_is_public_before_release(pack):
    pack.change("a", "Solid")
    pack.write(intro="Not yet")
    digest_id = pack.approve()
    assert [pack.web.get(f"/archive/{number}").status_code for number in (digest_id, digest_id + 1)] == [
        404,
        404,
    ]
    assert "Not yet" not in pack.web.get("/").text
    assert entries(pack) == {}


def test_the_archive_pages_through_every_digest(pack):
    for step in range(23):
        pack.queue("a", f"Step {step}")
    first = pack.web.get("/archive").text
    second = pack.web.get(re.search(r'href="([^"]+)">Older', first)[1]).text
    assert re.findall(r"Step (\d+)", first + second) == [str(step) for step in reversed(range(23))]


def test_the_archive_can_be_switched_off(pack):
    pack.configure(newsletter={"archive": False})
    pack.announce("a", reason="Only for readers")
    assert {
        pack.web.get(path).status_code
        for path in ("/archive", "/archive/1", "/archive/1/guess", "/feed.atom")
    } == {404}
    assert "Only for readers" not in pack.web.get("/").text + pack.web.get("/cards/a").text


@pytest.mark.parametrize("card_id", ["docs/a b/ü?#%", "a//b", "x/../y"])
def test_a_cards_page_is_reached_by_any_id(pack, card_id):
    [mail] = pack.announce(card_id, "Solid", title="Odd one")
    page = pack.web.get(re.search(r"https://\S+/cards/\S+", mail.text)[0]).text
    assert all(text in page for text in ("<h1>Odd one</h1>", "Follow this card", "What we announced"))


def test_the_privacy_page_states_this_installations_settings(pack):
    pack.configure(database={"keep_deliveries": "10d"}, smtp={"provider": "postmark"})
    assert all(text in pack.web.get("/privacy").text for text in ("for 10 days", "run by Postmark"))


@pytest.mark.parametrize("arrives_as", first_of(["", "/news"]))
@pytest.mark.slow
def test_every_link_form_and_redirect_keeps_the_base_path(pack, desk, arrives_as):
    pack.configure(newsletter={"base_url": "https://example.org/news/"})
    pack.sign_up(BOB)
    pack.announce("a")
    pack.change("b", "Solid")
    web = TestClient(create_app(pack.site), cookies=desk.client.cookies, follow_redirects=False)
    mailed = re.findall(r"https://example.org(/\S*)", "".join(mail.text for mail in pack.relay.mails))
    waiting, seen = {"/news/desk/", "/news", *mailed}, set()
    while waiting:
        seen.add(path := waiting.pop())
        assert re.match("/news(/|$)", path), path
        answer = web.get(arrives_as + path.removeprefix("/news") or "/")
        # The draft's preview links to the page that its release will make.
        assert answer.status_code in ([404] if path == "/news/archive/2" else [200, 303]), path
        found = re.findall(r'(?:href|src)="(?:https://example.org)?([^"#]+)"', answer.text)
        waiting |= {
            link.replace("&amp;", "&") for link in [*found, answer.headers.get("location", path)]
        } - seen
        assert all(action.startswith("/news/") for action in re.findall(r'action="([^"]*)"', answer.text))
    assert len(seen) > 25
    saved = web.post(pack.link("manage", ANN).replace("/news", arrives_as), data={"cadence": "daily"})
    assert saved.headers["location"].startswith("/news/manage/")


@pytest.mark.parametrize("purpose", ["confirm", "unsubscribe", "manage"])
def test_a_wrong_or_cut_token_gets_a_way_forward(pack, purpose):
    link = pack.sign_up(BOB) if purpose == "confirm" else pack.link(purpose, ANN)
    for broken in (link[:-1], f"{link}x", f"{link}/", link.rpartition("/")[0] + "/"):
        for answer in (pack.web.get(broken), pack.web.post(broken)):
            assert answer.status_code == 404
            assert re.search("Sign up again|Get a fresh link", answer.text)


def test_an_oversized_request_is_refused_with_or_without_a_length(pack):
    assert pack.web.post("/subscribe", data={"email": "x" * 70_000}).status_code == 413
    assert pack.web.post("/subscribe", content=iter([b"x" * 40_000] * 2)).status_code == 413


@pytest.mark.parametrize("value", first_of(["%ff%ed%a0%80", "1", "%00", "9" * 30, "²", "-1"]))
@pytest.mark.slow
def test_nothing_returns_500(pack, desk, value):
    pack.queue()
    names = [
        "email",
        "topic",
        "card",
        "cadence",
        "q",
        "page",
        "before",
        "days",
        "at",
        "draft",
        "item",
        "status",
        "name",
    ]
    junk = "&".join(f"{name}={value}" for name in names)
    bodies = [
        ("application/x-www-form-urlencoded", f"csrf={desk.csrf}&{junk}"),
        ("application/json", '{"email": "a@example.org", "topic": ["\\ud800\\u0000"]}'),
        ("application/json", "[" * 20_000),
        ("multipart/form-data; boundary=x", "--x\r\nbroken"),
        ("multipart/form-data", ""),
    ]
    own = [(method, pack.link("manage", ANN)) for method in ("GET", "POST")]
    for method, path in own + routes("/", value):
        for kind, body in bodies[: 1 if method == "GET" else None] if "sign-out" not in path else ():
            answer = desk.client.request(
                method, f"{path}?{junk}", content=body, headers={"content-type": kind}
            )
            assert answer.status_code < 500, (method, path)
