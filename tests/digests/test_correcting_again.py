"""A second word on a released item: what is refused, and what it may speak of."""

import pytest
from sqlalchemy import select

from notifier import Conflict, InvalidInput, NotFound
from notifier.store.models import Correction
from notifier.store.outbox import leases, mail_queue
from tests.support.databases import done_once
from tests.support.pack import ANN, BOB, CAT


@done_once
def announce_two(pack):
    pack.change("b", "Solid")
    pack.announce("a")


@pytest.fixture
def digests(pack):
    """Digest 1 has gone out, with the cards a and b."""
    announce_two(pack)
    return pack.newsletter.digests


def test_the_same_note_with_mail_mails_it_and_adds_no_second_one(pack, digests):
    first = digests.correct(1, "a", "It was Shaky.")
    assert digests.correct(1, "a", "It was Shaky.", mail=True) == first
    assert [mail.subject for mail in pack.send()] == ["Correction: Card a"]


def test_a_withdrawn_item_takes_no_further_note(digests):
    digests.correct(1, "a", "It was wrong.", withdraw=True)
    with pytest.raises(Conflict, match="withdrawn already"):
        digests.correct(1, "a", "Or was it?")


@pytest.mark.parametrize("note", ["", " \n ", "x" * 100_000], ids=["empty", "blank", "long"])
def test_a_note_must_have_words_and_an_end(digests, note):
    with pytest.raises(InvalidInput, match="empty or too long"):
        digests.correct(1, "a", note)


def test_a_note_is_mailed_only_under_its_own_digest(pack, digests):
    note = digests.correct(1, "a", "It was Shaky.")
    pack.announce("c")
    with pytest.raises(NotFound, match="no such note"):
        digests.mail_correction(2, note)


def test_a_note_that_names_a_withdrawn_item_is_stored_only_the_second_time(pack, digests):
    digests.correct(1, "a", "It was wrong.", withdraw=True)
    with pytest.raises(Conflict, match="Card a"):
        digests.correct(1, "b", "Unlike Card a, it holds.")
    assert "it holds" not in pack.web.get("/archive/1").text
    digests.correct(1, "b", "Unlike Card a, it holds.")
    assert "it holds" in pack.web.get("/archive/1").text


def test_the_page_takes_a_second_edit_but_no_text_that_it_never_had(pack, digests):
    digests.edit_page(1, intro="First words.")
    digests.edit_page(1, intro="Second words.")
    page = pack.web.get("/archive/1").text
    assert ("First words." in page, "Second words." in page) == (False, True)
    with pytest.raises(NotFound, match="has no text"):
        digests.edit_page(1, notes={"c": "It was never in it."})


def test_a_correction_reaches_readers_in_every_batch(pack, monkeypatch):
    monkeypatch.setattr(mail_queue, "BATCH", 2)
    pack.subscribe(BOB, CAT)
    pack.announce("a")
    pack.newsletter.digests.correct(1, "a", "It was Shaky.", mail=True)
    assert sorted(mail.recipient for mail in pack.send()) == [ANN, BOB, CAT]


def test_a_correction_is_not_queued_while_a_mail_is_on_its_way(pack):
    pack.queue("a")
    [on_its_way] = pack.deliveries()
    pack.do(leases.lease, "another sender", [on_its_way.id])
    pack.newsletter.digests.correct(1, "a", "It was Shaky.", mail=True)
    pack.run_jobs()
    assert pack.get(lambda tx: tx.scalar(select(Correction.cursor))) == 0
