"""A card from a Markdown file: its front matter, and what the prose gives where that is silent."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from markdown_it import MarkdownIt
from markdown_it.token import Token

from notifier.common.errors import FileError
from notifier.common.text import one_line
from notifier.files.documents import Tree, from_toml, from_yaml

_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")
_OPENING = re.compile(r"\s*(---|\+\+\+)[ \t]*\n")
_SUMMARY_HEADING = re.compile(r"tl;?dr:?", re.IGNORECASE)
_SOURCES_HEADING = re.compile(r"references?|bibliography|sources|further reading|works cited", re.IGNORECASE)
_BARE_LINK = re.compile(r"https?://[^\s<>]+[^\s<>.,;)]|arXiv: ?(\d{4}\.\d{4,5})")
_LONGEST_INLINE = 5000


def split(text: str, name: str) -> tuple[dict[str, Tree], str]:
    """The front matter, if any, and the prose."""
    opening = _OPENING.match(text)
    if not opening:
        return {}, text
    toml = opening[1] == "+++"
    closing = re.compile(r"^\+\+\+[ \t]*$" if toml else r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE).search(
        text, opening.end()
    )
    # Read as prose, broken front matter would lose its `draft: true`. So it is refused.
    if not closing:
        raise FileError(f"{name}: the front matter is never closed.", f"End it with a line of {opening[1]}.")
    source = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
    found = [from_toml(source, name)] if toml else from_yaml(source, name) or [{}]
    if not isinstance(found[0], dict):
        raise FileError(f"{name}: the front matter has no keys.", "Write lines of `key: value`.")
    return found[0], text[closing.end() :]


def glean(prose: str, name: str) -> dict[str, Tree]:
    """A title, a summary and sources."""
    env: dict[str, object] = {}
    title = lead = summary = section = ""
    sources: list[Tree] = []
    for tag, level, source in _blocks(prose, env):
        if tag != "p":
            section = _plain(_inline(source, env))
            # A heading after the lead sentence starts a section, unless it is the top one.
            if not title and (tag == "h1" or not (lead or _SUMMARY_HEADING.fullmatch(section))):
                title = section
        elif _SOURCES_HEADING.fullmatch(section):
            sources += _links(_inline(source, env))
        elif not summary and _SUMMARY_HEADING.fullmatch(section):
            summary = _plain(_inline(source, env))
        elif not lead and level == 0 and not source.startswith(("import ", "{{", "{%")):
            lead = _plain(_inline(source, env))
    from_name = re.sub(r"[-_]+", " ", PurePath(name).stem)
    return {
        "title": title or from_name[:1].upper() + from_name[1:],
        "summary": summary or lead,
        "sources": sources,
    }


def _blocks(prose: str, env: dict[str, object]) -> Iterator[tuple[str, int, str]]:
    tokens = _BLOCKS.parse(prose, env)
    for at, token in enumerate(tokens):
        if token.type in ("heading_open", "paragraph_open"):
            yield token.tag, token.level, tokens[at + 1].content


def _inline(source: str, env: dict[str, object]) -> Sequence[Token]:
    return _INLINE.parseInline(source[:_LONGEST_INLINE], env)[0].children or ()


def _plain(tokens: Sequence[Token]) -> str:
    words = (
        " " if token.type.endswith("break") else token.content
        for token in tokens
        if token.type not in ("image", "html_inline")
    )
    return one_line(re.sub(r"\[\^?\d+\]", "", "".join(words)))


def _links(tokens: Sequence[Token]) -> list[Tree]:
    text = _plain(tokens)
    urls = [str(token.attrs["href"]) for token in tokens if token.type == "link_open"]
    urls = urls or [
        f"https://arxiv.org/abs/{found[1]}" if found[1] else found[0] for found in _BARE_LINK.finditer(text)
    ]
    title = one_line(re.sub(r"https?://\S+", "", text))
    return [{"title": title, "url": url} for url in urls if url.startswith("http")]
