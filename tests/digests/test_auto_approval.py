import pytest

from notifier.digests.releases import digest_actions
from notifier.digests.review import auto_approval
from tests.support.catalogues import write
from tests.support.ledgers import as_rss
from tests.support.pack import ANN
from tests.support.samples import sample


@pytest.fixture
def pack(pack):
    pack.configure(digest={"review": "auto"}, ledger={"values": {"status": {"solid": "Solid"}}})
    return pack


def test_the_draft_goes_once_no_change_has_arrived_for_a_while(pack):
    pack.change("a", "Solid")
    pack.clock.advance(minutes=9)
    pack.change("b", "Solid")
    pack.clock.advance(minutes=9)
    assert pack.send() == []
    pack.clock.advance(minutes=1)
    assert [mail.subject for mail in pack.send()] == ["Card a is now Solid, and 1 more"]


def test_a_ledger_that_never_rests_is_announced_after_max_wait(pack):
    for step in range(24):
        pack.change("a", f"Step {step}")
        assert pack.send() == []
        pack.clock.advance(minutes=5)
    assert len(pack.send()) == 1


def test_a_rekeyed_ledger_waits_for_an_editor(pack):
    for number in range(30):
        pack.put(f"old-{number}", "Solid")
    pack.cli("baseline")
    pack.sql("update cards set id = 'new-' || id")
    pack.scan()
    pack.clock.advance(days=2)
    assert pack.send() == []
    assert "over digest.auto_limit (25)" in pack.problems()["auto"]


@pytest.mark.slow
def test_a_slow_drip_stops_at_the_limit_until_an_editor_approves(pack):
    limit, cards = sample(usual=(5, 8), thorough=(25, 200))
    pack.configure(digest={"auto_limit": limit})
    for number in range(cards):
        pack.change(f"drip-{number}", "Solid")
        pack.clock.advance(minutes=11)
        pack.run_jobs()
    assert len(pack.send()) == limit
    assert len(pack.news()) == cards - limit
    pack.approve()
    pack.change("a", "Solid")
    pack.clock.advance(minutes=11)
    assert len(pack.send()) == 2
    assert pack.problems() == {}


def test_a_draft_that_an_editor_took_back_is_left_to_an_editor(pack):
    pack.change("a", "Solid")
    pack.clock.advance(minutes=10)
    pack.do(digest_actions.take_back, pack.do(auto_approval.review).id)
    pack.change("b", "Solid")
    pack.clock.advance(days=3)
    assert pack.send() == []
    assert "auto" in pack.problems()


def test_an_editors_words_about_a_card_since_hidden_are_not_sent(pack):
    pack.change("a", "Solid")
    pack.change("b", "Solid")
    pack.write(intro="Card a is the big one")
    pack.change("a", "draft")
    pack.clock.advance(days=1)
    assert pack.send() == []


def test_an_editors_words_that_were_sent_back_are_not_sent(pack):
    pack.change("a", "Solid")
    pack.change("b", "Solid")
    pack.write(subject="Card a is Solid at last")
    pack.approve()
    pack.put("a", "Promising")
    pack.send()
    pack.clock.advance(days=1)
    assert pack.send() == []


def test_a_half_written_letter_is_not_sent(pack):
    pack.write(subject="Dear readers", intro="I was just")
    pack.clock.advance(days=1)
    assert pack.send() == []


def test_a_leftover_subject_does_not_ride_on_later_news(pack):
    pack.change("a", "Solid")
    pack.write(subject="Card a is now Solid")
    pack.change("a", "Promising")
    pack.change("b", "Solid")
    pack.clock.advance(days=1)
    assert pack.send() == []
    assert "own subject or intro" in pack.problems()["auto"]


def test_a_take_back_is_remembered_while_the_card_is_away(pack):
    pack.change("a", "Solid")
    pack.newsletter.digests.act("take-back", pack.approve())
    pack.change("a", "draft")
    pack.run_jobs()
    pack.change("a", "Solid")
    pack.clock.advance(days=1)
    assert pack.send() == []


@pytest.mark.parametrize("work", ["note", "order"])
def test_a_draft_to_which_a_person_added_anything_is_left_to_an_editor(pack, work):
    pack.change("a", "Solid")
    pack.change("b", "Solid")
    if work == "note":
        pack.write(notes={"a": "I was just"})
    else:
        pack.newsletter.drafts.edit(first=["b"])
    pack.clock.advance(days=1)
    assert (pack.send(), "own note or order" in pack.problems()["auto"]) == ([], True)


def test_an_unfamiliar_status_is_kept_back_and_named_until_it_was_approved_once(pack):
    pack.change("a", "Sperrfrist")
    pack.change("b", "Version 2")
    pack.clock.advance(minutes=10)
    pack.send()
    said = [pack.cli("send").err, pack.cli("status").out]
    assert [mail.subject for mail in pack.relay.to(ANN)] == ["Card b is now Version 2"]
    assert all('"Card a", since no listed card has had the status "Sperrfrist"' in text for text in said)
    pack.approve()
    pack.send()
    pack.change("c", "sperrfrist")
    pack.clock.advance(days=1)
    assert ([mail.recipient for mail in pack.send()], pack.problems()) == ([ANN], {})


def test_a_feeds_entry_from_before_the_baseline_is_kept_back(empty):
    def publish(*days):
        entries = [{"guid": day, "title": day, "pubDate": f"{day} 2026 08:00 GMT"} for day in days]
        write(empty.folder, {"feed.xml": as_rss(entries)})
        empty.scan()

    empty.use_builtin_ledger(files="feed.xml")
    empty.configure(digest={"review": "auto", "settle": "0s"})
    empty.subscribe(ANN)
    publish("30 May")
    publish("01 Jun", "03 Mar", "30 May")
    assert ([mail.subject for mail in empty.send()], list(empty.news())) == (["New: 01 Jun"], ["03 Mar"])
    assert "dated 2026-03-03" in empty.problems()["auto"]
