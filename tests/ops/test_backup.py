import shutil
import threading

import pytest

from notifier.core import package_data
from notifier.core.times import utc_now
from notifier.delivery.sending.sender import Sender
from notifier.store import schema, sqlite
from tests.support.desk import add_editor
from tests.support.pack import ANN, BOB, CAT, EDITOR, serving
from tests.support.relay import Barrier


@pytest.fixture
def on_sqlite(new_pack):
    return new_pack(on_sqlite=True).fill()


def test_a_restored_backup_resends_nothing_and_waits_for_an_operator(pack):
    pack.configure(
        digest={"review": "auto", "settle": "0s"}, ledger={"values": {"status": {"solid": "Solid"}}}
    )
    pack.subscribe(BOB, cadence="daily")
    pack.queue("a")
    pack.change("b", "Solid")
    pack.approve()
    pack.cli("backup", pack.folder / "backup")
    pack.change("c", "Solid")
    pack.send()
    pack.clock.advance(days=1)
    pack.send()
    before = len(pack.relay.mails)

    assert "--yes" in pack.cli("restore", pack.folder / "backup", code=2).err
    said = pack.cli("restore", pack.folder / "backup", "--yes").out
    assert all(
        text in said for text in ("stay out", "notifier baseline", "notifier lift-hold", "before-restore")
    )
    pack.configure()
    pack.clock.now = utc_now()
    assert "lift-hold" in pack.cli("send", code=1).err
    pack.scan()
    pack.web.post("/subscribe", data={"email": CAT})
    assert pack.send() == []
    pack.cli("lift-hold")
    assert [mail.recipient for mail in pack.send()] == [CAT]
    pack.cli("baseline")
    pack.change("a", "Promising")
    assert [mail.subject for mail in pack.send()] == ["Card a is now Promising"]
    assert len(pack.relay.mails) == before + 2


def test_a_restore_says_how_to_get_in_if_the_backup_has_no_admin(pack):
    def restored(name):
        pack.cli("backup", pack.folder / name)
        said = pack.cli("restore", pack.folder / name, "--yes").out
        pack.configure()
        return said

    assert "editors invite EMAIL --admin" in restored("without")
    add_editor(pack)
    assert "no admin" not in restored("with")


def test_a_backup_taken_while_sending_restores_elsewhere_with_links_working(pack, new_pack):
    pack.crowd(30)
    pack.queue()
    barrier = Barrier()
    pack.relay.after_data = lambda address: barrier(address) if len(pack.relay.mails) > 10 else None
    sender = threading.Thread(target=lambda: Sender(pack.site).run(until_idle=True))
    sender.start()
    assert barrier.reached.wait(60)
    pack.cli("backup", pack.folder / "backup")
    barrier.opened.set()
    sender.join()
    assert [path.name for path in pack.folder.glob("*backup*")] == ["backup"]
    assert (pack.folder / "backup").stat().st_mode & 0o777 == 0o600

    other = new_pack()
    other.cli("restore", pack.folder / "backup")
    other.cli("lift-hold")
    other.configure()
    assert (other.send(), other.export()) == ([], pack.export())
    assert set(other.states().values()) == {"sent", "cancelled"}
    other.web.post(pack.relay.to(ANN)[0].link("unsubscribe"))
    assert other.statuses()[ANN] == "unsubscribed"


def test_a_damaged_database_is_set_aside_and_a_damaged_backup_refused(on_sqlite):
    pack = on_sqlite
    pack.cli("backup", pack.folder / "backup")
    (pack.folder / "cut").write_bytes((pack.folder / "backup").read_bytes()[:50_000])
    assert "not a whole backup" in pack.cli("restore", pack.folder / "cut", "--yes", code=1).err
    assert "left as it is" in pack.cli("backup", pack.config_file, code=1).err
    assert "database itself" in pack.cli("backup", pack.folder / "notifier.db", code=2).err
    pack.close()
    (pack.folder / "notifier.db").write_bytes(b"damaged" * 1000)
    pack.cli("restore", pack.folder / "backup", "--yes")
    assert pack.statuses() == {ANN: "active"}


@pytest.mark.slow
def test_an_installation_moves_from_sqlite_to_postgresql_with_old_links_working(on_sqlite, postgresql):
    pack, url = on_sqlite, postgresql.new_database()
    [old] = pack.announce("a")
    confirm = pack.sign_up(BOB)
    pack.queue("b")
    before = pack.dump()
    pack.cli("database", "copy", url)
    assert "holds an installation already" in pack.cli("database", "copy", url, code=1).err
    pack.configure(database={"url": url})
    assert pack.dump() == before
    assert [mail.subject for mail in pack.send()] == ["Card b is now Solid"]
    pack.web.post(confirm)
    pack.web.post(old.link("unsubscribe"))
    assert [mail.recipient for mail in pack.announce("c")] == [BOB]


def test_a_database_that_was_copied_away_sends_nothing_until_its_hold_is_lifted(pack):
    pack.queue()
    pack.cli("database", "copy", f"sqlite:///{pack.folder}/copy.db")
    assert pack.send() == []
    assert "copied to another" in pack.cli("status").out
    pack.cli("lift-hold")
    assert [mail.recipient for mail in pack.send()] == [ANN]


def test_an_upgrade_keeps_a_copy_first_and_loses_no_child_rows(on_sqlite, tmp_path, monkeypatch):
    pack = on_sqlite
    pack.announce()
    shutil.copytree(package_data.folder("migrations"), tmp_path / "migrations")
    (tmp_path / "migrations/versions/9000_next.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9000', '{schema.HEAD}'\n"
        "def upgrade():\n    with op.batch_alter_table('digests', recreate='always'):\n        pass\n"
    )
    before, old_head = pack.dump(), schema.HEAD
    monkeypatch.setattr(package_data, "folder", lambda name: tmp_path / name)
    monkeypatch.setattr(schema, "HEAD", "9000")
    assert "notifier init" in pack.cli("scan", code=2).err
    assert "notifier.db.before-9000" in pack.cli("init").out
    assert pack.dump() == before
    with sqlite.connect(pack.folder / "notifier.db.before-9000") as kept:
        assert kept.execute("select * from notifier_version").fetchall() == [(old_head,)]


def test_a_restore_brings_back_nobody_who_left(pack):
    pack.subscribe(BOB, CAT)
    add_editor(pack)
    pack.cli("tokens", "add", "site", "--scope", "cards")
    pack.cli("backup", pack.folder / "backup")
    pack.web.post(pack.link("unsubscribe", BOB))
    pack.cli("subscribers", "erase", CAT, "--yes")
    pack.import_list("email,status\nlater@example.org,complained")
    pack.cli("editors", "remove", EDITOR)
    pack.cli("tokens", "revoke", "site")
    assert "could not read" not in pack.cli("restore", pack.folder / "backup", "--yes").out
    pack.configure()
    assert pack.statuses() == {ANN: "active", BOB: "unsubscribed", "later@example.org": "complained"}
    assert (pack.dump()["editors"], pack.dump()["credentials"], len(pack.dump()["erased"])) == ([], [], 1)


@pytest.mark.slow
def test_a_copy_is_refused_while_a_service_is_alive(pack):
    pack.clock.now, command = utc_now(), ("database", "copy", f"sqlite:///{pack.folder}/copy.db")
    with serving(pack):
        assert "is running" in pack.cli(*command, code=1).err
    pack.cli(*command)
