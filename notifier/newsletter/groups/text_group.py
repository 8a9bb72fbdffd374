"""`Newsletter.texts`: the standing texts."""

from notifier.core.text_edits import Edit
from notifier.digests import standing_texts
from notifier.digests.standing_texts import StandingText
from notifier.newsletter.groups.method_group import MethodGroup
from notifier.newsletter.own_errors import with_own_errors


@with_own_errors
class TextGroup(MethodGroup):
    """Texts in Markdown that are written once, by name: the "closing" of every digest, and the "welcome"."""

    def all(self) -> dict[str, StandingText]:
        """Returns every standing text by its name, blank ones included."""
        with self._reading() as tx:
            return {key.field: standing_texts.read(tx, key) for key in standing_texts.KEYS}

    def set(self, name: str, text: str, *, was: str | None = None) -> StandingText:
        """Replaces a text, and returns it. A blank one is switched off.

        If it names a card that readers cannot see, it `waits` until the same text is set again. With `was`,
        this raises Conflict if someone else has changed the text from that.
        """
        key = standing_texts.key_of(name)
        with self._writing() as tx:
            standing_texts.save(tx, key, Edit(text, was=was))
            return standing_texts.read(tx, key)
