"""The headings, paragraphs and links of Markdown and MDX."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from markdown_it import MarkdownIt
from markdown_it.token import Token

from notifier.common.text import one_line
from notifier.files.documents import Tree
from notifier.ledger.formats import markup
from notifier.ledger.formats.prose import Block

_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_ADMONITION = re.compile(r"^:::+ ?[\w{].*\n(?:.*\n){0,200}?:::+[^\S\n]*$", re.MULTILINE)
# MDX's code, a site generator's tags, and callouts.
_NOT_PROSE = re.compile(r"(?:import|export) |\{[{%/:]|!!!|\?\?\?|:::|\[TOC\]")
_NOT_WORDS = re.compile(r"\[\^?\d+\]|\{\{[<%].*?[>%]\}\}|\{%.*?%\}|\{#[\w-]+\}$")
_BARE_LINK = re.compile(r"https?://[^\s<>]+[^\s<>.,;)]|arXiv: ?(\d{4}\.\d{4,5})")


def parse(prose: str) -> tuple[Sequence[Token], dict[str, object]]:
    """Its blocks, with their text still unparsed, and what its links refer to."""
    references: dict[str, object] = {}
    without_admonitions = _ADMONITION.sub(lambda one: "\n" * one[0].count("\n"), prose)
    return _BLOCKS.parse(without_admonitions, references), references


def blocks(prose: str) -> Iterator[Block]:
    tokens, references = parse(prose)
    for at, token in enumerate(tokens):
        if token.type in ("heading_open", "paragraph_open") and not _NOT_PROSE.match(
            source := tokens[at + 1].content
        ):
            level = 0 if token.tag == "p" else int(token.tag[1])
            yield Block(
                level,
                partial(_text, source, references),
                partial(_links, source, references),
                token.level > 0,
            )


def _text(source: str, references: dict[str, object]) -> str:
    return one_line(_NOT_WORDS.sub("", markup.from_tokens(markup.tokens_of(source, references), prose=True)))


def _links(source: str, references: dict[str, object]) -> list[Tree]:
    text, tokens = _text(source, references), markup.tokens_of(source, references)
    urls = [str(token.attrs["href"]) for token in tokens if token.type == "link_open"]
    urls = urls or [
        f"https://arxiv.org/abs/{found[1]}" if found[1] else found[0] for found in _BARE_LINK.finditer(text)
    ]
    title = one_line(re.sub(r"https?://\S+", "", text))
    return [{"title": title, "url": url} for url in urls if url.startswith("http")]
