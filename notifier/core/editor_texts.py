"""The texts that editors write, and what it means for one to name a card. Pure."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from enum import StrEnum
from typing import Generic, NamedTuple, TypeVar

from notifier.core.errors import InvalidInput
from notifier.core.text import comparable, many_lines, one_line

K = TypeVar("K", bound=Hashable)

# Scripts from U+2E80 on put no spaces between words, so their letters never join a word.
_LETTER = re.compile("[^\\W_\u2e80-\U0010ffff]")
_WORD = re.compile(f"{_LETTER.pattern}+")


class Part(StrEnum):
    """The kinds of text that editors write. The values are stored."""

    SUBJECT = "subject"
    INTRO = "intro"
    HEADING = "heading"
    SECTION = "section"
    CLOSING = "closing"
    WELCOME = "welcome"
    NOTE = "note"
    # The note on a featured card in a draft. Approval makes it a note like any other.
    FEATURE = "feature"
    CORRECTION = "correction"
    WITHDRAWAL = "withdrawal"


_LONGEST = {
    Part.SUBJECT: 200,
    Part.HEADING: 200,
    Part.INTRO: 20_000,
    Part.SECTION: 20_000,
    Part.CLOSING: 5000,
    Part.WELCOME: 20_000,
}
_ON_ONE_LINE = (Part.SUBJECT, Part.HEADING)
LONGEST_NOTE = 2000


class TextKey(NamedTuple):
    """Says which of a digest's texts is meant."""

    part: Part
    # The card of the item that the text stands on, if it stands on one.
    card_id: str = ""
    correction_id: int = 0
    section_id: int = 0

    @classmethod
    def of_heading(cls, section_id: int) -> "TextKey":
        return cls(Part.HEADING, section_id=section_id)

    @classmethod
    def of_section(cls, section_id: int) -> "TextKey":
        return cls(Part.SECTION, section_id=section_id)

    @classmethod
    def of_feature(cls, card_id: str) -> "TextKey":
        return cls(Part.FEATURE, card_id)

    @classmethod
    def of_note(cls, card_id: str) -> "TextKey":
        return cls(Part.NOTE, card_id)

    @classmethod
    def of_correction(cls, card_id: str, correction_id: int, *, withdrawn: bool) -> "TextKey":
        part = Part.WITHDRAWAL if withdrawn else Part.CORRECTION
        return cls(part, card_id, correction_id)

    @property
    def field(self) -> str:
        """The text's name in forms and errors, such as "intro" or "note:helm"."""
        if self.correction_id:
            return f"{self.part}:{self.correction_id}"
        if self.section_id:
            return f"{self.part}:{self.section_id}"
        if self.part in (Part.NOTE, Part.FEATURE):
            return f"{Part.NOTE}:{self.card_id}"
        if self.card_id:
            return f"{self.part}:{self.card_id}"
        return str(self.part)

    @property
    def is_markdown(self) -> bool:
        return self.part not in _ON_ONE_LINE

    def tidy(self, typed: str) -> str:
        """Returns typed text as it is stored: without control characters, and a heading on one line."""
        if self.is_markdown:
            return many_lines(typed)
        return one_line(typed)

    def check_length(self, text: str) -> None:
        """Raises InvalidInput if the text is too long for its kind."""
        longest = _LONGEST.get(self.part, LONGEST_NOTE)
        if len(text) > longest:
            cause = f"The {self.part} has {len(text):,} characters."
            raise InvalidInput(cause, f"Keep it to {longest:,}.", self.field)


SUBJECT = TextKey(Part.SUBJECT)
INTRO = TextKey(Part.INTRO)
CLOSING = TextKey(Part.CLOSING)
WELCOME = TextKey(Part.WELCOME)


def keyed(
    *, subject: str | None, intro: str | None, closing: str | None, notes: Mapping[str, str]
) -> dict[TextKey, str]:
    """Returns the texts that a caller gave, by their keys. `notes` is by card id, and None is not given."""
    given = {SUBJECT: subject, INTRO: intro, CLOSING: closing}
    given |= {TextKey.of_note(card_id): note for card_id, note in notes.items()}
    return {key: text for key, text in given.items() if text is not None}


class WordIndex(Generic[K]):
    """Finds the texts that hold a name as whole words, in any case. It stays quick for many names."""

    def __init__(self, texts: Mapping[K, str]) -> None:
        self._texts = {key: comparable(" ".join(text.split())) for key, text in texts.items()}
        self._keys_by_word: defaultdict[str, set[K]] = defaultdict(set)
        for key, text in self._texts.items():
            for word in _WORD.findall(text):
                self._keys_by_word[word].add(key)

    def holding(self, name: str) -> set[K]:
        """Returns the keys of the texts that hold `name`. A blank name is in none."""
        name = comparable(name)
        if not name:
            return set()
        return {key for key in self._candidates(name) if _holds(self._texts[key], name)}

    def _candidates(self, name: str) -> set[K]:
        """Returns the keys of the texts that have each of the name's words somewhere."""
        having_each = []
        for word in _WORD.findall(name):
            if word not in self._keys_by_word:
                return set()
            having_each.append(self._keys_by_word[word])
        if not having_each:
            return set(self._texts)
        return set.intersection(*having_each)


def _holds(text: str, name: str) -> bool:
    if name not in text:
        return False
    pattern = re.escape(name)
    if _LETTER.match(name[0]):
        pattern = f"(?<!{_LETTER.pattern}){pattern}"
    if _LETTER.match(name[-1]):
        pattern = f"{pattern}(?!{_LETTER.pattern})"
    return re.search(pattern, text) is not None
