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
    """Its blocks, with their text still unparsed, and what its links refer to."""
    references: dict[str, object] = {}
    without_admonitions = _ADMONITION.sub(lambda one: "\n" * one[0].count("\n"), prose)
    return _BLOCKS.parse(without_admonitions, references), references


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
    while not may_define_links and (plain := _PLAIN_BLOCK.match(prose, position)):
        position = plain.end()
        source = (plain["heading"] or plain["paragraph"]).strip()
        yield from _block(source, {}, level=len(plain["marks"] or ""), nested=False)
    if not prose[position:].strip():
        return
    tokens, references = parse(prose[position:])
    for at, token in enumerate(tokens):
        if token.type in ("heading_open", "paragraph_open"):
            level = 0 if token.tag == "p" else int(token.tag[1])
            yield from _block(tokens[at + 1].content, references, level=level, nested=token.level > 0)


def _block(source: str, references: dict[str, object], *, level: int, nested: bool) -> Iterator[Block]:
    # What follows a tag is often that tag's own business, such as code to highlight.
    if _NOT_PROSE.match(source) or (source.startswith(markup.TAG) and not level):
        return
    yield Block(level, partial(_text, source, references), partial(_links, source, references), nested)


def _text(source: str, references: dict[str, object]) -> str:
    return one_line(_NOT_WORDS.sub("", _words(source, references)))


def _words(source: str, references: dict[str, object]) -> str:
    if not _INLINE_MARKS.search(source):
        return one_line(source[: markup.LONGEST])
    return markup.from_tokens(markup.tokens_of(source, references), prose=True)


def _links(source: str, references: dict[str, object]) -> list[Tree]:
    text, tokens = _text(source, references), markup.tokens_of(source, references)
    bare_links = _BARE_LINK.finditer(_words(source, references) if markup.TAG in source else text)
    urls = [str(token.attrs["href"]) for token in tokens if token.type == "link_open"]
    urls = urls or [f"https://arxiv.org/abs/{found[1]}" if found[1] else found[0] for found in bare_links]
    title = one_line(re.sub(r"https?://\S+", "", text))
    return [
        {"title": title, "url": url} for url in urls if url.startswith("http") and not markup.has_tag(url)
    ]
