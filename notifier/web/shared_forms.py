"""Forms that edit what others may be editing too.

Each field is posted with what it held when its page was made, as "was:" and its name. Only the difference is
saved, and a refused form comes back with the same starting point.
"""

from collections.abc import Mapping

from notifier.core.text import many_lines
from notifier.core.text_edits import Edit, EditConflict
from notifier.web.request_parts import Form


def edit_in(form: Form, name: str) -> Edit:
    """Returns what a field holds and what it held at first, whether or not they differ."""
    return Edit(form[name], was=form[f"was:{name}"])


def changed_texts(form: Form) -> dict[str, Edit]:
    """Returns the edits of the text fields that the user has changed, by the field's name."""
    changed = {}
    for name in form.names():
        if f"was:{name}" not in form:
            continue
        if many_lines(form[name]) != many_lines(form[f"was:{name}"]):
            changed[name] = edit_in(form, name)
    return changed


class Unsaved:
    """What a page puts into its fields: the user's text where that was refused, and else what is stored."""

    def __init__(self, refused: Mapping[str, Edit] | None = None, error: Exception | None = None) -> None:
        self.edits = refused or {}
        # Another's text, which the page shows. Having seen it, the user may replace it.
        self.theirs: Mapping[str, str] = {}
        if isinstance(error, EditConflict):
            self.theirs = error.theirs

    def value(self, name: str, stored: str) -> str:
        """Returns the text to show in a field."""
        if name in self.edits:
            return self.edits[name].text
        return stored

    def was(self, name: str, stored: str) -> str:
        """Returns the text that the next save of this field may replace."""
        if name in self.theirs:
            return self.theirs[name]
        if name in self.edits:
            return self.edits[name].was or ""
        return stored
