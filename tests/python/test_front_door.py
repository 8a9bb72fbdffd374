"""What a program can rely on when it calls `Newsletter`."""

import asyncio
import logging
import os
import pickle
import re
import subprocess
import sys
import threading
from dataclasses import is_dataclass
from datetime import date, datetime, timedelta
from enum import Enum
from pathlib import Path

import pytest
from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

import notifier
from notifier import (
    ConfigError,
    Conflict,
    DatabaseFailed,
    FileError,
    InvalidInput,
    Newsletter,
    NotFound,
    config,
)
from notifier.delivery.sending.sender import Sender
from notifier.newsletter.scheduler import background
from notifier.subscribers import spool_folder
from tests.support.pack import ANN, BOB, EDITOR, serving
from tests.support.servers import wait_until

MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")


def is_plain(value):
    if isinstance(value, dict):
        return all(map(is_plain, [*value, *value.values()]))
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    if is_dataclass(value) or isinstance(value, BaseModel):
        return is_plain(vars(value))
    return isinstance(value, str | int | bytes | date | None)


def test_importing_the_package_loads_no_library():
    script = "import sys; before = set(sys.modules); import notifier; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"notifier"}


def test_the_reference_names_only_what_exists(pack):
    rows = re.findall(r"^\| `(Newsletter|news[.\w]*)` \| (.*?) \|", MANUAL, re.MULTILINE)
    assert len(rows) == 10
    for owner, methods in rows:
        group = getattr(pack.newsletter, owner.partition(".")[2], pack.newsletter)
        assert all(callable(getattr(group, name)) for name in re.findall(r"`(\w+)`", methods))
    errors = re.findall(r"^\| `(\w+)` \|", MANUAL.partition("From `notifier`")[2], re.MULTILINE)
    assert {*errors, "NotifierError", "Newsletter", "__version__"} == set(notifier.__all__)


def test_results_are_plain_values(pack):
    news = pack.newsletter
    digest_id = pack.queue()
    pack.change("b", "Solid")
    news.tokens.add("site", ["cards"])
    results = [
        news.scan(),
        news.status(),
        news.send(),
        news.cards.page(),
        news.cards.hide("c"),
        news.digests.draft(),
        news.digests.get(digest_id),
        news.digests.preview(),
        news.subscribers.get(ANN),
        news.subscribers.describe(ANN),
        news.editors.invite(EDITOR),
        news.editors.invitations(),
        news.tokens.all(),
        news.baseline(),
    ]
    assert [result for result in results if not is_plain(result)] == []


def test_the_audit_trail_names_the_actor(pack, desk):
    with Newsletter.open(pack.config_file) as news:
        news.cards.hide("a")
        news.acting_as("the shop").cards.hide("b")
    assert all(name in desk.get("/audit").text for name in ("Python program", "the shop"))


def test_an_approval_covers_only_the_draft_that_was_read(pack):
    pack.change("a", "Solid")
    seen = pack.newsletter.digests.draft()
    pack.change("b", "Solid")
    with pytest.raises(Conflict, match="has changed"):
        pack.newsletter.digests.approve(seen.fingerprint)
    assert pack.send() == []


def test_a_time_without_an_offset_is_in_the_newsletters_zone(pack):
    pack.configure(newsletter={"timezone": "Asia/Tokyo"})
    pack.change("a", "Solid")
    digest_id = pack.approve(at=datetime.fromisoformat("2026-06-02 18:00"))
    assert pack.newsletter.digests.get(digest_id).due_at == pack.clock() + timedelta(days=1)


def test_a_lone_topic_or_id_is_not_taken_for_its_letters(pack):
    assert pack.newsletter.subscribers.change(ANN, topics="Safety").topics == ["safety"]
    pack.change("ab", "Solid")
    pack.newsletter.drafts.hold("ab")
    assert [item.card_id for item in pack.newsletter.digests.draft().held] == ["ab"]


def test_an_edit_that_is_refused_in_part_changes_nothing(pack):
    pack.change("a", "Solid")
    with pytest.raises(NotFound):
        pack.newsletter.drafts.edit(intro="Hello", first=["missing"])
    assert pack.newsletter.digests.draft().intro == ""


def test_a_failing_database_raises_our_own_error(pack):
    with pack.site.engine.begin() as connection:
        connection.exec_driver_sql("alter table subscribers rename to gone")
    subscribers = pack.newsletter.subscribers
    for call in (pack.newsletter.status, lambda: subscribers.erase(ANN), lambda: list(subscribers.export())):
        with pytest.raises(DatabaseFailed, match="subscribers") as failure:
            call()
        assert ANN not in str(failure.value)


def test_opening_neither_makes_nor_upgrades_a_database_but_init_does(pack):
    settings = config.from_mapping(pack.settings | {"database": {"url": "sqlite:///new.db"}}, pack.folder)
    with pytest.raises(ConfigError, match="init"):
        Newsletter.open(settings)
    assert [Newsletter.init(settings).outcome for _ in range(2)] == ["created", "up to date"]
    with Newsletter.open(settings) as news:
        assert news.scan().baseline


