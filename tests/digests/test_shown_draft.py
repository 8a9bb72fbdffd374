"""What an editor is told has changed between the draft that they saw and the one that they would approve."""

from dataclasses import replace

import pytest

from notifier.digests.drafts.shown_draft import ORDER, Difference, DifferenceKind, ShownDraft, ShownItem

ITEM = ShownItem(mark="text", values_mark="values", section_id=0)
SEEN = ShownDraft(id=3, texts={"intro": "hello"}, sections={"1": True}, items={"a": ITEM, "b c": ITEM})


@pytest.mark.parametrize(
    ("items", "difference"),
    [
        ({"new": ITEM, "a": ITEM, "b c": ITEM}, Difference(DifferenceKind.ADDED, "new")),
        ({"b c": ITEM}, Difference(DifferenceKind.GONE, "a")),
        ({"a": ShownItem("other", "other", 0), "b c": ITEM}, Difference(DifferenceKind.CHANGED, "a")),
        ({"a": ITEM._replace(mark="other"), "b c": ITEM}, Difference(DifferenceKind.REWORDED, "a")),
        ({"a": ITEM._replace(section_id=1), "b c": ITEM}, ORDER),
        ({"b c": ITEM, "a": ITEM}, ORDER),
    ],
)
def test_each_change_to_the_items_is_one_difference(items, difference):
    assert SEEN.differences(replace(SEEN, items=items)) == {difference}


@pytest.mark.parametrize("texts", [{"intro": "goodbye"}, {}])
def test_an_edited_or_removed_text_is_a_difference(texts):
    assert SEEN.differences(replace(SEEN, texts=texts)) == {Difference(DifferenceKind.TEXT, "intro")}


def test_a_page_comes_back_from_its_form_unchanged():
    loaded = ShownDraft.load(SEEN.dump())
    assert loaded == SEEN
    assert SEEN.differences(loaded) == set()


@pytest.mark.parametrize("text", ["", "[3]", "[3, 1, 2]", "[3, {}, {}]\ttoo few", "[3, {}, {}]\tm v x a"])
def test_a_damaged_form_is_the_page_of_no_draft(text):
    assert ShownDraft.load(text) == ShownDraft()
