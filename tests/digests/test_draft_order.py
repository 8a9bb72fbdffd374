"""Moving items and sections. Where an item stands decides who gets a section's text."""

import pytest

from notifier import InvalidInput, NotFound
from notifier.digests.drafts import draft_order
from tests.support.databases import done_once
from tests.support.pack import BOB


@pytest.mark.parametrize(
    ("chosen", "direction", "expected"),
    [
        ("c", "up", "acbd"),
        ("a", "up", "abcd"),
        ("ac", "up", "acbd"),
        ("bc", "down", "adbc"),
        ("d", "down", "abcd"),
        ("bd", "top", "bdac"),
        ("ac", "bottom", "bdac"),
    ],
)
def test_chosen_items_move_together_and_keep_their_order(chosen, direction, expected):
    assert draft_order.shifted("abcd", chosen, direction) == list(expected)


@pytest.fixture
@done_once
def pack(pack):
    """The sections are First with a, Aside with text alone, and Last with b. The card c stands in none."""
    for card_id in "abc":
        pack.change(card_id, "Solid")
    pack.write(sections={"First": ["a"]}, section_texts={"First": "Of safety"})
    pack.write(section_texts={"Aside": "For all"})
    pack.write(sections={"Last": ["b"]})


def layout(pack):
    """Returns each heading with its cards, in the order of the mail. The items in no section are under ""."""
    draft = pack.draft()
    headings = {section.id: section.heading for section in draft.sections}
    return [(headings.get(key, ""), "".join(cards)) for key, cards in draft_order.layout_of(draft).items()]


def id_of(pack, heading):
    return next(section.id for section in pack.draft().sections if section.heading == heading)


def test_an_item_steps_past_a_section_of_text_alone_and_stops_at_the_edge(pack):
    pack.do(draft_order.shift, ["a"], "down")
    assert layout(pack) == [("First", ""), ("Aside", ""), ("Last", "ab"), ("", "c")]
    for _ in range(2):
        pack.do(draft_order.shift, ["a"], "up")
        assert layout(pack) == [("First", "a"), ("Aside", ""), ("Last", "b"), ("", "c")]


def test_a_section_moves_with_its_items_and_an_approval_of_the_old_order_is_stale(pack):
    seen = pack.draft().fingerprint
    pack.do(draft_order.shift_section, id_of(pack, "Last"), "top")
    assert layout(pack) == [("Last", "b"), ("First", "a"), ("Aside", ""), ("", "c")]
    assert pack.draft().fingerprint != seen


@pytest.mark.parametrize("is_emptied", [False, True])
def test_a_section_can_become_text_for_all_only_once_it_has_no_items(pack, is_emptied):
    pack.subscribe(BOB, topics="Tools")
    if is_emptied:
        pack.write(sections={"": ["a"]})
    pack.do(draft_order.make_text_alone, id_of(pack, "First"))
    assert ("Of safety" in pack.publish()[BOB].text) == is_emptied


def test_a_removed_section_takes_its_text_and_leaves_its_items(pack):
    pack.write(remove_sections=["first"])
    assert layout(pack) == [("Aside", ""), ("Last", "b"), ("", "ac")]
    assert not any("Of safety" in mail.text for mail in pack.publish().values())


def test_a_section_that_is_unknown_or_has_no_heading_changes_nothing(pack):
    before = pack.dump()
    with pytest.raises(NotFound, match='no section "Nowhere"'):
        pack.write(intro="Hello", remove_sections=["Nowhere"])
    with pytest.raises(NotFound, match="no such section"):
        pack.do(draft_order.place, ["c"], section_id=999)
    with pytest.raises(NotFound, match="no such section"):
        pack.do(draft_order.shift_section, 999, "up")
    for heading in ("", " "):
        with pytest.raises(InvalidInput, match="no heading"):
            pack.write(section_texts={heading: "Words"})
    assert pack.dump() == before
