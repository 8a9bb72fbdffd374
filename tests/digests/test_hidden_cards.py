"""A card that is not public at the latest scan appears nowhere, whatever was approved or queued."""

from notifier.ops.demo.local_smtp import LocalSmtp
from tests.support.pack import ANN, BOB

SECRET = "Secret Thing"


def release_with_secret(pack):
    pack.change("a", "Solid", title=SECRET, topic="Secret Topic")
    pack.change("b", "Solid")
    pack.write(subject=f"{SECRET} and more", intro=f"All about {SECRET}.")
    digest_id = pack.approve()
    pack.run_jobs()
    return digest_id


def send_the_rest(pack):
    """The digest's text names the card, so it pauses until an editor lets it go without that."""
    assert pack.send() == []
    pack.newsletter.digests.act("resume", 1)
    return pack.send()


def test_it_drops_from_mail_that_waited_for_the_relay(pack):
    pack.smtp.__exit__()
    release_with_secret(pack)
    assert pack.send() == []
    pack.change("a", "draft")
    with LocalSmtp(pack.relay, port=pack.smtp.port):
        [mail] = send_the_rest(pack)
    assert mail.subject == "Card b is now Solid"
    assert "Secret" not in mail.text + mail.html


def test_a_mail_that_it_empties_is_cancelled(pack):
    pack.queue("a", "Solid")
    pack.change("a", "draft")
    assert (pack.send(), pack.states()) == ([], {ANN: "cancelled"})


def test_it_drops_in_the_middle_of_a_send(pack):
    pack.configure(smtp={"connections": 1})
    pack.subscribe(BOB)
    release_with_secret(pack)
    pack.relay.after_data = lambda address: pack.change("a", "draft") and None
    [first] = pack.send()
    [second] = send_the_rest(pack)
    assert SECRET in first.text
    assert "Secret" not in second.subject + second.text + second.html


def test_it_drops_from_roundups(pack):
    pack.subscribe(BOB, cadence="daily")
    release_with_secret(pack)
    pack.send()
    pack.change("a", "draft")
    pack.clock.advance(days=1)
    [mail] = send_the_rest(pack)
    assert "Card b" in mail.text
    assert "Secret" not in mail.text + mail.html


def test_it_leaves_every_public_page_and_feed(pack):
    pack.subscribe(BOB, cards="a", topics="Secret Topic")
    digest_id = release_with_secret(pack)
    paths = ["/", "/archive", f"/archive/{digest_id}", "/feed.atom", "/cards/a", "/feed.atom?card=a"]
    paths += [pack.link("manage", BOB), pack.link("manage", ANN) + "?q=thing"]
    assert all(SECRET in pack.web.get(path).text for path in paths)
    pack.change("a", "draft")
    assert [path for path in paths if "secret" in pack.web.get(path).text.lower()] == []
    assert pack.web.get("/cards/a").text == pack.web.get("/cards/never-existed").text
    assert pack.web.get("/feed.atom?topic=secret topic").status_code == 404
