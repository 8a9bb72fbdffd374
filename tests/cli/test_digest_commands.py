from notifier.ops.demo.inbox import Mail
from tests.support.pack import ANN, EDITOR


def test_scan_show_approve_send(pack):
    assert pack.cli("digest", "show", "--json").json() is None
    pack.put("a", "Solid")
    assert pack.cli("scan", "--json").json()["changed"] == 1
    shown = pack.cli("digest", "show", "--json").json()
    assert (shown["state"], shown["subject"]) == ("draft", "Card a is now Solid")
    [item] = shown["items"]
    assert (item["card_id"], item["title"], item["kind"]) == ("a", "Card a", "changed")
    assert item["changes"] == [{"field": "status", "from": "Promising", "to": "Solid"}]
    assert "changed since" in pack.cli("digest", "approve", "--fingerprint", "stale", code=1).err
    pack.cli("digest", "approve", "--fingerprint", shown["fingerprint"])
    assert pack.cli("send").out == "Released digest 1.\n1 sent, 0 failed, 0 cancelled, 0 waiting.\n"
    assert pack.cli("digest", "show", shown["id"], "--json").json()["state"] == "sent"
    assert "1 sent" in pack.cli("digest", "list").out


def test_approve_shows_the_draft_and_asks(pack):
    pack.change("a", "Solid")
    assert "Promising → Solid" in pack.cli("digest", "approve", stdin="n\n", code=1).out
    assert "--yes" in pack.cli("digest", "approve", code=2).err
    assert pack.news()
    pack.cli("digest", "approve", stdin="y\n")
    assert "nothing to approve" in pack.cli("digest", "approve", "--yes", code=1).err


def test_a_time_is_read_in_the_newsletters_zone_and_can_be_cancelled(pack):
    pack.configure(newsletter={"timezone": "Europe/Berlin"})
    pack.change("a", "Solid")
    assert "is not a time" in pack.cli("digest", "approve", "--yes", "--at", "Friday", code=2).err
    assert "clocks skip" in pack.cli("digest", "approve", "--yes", "--at", "2099-03-29 02:30", code=2).err
    approved = pack.cli("digest", "approve", "--yes", "--json", "--at", "2099-01-15 09:00").json()
    assert approved["due_at"] == "2099-01-15T08:00:00Z"
    assert "back in the draft" in pack.cli("digest", "cancel").out


def test_edit_hold_and_dismiss(pack):
    for card_id in "abc":
        pack.change(card_id, "Solid")
    pack.cli("digest", "edit", "--subject", "Mine", "--note", "c=x = y", "--first", "c")
    pack.cli("digest", "hold", "a")
    pack.cli("digest", "dismiss", "b")
    assert [(item.news.card_id, item.news.note) for item in pack.draft().items] == [("c", "x = y")]
    pack.cli("digest", "hold", "--undo", "a")
    pack.cli("digest", "dismiss", "--undo", "b")
    assert list(pack.news()) == ["c", "a", "b"]
    assert '"nope"' in pack.cli("digest", "dismiss", "nope", code=1).err


def test_preview_prints_text_or_writes_files(pack):
    assert "--sample" in pack.cli("digest", "preview", code=1).err
    assert "New: Card a" in pack.cli("digest", "preview", "--sample").out
    pack.change("b", "Solid")
    pack.cli("digest", "preview", "--html", pack.folder / "p.html", "--eml", pack.folder / "p.eml")
    mail = Mail("", "", (pack.folder / "p.eml").read_bytes())
    assert mail.subject == "Card b is now Solid"
    assert mail.html == (pack.folder / "p.html").read_text("utf-8")


def test_a_test_send_is_marked_and_cannot_unsubscribe_anyone(pack):
    pack.queue()
    pack.cli("digest", "test", ANN, "--sample")
    [mail] = pack.relay.mails
    assert mail.subject == "[Test] New: Card a, and 2 more"
    assert "sample link" in pack.web.post(mail.link("unsubscribe")).text
    assert pack.statuses() == {ANN: "active"}


def test_a_test_send_that_fails_says_why(pack):
    pack.relay.on_rcpt = lambda address: "550 5.7.1 Not today"
    assert "Not today" in pack.cli("digest", "test", "--to", EDITOR, "--sample", code=1).err
