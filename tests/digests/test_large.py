"""Large digests and long histories give the same results as small ones. Their speed is in the benchmarks."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import insert, select

from notifier.cards.sources.sql_source import SqlSource
from notifier.digests.content import published
from notifier.store.commit_watch import CommitWatch
from notifier.store.models import Digest, Item
from notifier.store.write_access import writing
from tests.support.pack import ANN, BOB


@pytest.fixture
def large(pack):
    """A draft of 120 new cards."""
    rows = [(f"n{number:03}", f"New {number:03}") for number in range(120)]
    pack.sql("insert into cards (id, title, status) values (?, ?, 'Solid')", rows=rows)
    pack.scan()
    return pack


def titles(pack, route):
    return re.findall(r"New (\d{3})</a>", pack.web.get(route).raise_for_status().text)


def test_a_large_digest_is_shown_a_page_at_a_time_without_its_hidden_cards(large):
    large.cli("digest", "approve", "--yes")
    large.clock.advance(days=3650)
    assert [mail.recipient for mail in large.send()] == [ANN]
    large.change("n007", draft="true")
    pages = [titles(large, f"/archive/1?page={page}") for page in (1, 2, 3)]
    assert [len(page) for page in pages] == [50, 50, 19]
    assert sorted(sum(pages, [])) == [f"{number:03}" for number in range(120) if number != 7]  # noqa: RUF017
    assert large.web.get("/archive/1?page=4").status_code == 404


def test_a_reader_can_leave_while_a_scan_is_prepared_and_a_failed_one_leaves_nothing(large, monkeypatch):
    large.sql("update cards set status = 'Retired'")
    news, reading = large.news(), SqlSource().read(large.site)

    # A scan asks a reading for its records while it prepares, and lets it remember once the cards are stored.
    def leave_meanwhile(row):
        record = reading.record(row)
        if record["id"] == "n060":
            large.web.post(large.link("unsubscribe", ANN)).raise_for_status()
        return record

    def fail_at_the_end(_tx):
        raise KeyboardInterrupt

    eventful = replace(reading, record=leave_meanwhile, remember=fail_at_the_end)
    monkeypatch.setattr(SqlSource, "read", lambda *_, **__: eventful)
    with pytest.raises(KeyboardInterrupt):
        large.scan()
    assert (large.readers(), large.news()) == ([], news)


def test_a_rare_topics_feed_keeps_its_entry_after_thousands_of_releases(pack):
    pack.announce("b")
    pack.announce("a")
    with writing(pack.site) as tx:
        digest, item = (
            dict(tx.execute(select(model.__table__).where(model.id == 2)).mappings().one())
            for model in (Digest, Item)
        )
        later = range(10, 3010)
        tx.execute(insert(Digest.__table__), [digest | {"id": n, "release": n} for n in later])
        tx.execute(
            insert(Item.__table__), [item | {"id": n, "digest_id": n, "uid": f"{n:032}"} for n in later]
        )
    assert re.findall(r"<title>(Card .)", pack.web.get("/feed.atom?topic=tools").text) == ["Card b"]


def test_the_roundup_of_a_flapping_card_shows_a_few_steps(pack):
    pack.subscribe(BOB, cadence="weekly")
    for step in range(9):
        pack.queue("a", "Solid" if step % 2 else "Broken")
    pack.clock.advance(days=7)
    pack.send()
    [roundup] = pack.relay.to(BOB)
    assert "Promising → … → Solid → Broken → Solid → Broken" in roundup.text


def test_an_idle_process_notices_a_write_at_once_and_else_looks_only_now_and_then(pack):
    changes = CommitWatch(pack.site.engine, pack.clock, timedelta(seconds=5))
    assert changes.any()
    pack.subscribe(BOB)
    assert changes.any()
    # On PostgreSQL, a write to any database of the server counts.
    assert not all(changes.any() for _ in range(50))
    pack.clock.advance(seconds=5)
    assert changes.any()
    changes.close()


def test_a_feed_reads_as_far_into_a_large_digest_as_it_needs(large, monkeypatch):
    monkeypatch.setattr(published, "_LAST_SORTED", 10)
    large.approve()
    large.send()
    large.change("n001", "Broken")
    large.change("n002", "Broken")
    large.approve()
    large.send()
    rows = [(f"n{number:03}",) for number in range(120) if number % 20 not in (1, 2)]
    large.sql("update cards set draft = 'true' where id = ?", rows=rows)
    large.scan()
    shown = [one.entry.title for one in large.get(published.announced, "", 13)]
    assert shown == [f"New {number:03}" for number in (1, 2, 1, 2, 21, 22, 41, 42, 61, 62, 81, 82, 101)]
