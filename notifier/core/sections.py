"""The sections of a digest, and which of them a reader gets. Pure."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from notifier.core.editor_texts import TextKey

# The section id of an item that stands in none.
NO_SECTION = 0


@dataclass(frozen=True)
class Section:
    """A heading and a text in Markdown, under which items may stand."""

    id: int
    heading: str
    text: str
    # An item has stood in it, so its text may make no sense without one.
    for_items: bool

    @property
    def texts(self) -> dict[TextKey, str]:
        return {TextKey.of_heading(self.id): self.heading, TextKey.of_section(self.id): self.text}

    @property
    def is_text_alone(self) -> bool:
        """Whether it has a text and has never held an item."""
        return bool(self.text) and not self.for_items


def sections_for(sections: Iterable[Section], filled: Collection[int], *, gets_intro: bool) -> list[Section]:
    """Returns the sections for a reader whose items stand in those with the `filled` ids.

    A section of text alone goes wherever the intro goes. Any other goes only with one of its items.
    """
    return [section for section in sections if section.id in filled or (section.is_text_alone and gets_intro)]
