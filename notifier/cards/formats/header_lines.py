"""`Key: value` lines near the top of a text: bare, as bullets or fields, or in a <pre> or code block."""

import re
from collections.abc import Collection, Iterator
from itertools import islice

from notifier.core.errors import FileError
from notifier.core.files.documents import Tree
from notifier.core.files.table_files import column_name

_LINE = re.compile(
    r"(?P<indent>[^\S\n]*)(?:[-*+>] +|:|#\+)?[*_]{0,2}"
    r"(?P<key>[^\W\d_][\w./()-]{0,40}(?: [\w./()-]{1,20}){0,2}?)"
    r"[*_]{0,2}[^\S\n]?:[*_]{0,2}(?:\s+(?P<value>.*))?"
)
_WRAPPER = re.compile(r"\s*(?:</?pre>|```\w*|~~~\w*|-{3,})\s*", re.IGNORECASE)
_HEADING = re.compile(r"#+ |=+ ?\w|([=~*#^-])\1{2,}\s*$")
_COMMENT = re.compile(r"\s*(?:<!--|\.\. )")
# One line alone is metadata only with such a key. "Note: …" is prose.
_PLAINLY_METADATA = {"status", "draft", "published", "title", "date", "author", "authors", "tags", "category"}
_HIDING_KEYS = {"status", "draft", "published"}
_ABOUT_ITSELF = re.compile(r"status|meta|preamble|header|info", re.IGNORECASE)
_BLOCKS_SEARCHED = 8
_STRAY = re.compile(r"\W*(status|draft|published|title)\W*?[:=|]\W*(\w+)(.*)", re.IGNORECASE)


def split(
    text: str, used: Collection[str] = (), *, only_at_the_top: bool = False
) -> tuple[dict[str, Tree], str]:
    """The keys, and the text without their lines. A key that comes twice gives a list.

    `used` are keys that the mapping wants, and that are therefore no prose.
    """
    if ":" not in text and "|" not in text:
        return {}, text
    lines = text.split("\n", 200)
    values: dict[str, list[str]] = {}
    taken: set[int] = set()
    at_the_top, headings = True, 0
    for block in islice(_blocks(lines), _BLOCKS_SEARCHED):
        pairs, read = _table(lines, block) or _pairs(lines, block)
        keys = {column_name(key) for key, _ in pairs}
        around = [
            at
            for at in (block[0] - 1, block[-1] + 1)
            if 0 <= at < len(lines) and _WRAPPER.fullmatch(lines[at])
        ]
        wrapped = block[0] - 1 in around
        if at_the_top:
            is_metadata = len(keys) > 2 or not keys.isdisjoint({*_PLAINLY_METADATA, *used})
        else:  # in a code block or a section, such lines are an example
            is_metadata = "status" in keys - values.keys() and not (
                wrapped or only_at_the_top or headings > 1
            )
        if is_metadata:
            for key, value in pairs:
                values.setdefault(column_name(key), []).append(value)
            taken.update(read, around * wrapped)
        elif any(_HEADING.match(lines[at]) for at in block):
            headings += any(re.search(r"\w", lines[at]) for at in block)  # a line above a title is none
            at_the_top &= (headings <= 1 or _ABOUT_ITSELF.search(lines[block[0]]) is not None) and not (
                only_at_the_top and lines[block[0]].startswith("##")
            )
        elif not _COMMENT.match(lines[block[0]]):
            at_the_top = False
        if only_at_the_top and not at_the_top:
            break
    found: dict[str, Tree] = {
        key: given[0] if len(set(given)) == 1 else list(given) for key, given in values.items()
    }
    return found, "\n".join("" if at in taken else line for at, line in enumerate(lines))


def refuse_unread(prose: str, name: str) -> None:
    """Raises FileError if the top of the prose holds metadata in a form that we do not read."""
    in_code, titled = False, False
    for line in prose.split("\n", 40)[:40]:
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        if in_code or line.startswith("    ") or not (found := _STRAY.fullmatch(line[:300])):
            continue
        key, word = found[1].lower(), found[2].lower()
        hides = (key, word) in {
            ("status", "draft"),
            ("draft", "true"),
            ("draft", "yes"),
            ("published", "false"),
        }
        titled |= key == "title" and not line.lstrip().startswith("|")
        if (hides and not re.search(r"\w", found[3].partition("(")[0])) or (titled and key in _HIDING_KEYS):
            raise FileError(
                f'{name}: "{line.strip()[:60]}" looks like metadata, but is in no form that we read.',
                "Put it at the very top, between two lines of ---.",
            )


def _blocks(lines: list[str]) -> Iterator[list[int]]:
    block: list[int] = []
    for at, line in enumerate([*lines[:200], ""]):
        is_text = line.strip() and not _WRAPPER.fullmatch(line)
        if is_text:
            block.append(at)
        if block and (not is_text or _HEADING.match(line)):
            yield block
            block = []


def _table(lines: list[str], block: list[int]) -> tuple[list[tuple[str, str]], list[int]] | None:
    """A table with a status, in one row or in two columns, describes the page itself."""
    rows = [[cell.strip(" *_:") for cell in lines[at].strip().strip("|").split("|")] for at in block]
    if len(rows) < 3 or not lines[block[0]].startswith("|") or len({len(row) for row in rows}) > 1:
        return None
    across = list(zip(rows[0], rows[2], strict=True)) if len(rows) == 3 else []
    down = [(row[0], row[1]) for row in rows[2:] if len(row) == 2]
    return next(
        ((pairs, block) for pairs in (down, across) if "status" in (column_name(key) for key, _ in pairs)),
        None,
    )


def _on_one_line(found: re.Match[str]) -> list[tuple[str, str]]:
    """The line's pair, and those that follow it after a bar."""
    first, *others = re.split(r" [|·•] ", found["value"] or "")
    further = [one for one in map(_LINE.fullmatch, others) if one]
    key = found["key"].removeprefix("page-")  # as AsciiDoc's site generators mark theirs
    if len(further) < len(others):
        return [(key, found["value"])]
    return [(key, first), *((one["key"], one["value"] or "") for one in further)]


def _pairs(lines: list[str], block: list[int]) -> tuple[list[tuple[str, str]], list[int]]:
    """The keys and values that the block starts with, and their line numbers.

    A line that is indented further continues the value above it.
    """
    pairs: list[tuple[str, str]] = []
    read: list[int] = []
    indent = 0
    for at in block:
        line = re.sub(r"(?:<br ?/?>|\\|</pre>)$|^<pre>", "", lines[at].rstrip())
        found, depth = _LINE.fullmatch(line), len(line) - len(line.lstrip())
        # However it is indented, a line that may hide the card stands for itself.
        if found and (not pairs or depth <= indent or column_name(found["key"]) in _HIDING_KEYS):
            indent = indent if pairs else depth
            pairs += _on_one_line(found)
        elif pairs and depth > indent:
            pairs[-1] = (pairs[-1][0], f"{pairs[-1][1]} {line.strip()}".strip())
        else:
            break
        read.append(at)
    return pairs, read
