"""An installation that release 0.1.0 made is upgraded, and goes on exactly as it did on that release."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest
from sqlalchemy import inspect, text

from tests.upgrade import stored
from tests.upgrade.format_1 import story
from tests.upgrade.observing import cli, differences

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).with_name("format_1")
RECORDED = json.loads((FOLDER / "recorded.json").read_text("utf-8"))


@pytest.fixture
def site(empty):
    """The stored installation's configuration, files and time, on an empty database."""
    shutil.copytree(FOLDER / "templates", empty.folder / "templates")
    shutil.copy(FOLDER / "report.eml", empty.folder)
    empty.clock.now = datetime.fromisoformat(RECORDED["now"])
    empty.configure(**story.SETTINGS)
    return empty


@pytest.fixture(params=stored.DATABASES)
def released(request, site):
    """The database as the release left it."""
    site.configure(database={"url": stored.database_url(request, FOLDER, site.folder)})
    return site


@pytest.fixture
def upgraded(released):
    released.cli("init")
    return released


def look_as_recorded():
    """Returns the recording with today's forms of caveats, dates and trust labels."""
    first, *others = RECORDED["look"]["cards"]
    assert first["caveats"] == ["Does not measure: Risk in a real deployment.", "Known gap: Few runs."]
    first = {key: value for key, value in first.items() if key != "caveats"}
    first |= {"does_not_measure": ["Risk in a real deployment."], "known_gaps": ["Few runs."]}
    facts = [fact.replace("2026-05-20", "20 May 2026") for fact in RECORDED["look"]["facts"]]
    trust = [label.replace(" · ", ", ") for label in RECORDED["look"]["trust"]]
    return RECORDED["look"] | {"cards": [first, *others], "facts": facts, "trust": trust}


def take_subjects_of_roundups(mail_by_step):
    """Removes and returns the subjects that roundups of one digest now take from the digest's template."""
    subjects = set()
    for step, mails in mail_by_step.items():
        for mail, recorded in zip(mails, RECORDED["then"]["mail"][step], strict=True):
            if any(line.startswith("[The Pack]") for line in recorded):
                continue
            subjects |= {line for line in mail if line.startswith("[The Pack]")}
            mail[:] = [line for line in mail if line not in subjects]
    return subjects


def test_everything_is_whole_and_life_goes_on_as_on_the_release(upgraded):
    # The release cut even a short summary after its first sentence. This one is in the draft.
    assert differences(look_as_recorded(), story.look(upgraded, RECORDED)) == [
        "/digests/0/items/0/summary: was 'A suite of five scenarios.', "
        "is 'A suite of five scenarios. It keeps each metric apart.'"
    ]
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
    # This site's subject template ignores the editor's subject, which the release dropped without a word.
    assert "would leave out the subject" in cli(upgraded, "digest", "approve", "--yes", code=1).err
    cli(upgraded, "digest", "edit", "--subject", "")
    then = story.carry_on(upgraded, RECORDED)
    assert take_subjects_of_roundups(then["mail"]) == {
        f"[The Pack] {titles}"
        for titles in ("Atlas", "Atlas, Béacon, Compass", "Béacon, Compass", "Dial", "Ember")
    }
    assert {line.partition(": ")[2] for line in differences(RECORDED["then"], then)} == {
        "was '| A suite of five scenarios.', is '| A suite of five scenarios. It keeps each metric apart.'"
    }
    # What was approved before the upgrade gains nothing.
    for step in ("the paused digest is resumed", "failures are retried", "the scheduled digest is due"):
        assert then["mail"][step] == RECORDED["then"]["mail"][step]


def test_its_backup_is_restored_with_its_readers_and_links_and_sends_nothing_again(released):
    site = released
    cli(site, "restore", stored.sqlite_file(FOLDER, site.folder / "backup.db"), "--yes")
    cli(site, "lift-hold")
    site.configure()
    found = story.look(site, RECORDED)
    for part in ("subscribers", "cards", "scanned cards", "editors", "tokens", "feed", "archive", "facts"):
        assert differences(look_as_recorded()[part], found[part]) == []
    assert {mail.recipient for mail in site.send()} <= {"editor@example.org"}
    site.web.post(RECORDED["links"]["confirm"])
    site.web.post(RECORDED["links"]["unsubscribe"])
    statuses = site.statuses()
    assert (statuses["pending@example.org"], statuses["ann@example.org"]) == ("active", "unsubscribed")


def test_the_upgrade_is_asked_for_and_leaves_alembics_own_table_to_others(released):
    assert "notifier init" in released.cli("status", code=2).err
    released.cli("init")
    assert "alembic_version" not in inspect(released.site.engine).get_table_names()


def test_its_roundups_count_for_their_digest_and_its_reasons_and_history_still_show(upgraded):
    found = cli(upgraded, "digest", "show", 1, "--json").json()
    # Beside its own 10 mails, three daily roundups: one sent, one refused, and one put off.
    assert found["deliveries"] == {"sent": 9, "waiting": 1, "failed": 3, "cancelled": 0}
    assert found["actions"] == ["pause", "cancel", "retry"]
    page = upgraded.web.get("/desk/digests/3", headers={"cookie": f"desk={RECORDED['session']}"}).text
    assert all(text in page for text in ("No longer subscribed", "552 5.2.2 Mailbox full", "Item withdrawn"))


def test_a_hold_after_a_restore_and_a_paused_digests_problem_survive(released):
    rows = ", ".join(f"('{key}', 'Why.', '2026-06-02 08:00:00', null)" for key in ("restored", "brake:4"))
    released.do(lambda tx: tx.execute(text(f"insert into problems values {rows}")))
    released.cli("init")
    problems = cli(released, "status", "--json").json()["problems"]
    assert [(one["cause"], one["since"]) for one in problems] == [
        (cause, "2026-06-02T08:00:00Z") for cause in ("restored", "brake")
    ]
    assert released.send() == []
    for command in (["lift-hold"], ["digest", "resume"]):
        cli(released, *command)
    assert cli(released, "status", "--json").json()["problems"] == []


def test_items_and_cards_hold_facts_and_no_words_of_ours(upgraded):
    stored = repr([upgraded.dump()[table] for table in ("items", "cards")])
    assert "kind='does_not_measure'" in stored
    for words in ("Does not measure", "Caveat: ", "source-checked", "Also known as", "high confidence"):
        assert words not in stored
