import pytest

from notifier.core.errors import Conflict, InvalidInput, NotFound
from notifier.core.text_edits import Edit, EditConflict
from notifier.digests.drafts import draft_items, draft_order, draft_texts
from notifier.digests.drafts.shown_draft import ShownDraft


def test_steps_net_out_to_one_item(pack):
    pack.change("a", "Shaky")
    pack.change("a", "Solid")
    assert pack.news() == {"a": "Promising>Solid"}


def test_there_and_back_is_no_item(pack):
    pack.change("a", "Solid")
    pack.change("a", "Promising")
    assert pack.draft().empty


def test_a_note_starts_as_the_ledgers_reason_and_an_editors_own_survives_rescans(pack):
    pack.change("a", "Solid", reason="Replicated twice")
    assert pack.draft().items[0].news.note == "Replicated twice"
    pack.write(notes={"a": "Mine"})
    pack.change("a", reason="Another", summary="Edited")
    assert pack.draft().items[0].news.note == "Mine"
    pack.write(notes={"a": ""})
    assert pack.draft().items[0].news.note == ""


def test_a_note_is_not_reused_for_later_news(pack):
    pack.change("a", "Solid")
    pack.write(notes={"a": "Now solid"})
    pack.announce("a", "Solid")
    pack.change("a", "Retired")
    assert pack.draft().items[0].news.note == ""


def test_a_held_item_returns_after_the_next_release(pack):
    pack.change("a", "Solid")
    pack.newsletter.drafts.hold(["a"])
    [mail] = pack.announce("b", "Solid")
    assert "Card a" not in mail.text
    assert pack.news() == {"a": "Promising>Solid"}


def test_a_dismissal_covers_only_those_values_and_can_be_undone(pack):
    pack.change("a", "Solid")
    pack.newsletter.drafts.dismiss(["a"])
    assert pack.news() == {}
    pack.change("a", "Retired")
    assert pack.news() == {"a": "Solid>Retired"}
    pack.newsletter.drafts.undo_dismissal(["a"])
    assert pack.news() == {"a": "Promising>Retired"}


def test_undoing_the_dismissal_of_a_new_card_makes_it_new_again(pack):
    pack.change("new", "Solid")
    pack.write(notes={"new": "Kept"})
    pack.newsletter.drafts.dismiss(["new"])
    pack.newsletter.drafts.undo_dismissal(["new"])
    [item] = pack.draft().items
    assert (item.news.kind, item.news.note) == ("created", "Kept")


def test_values_that_the_editor_did_not_see_are_not_dismissed(pack):
    pack.change("a", "Solid")
    seen = pack.draft().items[0].values_mark
    pack.change("a", "Retired")
    with pytest.raises(Conflict, match="changed again"):
        pack.do(draft_items.dismiss, {"a": seen})
    assert pack.news() == {"a": "Promising>Retired"}


def test_a_dismissal_cannot_be_undone_once_later_news_is_out(pack):
    pack.change("a", "Solid")
    pack.newsletter.drafts.dismiss(["a"])
    pack.announce("a", "Retired")
    with pytest.raises(NotFound):
        pack.newsletter.drafts.undo_dismissal(["a"])


@pytest.mark.parametrize(
    ("chosen", "direction", "order"),
    [
        ("c", "top", "cab"),
        ("c", "up", "acb"),
        ("a", "down", "bac"),
        ("ab", "bottom", "cab"),
        ("ab", "up", "abc"),
    ],
)
def test_items_can_be_reordered(pack, chosen, direction, order):
    for card_id in "abc":
        pack.change(card_id, "Solid")
    pack.do(draft_order.shift, list(chosen), direction)
    assert "".join(pack.news()) == order


def type_on(pack, page, **texts):
    """Saves what was typed into the empty fields of a page that showed this draft."""
    edits = {draft_texts.key_of(field): Edit(text, was="") for field, text in texts.items()}
    marks = {item.news.card_id: item.values_mark for item in page.items}
    pack.do(draft_texts.write_typed, draft_texts.Typed(edits, ShownDraft.of(page), written_for=marks))


def test_two_editors_never_overwrite_each_other_silently(pack):
    pack.change("a", "Solid")
    page = pack.draft()
    type_on(pack, page, intro="First")
    type_on(pack, page, intro="", subject="Other field")
    with pytest.raises(EditConflict) as conflict:
        type_on(pack, page, intro="Second", **{"note:a": "Note"})
    assert conflict.value.theirs == {"intro": "First"}
    draft = pack.draft()
    assert (draft.subject, draft.intro, draft.items[0].news.note) == ("Other field", "First", "")


def test_text_meant_for_an_approved_draft_does_not_land_in_the_next(pack):
    pack.change("a", "Solid")
    page = pack.draft()
    pack.approve()
    with pytest.raises(Conflict, match="approved meanwhile"):
        type_on(pack, page, intro="Late")


def test_an_overlong_subject_is_refused(pack):
    with pytest.raises(InvalidInput, match="Keep it to 200"):
        pack.write(subject="x" * 201)
