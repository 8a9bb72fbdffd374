"""An unsubscribe is taken, and holds, while a large job has SQLite's write lock."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest

from notifier.ops.service import Service
from notifier.store import engine, sqlite
from notifier.subscribers import spool, spool_folder
from tests.support.pack import ANN, BOB, serving
from tests.support.servers import wait_until


@pytest.fixture
def pack(new_pack, monkeypatch):
    monkeypatch.setattr(spool, "_WAIT_FOR_LOCK", 0)
    pack = new_pack(on_sqlite=True).fill()
    pack.subscribe(BOB)
    return pack


@contextmanager
def locked(pack):
    with sqlite.connect(pack.site.engine.url.database) as large_job:
        large_job.execute("BEGIN IMMEDIATE")
        yield


def leave_while_locked(pack, email=ANN):
    with locked(pack):
        return pack.web.post(pack.link("unsubscribe", email), data={"List-Unsubscribe": "One-Click"})


@pytest.mark.parametrize(
    ("purpose", "form"),
    [("unsubscribe", {}), ("unsubscribe", {"from": "page"}), ("manage", {"action": "leave"})],
)
def test_every_way_to_leave_is_answered_at_once_and_no_mail_follows(pack, purpose, form):
    pack.queue()
    with locked(pack):
        for _ in range(2):
            page = pack.web.post(pack.link(purpose, ANN), data=form, follow_redirects=True).raise_for_status()
            assert "You are unsubscribed" in page.text
            assert "Undo" in page.text
        assert "You are unsubscribed" not in pack.web.get(pack.link("unsubscribe", BOB)).text
    assert [mail.recipient for mail in pack.send()] == [BOB]
    assert pack.statuses() == {ANN: "unsubscribed", BOB: "active"}
    assert not spool_folder.keys(pack.site)


def test_a_sender_that_waited_for_the_lock_too_does_not_send_the_body(pack):
    pack.queue()

    def leave_just_before_the_body(address):
        if address == ANN:
            spool_folder.add(pack.site.spool, pack.key(ANN))

    pack.relay.on_rcpt = leave_just_before_the_body
    assert [mail.recipient for mail in pack.send()] == [BOB]
    assert (sorted(pack.relay.tried), pack.states()[ANN]) == ([ANN, BOB], "cancelled")


def test_it_can_be_undone_before_the_database_has_heard_of_it(pack):
    leave_while_locked(pack)
    assert (
        "You are unsubscribed"
        not in pack.web.post(pack.link("unsubscribe", ANN), data={"action": "undo"}).text
    )
    assert sorted(mail.recipient for mail in pack.announce()) == [ANN, BOB]


def test_a_service_in_any_role_stores_it_as_the_readers_own_act(pack):
    leave_while_locked(pack)
    (pack.site.spool / ".DS_Store").touch()
    with Service(pack.site, []):
        wait_until(lambda: pack.statuses()[ANN] == "unsubscribed")
    assert pack.subscriber(ANN).undo_until


def test_a_move_to_another_database_takes_it_along(pack, tmp_path):
    leave_while_locked(pack)
    pack.cli("database", "copy", url := f"sqlite:///{tmp_path}/new.db")
    pack.configure(database={"url": url})
    assert pack.statuses()[ANN] == "unsubscribed"


@pytest.mark.parametrize("where", ["command line", "desk"])
def test_an_export_does_not_list_the_reader_as_active(pack, desk, where):
    leave_while_locked(pack)
    text = desk.post("/subscribers/export").text if where == "desk" else pack.cli("subscribers", "export").out
    assert [line.split(",")[1] for line in text.splitlines() if ANN in line] == ["unsubscribed"]


def test_a_backup_takes_it_along(pack, new_pack, tmp_path):
    leave_while_locked(pack)
    pack.cli("backup", tmp_path / "backup")
    (other := new_pack()).cli("restore", tmp_path / "backup")
    other.configure()
    assert other.statuses()[ANN] == "unsubscribed"


def test_repeating_it_adds_no_note(pack):
    for _ in range(3):
        leave_while_locked(pack)
    assert len(spool_folder.notes(pack.site.spool)) == 1


def test_health_says_that_it_waits(pack):
    leave_while_locked(pack)
    health = pack.web.get("/healthz").json()
    assert (health["status"], health["unsubscribes"]) == ("degraded", "waiting")
    pack.run_jobs()
    assert pack.web.get("/healthz").json()["status"] == "ok"


def test_if_no_note_can_be_written_the_reader_is_asked_to_try_again_and_still_gets_no_mail(pack):
    pack.queue()
    pack.site.spool.write_text("a file where the folder should be")
    assert leave_while_locked(pack).status_code == 503
    assert [mail.recipient for mail in pack.send()] == [BOB]
    assert pack.statuses()[ANN] == "unsubscribed"


@pytest.mark.slow
def test_it_is_answered_while_signups_that_wait_for_the_lock_fill_every_shared_thread(pack, monkeypatch):
    shared_threads, waiting, is_locked = 40, set(), engine.is_locked

    def note_who_waits(error):
        waiting.add(threading.current_thread())
        return is_locked(error)

    monkeypatch.setattr(engine, "is_locked", note_who_waits)
    pack.configure(signup={"per_client_hour": 100})
    with (
        serving(pack) as base,
        httpx2.Client(trust_env=False, timeout=60) as web,
        ThreadPoolExecutor(45) as crowd,
    ):
        with locked(pack):
            signups = [
                crowd.submit(web.post, f"{base}/subscribe", data={"email": f"new{number}@example.org"})
                for number in range(45)
            ]
            wait_until(lambda: len(waiting) >= shared_threads)
            assert "Unsubscribe from" in web.get(pack.link("unsubscribe", ANN)).text
            assert "You are unsubscribed" in web.post(pack.link("unsubscribe", ANN)).text
            assert not any(signup.done() for signup in signups)
        assert {signup.result().status_code for signup in signups} == {200}
        wait_until(lambda: pack.statuses()[ANN] == "unsubscribed")
