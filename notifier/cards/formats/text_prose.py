"""The headings and paragraphs of reStructuredText, AsciiDoc, MediaWiki and plain text."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from notifier.cards.formats.prose import Block

_RULE = re.compile(r"([=~*#^\"'+`-])\1{2,}")
_MARKED_HEADING = re.compile(r"(=+|#+(?= )) ?([^=].*?) ?=*")
# Directives, comments, attributes, tables and templates.
_NOT_PROSE = re.compile(r"\.\. |//|:[\w-]+:(?: |$)|\[\w[^\]]*\]$|[|+{<]|__[A-Z]+__")
_NESTED = re.compile(r"\s|[-*] |\d+\. ")
_ASCIIDOC_COMMENT = re.compile(r"^/{4,}$.*?(?:^/{4,}$|\Z)|^//[^\n]*\n", re.MULTILINE | re.DOTALL)
_COMMENTS = {
    ".adoc": _ASCIIDOC_COMMENT,
    ".asciidoc": _ASCIIDOC_COMMENT,
    ".mediawiki": re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL),
}


def without_comments(prose: str, suffix: str) -> str:
    """Returns the text without the comments that its kind of file has."""
    if suffix not in _COMMENTS:
        return prose
    return _COMMENTS[suffix].sub("", prose)


def blocks(prose: str, plain: Callable[[str], str]) -> Iterator[Block]:
    """Yields the headings and paragraphs. `plain` reduces this kind of text's markup."""
    for paragraph in re.split(r"\n(?:[^\S\n]*\n)+", prose):
        lines = [line.rstrip() for line in paragraph.split("\n") if line.strip()]
        if lines and _RULE.fullmatch(lines[0]):
            del lines[0]
        if not lines:
            continue
        if marked := _MARKED_HEADING.fullmatch(lines[0][:300]):
            yield Block(len(marked[1]), partial(plain, marked[2]))
            del lines[0]
        elif len(lines) > 1 and _RULE.fullmatch(lines[1]):
            yield Block(2, partial(plain, lines[0]))
            del lines[:2]
        if lines and not _NOT_PROSE.match(lines[0]):
            words = re.sub(r"::$", ":", " ".join(lines))
            yield Block(0, partial(plain, words), nested=bool(_NESTED.match(lines[0])))
