"""What we must know of a sheet before its cells are read: how far it reaches, and which rows are hidden.

The library that reads the cells gives neither, and it reserves memory for every cell up to the farthest one.
"""

import posixpath
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from string import ascii_uppercase, digits
from xml.parsers import expat

_MOST_ROWS = 1024**2

Attributes = dict[str, str]


@dataclass
class Outline:
    """One sheet's extent and hidden rows. Both count from 1, and only cells with a value count."""

    last_row: int = 0
    last_column: int = 0
    filled_cells: int = 0
    hidden_rows: set[int] = field(default_factory=set)

    def add_cell(self, row: int, column: int) -> None:
        self.filled_cells += 1
        if row > self.last_row:
            self.last_row = row
        if column > self.last_column:
            self.last_column = column

    @property
    def empty_cells(self) -> int:
        return self.last_row * self.last_column - self.filled_cells

    @property
    def corner(self) -> str:
        """The farthest row and column as a spreadsheet names them, such as CQ1048576."""
        letters, rest = "", self.last_column
        while rest:
            rest, letter = divmod(rest - 1, 26)
            letters = ascii_uppercase[letter] + letters
        return f"{letters}{self.last_row}"


def read_outlines(archive: zipfile.ZipFile) -> dict[str, Outline]:
    """Returns the outline of each sheet of an .xlsx or .ods file, by its title.

    Raises KeyError, ValueError or ExpatError if it is neither.
    """
    if "content.xml" in archive.namelist():
        document = _OpenDocument()
        _parse(archive, "content.xml", document.on_element)
        return document.outlines
    relations = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    parts = {one["Id"]: posixpath.join("/xl", one["Target"]).lstrip("/") for one in relations}
    outlines = {}
    for about in _elements(archive, "xl/workbook.xml", "sheet"):
        sheet = _ExcelSheet()
        _parse(archive, parts[about["id"]], sheet.on_element)
        outlines[about["name"]] = sheet.outline
    return outlines


class _ExcelSheet:
    """Follows a sheet of an .xlsx file. A row or cell without a reference comes after the one before it."""

    def __init__(self) -> None:
        self.outline = Outline()
        self._row = self._column = 0

    def on_element(self, name: str, attributes: Attributes) -> None:
        tag = _without_prefix(name)
        if tag == "c":
            self._on_cell(attributes.get("r"))
        elif tag in ("v", "is"):  # the cell's value, or its inline string
            self.outline.add_cell(self._row, self._column)
        elif tag == "row":
            self._row = int(attributes.get("r", self._row + 1))
            self._column = 0
            if _is_a_hidden_row(attributes):
                self.outline.hidden_rows.add(self._row)

    def _on_cell(self, reference: str | None) -> None:
        if reference is None:
            self._column += 1
            return
        letters = reference.rstrip(digits)
        self._column = _column_number(letters)
        self._row = int(reference[len(letters) :])


def _is_a_hidden_row(attributes: Attributes) -> bool:
    if attributes.get("hidden") in ("1", "true"):
        return True
    height = float(attributes.get("ht", 1))
    return height == 0


class _OpenDocument:
    """Follows an .ods file, in which one element may stand for many alike rows or cells."""

    def __init__(self) -> None:
        self.outlines: dict[str, Outline] = {}
        self._outline = Outline()
        self._rows = range(1, 1)
        self._hidden = False
        self._column = 0

    def on_element(self, name: str, attributes: Attributes) -> None:
        if name == "table:table":
            self._outline = self.outlines.setdefault(attributes["table:name"], Outline())
            self._rows = range(1, 1)
        elif name == "table:table-row":
            repeats = int(attributes.get("table:number-rows-repeated", 1))
            self._rows = range(self._rows.stop, self._rows.stop + repeats)
            self._hidden = attributes.get("table:visibility", "visible") != "visible"
            self._column = 0
        elif name in ("table:table-cell", "table:covered-table-cell"):
            self._column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                self._on_value()

    def _on_value(self) -> None:
        self._outline.add_cell(self._rows.stop - 1, self._column)
        if self._hidden:
            self._outline.hidden_rows.update(self._rows[:_MOST_ROWS])


@lru_cache(maxsize=1024)
def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ascii_uppercase.index(letter) + 1
    return number


@lru_cache(maxsize=256)
def _without_prefix(name: str) -> str:
    return name.rpartition(":")[2]


def _elements(archive: zipfile.ZipFile, part: str, tag: str) -> list[Attributes]:
    """Returns the attributes of each element with this tag, whatever its namespace."""
    found = []

    def on_element(name: str, attributes: Attributes) -> None:
        if _without_prefix(name) == tag:
            found.append({_without_prefix(key): value for key, value in attributes.items()})

    _parse(archive, part, on_element)
    return found


def _parse(archive: zipfile.ZipFile, part: str, on_element: Callable[[str, Attributes], None]) -> None:
    parser = expat.ParserCreate()
    parser.StartElementHandler = on_element
    with archive.open(part) as xml:
        parser.ParseFile(xml)
