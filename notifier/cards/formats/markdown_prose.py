"""The headings, paragraphs and links of Markdown and MDX."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from markdown_it import MarkdownIt
from markdown_it.token import Token

from notifier.cards.formats import markup
from notifier.cards.formats.prose import NAMED_SECTION, Block
from notifier.core.files.documents import Tree
from notifier.core.text import one_line

_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_ADMONITION = re.compile(r"^:::+ ?[\w{].*\n(?:.*\n){0,200}?:::+[^\S\n]*$", re.MULTILINE)
# MDX's code, a site generator's tags, and callouts.
_NOT_PROSE = re.compile(r"(?:import|export) |\{[{%/:]|!!!|\?\?\?|:::|\[TOC\]")
# Footnotes, tags, a heading's anchor, and kramdown's attributes.
_NOT_WORDS = re.compile(rf"\[\^?\d+\]|{markup.TAG}|\{{#[\w-]+\}}$|\{{: ?[.#\w][^{{}}]{{0,200}}\}}")
# A heading, or a paragraph that can be nothing else. Most pages start so, and then need no parser.
_PLAIN_BLOCK = re.compile(
    r"\n*+(?:(?P<marks>#{1,6}) ++(?P<heading>[^\n#]++)(?:\n|\Z)"
    r"|(?P<paragraph>(?:[^\W\d_][^\n|]*+(?:\n|\Z))++)(?:\n|\Z))"
)
_INLINE_MARKS = re.compile(r"[\\`*_~\[<&\0]")
_UNDERLINE = re.compile(r"[\s>]*(?:=+|-+)\s*")
_BARE_LINK = re.compile(r"https?://[^\s<>]+[^\s<>.,;)]|arXiv: ?(\d{4}\.\d{4,5})")


def parse(prose: str) -> tuple[Sequence[Token], dict[str, object]]:
    """Returns the blocks, with their text still unparsed, and what the links refer to."""
    references: dict[str, object] = {}
    without_admonitions = _ADMONITION.sub(lambda one: "\n" * one[0].count("\n"), prose)
    return _BLOCKS.parse(without_admonitions, references), references


def heading_text(source: str, references: dict[str, object]) -> str:
    """Returns the words of a heading that `parse` has found."""
    return markup.line_from_tokens(markup.tokens_of(source, references), prose=True)


def line_of(token: Token) -> int:
    """Returns how many lines of the prose come before a block."""
    return token.map[0] if token.map else 0


def may_have_named_sections(prose: str) -> bool:
    """Returns False only if no heading can name a summary, a status or sources."""
    lowered = prose.lower()
    for word in NAMED_SECTION.finditer(lowered):
        before = lowered[max(0, word.start() - 100) : word.start()].rpartition("\n")[2]
        below = lowered[word.end() : word.end() + 300].split("\n", 2)[1:2]
        if "#" in before or any(map(_UNDERLINE.fullmatch, below)):
            return True
    return False


def blocks(prose: str) -> Iterator[Block]:
    """Yields the headings and paragraphs. The parser starts only at the first one that needs it."""
    prose, position = markup.with_tags_marked(prose), 0
    may_define_links = "]:" in prose
    while not may_define_links:
        plain = _PLAIN_BLOCK.match(prose, position)
        if not plain:
            break
        position = plain.end()
        source = (plain["heading"] or plain["paragraph"]).strip()
        yield from _block(source, {}, level=len(plain["marks"] or ""), nested=False)
    if not prose[position:].strip():
        return
    tokens, references = parse(prose[position:])
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            level = int(token.tag[1])
        elif token.type == "paragraph_open":
            level = 0
        else:
            continue
        yield from _block(tokens[at + 1].content, references, level=level, nested=token.level > 0)


def _block(source: str, references: dict[str, object], *, level: int, nested: bool) -> Iterator[Block]:
    """Yields the block of a heading or a paragraph, or nothing if it is no prose."""
    if _NOT_PROSE.match(source):
        return
    # What follows a tag is often that tag's own business, such as code to highlight.
    if source.startswith(markup.TAG) and not level:
        return
    yield Block(
        level=level,
        text=partial(_text, source, references),
        links=partial(_links, source, references),
        nested=nested,
    )


def _text(source: str, references: dict[str, object]) -> str:
    return one_line(_NOT_WORDS.sub("", _words(source, references)))


def _words(source: str, references: dict[str, object]) -> str:
    if not _INLINE_MARKS.search(source):
        return one_line(source[: markup.LONGEST])
    return markup.from_tokens(markup.tokens_of(source, references), prose=True)


def _links(source: str, references: dict[str, object]) -> list[Tree]:
    """Returns a source for each of a paragraph's links or, if it has none, for each address in its text."""
    text = _text(source, references)
    tokens = markup.tokens_of(source, references)
    urls = [str(token.attrs["href"]) for token in tokens if token.type == "link_open"]
    if not urls:
        # `text` has lost the marks that show where a tag was part of an address.
        searched = _words(source, references) if markup.TAG in source else text
        urls = [_address(found) for found in _BARE_LINK.finditer(searched)]
    title = one_line(re.sub(r"https?://\S+", "", text))
    complete = [url for url in urls if url.startswith("http") and not markup.has_tag(url)]
    return [{"title": title, "url": url} for url in complete]


def _address(bare_link: re.Match[str]) -> str:
    arxiv_number = bare_link[1]
    if arxiv_number:
        return f"https://arxiv.org/abs/{arxiv_number}"
    return bare_link[0]
