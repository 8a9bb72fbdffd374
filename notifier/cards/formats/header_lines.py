"""`Key: value` lines near the top of a text: bare, as bullets or fields, or in a <pre> or code block."""

import re
from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass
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
_BULLET = re.compile(r"\s*[-*+] ")
_HEADING = re.compile(r"#+ |=+ ?\w|([=~*#^-])\1{2,}\s*$")
_COMMENT = re.compile(r"\s*(?:<!--|\.\. )")
# One line alone is metadata only with such a key. "Note: …" is prose.
_PLAINLY_METADATA = {"status", "draft", "published", "title", "date", "author", "authors", "tags", "category"}
_HIDING_KEYS = {"status", "draft", "published"}
_HIDING_PAIRS = {("status", "draft"), ("draft", "true"), ("draft", "yes"), ("published", "false")}
_ABOUT_ITSELF = re.compile(r"status|meta|preamble|header|info", re.IGNORECASE)
_BLOCKS_SEARCHED = 8
_STRAY = re.compile(r"\W*(status|draft|published|title)\W*?[:=|]\W*(\w+)(.*)", re.IGNORECASE)


@dataclass
class _Position:
    """How far a page has got from its top, where `Key: value` lines are plainly about the page."""

    only_at_the_top: bool
    is_at_the_top: bool = True
    headings: int = 0

    def pass_over(self, block: Sequence[str]) -> None:
        """Moves past a block that is not metadata."""
        if not any(map(_HEADING.match, block)):
            self.is_at_the_top &= bool(_COMMENT.match(block[0]))
            return
        if any(re.search(r"\w", line) for line in block):  # a line above a title is none
            self.headings += 1
        if self.headings > 1 and not _ABOUT_ITSELF.search(block[0]):  # a section starts
            self.is_at_the_top = False
        if self.only_at_the_top and block[0].startswith("##"):
            self.is_at_the_top = False

    def is_past_all_metadata(self, *, has_a_status: bool) -> bool:
        """Returns whether the search can end here. Below the top, it goes on only for a missing status."""
        if self.is_at_the_top:
            return False
        return self.only_at_the_top or has_a_status

    def allows(self, keys: Set[str], *, is_code: bool, used: Collection[str]) -> bool:
        """Returns whether a block with these keys is metadata here."""
        if self.is_at_the_top:
            return len(keys) > 2 or not keys.isdisjoint({*_PLAINLY_METADATA, *used})
        # In a section, or in a code block below the title, such lines are an example.
        if is_code:
            return self.headings == 0 and {"title", "status"} <= keys
        return "status" in keys and self.headings <= 1


def split(
    text: str, used: Collection[str] = (), *, only_at_the_top: bool = False
) -> tuple[dict[str, Tree], str]:
    """Returns the keys, and the text without their lines. A key that comes twice gives a list.

    `used` are keys that the mapping wants, and that are therefore no prose.
    """
    if ":" not in text and "|" not in text:
        return {}, text
    lines = text.split("\n", 200)
    values: dict[str, list[str]] = {}
    taken: set[int] = set()
    position = _Position(only_at_the_top)
    for block in islice(_blocks(lines), _BLOCKS_SEARCHED):
        if position.is_past_all_metadata(has_a_status="status" in values):
            break
        pairs, read = _table(lines, block) or _pairs(lines, block)
        fences = _fences_around(lines, block)
        if not position.allows(_keys_of(pairs), is_code=bool(fences), used=used):
            position.pass_over([lines[at] for at in block])
            continue
        for key, value in pairs:
            values.setdefault(column_name(key), []).append(value)
        taken.update(read, fences)
    rest = "\n".join("" if at in taken else line for at, line in enumerate(lines))
    return {key: _one_or_several(given) for key, given in values.items()}, rest


def _fences_around(lines: list[str], block: list[int]) -> list[int]:
    """Returns the numbers of the lines that open and close the block, if one opens it."""
    above, below = block[0] - 1, block[-1] + 1
    if above < 0 or not _WRAPPER.fullmatch(lines[above]):
        return []
    if below < len(lines) and _WRAPPER.fullmatch(lines[below]):
        return [above, below]
    return [above]


def _keys_of(pairs: Sequence[tuple[str, str]]) -> set[str]:
    return {column_name(key) for key, _ in pairs}


