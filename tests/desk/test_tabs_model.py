"""One editor presses every button in two tabs, with unsaved text, while the ledger and a colleague work on.

Every status and every note is used once, so one that is found tells exactly where it came from.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from tests.support.desk import Desk, Fields
from tests.support.samples import sample

pytestmark = pytest.mark.slow

BUTTONS = [
    *("save", "acknowledge", "approve", "schedule", "test", "view", "page:1", "unhold-all", "undismiss-last"),
    *("hold", "dismiss", "top", "bottom", "keep", "choose-all", "add-section", "enter"),
    *(
        f"{name}:{{}}"
        for name in ("save", "up", "down", "hold", "dismiss", "unhold", "undismiss", "confirm-note")
    ),
]
cards, tabs = st.sampled_from("abc"), st.sampled_from([0, 1])


@dataclass
class Tab:
    form: dict
    draft_id: int
    statuses: dict
    opened_at: int


class TwoTabs(RuleBasedStateMachine):
    def __init__(self, pack, totals):
        super().__init__()
        self.pack, self.totals, self.clock = pack, totals, count(1)
        self.desk = Desk(pack)
        self.status = {}
        # A note -> the status that its author was shown.
        self.written_for = {}
        # A card in the draft -> when someone else last changed its item.
        self.changed_at = {}
        # What changed after this moment must be marked. It is None until a button is pressed.
        self.since = None
        for card in "abc":
            self.change(card)
        self.tabs = [self.opened(self.desk.get("/draft")) for _ in range(2)]

    def opened(self, page):
        return Tab(Fields(page.text).values, self.pack.draft().id, dict(self.status), next(self.clock))

    @initialize(overtaken=st.booleans(), card=cards)
    def maybe_begin_with_an_overtaken_note(self, overtaken, card):
        """Chance alone seldom takes these three steps in a row."""
        if overtaken:
            self.type_a_note(0, card, too_long=False)
            self.change(card)
            self.press(0, card, "save")

    @rule(card=cards)
    def change(self, card):
        self.status[card] = f"S{next(self.clock)}"
        self.pack.change(card, self.status[card])
        self.changed_by_another(card)

    @rule(card=cards)
    def colleague_writes(self, card):
        if card in self.pack.news():
            note = f"Note{next(self.clock)}"
            self.written_for[note] = self.status[card]
            self.pack.write(notes={card: note})
            self.changed_by_another(card)

    def changed_by_another(self, card):
        if card in self.pack.news():
            self.changed_at[card] = next(self.clock)

    @rule(tab=tabs)
    def reload(self, tab):
        self.tabs[tab] = self.opened(self.desk.get("/draft"))

    @rule(tab=tabs, card=cards, too_long=st.sampled_from([False, False, True]))
    def type_a_note(self, tab, card, too_long):
        shown = self.tabs[tab]
        if f"note:{card}" in shown.form and shown.form[f"note:{card}"] == shown.form[f"was:note:{card}"]:
            note = f"Note{next(self.clock)}"
            self.written_for[note] = shown.statuses[card]
            shown.form[f"note:{card}"] = note
        shown.form["subject"] = "x" * 300 if too_long else ""

    @rule(tab=tabs, card=cards, button=st.sampled_from(BUTTONS))
    def press(self, tab, card, button):
        shown, before = self.tabs[tab], self.pack.draft()
        action = button.format(card)
        at = "2026-06-05T09:00" if action == "schedule" else ""
        page = self.desk.post("/draft", {**shown.form, "item": card, "at": at, "action": action})
        assert page.status_code < 500
        if shown.draft_id == before.id:
            self.look_back_to(shown.opened_at, afresh=action == "acknowledge")
        if action.startswith("confirm-note") and page.status_code == 200:
            self.confirmed(card, shown)
        if self.pack.draft().id != before.id:
            self.approved(before, shown)
        if page.url.path != "/desk/draft":
            page = self.desk.get("/draft")
        self.tabs[tab] = self.opened(page)
        self.changed_at = {one: at for one, at in self.changed_at.items() if one in self.pack.news()}

    def look_back_to(self, moment, afresh):
        self.since = moment if afresh or self.since is None else min(self.since, moment)

    def confirmed(self, card, shown):
        draft = self.pack.draft()
        [item] = [one for one in (*draft.items, *draft.held) if one.news.card_id == card]
        self.written_for[item.news.note] = shown.statuses[card]

    def approved(self, draft, shown):
        assert all(shown.statuses[item.news.card_id] == item.values["status"] for item in draft.items)
        assert all(shown.form[f"note:{item.news.card_id}"] == item.news.note for item in draft.items)
        self.totals["approved"] += 1
        self.pack.newsletter.digests.act("take-back", draft.id)
        self.since = None
        self.changed_at.clear()

    @invariant()
    def a_note_goes_only_with_the_status_that_its_author_saw(self):
        for item in self.pack.draft().items:
            self.totals["set aside"] += bool(item.unconfirmed_note)
            if item.own_note:
                assert self.written_for[item.news.note] == item.values["status"]

    @invariant()
    def what_others_changed_stays_marked(self):
        if self.since is None:
            return
        owed = {card for card, at in self.changed_at.items() if at > self.since}
        if owed:
            page = self.desk.get("/draft").text
            assert owed <= set(re.findall(r"<li>(?:Added|Changed again|Reworded): .*?Card (\w)", page))
            self.totals["marked"] += 1


def test_no_note_outlives_the_values_that_its_author_saw_and_no_change_goes_unmarked(new_pack):
    totals = Counter()
    examples = sample(usual=4, thorough=12)
    run_state_machine_as_test(
        lambda: TwoTabs(new_pack(), totals),
        settings=settings(max_examples=examples, stateful_step_count=25),
    )
    assert min(totals["marked"], totals["set aside"]) > 0, totals