def test_two_newsletters_cannot_open_one_database(pack):
    german = pack.settings["newsletter"] | {"base_url": "https://example.org/de", "language": "de"}
    settings = config.from_mapping(pack.settings | {"newsletter": german}, pack.folder)
    with Newsletter.open(pack.config_file), Newsletter.open(str(pack.config_file)):  # noqa: SIM117
        with pytest.raises(ConfigError, match="same database"):
            Newsletter.open(settings)
    Newsletter.open(settings).close()


@pytest.mark.parametrize(
    ("base", "mounted"), [("/news", "/news"), ("/cards", "/cards"), ("/a/news", "/news")]
)
def test_the_pages_work_wherever_they_are_mounted(pack, base, mounted):
    """In the last case a proxy has stripped a part of the path."""
    pack.configure(newsletter={"base_url": f"https://example.org{base}"})
    web = TestClient(Starlette(routes=[Mount(mounted, pack.newsletter.app())]))
    assert f'href="{base}/cards/a"' in web.get(f"{mounted}/cards").text


def test_an_unsubscribe_that_waits_for_the_database_counts_at_once(pack):
    spool_folder.add(pack.site.spool, pack.key(ANN))
    subscribers = pack.newsletter.subscribers
    assert [one.status for one in (subscribers.get(ANN), *subscribers.page())] == ["unsubscribed"] * 2
    with pytest.raises(Conflict):
        subscribers.resume(ANN)


def test_a_list_needs_a_word_on_consent(pack):
    with pytest.raises(InvalidInput, match="opt in"):
        pack.import_list(f"email\n{BOB}\n", mode="")
    assert pack.readers() == [ANN]


@pytest.mark.slow
def test_inside_another_program_a_sender_that_dies_starts_again(pack, monkeypatch):
    again, runs = threading.Event(), []

    def die_once(self, **_):
        runs.append(self)
        if len(runs) == 1:
            raise RuntimeError("A bug")
        again.set()

    monkeypatch.setattr(Sender, "run", die_once)
    monkeypatch.setattr(background, "RESTART_AFTER", 0.01)
    threads = set(threading.enumerate())
    with pack.newsletter.running():
        assert again.wait(20)
    assert {one.name for one in set(threading.enumerate()) - threads} & {"sender", "heartbeat"} == set()


def test_a_list_is_imported_once_its_question_is_answered(pack):
    (pack.folder / "list.csv").write_text(f"email,tier\n{BOB},gold\ncat@example.org,lapsed\n")
    subscribers = pack.newsletter.subscribers
    with pytest.raises(FileError, match="tier"):
        subscribers.import_list(pack.folder / "list.csv", "consented")
    done = subscribers.import_list(pack.folder / "list.csv", "consented", only="tier=gold")
    assert (done.added, done.left_out, pack.readers()) == (1, 1, [ANN, BOB])


def test_a_card_may_hold_ordinary_python_values(empty):
    empty.use_builtin_ledger()
    status = Enum("Status", {"SOLID": "Solid"}).SOLID
    for topics in (("Safety", "Tools"), {"Tools", "Safety"}):
        card = empty.newsletter.cards.put("a", {"title": "A", "status": status, "topics": topics})
        assert (card.topics, card.values) == (["Safety", "Tools"], {"status": "Solid"})


def test_keeping_one_token_keeps_none_whose_name_is_a_part_of_its(pack):
    pack.newsletter.editors.add(EDITOR, None)
    for name in ("ci", "ci-prod"):
        pack.newsletter.tokens.add(name, "cards")
    assert pack.newsletter.editors.remove(EDITOR, keep_tokens="ci-prod") == ["ci"]


def test_an_error_survives_a_task_queue():
    error = pickle.loads(pickle.dumps(InvalidInput("It is wrong.", "Mend it.", "email")))
    assert (type(error), str(error), error.field) == (InvalidInput, "It is wrong. Mend it.", "email")


def test_async_code_can_send(pack):
    async def view():
        return pack.newsletter.send()

    pack.queue()
    assert asyncio.run(view()).mails.sent == 1


@pytest.mark.slow
def test_a_forked_worker_uses_none_of_its_parents_connections(pack):
    pack.newsletter.status()
    assert pack.site.engine.pool.checkedin() > 0
    worker = os.fork()
    if worker == 0:
        os._exit(pack.site.engine.pool.checkedin())
    assert os.waitpid(worker, 0)[1] == 0
    assert pack.newsletter.cards.get("a").title == "Card a"


@pytest.mark.slow
def test_the_sites_log_gets_neither_a_ledgers_key_nor_our_ticks(pack, caplog):
    caplog.set_level(logging.INFO)
    with serving(pack) as base:
        pack.use_builtin_ledger(files=f"{base}/feed.atom?key=SECRET")
        with pack.newsletter.running():
            wait_until(lambda: pack.problems())
    assert ("SECRET" in caplog.text, "apscheduler" in caplog.text) == (False, False)
