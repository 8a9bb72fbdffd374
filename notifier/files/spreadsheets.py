"""The sheets of a spreadsheet as rows of text, with what its owner has hidden."""

import posixpath
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from typing import IO, Any, NamedTuple
from xml.parsers import expat

from notifier.common.errors import FileError


class Sheet(NamedTuple):
    title: str
    alone: bool
    hidden: bool
    # Row numbers, from 1. None if the format does not let us tell.
    hidden_rows: set[int] | None
    rows: Iterator[list[str]]


def read_sheets(stream: IO[bytes], name: str) -> Iterator[Sheet]:
    """Every sheet that holds anything. Raises FileError."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        hidden_rows = _hidden_rows(stream)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        for about in book.sheets_metadata:
            sheet = book.get_sheet_by_name(about.name)
            if sheet.height:
                hidden = about.visible != SheetVisibleEnum.Visible
                rows = ([_text(value) for value in row] for row in sheet.iter_rows())
                yield Sheet(about.name, len(book.sheet_names) == 1, hidden, hidden_rows.get(about.name), rows)
    except (CalamineError, expat.ExpatError, KeyError, ValueError) as error:
        raise FileError(f"{name} is not a readable spreadsheet ({error}).", "Save it as CSV.") from None


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _hidden_rows(stream: IO[bytes]) -> dict[str, set[int]]:
    """By sheet, for .xlsx alone. The library that reads the cells does not give them."""
    if not zipfile.is_zipfile(stream):
        return {}
    with zipfile.ZipFile(stream) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        relations = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
        parts = {one["Id"]: posixpath.join("/xl", one["Target"]).lstrip("/") for one in relations}
        found: dict[str, set[int]] = {}
        for sheet in _elements(archive, "xl/workbook.xml", "sheet"):
            number, found[sheet["name"]] = 0, set()
            for row in _elements(archive, parts[sheet["id"]], "row"):
                number = int(row.get("r", number + 1))
                if row.get("hidden") in ("1", "true") or float(row.get("ht", 1)) == 0:
                    found[sheet["name"]].add(number)
        return found


def _elements(archive: zipfile.ZipFile, part: str, tag: str) -> Iterator[dict[str, str]]:
    """The attributes of each element with this tag, whatever its namespace, without building a tree."""
    found: list[dict[str, str]] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        if name.rpartition(":")[2] == tag:
            found.append({key.rpartition(":")[2]: value for key, value in attributes.items()})

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    with archive.open(part) as xml:
        while chunk := xml.read(1 << 16):
            parser.Parse(chunk)
            yield from found
            found.clear()
    parser.Parse(b"", True)
    yield from found
