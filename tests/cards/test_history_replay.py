"""Five years of real status changes, day by day, from an outside table to a real relay."""

import json
import re
from datetime import UTC, datetime
from itertools import groupby, islice

import pytest

from tests.support.pack import ANN, BOB
from tests.support.samples import sample

pytestmark = pytest.mark.slow

# None is all of them.
DAYS = sample(usual=20, thorough=None)


def test_each_days_creations_and_net_changes_are_announced_once(empty, corpus):
    pack = empty
    pack.configure(
        ledger={"hidden": {}, "url_pattern": "https://eips.example/{id}"}, digest={"max_items": 500}
    )
    pack.scan()
    pack.subscribe(ANN, BOB)
    commits = [json.loads(line) for line in (corpus / "eips-history.jsonl").read_text("utf-8").splitlines()]
    known, present, told, kinds = {}, set(), {}, set()

    by_day = groupby(commits, key=lambda commit: commit["at"][:10])
    for day, its_commits in islice(by_day, DAYS):
        pack.clock.now = datetime.fromisoformat(day).replace(tzinfo=UTC)
        today = {}
        for commit in its_commits:
            for card in commit["upserts"]:
                pack.put(card["id"], card["status"] or "", title=card["title"], topic=card["category"])
                today[card["id"]] = (card["status"] or "").strip()
                present.add(card["id"])
            for card_id in commit["deletes"]:
                pack.sql("delete from cards where id = ?", card_id)
                present.discard(card_id)
        known |= {card_id: status for card_id, status in today.items() if status and card_id in present}
        expected = {
            card_id: (told.get(card_id), known[card_id])
            for card_id in present & known.keys()
            if told.get(card_id, "").casefold() != known[card_id].casefold()
        }

        pack.scan()
        items = [item.news for item in pack.draft().items]
        assert {item.card_id: (item.changes[0].old, item.changes[0].new) for item in items} == expected, day
        assert all((item.kind == "created") == (item.card_id not in told) for item in items)
        if expected:
            pack.approve()
        mails = pack.send()
        assert sorted(mail.recipient for mail in mails) == ([ANN, BOB] if expected else [])
        for mail in mails:
            assert sorted(re.findall(r"https://eips\.example/(\S+)", mail.text)) == sorted(expected)
        told |= {card_id: new for card_id, (_, new) in expected.items()}
        kinds |= {item.kind for item in items}

    assert kinds == {"created", "changed"}
    assert len({mail.message["Message-ID"] for mail in pack.relay.mails}) == len(pack.relay.mails)
    assert len(pack.relay.mails) > sample(usual=15, thorough=300)
