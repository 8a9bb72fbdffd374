"""What a text's headings and paragraphs say about its card, whatever markup it is written in."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from notifier.core.files.documents import Tree
from notifier.core.text import capitalised

_SUMMARY = re.compile(r"tl;?dr|abstract|(?:simple )?summary", re.IGNORECASE)
_SOURCES = re.compile(r"references?|bibliography|sources|further reading|works cited", re.IGNORECASE)
_STATUS = re.compile(r"(?:[\d.]+ )?(?:current )?status", re.IGNORECASE)
# In lower case, a word that each of those three headings has.
NAMED_SECTION = re.compile(r"tl;?dr|abstract|summary|reference|bibliography|sources|reading|cited|status")
_LONGEST_STATUS = 40


class Block(NamedTuple):
    """A heading or a paragraph. Most are never looked at, so their words are worked out on demand."""

    # 1 for the top heading, and 0 for a paragraph.
    level: int
    text: Callable[[], str]
    links: Callable[[], Sequence[Tree]] = tuple
    # In a list or a quotation.
    nested: bool = False


@dataclass
class _Gleaning:
    """What the blocks so far have said."""

    title: str = ""
    lead: str = ""
    summary: str = ""
    status: str = ""
    sources: list[Tree] = field(default_factory=list)
    # The latest heading.
    section: str = ""
    # A summary or a status had a top heading, so that later ones are sections too.
    sections_begun: bool = False

    def take_heading(self, block: Block) -> None:
        text = block.text()
        self.section = text.rstrip(":")
        is_a_top_heading = block.level == 1
        if _SUMMARY.fullmatch(self.section) or _STATUS.fullmatch(self.section):
            self.sections_begun |= is_a_top_heading
            return
        if self.title or self.sections_begun:
            return
        # A heading after the lead sentence starts a section, unless it is the top one.
        follows_text = self.lead or self.summary
        if is_a_top_heading or not follows_text:
            self.title = text

    def take_paragraph(self, block: Block) -> None:
        if _SOURCES.fullmatch(self.section):
            self.sources += block.links()
        elif _STATUS.fullmatch(self.section):
            if not self.status:
                self.status = _status(block.text())
        elif not self.summary and _SUMMARY.fullmatch(self.section):
            self.summary = block.text()
        elif not self.lead and not block.nested:
            self.lead = block.text()


def glean(blocks: Iterable[Block], name: str, *, lead_is_enough: bool = False) -> dict[str, Tree]:
    """Returns a title, a summary and sources, and the status if a section gives one.

    If the `lead_is_enough`, nothing below the first paragraph is looked at.
    """
    found = _Gleaning()
    for block in blocks:
        if block.level:
            found.take_heading(block)
        else:
            found.take_paragraph(block)
        if found.lead and lead_is_enough:
            break
    return {
        "title": found.title or title_from_path(name),
        "summary": found.summary or found.lead,
        "sources": found.sources,
        "status": found.status,
    }


def title_from_path(path: str) -> str:
    """Returns the title of a page that gives itself none."""
    stem = path.rpartition("/")[2].rpartition(".")[0]
    return capitalised(re.sub(r"[-_]+", " ", stem or path))


def _status(paragraph: str) -> str:
    """Returns the first phrase, such as "Accepted" of "Accepted (2026-03-04), after review".

    A sentence is no status and gives "", unless it speaks of a draft.
    """
    phrases = (one.strip() for one in re.split(r"[.,;:](?:\s|$)|\s[-–—(]|—", paragraph))
    phrase = next((one for one in phrases if re.search(r"[^\W\d]", one)), "")  # a date may come first
    words = phrase.split()
    reads_as_a_status = len(words) <= 3 or words[0].endswith("ed")
    if reads_as_a_status and len(phrase) <= _LONGEST_STATUS:
        return phrase
    if re.search(r"\bdraft\b", phrase, re.IGNORECASE):
        return "draft"
    return ""
