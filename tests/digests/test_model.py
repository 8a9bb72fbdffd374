"""Random histories, checked against a model that is written apart from the code.

Every status and every text is used once, so one in a mail tells exactly where it came from.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from notifier.core.errors import InvalidInput
from notifier.core.follows import Cadence
from notifier.delivery.sending.sender import Sender
from notifier.digests.drafts import draft_texts
from notifier.subscribers import reader_choices
from tests.support.desk import Fields
from tests.support.samples import sample

pytestmark = pytest.mark.slow

CHOOSY = "b@example.org"
FOLLOWS = {"all@example.org": "abc", "safety@example.org": "ac", CHOOSY: "b"}
TEXT = re.compile(r"(?:Subject|Intro|Note|Reason|Heading)\d+")
cards, readers = st.sampled_from("abc"), st.sampled_from(list(FOLLOWS))
whole_ledger = precondition(lambda self: not self.partial)


@dataclass
class Approved:
    id: int
    due: datetime
    items: dict
    featured: dict
    # The draft that it was, which is None for the collecting one.
    draft: int | None
    # The texts that its preview showed, and the cards that its subject and intro name.
    texts: set
    names: set


class NewsletterMachine(RuleBasedStateMachine):
    def __init__(self, pack, totals):
        super().__init__()
        self.pack, self.totals, self.serial = pack, totals, count(1)
        self.status, self.settled = dict.fromkeys("abc", "S0"), dict.fromkeys("abc", "S0")
        self.hidden, self.partial, self.approved = set(), False, []
        # The other drafts; a card -> the one that its news is in, or the digest that it is held from.
        self.others, self.moved, self.held = [], {}, {}
        # A draft -> the cards that it features.
        self.features = defaultdict(set)
        self.subscribed, self.paused, self.asked = set(FOLLOWS), set(), set()
        self.follows = {reader: set(followed) for reader, followed in FOLLOWS.items()}
        # A note or a reason -> the (card, status) that it was written for.
        self.written_for, self.released_texts = {}, set()
        # Each (card, status) from which a released item set out.
        self.starts = set()
        # (reader, card, status): what they may and should get, what a hidden card excuses, and what they got.
        self.allowed, self.owed, self.excused, self.got = set(), set(), set(), Counter()

    @initialize(cadences=st.tuples(*[st.sampled_from(Cadence)] * 3))
    def start(self, cadences):
        # A row with a risk is left out, as if it were not loaded yet.
        self.pack.configure(ledger={"query": "select * from cards where risk is null"})
        for card, topic in zip("abc", ("Safety", "Tools", "Safety"), strict=True):
            self.pack.put(card, "S0", topic=topic)
        self.pack.sql(
            "insert into cards (id, title, status) values (?, 'Filler', 'S0')",
            rows=[(f"f{n}",) for n in range(12)],
        )
        self.pack.scan()
        for reader, cadence, follows in zip(
            FOLLOWS, cadences, ({}, {"topics": "Safety"}, {"cards": "b"}), strict=True
        ):
            self.pack.subscribe(reader, cadence=cadence, **follows)

    def place_of(self, card):
        return self.moved.get(card) if self.moved.get(card) in self.others else None

    def pending(self, draft):
        """The cards with news in a draft, held ones included."""
        frozen = {card for digest in self.approved for card in digest.items}
        waiting = [card for card in "abc" if card not in self.hidden | frozen and not self.partial]
        return [
            card
            for card in waiting
            if self.status[card] != self.settled[card] and self.place_of(card) == draft
        ]

    def news(self, draft=None):
        return {card: self.status[card] for card in self.pending(draft) if card not in self.held}

    def featured(self, draft):
        shown = self.features[draft].difference(self.pending(draft), self.hidden)
        return {card: self.status[card] for card in shown if not self.partial}

    def drafts_with_items(self):
        return [draft for draft in (None, *self.others) if self.news(draft) or self.featured(draft)]

    def drafts_with_news(self):
        return [draft for draft in (None, *self.others) if self.news(draft)]

    def text(self, kind, card=None):
        text = f"{kind}{next(self.serial)}"
        self.written_for[text] = card and (card, self.status[card])
        return text

    # The ledger

    @whole_ledger
    @rule(card=cards, back=st.booleans(), reason=st.booleans())
    def edit(self, card, back, reason=False):
        self.status[card] = self.settled[card] if back else f"S{next(self.serial)}"
        why = {"reason": self.text("Reason", card)} if reason and not back and card not in self.hidden else {}
        self.pack.change(card, self.status[card], **why)

    @whole_ledger
    @rule(card=cards, then_null=st.booleans())
    def hide_or_show(self, card, then_null):
        self.hidden ^= {card}
        self.pack.change(card, draft=str(card in self.hidden))
        if then_null:
            self.pack.change(card, draft=None)

    @rule()
    def lose_or_regain_most_rows(self):
        self.partial = not self.partial
        self.pack.sql("update cards set risk = ? where id != 'f0'", "gone" if self.partial else None)
        self.pack.scan()

    # Editors

    @whole_ledger
    @rule(field=st.sampled_from(["subject", "intro"]), about=st.none() | cards)
    def write(self, field, about, draft_id=None):
        naming = f" on Card {about}" if about and about not in self.hidden else ""
        draft = self.pack.draft(draft_id)
        # Whoever saves one text has checked the other.
        texts = {"subject": draft.own_subject, "intro": draft.intro}
        texts = {name: re.sub(f"Card [{''.join(self.hidden)}?]", "it", text) for name, text in texts.items()}
        self.pack.write(**{**texts, field: self.text(field.title()) + naming}, draft=draft_id)

    @precondition(drafts_with_news)
    @rule(data=st.data(), deed=st.sampled_from(["note", "hold", "section", "move", "move"]))
    def work_on_an_item(self, data, deed):
        drafts, draft = self.pack.newsletter.drafts, data.draw(st.sampled_from(self.drafts_with_news()))
        card = data.draw(st.sampled_from(sorted(self.news(draft))))
        if deed == "note":
            self.pack.write(notes={card: self.text("Note", card)}, draft=draft)
        elif deed == "section":
            self.pack.write(sections={self.text("Heading"): [card]}, draft=draft)
        elif deed == "hold":
            self.held[card] = self.pack.draft(draft).id
            drafts.hold([card], draft=draft)
        else:
            self.move(card, draft, data.draw(st.sampled_from([None, *self.others])))

    @whole_ledger
    @rule(card=cards, approve=st.booleans())
    def prepare_ahead(self, card, approve):
        """Chance alone seldom takes these steps in a row."""
        self.edit(card, back=False)
        if card in self.news():
            self.move(card, None, None)
            if approve:
                self.approve(self.others[-1], in_hours=30)

    def move(self, card, source, target):
        if target == source:
            target = self.pack.newsletter.drafts.new()
            self.others.append(target)
        self.pack.newsletter.drafts.move([card], to=target)
        self.moved[card] = target
        self.features[source].discard(card)
        self.totals["moved"] += 1

    @whole_ledger
    @rule(data=st.data(), card=cards)
    def feature(self, data, card):
        if card not in self.hidden and self.status[card] == self.settled[card]:
            draft = data.draw(st.sampled_from([None, *self.others]))
            self.pack.newsletter.drafts.feature([card], draft=draft)
            self.features[draft].add(card)

    @precondition(lambda self: self.others)
    @rule(data=st.data())
    def discard(self, data):
        draft = data.draw(st.sampled_from(self.others))
        self.pack.newsletter.drafts.discard(draft)
        self.others.remove(draft)
        self.end_holds_from(draft)

    def end_holds_from(self, digest_id):
        self.held = {card: draft for card, draft in self.held.items() if draft != digest_id}

    @precondition(drafts_with_items)
    @rule(data=st.data(), in_hours=st.sampled_from([0, 0, 30]))
    def approve_some_draft(self, data, in_hours):
        self.approve(data.draw(st.sampled_from(self.drafts_with_items())), in_hours)

    def approve(self, draft=None, in_hours=0):
        preview = self.pack.newsletter.digests.preview(draft)
        shown, due = f"{preview.subject} {preview.text}", self.pack.clock.now + timedelta(hours=in_hours)
        try:
            digest_id = self.pack.approve(due, draft)
        except InvalidInput:
            assert self.hidden
            self.totals["refused"] += 1
            waiting = self.pack.draft(draft)
            self.pack.do(draft_texts.confirm_text, waiting.fingerprint, draft)
            self.write("intro", None, draft)
            return
        texts, items = set(TEXT.findall(shown)), self.news(draft)
        assert all(self.written_for[text] in (None, *items.items()) for text in texts)
        names = set(re.findall(r"on Card (\w)", shown))
        self.approved.append(Approved(digest_id, due, items, self.featured(draft), draft, texts, names))
        self.features[draft].clear()
        self.moved = {
            card: place for card, place in self.moved.items() if place != draft or card in self.held
        }
        if draft:
            self.others.remove(draft)

    @precondition(lambda self: self.approved)
    @rule()
    def take_back(self):
        digest = self.approved.pop()
        self.pack.newsletter.digests.act("take-back", digest.id)
        self.comes_back(digest)

    def comes_back(self, digest):
        draft = None
        if self.pack.digest(digest.id).state == "draft":
            draft = digest.id
            self.others.append(draft)
        else:
            assert digest.draft is None
        self.features[draft] |= set(digest.featured)
        held = [card for card, held_from in self.held.items() if held_from == digest.id]
        self.moved |= dict.fromkeys([*digest.items, *held], draft)
        self.held |= dict.fromkeys(held, self.pack.draft(draft).id)

    @whole_ledger
    @rule(card=cards, reason=st.booleans())
    def announce(self, card, reason):
        self.edit(card, back=False, reason=reason)
        if self.news():
            self.approve()
        self.release()

    @rule()
    def release(self):
        self.pack.run_jobs()
        for digest in list(self.approved):
            state = self.pack.digest(digest.id).state
            if state == "approved":
                assert self.partial or digest.due > self.pack.clock.now
                continue
            self.approved.remove(digest)
            shown = digest.items | digest.featured
            still_true = all(self.status[card] == status for card, status in shown.items())
            assert not self.partial
            is_back = state in ("returned", "draft")
            assert is_back != (still_true and self.hidden.isdisjoint({*shown, *digest.names}))
            if is_back:
                self.comes_back(digest)
            else:
                self.starts |= {(card, self.settled[card]) for card in digest.items}
                self.settled |= digest.items
                self.end_holds_from(digest.id)
                self.totals["featured"] += len(digest.featured)
                self.released_texts |= digest.texts
                every = {
                    (reader, *item)
                    for reader in self.subscribed - self.paused
                    for item in digest.items.items()
                }
                self.allowed |= every
                self.owed |= {one for one in every if one[1] in self.follows[one[0]]}

    @rule()
    def send(self):
        before = len(self.pack.relay.mails)
        Sender(self.pack.site).run(until_idle=True)
        self.excused |= {owed for owed in self.owed if owed[1] in self.hidden}
        for mail in self.pack.relay.mails[before:]:
            whole = mail.subject + mail.text + mail.html
            assert not any(f"Card {card}" in whole for card in self.hidden)
            if "Confirm" in mail.subject:
                continue
            assert mail.recipient in self.subscribed - self.paused
            assert set(TEXT.findall(whole)) <= self.released_texts
            self.totals["texts"] += len(set(TEXT.findall(whole)))
            entries = re.findall(r"^Card (\w)\nStatus: (.*)$", mail.text, re.MULTILINE)
            assert len(entries) == len(dict(entries))
            assert {card for card, path in entries if "→" in path} <= self.follows[mail.recipient]
            self.got.update(
                (mail.recipient, card, step) for card, path in entries for step in path.split(" → ")[1:]
            )

    # Readers

    @rule(reader=readers, cadence=st.sampled_from(Cadence))
    def change_cadence(self, reader, cadence):
        if reader in self.subscribed:
            self.pack.newsletter.subscribers.change(reader, cadence=cadence)

    @rule(reader=readers)
    def pause_or_resume(self, reader):
        if reader in self.subscribed:
            self.paused ^= {reader}
            action = (
                (reader_choices.pause, self.pack.key(reader), 366)
                if reader in self.paused
                else (reader_choices.resume, self.pack.key(reader))
            )
            self.pack.do(*action)

    @precondition(lambda self: CHOOSY in self.subscribed)
    @rule(card=st.sampled_from("ac"), confirm=st.booleans())
    def sign_up_again(self, card, confirm):
        self.asked.add(card)
        assert self.pack.web.post("/subscribe", data={"email": CHOOSY, "card": card}).status_code == 200
        if confirm:
            self.send()
            self.confirm()

    def confirm(self):
        for mail in self.pack.relay.to(CHOOSY):
            if "Confirm" in mail.subject:
                link = mail.link("confirm")
                self.pack.web.post(link, data=Fields(self.pack.web.get(link).text).values)
        self.follows[CHOOSY] = set(self.pack.subscriber(CHOOSY).follows.cards)

    @precondition(lambda self: len(self.subscribed) == 3 and self.owed)
    @rule(reader=readers)
    def unsubscribe(self, reader):
        self.subscribed.remove(reader)
        self.pack.newsletter.visitors.leave(self.pack.key(reader))

    @rule(hours=st.sampled_from([-2, 1, 24, 100]))
    def jump(self, hours):
        if hours > 24 and self.asked and CHOOSY in self.subscribed:  # before the links expire
            self.confirm_all()
        self.pack.clock.advance(hours=hours)

    def confirm_all(self):
        self.pack.clock.advance(hours=25)
        self.send()
        self.confirm()
        assert self.asked <= self.follows[CHOOSY]
        self.asked.clear()

    @invariant()
    def each_draft_has_its_share_of_the_net_difference(self):
        for draft in (None, *self.others):
            news = {card: f"{self.settled[card]}>{status}" for card, status in self.news(draft).items()}
            assert self.pack.news(draft) == news | self.featured(draft)

    @invariant()
    def no_page_names_a_hidden_card(self):
        if self.hidden:
            pages = self.pack.web.get("/archive").text + self.pack.web.get("/feed.atom").text
            assert not any(f"Card {card}" in pages for card in self.hidden)

    def teardown(self):
        if self.partial:
            self.lose_or_regain_most_rows()
        for reader in self.paused & self.subscribed:
            self.pause_or_resume(reader)
        for _ in range(2):
            self.jump(24 * 8)
            self.release()
            for digest in self.pack.cli("digest", "list", "--json").json():
                if digest["state"] == "paused":
                    self.pack.newsletter.digests.act("resume", digest["id"])
        for draft in self.drafts_with_news():
            self.approve(draft)
        for _ in range(2):
            self.release()
            self.jump(24 * 8)
        self.release()
        self.send()
        # A roundup shows where each of its items set out from, also if that was released during a pause.
        assert {(card, status) for _, card, status in set(self.got) - self.allowed} <= self.starts
        assert {owed for owed in self.owed - self.excused if owed[0] in self.subscribed} <= set(self.got)
        assert set(self.got.values()) <= {1}
        self.totals.update(got=len(self.got), excused=len(self.excused))


def test_only_approved_text_goes_no_hidden_card_is_named_and_each_item_arrives_once(new_pack):
    totals = Counter()
    examples = sample(usual=6, thorough=20)
    run_state_machine_as_test(
        lambda: NewsletterMachine(new_pack(), totals),
        settings=settings(max_examples=examples, stateful_step_count=40, phases=[Phase.generate]),
    )
    # The run must have reached what it is meant to check.
    assert totals["got"] > sample(usual=5, thorough=20), totals
    assert totals["texts"] > sample(usual=0, thorough=5), totals
    assert min(totals["moved"], totals["featured"]) > sample(usual=0, thorough=2), totals
