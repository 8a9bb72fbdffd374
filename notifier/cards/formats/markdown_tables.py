"""A record for each row of a Markdown file's tables, with the heading above it."""

from collections.abc import Iterator, Sequence

from markdown_it.token import Token

from notifier.cards.formats import markdown_prose, markup
from notifier.cards.formats.format_types import Found, unticked_is_unpublished
from notifier.core.files.documents import Tree
from notifier.core.files.table_files import column_name


def read(prose: str, name: str, parent: dict[str, Tree], first_line: int) -> Iterator[Found]:
    """Yields each row, with its cells reduced to text. A cell's first link is also given, as COLUMN_url."""
    tokens, references = markdown_prose.parse(markup.with_tags_marked(markup.without_comments(prose)))
    heading, line = "", 0
    columns: list[str] = []
    cells: list[Sequence[Token]] = []
    for at, token in enumerate(tokens):
        match token.type:
            case "heading_open":
                heading = markdown_prose.heading_text(tokens[at + 1].content, references)
            case "table_open":
                columns = []
            case "tr_open":
                cells, line = [], first_line + markdown_prose.line_of(token)
            case "th_open" | "td_open":
                cells.append(markup.tokens_of(tokens[at + 1].content, references))
            case "tr_close" if not columns:
                columns = [column_name(markup.from_tokens(cell)) for cell in cells]
            case "tr_close" if any(map(markup.from_tokens, cells)):
                by_column = dict(zip(columns, cells, strict=True))
                yield _row(f"{name}, line {line}", by_column, heading=heading, parent=parent)


def _row(where: str, cells: dict[str, Sequence[Token]], *, heading: str, parent: dict[str, Tree]) -> Found:
    texts: dict[str, Tree] = {column: markup.line_from_tokens(cell) for column, cell in cells.items()}
    links: dict[str, Tree] = {}
    for column, cell in cells.items():
        if addresses := _addresses(cell):
            links[f"{column}_url"] = addresses[0]
    raw = links | texts
    for column in ("url", "link"):  # here the address is wanted, and not the link's words
        if f"{column}_url" in links:
            raw[column] = links[f"{column}_url"]
    naming = _naming_column(list(cells))
    return Found(
        where,
        unticked_is_unpublished(raw),
        fallback={"title": texts[naming], "url": links.get(f"{naming}_url", "")},
        context={"heading": heading, "parent": parent},
        plain=str,
    )


def _addresses(cell: Sequence[Token]) -> list[str]:
    """Returns where a cell's links lead, without those that only the site's generator can complete."""
    addresses = [str(token.attrs["href"]) for token in cell if token.type == "link_open"]
    return [address for address in addresses if not markup.has_tag(address)]


def _naming_column(columns: Sequence[str]) -> str:
    for column in ("title", "name"):
        if column in columns:
            return column
    return columns[0]
