"""What a restore keeps from the database that it replaces."""

import subprocess
import sys

import pytest
from sqlalchemy import select

from notifier.cards.builtin import card_editing
from notifier.core.text_edits import Edit
from notifier.core.times import utc_now
from notifier.digests.content import approved_texts
from notifier.store import scratch_folders
from notifier.store.models import Correction, Item
from tests.support.pack import ANN, BOB, EDITOR, serving
from tests.support.samples import first_of


def back_up(pack, name="backup"):
    pack.cli("backup", pack.folder / name)


def restore(pack, name="backup"):
    assert "could not read" not in pack.cli("restore", pack.folder / name, "--yes").out
    pack.configure()


def shown(pack, ids="abc"):
    return "".join(card_id for card_id in ids if pack.web.get(f"/cards/{card_id}").status_code == 200)


def put(pack, card_id, status, **keys):
    pack.do(
        card_editing.put_card, card_id, {"id": card_id, "title": f"Card {card_id}", "status": status, **keys}
    )


def add_note(pack, card_id, note, *, withdrawn):
    digest_id = pack.get(lambda tx: tx.scalar(select(Item.digest_id).where(Item.card_id == card_id)))
    pack.newsletter.digests.correct(digest_id, card_id, note, withdraw=withdrawn, mail=True)


def notes(pack):
    found = select(Item.card_id, Correction.note, Correction.withdrawn).join(Correction)
    return pack.get(lambda tx: sorted(map(tuple, tx.execute(found))))


@pytest.fixture
def builtin(empty):
    empty.use_builtin_ledger()
    cards = [{"id": card_id, "title": f"Card {card_id}", "status": "Promising"} for card_id in "abc"]
    card_editing.import_records(empty.site, EDITOR, cards, card_editing.ImportOptions())
    return empty


def test_someone_who_joined_after_the_backup_and_leaves_after_the_restore_stays_out_of_a_later_import(pack):
    back_up(pack)
    pack.web.post(pack.sign_up(BOB))
    pack.announce()
    export = pack.export()
    restore(pack)
    pack.web.post(pack.relay.to(BOB)[-1].link("unsubscribe"))
    restore(pack)
    pack.import_list(export)
    pack.cli("lift-hold")
    assert [mail.recipient for mail in pack.announce("b")] == [ANN]


@pytest.mark.parametrize("was_erased_before", [False, True])
def test_someone_who_left_while_unknown_stays_out_of_a_newer_backup_that_holds_them(pack, was_erased_before):
    back_up(pack, "older")
    if was_erased_before:
        pack.newsletter.subscribers.erase(BOB)
    pack.web.post(pack.sign_up(BOB))
    back_up(pack, "newer")
    restore(pack, "older")
    pack.clock.advance(hours=1)
    pack.web.post(pack.link("unsubscribe", BOB))
    restore(pack, "newer")
    assert pack.readers() == [ANN]


def test_someone_who_left_while_unknown_and_signed_up_again_is_in_a_newer_backup(pack):
    pack.web.post(pack.link("unsubscribe", BOB))
    back_up(pack, "older")
    pack.clock.advance(hours=1)
    pack.web.post(pack.sign_up(BOB))
    back_up(pack, "newer")
    restore(pack, "older")
    restore(pack, "newer")
    assert pack.readers() == [ANN, BOB]


def test_a_builtin_card_that_was_hidden_or_deleted_since_stays_down(builtin):
    back_up(builtin)
    put(builtin, "a", "Draft")
    builtin.newsletter.cards.remove("b")
    restore(builtin)
    assert shown(builtin) == "c"
    builtin.scan()
    assert shown(builtin) == "c"
    put(builtin, "a", "Promising")
    assert (shown(builtin), builtin.news()) == ("ac", {})


def test_a_card_that_was_renamed_and_then_hidden_stays_down_under_its_earlier_id(builtin):
    back_up(builtin)
    builtin.newsletter.cards.rename("a", "z")
    put(builtin, "z", "Draft")
    restore(builtin)
    builtin.scan()
    assert shown(builtin, "abcz") == "bc"


def test_a_card_that_was_hidden_while_it_waited_for_its_publish_date_does_not_appear_then(builtin):
    put(builtin, "d", "Solid", published="2026-06-10")
    back_up(builtin)
    put(builtin, "d", "Draft", published="2026-06-10")
    restore(builtin)
    builtin.clock.advance(days=30)
    builtin.scan()
    assert shown(builtin, "abcd") == "abc"


def test_a_ledger_that_has_lost_all_cards_of_the_backup_still_scans(builtin):
    back_up(builtin)
    put(builtin, "d", "Solid")
    for card_id in "abc":
        builtin.newsletter.cards.remove(card_id)
    restore(builtin)
    assert (builtin.scan().cards, shown(builtin)) == (0, "")


def test_a_newer_backup_keeps_a_card_that_it_has_published(builtin):
    put(builtin, "d", "Draft")
    back_up(builtin, "older")
    builtin.clock.advance(hours=1)
    put(builtin, "d", "Solid")
    builtin.newsletter.cards.list_without_mail(["d"])
    back_up(builtin, "newer")
    restore(builtin, "older")
    restore(builtin, "newer")
    assert shown(builtin, "d") == "d"


