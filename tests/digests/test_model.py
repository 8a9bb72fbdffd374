"""Random histories, checked against a model that is written apart from the code.

Every status is used once, so a status in a mail tells exactly which change it announces.
"""

import re
from collections import Counter
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from notifier.delivery.sender import Sender
from notifier.domain.follows import Cadence
from notifier.subscribers import choices, leaving

pytestmark = pytest.mark.slow

FOLLOWS = {"all@example.org": "abc", "safety@example.org": "ac", "b@example.org": "b"}
cards, readers = st.sampled_from("abc"), st.sampled_from(list(FOLLOWS))


class Newsletter(RuleBasedStateMachine):
    def __init__(self, pack, totals):
        super().__init__()
        self.pack, self.totals, self.serial = pack, totals, count(1)
        self.status, self.settled = dict.fromkeys("abc", "S0"), dict.fromkeys("abc", "S0")
        self.hidden, self.subscribed, self.approved = set(), set(FOLLOWS), []
        # (reader, card, status): what they should get, what a hidden card excuses, and what they got.
        self.owed, self.excused, self.got = set(), set(), Counter()

    @initialize(cadences=st.tuples(*[st.sampled_from(Cadence)] * 3))
    def start(self, cadences):
        for card, topic in zip("abc", ("Safety", "Tools", "Safety"), strict=True):
            self.pack.put(card, "S0", topic=topic)
        self.pack.scan()
        for reader, cadence, follows in zip(
            FOLLOWS, cadences, ({}, {"topics": "Safety"}, {"cards": "b"}), strict=True
        ):
            self.pack.subscribe(reader, cadence=cadence, **follows)

    def news(self):
        frozen = {card for digest in self.approved for card in digest}
        waiting = [card for card in "abc" if card not in self.hidden | frozen]
        return {card: self.status[card] for card in waiting if self.status[card] != self.settled[card]}

    @rule(card=cards, back=st.booleans())
    def edit(self, card, back):
        self.status[card] = self.settled[card] if back else f"S{next(self.serial)}"
        self.pack.change(card, self.status[card])

    @rule(card=cards)
    def hide_or_show(self, card):
        self.hidden ^= {card}
        self.pack.change(card, draft=str(card in self.hidden))

    @precondition(news)
    @rule()
    def approve(self):
        self.approved.append(self.news())
        self.pack.approve()

    @rule(card=cards)
    def announce(self, card):
        self.edit(card, back=False)
        if self.news():
            self.approve()
        self.release()

    @rule()
    def release(self):
        self.pack.run_jobs()
        for digest in self.approved:
            if all(
                card not in self.hidden and self.status[card] == status for card, status in digest.items()
            ):
                self.settled |= digest
                pairs = [
                    (reader, card) for reader in self.subscribed for card in digest if card in FOLLOWS[reader]
                ]
                self.owed |= {(reader, card, digest[card]) for reader, card in pairs}
        self.approved = []

    @rule()
    def send(self):
        before = len(self.pack.relay.mails)
        Sender(self.pack.site).run(until_idle=True)
        self.excused |= {owed for owed in self.owed if owed[1] in self.hidden}
        for mail in self.pack.relay.mails[before:]:
            assert mail.recipient in self.subscribed
            assert not any(f"Card {card}" in mail.subject + mail.text + mail.html for card in self.hidden)
            entries = re.findall(r"^Card (\w)\nStatus: (.*)$", mail.text, re.MULTILINE)
            assert len(entries) == len(dict(entries)) > 0
            self.got.update(
                (mail.recipient, card, step) for card, path in entries for step in path.split(" → ")[1:]
            )

    @rule(reader=readers, cadence=st.sampled_from(Cadence))
    def change_cadence(self, reader, cadence):
        if reader in self.subscribed:
            self.pack.do(choices.choose, self.pack.key(reader), cadence=cadence)

    @precondition(lambda self: len(self.subscribed) == 3 and self.owed)
    @rule(reader=readers)
    def unsubscribe(self, reader):
        self.subscribed.remove(reader)
        self.pack.do(leaving.unsubscribe, self.pack.key(reader), by_reader=True)

    @rule(hours=st.sampled_from([-2, 1, 24, 200]))
    def jump(self, hours):
        self.pack.clock.advance(hours=hours)

    @invariant()
    def the_draft_is_the_net_difference(self):
        assert self.pack.news() == {
            card: f"{self.settled[card]}>{status}" for card, status in self.news().items()
        }

    @invariant()
    def no_page_names_a_hidden_card(self):
        if self.hidden:
            pages = self.pack.web.get("/archive").text + self.pack.web.get("/feed.atom").text
            assert not any(f"Card {card}" in pages for card in self.hidden)

    def teardown(self):
        for _ in range(2):
            self.jump(24 * 8)
            self.release()
        self.send()
        assert set(self.got) <= self.owed
        due = {owed for owed in self.owed - self.excused if owed[0] in self.subscribed}
        assert due <= set(self.got)
        assert set(self.got.values()) <= {1}
        self.totals.update(got=len(self.got), excused=len(self.excused))


def test_hidden_cards_net_changes_and_exactly_once_hold_in_any_history(new_pack):
    totals = Counter()
    run_state_machine_as_test(
        lambda: Newsletter(new_pack(), totals), settings=settings(max_examples=20, stateful_step_count=25)
    )
    assert totals["got"] > 20
