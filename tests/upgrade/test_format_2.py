"""Installations that release 0.2.0 made are upgraded, and go on as they did on that release."""

import json
from datetime import datetime

import pytest

from tests.support.desk import Desk
from tests.support.pack import EDITOR
from tests.upgrade import stored
from tests.upgrade.format_2 import story
from tests.upgrade.observing import cli, differences

pytestmark = pytest.mark.slow


def recording_of(ledger):
    return json.loads((story.FOLDER / ledger.name / "recorded.json").read_text("utf-8"))


@pytest.fixture(params=stored.DATABASES)
def released(request, empty):
    """Lays out one of the installations as the release left it, and returns its ledger."""

    def lay_out(kind):
        recording = recording_of(kind)
        empty.clock.now = datetime.fromisoformat(recording["now"])
        empty.configure(
            database={"url": stored.database_url(request, story.FOLDER / kind.name, empty.folder)}
        )
        ledger = kind(empty)
        ledger.lay_ledger()
        if request.param == "sqlite":
            spool = empty.folder / "released.db-leaving"
            spool.mkdir()
            for name in recording["spool"]:
                (spool / name).touch()
        return ledger

    return lay_out


def test_an_installation_on_git_is_whole_and_goes_on_as_on_the_release(released):
    ledger, recording = released(story.Git), recording_of(story.Git)
    ledger.pack.cli("init")
    # A text now leaves the pages only while it names what went. The release also took these two down.
    # The second page also links to the first by its subject.
    assert differences(recording["look"], story.look(ledger.pack)) == [
        "/text//archive/2: was 'Wort zum Abschied.', "
        "is 'Wort ohne Namen. Wort zum Abschied. Wort zum Anfang.'",
        "/text//archive/1: was 'Wort zu Atlas. Wort zu Dial.', "
        "is 'Wort zu Atlas. Wort zu Dial. Wort zum Anfang.'",
    ]
    desk = Desk(ledger.pack)
    for route in ("/", "/draft", "/team", "/tokens", "/bounces", *(f"/digests/{n}" for n in range(1, 5))):
        assert desk.get(route).status_code == 200, route
    then = ledger.carry_on(recording)
    # So the editor is told of the text that has come back.
    then["mail"]["the relay works again"].remove([EDITOR, "logo: True"])
    assert differences(recording["then"], then) == []


def test_an_installation_on_a_feed_is_whole_and_goes_on_as_on_the_release(released):
    ledger, recording = released(story.Feed), recording_of(story.Feed)
    ledger.pack.cli("init")
    assert differences(recording["look"], story.look(ledger.pack)) == []
    assert differences(recording["then"], ledger.carry_on(recording)) == []


def test_text_from_before_the_upgrade_follows_the_cards_that_it_names(released):
    ledger = released(story.Git)
    pack = ledger.pack
    pack.cli("init")
    for card_id in ("dial", "beacon"):
        ledger.change(card_id, "draft")
    pack.scan()
    assert story.look(pack)["text"]["/archive/1"] == "Wort zu Atlas. Wort zum Anfang."
    assert 'its text names "Beacon"' in pack.problems()["at-risk:3"]
    assert cli(pack, "tokens", "list", "--json").json()[0]["created_by"] == "operator (command line)"


def test_its_backup_is_restored_with_its_readers_and_pages_and_sends_nothing_again(released):
    ledger, recording = released(story.Git), recording_of(story.Git)
    pack = ledger.pack
    backup = stored.sqlite_file(story.FOLDER / "git", pack.folder / "backup.db")
    cli(pack, "restore", backup, "--yes")
    cli(pack, "lift-hold")
    pack.configure()
    found = story.look(pack)
    for part in ("subscribers", "editors", "tokens", "feed", "cards"):
        assert differences(recording["look"][part], found[part]) == []
    assert {mail.recipient for mail in pack.send()} <= {EDITOR}