def test_a_card_of_an_outside_ledger_that_was_hidden_since_is_not_public_before_the_next_scan(pack):
    pack.announce("a")
    back_up(pack)
    pack.sql("delete from cards where id = 'c'")
    pack.change("a", "Draft")
    restore(pack)
    assert shown(pack) == "b"
    for route in ("/", "/cards", "/archive", "/archive/1", "/feed.atom"):
        assert "Card a" not in pack.web.get(route).text, route
    assert "Safety" not in pack.web.get("/").text
    pack.change("a", "Solid")
    assert (shown(pack), pack.news()) == ("ab", {})


def test_a_hiding_value_that_has_gone_blank_since_the_backup_still_hides(pack):
    back_up(pack)
    pack.change("a", "Draft")
    pack.change("a", "")
    restore(pack)
    pack.scan()
    assert shown(pack) == "bc"


def test_withdrawals_and_corrections_carry_over_once_and_are_not_mailed_again(pack):
    pack.announce("a")
    pack.announce("b")
    add_note(pack, "b", "An early note.", withdrawn=False)
    back_up(pack)
    add_note(pack, "a", "It was wrong.", withdrawn=True)
    add_note(pack, "b", "A later note.", withdrawn=False)
    before = notes(pack)
    for _ in range(2):
        restore(pack)
    assert notes(pack) == before
    assert "It was wrong." in pack.web.get("/archive/1").text
    pack.cli("lift-hold")
    assert pack.send() == []


def test_a_text_that_names_a_card_hidden_or_withdrawn_since_stays_off_the_pages(pack):
    pack.change("a", "Solid")
    pack.write(subject="Card a at last", intro="Unlike Card b.")
    pack.approve()
    pack.send()
    back_up(pack)
    pack.change("b", "Draft")
    add_note(pack, "a", "It was wrong.", withdrawn=True)
    restore(pack)
    page = pack.web.get("/archive/1").text
    assert [words for words in ("at last", "Card b", "It was wrong.") if words in page] == ["It was wrong."]


def test_a_later_withdrawal_does_not_show_a_hidden_card_that_the_backup_never_saw(pack):
    pack.announce("a")
    back_up(pack)
    pack.change("new", "Solid")
    pack.newsletter.cards.list_without_mail(["new"])
    add_note(pack, "a", "See Card new.", withdrawn=True)
    pack.change("new", "Draft")
    restore(pack)
    assert notes(pack) == [("a", "", True)]
    assert "Card new" not in pack.web.get("/archive/1").text


def test_what_was_edited_out_of_a_released_digest_stays_out(pack):
    pack.change("a", "Solid")
    pack.write(intro="A slur.", notes={"a": "A rumour."})
    pack.approve()
    pack.send()
    back_up(pack)
    pack.newsletter.cards.rename("a", "z")
    add_note(pack, "z", "A secret.", withdrawn=False)
    edits = {"intro": Edit("Hello."), "note:z": Edit(""), "correction:1": Edit("A typo.")}
    pack.do(approved_texts.edit_on_the_web, 1, edits)
    restore(pack)
    page = pack.web.get("/archive/1").text
    everything = ("A slur.", "A rumour.", "A secret.", "Hello.", "A typo.")
    assert [words for words in everything if words in page] == ["Hello.", "A typo."]


def test_a_withdrawal_does_not_land_on_another_item_with_the_same_row_id(pack):
    back_up(pack, "older")
    pack.announce("a")
    back_up(pack, "newer")
    restore(pack, "older")
    pack.cli("lift-hold")
    pack.cli("baseline")
    pack.announce("b")
    add_note(pack, "b", "It was wrong.", withdrawn=True)
    restore(pack, "newer")
    assert notes(pack) == []


@pytest.mark.slow
def test_a_restore_is_refused_while_a_service_is_alive(pack):
    pack.clock.now = utc_now()
    back_up(pack)
    with serving(pack):
        assert "is running" in pack.cli("restore", pack.folder / "backup", "--yes", code=1).err
    restore(pack)


@pytest.mark.slow
@pytest.mark.parametrize("command", first_of(["status", "init"]))
def test_the_copies_of_a_killed_restore_are_cleared_at_the_next_start(pack, command):
    back_up(pack)
    die_before_the_last_step = (
        "import os, signal; from notifier.cli import main; from notifier.ops.backups import restoring; "
        "restoring.transfer = lambda *_: os.kill(os.getpid(), signal.SIGKILL); main()"
    )
    arguments = ["--config", pack.config_file, "restore", pack.folder / "backup", "--yes"]
    subprocess.run([sys.executable, "-c", die_before_the_last_step, *arguments])
    assert len(list(pack.folder.glob("*/restored.db"))) == 1
    pack.cli(command)
    assert list(pack.folder.glob("*/*.db")) == []
    assert pack.readers() == [ANN]


def test_the_copies_of_a_restore_that_is_under_way_are_left_alone(pack):
    with scratch_folders.folder(pack.site.folder) as folder:
        pack.cli("status")
        assert folder.exists()
    assert not folder.exists()
