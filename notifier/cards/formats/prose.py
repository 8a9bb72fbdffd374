"""What a text's headings and paragraphs say about its card, whatever markup it is written in."""

import re
from collections.abc import Callable, Iterable, Sequence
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


def glean(blocks: Iterable[Block], name: str, *, lead_is_enough: bool = False) -> dict[str, Tree]:
    """Returns a title, a summary and sources, and the status if a section gives one.

    If the `lead_is_enough`, nothing below the first paragraph is looked at.
    """
    title = lead = summary = status = section = ""
    sources: list[Tree] = []
    sections_begun = False
    for block in blocks:
        if block.level:
            section = block.text().rstrip(":")
            # A heading after the lead sentence starts a section, unless it is the top one.
            is_a_section = _SUMMARY.fullmatch(section) or _STATUS.fullmatch(section)
            sections_begun |= bool(is_a_section and block.level == 1)
            if not (title or is_a_section or sections_begun) and (block.level == 1 or not (lead or summary)):
                title = block.text()
        elif _SOURCES.fullmatch(section):
            sources += block.links()
        elif _STATUS.fullmatch(section):
            status = status or _status(block.text())
        elif not summary and _SUMMARY.fullmatch(section):
            summary = block.text()
        elif not (lead or block.nested):
            lead = block.text()
        if lead and lead_is_enough:
            break
    return {
        "title": title or title_from_path(name),
        "summary": summary or lead,
        "sources": sources,
        "status": status,
    }


def title_from_path(path: str) -> str:
    """Returns the title of a page that gives itself none."""
    stem = path.rpartition("/")[2].rpartition(".")[0]
    return capitalised(re.sub(r"[-_]+", " ", stem or path))


def _status(paragraph: str) -> str:
    """Its first phrase: "Accepted (2026-03-04), after review" is Accepted. A sentence is no status."""
    phrases = (one.strip() for one in re.split(r"[.,;:](?:\s|$)|\s[-–—(]|—", paragraph))
    phrase = next((one for one in phrases if re.search(r"[^\W\d]", one)), "")  # a date may come first
    words = phrase.split()
    if len(phrase) <= _LONGEST_STATUS and (len(words) <= 3 or words[0].endswith("ed")):
        return phrase
    return "draft" if re.search(r"\bdraft\b", phrase, re.IGNORECASE) else ""
