"""The manual's steps for going back, run with the real previous release, which comes from git."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sqlalchemy import text

from notifier.core.times import utc_now
from notifier.store.schema import HEAD
from notifier.store.state_keys import RESTORE_HOLD
from tests.support import previous_release
from tests.support.pack import ANN, BOB, CAT
from tests.support.servers import program
from tests.upgrade import stored

pytestmark = pytest.mark.slow

DAN, EVE = "dan@example.org", "eve@example.org"


@pytest.fixture(scope="module")
def command_server(tmp_path_factory):
    program("git", "git")
    folder = tmp_path_factory.mktemp("release")
    if not previous_release.unpack(folder):
        pytest.skip(f"this checkout lacks commit {previous_release.COMMIT}, the previous release")
    with subprocess.Popen(
        [sys.executable, "-P", Path(previous_release.__file__).with_name("command_server.py")],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        yield server


@pytest.fixture
def earlier(command_server, empty):
    """Runs a command of the previous release on the installation, and returns what it printed."""

    def run(*arguments, code=0):
        words = [str(word) for word in ("--config", empty.config_file, *arguments)]
        print(json.dumps(words), file=command_server.stdin, flush=True)
        exit_code, output = json.loads(command_server.stdout.readline())
        assert exit_code == code, output
        return output

    return run


def import_cards(pack, run, **statuses):
    cards = [{"id": name, "title": f"Card {name}", "status": status} for name, status in statuses.items()]
    (pack.folder / "cards.json").write_text(json.dumps(cards))
    run("ledger", "import", pack.folder / "cards.json")


def live_on_the_previous_release(pack, earlier, url):
    """Ends with one digest sent, and a second approved."""
    pack.clock.now = utc_now()
    pack.use_builtin_ledger()
    pack.configure(database={"url": url}, digest={"review": "auto", "settle": "0s"})
    earlier("init")
    import_cards(pack, earlier, a="Promising", b="Promising", c="Promising")
    (pack.folder / "list.csv").write_text("\n".join(["email", ANN, BOB, CAT]))
    earlier("subscribers", "import", pack.folder / "list.csv", "--consented")
    import_cards(pack, earlier, a="Solid")
    earlier("digest", "edit", "--intro", "Card c is next.")
    earlier("digest", "approve", "--yes")
    earlier("send")
    import_cards(pack, earlier, b="Solid")
    earlier("digest", "approve", "--yes")


@pytest.mark.rehearsal
def test_going_back_repeats_nothing_and_keeps_leavers_out_and_cards_down(request, empty, earlier):
    database = request.config.getoption("database")
    pack, url, copy = empty, "sqlite:///own.db", empty.folder / f"own.db.before-{HEAD}"
    if database == "postgresql":
        url = request.getfixturevalue("postgresql").new_database()
    live_on_the_previous_release(pack, earlier, url)
    if database == "postgresql":
        earlier("backup", copy)

    assert "Upgraded" in pack.cli("init").out
    pack.subscribe(DAN, EVE)
    pack.cli("send")
    assert [len(pack.relay.to(reader)) for reader in (ANN, BOB, CAT)] == [2, 2, 2]
    pack.web.post(pack.link("unsubscribe", BOB))
    pack.cli("subscribers", "erase", CAT, "--yes")
    pack.web.post(pack.link("unsubscribe", DAN))
    import_cards(pack, pack.cli, c="Draft")
    pack.cli("digest", "correct", 1, "a", "--withdraw", "--note", "It was wrong.")
    pack.relay.mails.clear()
    pack.cli("ledger", "hide", "b")
    assert "would publish" in pack.cli("database", "downgrade", copy, "--yes", code=1).err
    pack.cli("ledger", "unhide", "b")

    (pack.folder / "later.csv").write_text(pack.cli("subscribers", "export").out)
    pack.close()
    assert "could not read" not in pack.cli("database", "downgrade", copy, "--yes").out
    assert "lift-hold" in earlier("send", code=1)
    earlier("subscribers", "import", pack.folder / "later.csv", "--consented")
    earlier("baseline")
    earlier("lift-hold")
    earlier("send")
    assert pack.relay.mails == []

    exported = csv.DictReader(io.StringIO(earlier("subscribers", "export")))
    assert {row["email"]: row["status"] for row in exported} == {
        ANN: "active",
        BOB: "unsubscribed",
        DAN: "unsubscribed",
        EVE: "active",
    }
    assert "Draft" in earlier("ledger", "export")
    mentions = pack.get(lambda tx: tx.scalar(text("select cast(mentions as text) from digests where id = 1")))
    assert json.loads(mentions)["text"] == ["c"]
    assert "withdrawn already" in earlier("digest", "correct", 1, "a", "--note", "Again.", code=1)
    import_cards(pack, earlier, b="Retired")
    earlier("send")
    assert sorted((mail.recipient, mail.subject) for mail in pack.relay.mails) == [
        (ANN, "Card b is now Retired"),
        (EVE, "Card b is now Retired"),
    ]
    assert "Upgraded" in pack.cli("init").out


@pytest.mark.rehearsal
def test_the_copy_that_an_upgrade_keeps_sends_nothing_if_it_is_put_back_by_hand(empty, earlier):
    pack = empty
    live_on_the_previous_release(pack, earlier, "sqlite:///own.db")
    pack.cli("init")
    pack.cli("send")
    pack.relay.mails.clear()
    shutil.copy(pack.folder / f"own.db.before-{HEAD}", pack.folder / "own.db")
    assert "held after a restore" in earlier("send", code=1)
    assert pack.relay.mails == []


def test_the_copy_of_a_database_in_the_first_format_is_held_too(empty):
    stored.sqlite_file(Path(__file__).with_name("format_1"), empty.folder / "first.db")
    empty.configure(database={"url": "sqlite:///first.db"})
    empty.cli("init")
    empty.configure(database={"url": f"sqlite:///first.db.before-{HEAD}"})
    empty.cli("init")
    assert empty.get(lambda tx: tx.state(RESTORE_HOLD))


def test_a_backup_from_after_the_upgrade_is_refused(pack):
    pack.cli("backup", pack.folder / "backup")
    before = pack.dump()
    refusal = pack.cli("database", "downgrade", pack.folder / "backup", "--yes", code=1).err
    assert "the previous release has" in refusal
    assert pack.dump() == before
