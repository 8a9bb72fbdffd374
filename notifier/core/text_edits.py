"""Saving text that several people may be editing at once, without one overwriting another unseen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from notifier.core.errors import Conflict


@dataclass(frozen=True)
class Edit:
    """A field's new text. `was` is the text that its author started from; None overwrites whatever stands."""

    text: str
    was: str | None = None

    def tidied(self, tidy: Callable[[str], str]) -> "Edit":
        """Returns the edit with both of its texts in the form that `tidy` gives."""
        if self.was is None:
            return Edit(tidy(self.text))
        return Edit(tidy(self.text), was=tidy(self.was))


class EditConflict(Conflict):
    """Someone else saved first. `theirs` gives the text that now stands in each contested field."""

    def __init__(
        self,
        theirs: Mapping[str, str],
        cause: str = "Someone else changed this while you edited it, so nothing was saved.",
    ) -> None:
        super().__init__(cause, "Your text is below; save again to use it.")
        self.theirs = theirs


def to_save(current: Mapping[str, str], edits: Mapping[str, Edit]) -> dict[str, str]:
    """Returns the new text of the fields that the author really changed.

    Raises EditConflict if someone else has changed one of those since the author saw it. A field that
    `current` lacks has no text to overwrite, so it never conflicts.
    """
    changed = {}
    theirs = {}
    for name, edit in edits.items():
        if edit.text == edit.was:  # the author left it alone
            continue
        if edit.text == current.get(name):  # it is saved already
            continue
        changed[name] = edit.text
        if edit.was is None or name not in current:
            continue
        if edit.was != current[name]:
            theirs[name] = current[name]
    if theirs:
        raise EditConflict(theirs)
    return changed
