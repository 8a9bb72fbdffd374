import pytest

from tests.support.desk import Desk
from tests.support.pack import ANN, EDITOR
from tests.support.routes import routes

WRITER = "writer@example.org"
THEIR_OWN = ("/desk/draft", "/desk/drafts/1", "/desk/images", "/desk/account", "/desk/sign-out")
DOORS = ("/desk/sign-in", "/desk/enter/1", "/desk/forgot", "/desk/password/1", "/desk/sso")


@pytest.fixture
def writer(pack):
    pack.change("a", "Solid")
    pack.change("b", "Solid")
    return Desk(pack, WRITER, writer=True)


def test_a_writer_can_post_to_nothing_but_drafts_images_and_their_account(pack, writer):
    closed = [path for method, path in routes("/desk") if method == "POST" and path not in THEIR_OWN + DOORS]
    before = pack.dump()
    assert len(closed) > 15
    assert {path for path in closed if writer.post(path.removeprefix("/desk")).status_code != 403} == set()
    assert pack.dump() == before


@pytest.mark.parametrize(
    "action",
    [
        "approve",
        "approve-now",
        "schedule",
        "dismiss:a",
        "list:a",
        "undismiss:b",
        "undismiss-last",
        "send-back",
    ],
)
def test_a_writer_neither_approves_nor_settles(pack, writer, action):
    pack.newsletter.drafts.dismiss(["b"])
    assert f'value="{action}"' not in writer.get("/draft").text
    assert writer.press(action, at="2026-06-05T09:00", message="No").status_code == 403
    assert (pack.draft().id, list(pack.news())) == (1, ["a"])


def test_a_writer_cannot_confirm_a_text_about_a_hidden_card(pack, writer):
    pack.change("c", draft="true")
    writer.press("save", intro="On Card c")
    writer.press("save")
    assert pack.draft().concerns


@pytest.mark.parametrize("way", ["unhold", "move", "discard", "note", "feature", "closing"])
def test_nothing_that_a_writer_adds_goes_out_in_auto_mode(pack, writer, way):
    pack.use_auto_mode()
    drafts, writer = pack.newsletter.drafts, Desk(pack, WRITER)
    later = drafts.new()
    drafts.hold(["a"])
    drafts.move(["b"], to=later)
    if way in ("note", "feature", "closing"):
        drafts.unhold(["a"])
    steps = {
        "unhold": lambda: writer.press("unhold:a"),
        "move": lambda: writer.press("move", f"/drafts/{later}", item="b", to="draft:1"),
        "discard": lambda: writer.press("discard", f"/drafts/{later}"),
        "note": lambda: writer.press("save", **{"note:a": "Mine"}),
        "feature": lambda: writer.press("feature:c"),
        "closing": lambda: writer.press("save", closing="Mine"),
    }
    assert steps[way]().status_code == 200
    assert (bool(pack.draft().items), pack.send()) == (True, [])


def test_a_writer_asks_an_editor_sends_back_and_then_approves(pack, desk, writer):
    writer.press("ask", intro="My essay", message="Is it <b>fair</b>?")
    [request] = pack.send()
    assert (request.recipient, "Is it &lt;b&gt;fair" in request.html) == (EDITOR, True)
    assert "/desk/drafts/1" in request.text
    assert "waits for review" in desk.get("/").text
    assert "Say what should change" in desk.press("send-back").text
    desk.press("send-back", message="Shorter, please")
    [answer] = pack.send()
    assert (answer.recipient, "Shorter, please" in answer.text) == (WRITER, True)
    assert "Shorter, please" in writer.get("/draft").text
    writer.press("ask", intro="Essay")
    assert "The intro was edited" in desk.get("/draft").text
    desk.press("approve")
    pack.clock.advance(minutes=1)
    assert [mail.recipient for mail in pack.send()] == [ANN]
    assert pack.newsletter.status().problems == []


def test_a_writer_is_invited_and_promoted_by_command(pack):
    assert "as a writer" in pack.cli("editors", "invite", WRITER, "--writer").out
    assert "to be a writer" in pack.relay.mails[0].text
    pack.cli("editors", "invite", WRITER)
    assert pack.newsletter.editors.get(WRITER).role == "writer"
    assert "Choose one" in pack.cli("editors", "invite", WRITER, "--writer", "--admin", code=2).err
    assert "is an editor" in pack.cli("editors", "role", WRITER, "editor").out
