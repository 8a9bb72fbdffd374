"""A record for each row of a Markdown file's tables, with the heading above it."""

from collections.abc import Iterator, Sequence

from markdown_it.token import Token

from notifier.cards.formats import markdown_prose, markup
from notifier.cards.formats.format_types import Found, unticked_is_unpublished
from notifier.core.files.documents import Tree
from notifier.core.files.table_files import column_name


def read(prose: str, name: str, parent: dict[str, Tree], first_line: int) -> Iterator[Found]:
    """Cells are reduced to their text. A cell's first link is also given, as COLUMN_url."""
    tokens, references = markdown_prose.parse(markup.with_tags_marked(markup.without_comments(prose)))
    heading, line = "", 0
    columns: list[str] = []
    cells: list[Sequence[Token]] = []
    for at, token in enumerate(tokens):
        match token.type:
            case "heading_open":
                heading = markup.line_from_tokens(
                    markup.tokens_of(tokens[at + 1].content, references), prose=True
                )
            case "table_open":
                columns = []
            case "tr_open":
                cells, line = [], first_line + (token.map or [0])[0]
            case "th_open" | "td_open":
                cells.append(markup.tokens_of(tokens[at + 1].content, references))
            case "tr_close" if not columns:
                columns = [column_name(markup.from_tokens(cell)) for cell in cells]
            case "tr_close" if any(map(markup.from_tokens, cells)):
                yield _row(f"{name}, line {line}", dict(zip(columns, cells, strict=True)), heading, parent)


def _row(where: str, cells: dict[str, Sequence[Token]], heading: str, parent: dict[str, Tree]) -> Found:
    texts: dict[str, Tree] = {column: markup.line_from_tokens(cell) for column, cell in cells.items()}
    links: dict[str, Tree] = {
        f"{column}_url": str(token.attrs["href"])
        for column, cell in cells.items()
        for token in reversed(cell)
        if token.type == "link_open" and not markup.has_tag(str(token.attrs["href"]))
    }
    naming = next((column for column in ("title", "name") if column in cells), next(iter(cells)))
    fallback = {"title": texts[naming], "url": links.get(f"{naming}_url", "")}
    raw = unticked_is_unpublished(
        links | texts | {key: links[f"{key}_url"] for key in ("url", "link") if f"{key}_url" in links}
    )
    return Found(where, raw, fallback, {"heading": heading, "parent": parent}, plain=str)
