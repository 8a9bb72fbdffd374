"""No checkpoint of ours can meet the race in older versions of SQLite."""

import json
import sqlite3
import subprocess
import sys
import threading

import pytest

from notifier.cards.sources import sql_source
from notifier.store import sqlite
from notifier.store.engine import empty_log
from notifier.store.state_keys import TOPICS
from tests.support.pack import ANN

A_FIFTH_OF_THE_LOG = "x" * (sqlite.LOG_BYTES // 5)


@pytest.fixture
def without_a_wheel(new_pack, monkeypatch):
    monkeypatch.setattr(sqlite, "WE_CHECKPOINT", True)
    return new_pack(on_sqlite=True).fill()


def log_size(pack):
    return (pack.folder / "notifier.db-wal").stat().st_size


def write_much(pack, number):
    pack.do(lambda tx: tx.set_state(TOPICS, [str(number) * number, A_FIFTH_OF_THE_LOG]))


@pytest.mark.parametrize("version", [(3, 40, 1), (3, 44, 5), (3, 45, 0), (3, 50, 6), (3, 51, 2)])
def test_the_versions_with_the_race_are_known(version):
    assert sqlite.has_wal_race(version)


@pytest.mark.parametrize("version", [(3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 54, 1)])
def test_the_repaired_versions_are_known(version):
    assert not sqlite.has_wal_race(version)


def test_our_database_has_a_repaired_sqlite_or_no_automatic_checkpoints(new_pack):
    with new_pack(on_sqlite=True).site.engine.connect() as connection:
        version = connection.exec_driver_sql("select sqlite_version()").scalar()
        automatic = connection.exec_driver_sql("pragma wal_autocheckpoint").scalar()
    assert bool(automatic) != sqlite.has_wal_race(tuple(map(int, version.split("."))))


@pytest.mark.slow
def test_an_installation_works_without_pysqlite3(new_pack):
    pack = new_pack(on_sqlite=True).fill()
    pack.queue()
    program = "import sys; sys.modules['pysqlite3'] = None; from notifier.cli import main; main()"
    command = [sys.executable, "-c", program, "--config", pack.config_file, "send", "--json"]
    assert json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["sent"] == 1


def test_a_ledger_is_read_with_pythons_own_sqlite_unless_it_shares_our_file(new_pack):
    pack = new_pack("sqlite:///our own.db")

    def connection_type():
        with sql_source.connect(pack.site.settings.ledger, pack.folder) as connection:
            return type(connection.connection.driver_connection)

    assert connection_type() is sqlite3.Connection
    (pack.folder / "link.db").symlink_to("our own.db")
    for name in ("our own.db", "link.db"):
        query = "select 'a' id, 'A' title, 'Solid' status"
        pack.configure(ledger={"url": f"sqlite:///{name}", "query": query})
        assert connection_type() is sqlite.driver.Connection
        assert pack.scan().cards == 1


def test_without_a_wheel_nobody_can_commit_during_a_checkpoint(without_a_wheel, monkeypatch):
    pack, connect, refusals = without_a_wheel, sqlite.driver.connect, []

    def try_to_write(statement):
        if "wal_checkpoint" not in statement:
            return
        other = connect(pack.folder / "notifier.db", timeout=0)
        try:
            other.execute("BEGIN IMMEDIATE")
            refusals.append(None)
        except sqlite.driver.OperationalError as error:
            refusals.append(str(error))
        other.close()

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(try_to_write)
        return connection

    monkeypatch.setattr(sqlite.driver, "connect", watched)
    for number in range(12):
        write_much(pack, number)
    empty_log(pack.site.engine)
    assert len(refusals) >= 2
    assert set(refusals) == {"database is locked"}


def test_without_a_wheel_the_log_stays_small_and_the_database_whole(without_a_wheel):
    pack = without_a_wheel
    writers = [threading.Thread(target=write_much, args=(pack, number)) for number in range(30)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    for number in range(30):
        write_much(pack, number)
    assert log_size(pack) < 2 * sqlite.LOG_BYTES
    with sqlite.connect(pack.folder / "notifier.db") as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]


def test_without_a_wheel_an_erased_address_leaves_the_log_too(without_a_wheel):
    pack = without_a_wheel
    pack.newsletter.subscribers.erase(ANN)
    empty_log(pack.site.engine)
    for name in ("notifier.db", "notifier.db-wal"):
        assert ANN.encode() not in (pack.folder / name).read_bytes()


def test_every_commit_waits_for_the_disk_outside_the_tests(tmp_path):
    """In a process of its own, since this one has been told not to wait."""
    code = (
        "import pathlib; from notifier.store import engine;"
        "database = engine.open_engine(engine.parse_url('sqlite:///own.db', pathlib.Path(), 'url'));"
        "print(database.connect().exec_driver_sql('PRAGMA synchronous').scalar())"
    )
    full = "2"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == full
