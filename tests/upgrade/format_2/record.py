"""Makes the files in this folder with commit 08349a0. `recording.py` says how to run it."""

import re

from notifier.store.write_access import writing
from tests.support.pack import ANN, BOB, CAT, EDITOR
from tests.upgrade import interface
from tests.upgrade.format_2 import story
from tests.upgrade.format_2.story import FOLDER
from tests.upgrade.observing import cli
from tests.upgrade.recording import dump, installation, write

LEAVER = "leaver@example.org"
CARDS = ["atlas", "beacon", "compass", "dial", "ember", "fable", "gauge", "harbour"]


def live_with_git(ledger):
    """Two days of use that end in an outage. Returns what people would have kept."""
    pack = ledger.pack

    def change(card_id, status, scores=()):
        ledger.change(card_id, status, scores)
        pack.scan()

    def release(*edits):
        cli(pack, "digest", "edit", *edits)
        cli(pack, "digest", "approve", "--yes")
        pack.send()

    for card_id in CARDS:
        ledger.change(card_id, "Promising")
    change("unannounced", "draft")
    cli(pack, "editors", "add", EDITOR, "--admin", "--password-stdin", stdin=story.PASSWORD)
    cli(pack, "tokens", "add", "site", "--scope", "cards,digests")
    cli(pack, "editors", "invite", story.INVITED)
    pack.subscribe(ANN, BOB, "dan@example.net", "eve@example.com", LEAVER)
    pack.subscribe(CAT, cadence="daily")

    # Digest 1 names a card that is then hidden, so it pauses. Its correction names another card.
    change("atlas", "Solid", scores=[("Model A", 91)])
    release("--subject", "Wort zum Anfang.", "--intro", "Wort zu Compass.", "--note", "atlas=Wort zu Atlas.")
    cli(pack, "digest", "correct", 1, "atlas", "--note", "Wort zu Dial.")
    change("compass", "draft")

    # Digest 2 loses an item that its text does not name.
    change("beacon", "Solid")
    change("ember", "Solid")
    release("--intro", "Wort ohne Namen.")
    cli(pack, "digest", "correct", 2, "ember", "--note", "Wort zum Abschied.", "--withdraw")

    # Digest 3 is scheduled. The relay refuses all of digest 4, so the queue is held.
    change("fable", "Solid", scores=[("Model A", 88)])
    cli(pack, "digest", "edit", "--note", "fable=Wort zu Beacon.")
    cli(pack, "digest", "approve", "--yes", "--at", "2026-06-05 08:00")
    change("gauge", "Solid")
    pack.relay.on_rcpt = lambda address: "550 5.1.1 User unknown"
    release("--intro", "Wort im Ausfall.")
    assert "relay:refusals" in pack.problems()
    pack.relay.on_rcpt = lambda address: None

    # The draft has a note that was written for other values, and one that was not.
    change("harbour", "Solid")
    change("beacon", "Retired")
    cli(pack, "digest", "edit", "--note", "harbour=Wort von gestern.", "--note", "beacon=Wort von heute.")
    change("harbour", "Retired")

    # A reader leaves while a large job has the lock.
    with writing(pack.site) as tx:
        tx.connection()
        pack.web.post(pack.relay.to(LEAVER)[-1].link("unsubscribe")).raise_for_status()
    [invitation] = pack.relay.to(story.INVITED)
    return {
        "spool": [note.name for note in pack.site.spool.iterdir()],
        "links": {"invitation": re.search(r"https://\S+/desk/\S+", invitation.text)[0]},
    }


def live_with_a_feed(ledger):
    """Posts 1 and 2 scroll off, 4 is announced and taken down, 5 is announced, and 6 is in the draft."""
    pack = ledger.pack
    pack.subscribe(ANN, BOB)
    ledger.show(3, 2, 1)
    pack.scan()
    for shown in ((4, 3, 2), (5, 4, 3)):
        ledger.show(*shown)
        pack.scan()
        cli(pack, "digest", "approve", "--yes")
        pack.send()
    ledger.show(6, 5, 3)
    pack.scan()
    return {"spool": [], "links": {"unsubscribe": pack.relay.to(BOB)[-1].link("unsubscribe")}}


def main():
    with installation() as pack:
        write(FOLDER / "interface.json", interface.describe(pack, stored_format=2))
    for kind, live_in in ((story.Git, live_with_git), (story.Feed, live_with_a_feed)):
        with installation() as pack:
            ledger = kind(pack)
            kept = {**live_in(ledger), "now": pack.clock.now.isoformat()}
            ledger.keep_ledger()
            dump(pack, FOLDER / kind.name)
            seen = {"look": story.look(pack), "then": ledger.carry_on(kept)}
            write(FOLDER / kind.name / "recorded.json", kept | seen)


if __name__ == "__main__":
    main()
