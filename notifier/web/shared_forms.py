"""Forms that edit what others may be editing too.

Each field is posted with what it held when its page was made, as "was:" and its name. Only the difference is
saved, and a refused form comes back with the same starting point.
"""

from collections.abc import Mapping

from notifier.core.text import many_lines
from notifier.core.text_edits import Edit, EditConflict
from notifier.web.request_parts import Form


def changed_texts(form: Form) -> dict[str, Edit]:
    """The text fields that the user has changed."""
    shared = (name for name in form.names() if f"was:{name}" in form)
    found = {name: Edit(form[name], was=form[f"was:{name}"]) for name in shared}
    return {name: edit for name, edit in found.items() if many_lines(edit.text) != many_lines(edit.was or "")}


class Unsaved:
    """What a page puts into its fields: the user's text where that was refused, and else what is stored."""

    def __init__(self, refused: Mapping[str, Edit] | None = None, error: Exception | None = None) -> None:
        self.edits = refused or {}
        # Another's text, which the page shows. Having seen it, the user may replace it.
        self.theirs = error.theirs if isinstance(error, EditConflict) else {}

    def value(self, name: str, stored: str) -> str:
        return self.edits[name].text if name in self.edits else stored

    def was(self, name: str, stored: str) -> str:
        return self.theirs.get(name, (self.edits[name].was or "") if name in self.edits else stored)
