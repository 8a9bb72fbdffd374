"""An installation that release 0.1.0 made is upgraded, and goes on exactly as it did on that release."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from tests.upgrade import story
from tests.upgrade.observing import cli, differences

FOLDER = Path(__file__).with_name("format_1")
RECORDED = json.loads((FOLDER / "recorded.json").read_text("utf-8"))


def sqlite_file(path):
    with closing(sqlite3.connect(path)) as database:
        database.executescript((FOLDER / "sqlite.sql").read_text("utf-8"))
    return path


@pytest.fixture
def site(empty):
    """The stored installation's configuration, files and time, on an empty database."""
    shutil.copytree(FOLDER / "templates", empty.folder / "templates")
    shutil.copy(FOLDER / "report.eml", empty.folder)
    empty.clock.now = datetime.fromisoformat(RECORDED["now"])
    empty.configure(**story.SETTINGS)
    return empty


@pytest.fixture(params=["sqlite", "postgresql"])
def released(request, site):
    """The database as the release left it."""
    if request.param == "sqlite":
        url = f"sqlite:///{sqlite_file(site.folder / 'released.db')}"
    else:
        server = request.getfixturevalue("postgresql")
        server.execute((FOLDER / "postgresql.sql").read_text("utf-8"), url := server.new_database())
    site.configure(database={"url": url})
    return site


@pytest.fixture
def upgraded(released):
    released.cli("init")
    return released


def test_everything_is_whole_and_life_goes_on_as_on_the_release(upgraded):
    assert differences(RECORDED["look"], story.look(upgraded, RECORDED)) == []
    assert cli(upgraded, "digest", "show", "--json").json()["subject"] == "Some retire"
    assert {upgraded.web.get(url).status_code for url in RECORDED["pages"]} == {200}
    for route in (
        "",
        "draft",
        "audit",
        "cards/atlas",
        "subscribers/1",
        *(f"digests/{n}" for n in range(1, 7)),
    ):
        page = upgraded.web.get(f"/desk/{route}", headers={"cookie": f"desk={RECORDED['session']}"})
        assert page.status_code == 200, route
    assert differences(RECORDED["then"], story.carry_on(upgraded, RECORDED)) == []


def test_its_backup_is_restored_with_its_readers_and_links_and_sends_nothing_again(released):
    site = released
    cli(site, "restore", sqlite_file(site.folder / "backup.db"), "--yes")
    cli(site, "lift-hold")
    site.configure()
    found = story.look(site, RECORDED)
    for part in ("subscribers", "cards", "scanned cards", "editors", "tokens", "feed", "archive", "facts"):
        assert differences(RECORDED["look"][part], found[part]) == []
    assert {mail.recipient for mail in site.send()} <= {"editor@example.org"}
    site.web.post(RECORDED["links"]["confirm"])
    site.web.post(RECORDED["links"]["unsubscribe"])
    statuses = site.statuses()
    assert (statuses["pending@example.org"], statuses["ann@example.org"]) == ("active", "unsubscribed")
