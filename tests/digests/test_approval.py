from datetime import timedelta

import pytest

from notifier.core.errors import Conflict, InvalidInput
from notifier.digests.releases import digest_actions
from notifier.digests.review import approval


def in_four_days(pack):
    return pack.clock.now + timedelta(days=4)


def test_nothing_goes_out_unapproved(pack):
    pack.change("a", "Solid")
    pack.clock.advance(days=30)
    assert pack.send() == []


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda pack: pack.change("b", "Solid"),
        lambda pack: pack.change("a", "Retired"),
        lambda pack: pack.change("a", title="Renamed"),
        lambda pack: pack.change("a", reason="A new reason"),
        lambda pack: pack.write(intro="Hello"),
        lambda pack: pack.write(subject="Hello"),
        lambda pack: pack.write(notes={"a": "Hello"}),
    ],
)
def test_an_approval_of_what_has_since_changed_approves_nothing(pack, meanwhile):
    pack.change("a", "Solid")
    seen = pack.draft().fingerprint
    meanwhile(pack)
    with pytest.raises(approval.StaleApproval):
        pack.newsletter.digests.approve(seen)
    assert pack.send() == []


def test_approving_twice_sends_once(pack):
    pack.change("a", "Solid")
    seen = pack.draft().fingerprint
    pack.newsletter.digests.approve(seen)
    with pytest.raises(approval.AlreadyApproved):
        pack.newsletter.digests.approve(seen)
    assert len(pack.send() + pack.send()) == 1


def test_a_scheduled_digest_waits_for_its_time(pack):
    pack.change("a", "Solid")
    pack.approve(at=in_four_days(pack))
    assert pack.send() == []
    pack.clock.advance(days=4)
    assert [mail.subject for mail in pack.send()] == ["Card a is now Solid"]


def test_a_time_in_the_past_is_refused(pack):
    pack.change("a", "Solid")
    with pytest.raises(InvalidInput, match="in the past"):
        pack.approve(at=pack.clock.now - timedelta(days=1))


def test_changes_just_before_and_after_an_approval_are_each_in_one_digest(pack):
    pack.change("a", "Solid")
    pack.approve()
    pack.change("b", "Solid")
    assert pack.news() == {"b": "Promising>Solid"}
    first = pack.send()
    pack.approve()
    assert [mail.subject for mail in first + pack.send()] == ["Card a is now Solid", "Card b is now Solid"]
    assert pack.news() == {}


def test_a_card_that_went_back_before_friday_is_never_announced(pack):
    pack.change("a", "Solid")
    digest_id = pack.approve(at=in_four_days(pack))
    pack.clock.advance(days=3)
    pack.put("a", "Promising")
    pack.clock.advance(days=1)
    assert (pack.send(), pack.news()) == ([], {})
    assert 'the status of "Card a" is now Promising' in pack.digest(digest_id).reason


@pytest.mark.parametrize(
    "edit",
    [{"status": "draft"}, {"title": "Renamed"}, {"url": "https://example.org/x"}],
)
def test_a_digest_is_sent_back_if_a_card_moved_even_without_a_scan(pack, edit):
    pack.change("a", "Solid")
    pack.change("b", "Solid")
    pack.write(subject="Mine", intro="My intro", notes={"b": "My note"})
    digest_id = pack.approve()
    pack.put("a", **edit)
    assert pack.send() == []
    assert pack.digest(digest_id).state == "returned"
    assert "sent-back" in pack.problems()
    draft = pack.draft()
    notes = {item.news.card_id: item.news.note for item in draft.items}
    assert (draft.own_subject, draft.intro, notes["b"]) == ("Mine", "My intro", "My note")


def test_release_waits_while_the_ledger_cannot_be_read(pack):
    pack.change("a", "Solid")
    pack.approve()
    pack.sql("alter table cards rename to away")
    assert "Release waits" in pack.run_jobs().errors[0]
    assert pack.send() == []
    pack.sql("alter table away rename to cards")
    assert len(pack.send()) == 1


def test_released_text_stays_as_approved(pack):
    pack.queue("a", "Solid", summary="As approved.")
    pack.change("a", title="Renamed", summary="Edited since.")
    [mail] = pack.send()
    assert "As approved." in mail.text
    assert "Renamed" not in mail.text


@pytest.mark.parametrize("undo", [digest_actions.take_back, digest_actions.cancel])
def test_a_digest_taken_back_stays_apart_from_a_draft_that_has_text_too(pack, undo):
    pack.change("a", "Solid")
    pack.write(subject="First subject", intro="First intro")
    digest_id = pack.approve(at=in_four_days(pack))
    pack.change("b", "Solid")
    pack.write(subject="Second subject", intro="Second intro")
    pack.do(undo, digest_id)
    drafts = [pack.draft(digest_id), pack.draft()]
    assert [(one.subject, one.intro) for one in drafts] == [
        ("First subject", "First intro"),
        ("Second subject", "Second intro"),
    ]
    assert [list(pack.news(one.id)) for one in drafts] == [["a"], ["b"]]


def test_a_released_digest_cannot_be_taken_back(pack):
    digest_id = pack.queue()
    with pytest.raises(Conflict, match="already released"):
        pack.newsletter.digests.act("take-back", digest_id)


def test_a_letter_needs_a_subject_and_no_items(pack):
    pack.write(intro="Dear readers")
    with pytest.raises(InvalidInput, match="needs a subject"):
        pack.approve()
    pack.write(subject="A letter")
    pack.approve()
    [mail] = pack.send()
    assert mail.subject == "A letter"
    assert "Dear readers" in mail.text
