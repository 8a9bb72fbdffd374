"""Reading posted fields, and telling what a user changed from what others did meanwhile."""

import pytest

from notifier.core.text_edits import Edit, EditConflict
from notifier.web.request_parts import Form, page_number, whole_number
from notifier.web.shared_forms import Unsaved, changed_texts


@pytest.mark.parametrize(
    ("text", "number"),
    [("7", 7), ("999999999", 999_999_999), ("1000000000", 0), ("", 0), ("-1", 0), ("1.5", 0), ("٣", 0)],
)
def test_only_up_to_nine_plain_digits_are_a_number(text, number):
    assert whole_number(text) == number


@pytest.mark.parametrize(("text", "page"), [("3", 3), ("0", 1), ("", 1), ("last", 1)])
def test_text_that_names_no_page_means_the_first(text, page):
    assert page_number(text) == page


def test_replacing_one_field_keeps_every_value_of_the_others():
    form = Form([("card", "a"), ("topic", "Old"), ("card", "b")]).with_field("topic", ["New"])
    assert form.all("card") == ["a", "b"]
    assert form.all("topic") == ["New"]


@pytest.mark.parametrize(
    ("fields", "changed"),
    [
        ({"intro": "New", "was:intro": "Old"}, {"intro": Edit("New", was="Old")}),
        ({"intro": "", "was:intro": "Old"}, {"intro": Edit("", was="Old")}),
        ({"intro": "Old", "was:intro": "Old"}, {}),
        ({"intro": "One\r\nTwo", "was:intro": "One\nTwo"}, {}),
        ({"action": "approve"}, {}),
        ({"was:intro": "Old"}, {}),
    ],
    ids=["rewritten", "emptied", "untouched", "browser's line ends", "no text field", "not posted"],
)
def test_a_text_counts_as_changed_only_if_it_differs_from_its_starting_point(fields, changed):
    assert changed_texts(Form(fields.items())) == changed


@pytest.mark.parametrize(
    ("unsaved", "shown", "may_replace"),
    [
        (Unsaved(), "Stored", "Stored"),
        (Unsaved({"intro": Edit("Mine", was="First")}), "Mine", "First"),
        (Unsaved({"intro": Edit("Mine", was="First")}, EditConflict({"intro": "Theirs"})), "Mine", "Theirs"),
        (Unsaved({"closing": Edit("Mine", was="First")}), "Stored", "Stored"),
    ],
    ids=["fresh", "refused", "conflict", "another field refused"],
)
def test_a_form_may_replace_only_text_that_its_user_has_seen(unsaved, shown, may_replace):
    assert unsaved.value("intro", "Stored") == shown
    assert unsaved.was("intro", "Stored") == may_replace
