"""What is saved when two editors change one text."""

import pytest

from notifier.core.text_edits import Edit, EditConflict, to_save

STANDING = {"intro": "Theirs"}


@pytest.mark.parametrize(
    ("edit", "saved"),
    [
        pytest.param(Edit("Mine", was="Theirs"), {"intro": "Mine"}, id="after seeing theirs"),
        pytest.param(Edit("Mine"), {"intro": "Mine"}, id="whatever stands"),
        pytest.param(Edit("Old", was="Old"), {}, id="left as it was"),
        pytest.param(Edit("Theirs", was="Old"), {}, id="the same change"),
    ],
)
def test_only_what_the_author_changed_is_saved(edit: Edit, saved: dict[str, str]) -> None:
    assert to_save(STANDING, {"intro": edit}) == saved


def test_nothing_is_saved_over_a_text_that_the_author_has_not_seen() -> None:
    edits = {"intro": Edit("Mine", was="Old"), "closing": Edit("Bye", was="")}
    with pytest.raises(EditConflict) as conflict:
        to_save(STANDING, edits)
    assert conflict.value.theirs == STANDING
