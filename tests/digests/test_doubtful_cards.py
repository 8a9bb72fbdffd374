"""Mail that speaks of a card waits while that card's file cannot be read, and goes once it can."""

import pytest

from tests.support.catalogues import page, write
from tests.support.pack import ANN

BROKEN = "---\nstatus: [unclosed\n---\n"


def save(pack, card_id, text):
    write(pack.folder / "cards", {f"{card_id}.md": text})
    pack.scan()


@pytest.fixture
def pack(empty):
    """Card a has just become Solid, and card b has no news."""
    write(empty.folder / "cards", {f"{name}.md": page("Promising", title=f"Card {name}") for name in "ab"})
    empty.watch(files="cards")
    empty.scan()
    empty.subscribe(ANN)
    save(empty, "a", page("Solid", title="Card a"))
    return empty


def test_a_queued_correction_waits_for_its_card(pack):
    pack.publish()
    pack.newsletter.digests.correct(1, "a", "It was Shaky.", mail=True)
    pack.run_jobs()
    save(pack, "a", BROKEN)
    assert pack.send() == []
    save(pack, "a", page("Solid", title="Card a"))
    pack.clock.advance(hours=1)
    assert [(mail.recipient, mail.subject) for mail in pack.send()] == [(ANN, "Correction: Card a")]


def test_a_queued_digest_waits_for_a_card_that_only_its_intro_names(pack):
    pack.write(intro="Compare it with Card b.")
    pack.approve()
    pack.run_jobs()
    save(pack, "b", BROKEN)
    assert pack.send() == []
    save(pack, "b", page("Promising", title="Card b"))
    pack.clock.advance(hours=1)
    [mail] = pack.send()
    assert "Compare it with Card b." in mail.text
