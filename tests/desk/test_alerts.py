from contextlib import suppress

import pytest

from notifier.core.errors import NotifierError
from tests.support.desk import add_editor
from tests.support.pack import EDITOR


@pytest.fixture
def alerts(pack):
    add_editor(pack)

    def after(**span):
        pack.clock.advance(**span)
        with suppress(NotifierError):
            pack.scan()
        return [mail.subject.removeprefix("The Pack: ") for mail in pack.send() if mail.recipient == EDITOR]

    return after


def test_one_mail_when_the_draft_has_settled_then_one_every_three_days(pack, alerts):
    pack.change("a", "Solid")
    assert alerts(minutes=9) == []
    assert alerts(minutes=1) == ["A draft is waiting"]
    pack.change("b", "Solid")
    assert alerts(days=2, hours=23) == []
    assert alerts(hours=1) == ["A draft is waiting (reminder)"]
    pack.approve()
    assert alerts(days=3) == []
    pack.change("c", "Solid")
    assert alerts(minutes=10) == ["A draft is waiting"]


def test_a_ledger_that_comes_and_goes_is_one_mail(pack, alerts):
    told = []
    for _ in range(3):
        pack.sql("alter table cards rename to away")
        told += alerts(minutes=1)
        pack.sql("alter table away rename to cards")
        told += alerts(minutes=1)
    assert told == ["The ledger cannot be read"]


def test_a_digest_that_is_sent_back_is_one_mail(pack, alerts):
    pack.change("a", "Solid")
    pack.approve()
    pack.put("a", "Retired")
    assert alerts(seconds=1) + alerts(hours=3) == ["A digest was sent back"]


def test_no_reminder_once_nothing_of_it_is_left_to_decide(pack, alerts):
    pack.change("a", "Solid")
    pack.approve()
    pack.put("a", "Promising")
    assert alerts(seconds=1) + alerts(days=3) == ["A digest was sent back"]


def test_a_draft_over_the_limit_is_one_mail(pack, alerts):
    pack.configure(digest={"review": "auto", "auto_limit": 1})
    pack.put("a", "Solid")
    pack.change("b", "Solid")
    assert alerts(minutes=10) + alerts(days=1) == ["The draft needs an editor"]