def _one_or_several(given: list[str]) -> Tree:
    if len(set(given)) == 1:
        return given[0]
    return list(given)


def refuse_unread(prose: str, name: str) -> None:
    """Raises FileError if the top of the prose holds metadata in a form that we do not read."""
    is_below_a_title = False
    for line in _top_lines_outside_code(prose):
        found = _STRAY.fullmatch(line[:300])
        if not found:
            continue
        key = found[1].lower()
        if key == "title" and not line.lstrip().startswith("|"):
            is_below_a_title = True
        may_hide = is_below_a_title and key in _HIDING_KEYS
        if may_hide or _plainly_hides(key, word=found[2].lower(), rest=found[3]):
            raise FileError(
                f'{name}: "{line.strip()[:60]}" looks like metadata, but is in no form that we read.',
                "Put it at the very top, between two lines of ---.",
            )


def _top_lines_outside_code(prose: str) -> Iterator[str]:
    in_code = False
    for line in prose.split("\n", 40)[:40]:
        if line.lstrip().startswith(("```", "~~~")):
            in_code = not in_code
        if not in_code and not line.startswith("    "):
            yield line


def _plainly_hides(key: str, *, word: str, rest: str) -> bool:
    """Returns whether a line says "draft: true" or the like, with at most a remark in brackets after it."""
    if (key, word) not in _HIDING_PAIRS:
        return False
    before_the_remark, _, _ = rest.partition("(")
    return not re.search(r"\w", before_the_remark)


def _blocks(lines: list[str]) -> Iterator[list[int]]:
    """Yields the line numbers of each run of text. A blank line, a fence or a heading ends one."""
    block: list[int] = []
    for at, line in enumerate([*lines[:200], ""]):
        if line.strip() and not _WRAPPER.fullmatch(line):
            block.append(at)
            if not _HEADING.match(line):
                continue
        if block:
            yield block
            block = []


def _table(lines: list[str], block: list[int]) -> tuple[list[tuple[str, str]], list[int]] | None:
    """Returns the pairs and line numbers of a table that describes the page itself, or else None.

    Such a table has a status, and either two columns or one row.
    """
    if len(block) < 3 or not lines[block[0]].startswith("|"):
        return None
    rows = [_cells(lines[at]) for at in block]
    headings, _rule, *body = rows
    if any(len(row) != len(headings) for row in rows):
        return None
    if len(headings) == 2:
        down = [(key, value) for key, value in body]
        if "status" in _keys_of(down):
            return down, block
    if len(body) == 1:
        across = list(zip(headings, body[0], strict=True))
        if "status" in _keys_of(across):
            return across, block
    return None


def _cells(line: str) -> list[str]:
    return [cell.strip(" *_:") for cell in line.strip().strip("|").split("|")]


def _on_one_line(found: re.Match[str]) -> list[tuple[str, str]]:
    """Returns the line's pair, and those that follow it after a bar."""
    first, *others = re.split(r" [|·•] ", found["value"] or "")
    further = [one for one in map(_LINE.fullmatch, others) if one]
    key = found["key"].removeprefix("page-")  # as AsciiDoc's site generators mark theirs
    if len(further) < len(others):
        return [(key, found["value"])]
    return [(key, first), *((one["key"], one["value"] or "") for one in further)]


def _pairs(lines: list[str], block: list[int]) -> tuple[list[tuple[str, str]], list[int]]:
    """Returns the keys and values that the block starts with, and their line numbers.

    A line that is indented further continues the value above it.
    """
    pairs: list[tuple[str, str]] = []
    read: list[int] = []
    indent = 0
    for at in block:
        line = re.sub(r"(?:<br ?/?>|\\|</pre>)$|^<pre>", "", lines[at].rstrip())
        found = _LINE.fullmatch(line)
        depth = len(line) - len(line.lstrip())
        if not pairs:
            if not found:
                break
            indent = depth
        # However it is indented, a line that may hide the card stands for itself.
        if found and (depth <= indent or column_name(found["key"]) in _HIDING_KEYS):
            pairs += _on_one_line(found)
        elif depth > indent:
            key, value = pairs[-1]
            pairs[-1] = (key, f"{value} {line.strip()}".strip())
        elif _BULLET.match(line) and _BULLET.match(lines[block[0]]):
            continue  # a bare link among the pairs
        else:
            break
        read.append(at)
    return pairs, read
