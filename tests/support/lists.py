"""Makes the kinds of file in which subscriber lists arrive."""

import io
import zipfile

import pytest
from openpyxl import Workbook

from notifier.subscribers.lists.import_report import Unsettled


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def workbook(sheets, hidden_rows=(), hidden_sheets=()):
    """An .xlsx file from {title: comma-separated lines}."""
    book, content = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, text in sheets.items():
        sheet = book.create_sheet(title)
        for line in text.split("\n"):
            sheet.append([cell or None for cell in line.split(",")])
        sheet.sheet_state = "hidden" if title in hidden_sheets else "visible"
    for number in hidden_rows:
        book.worksheets[0].row_dimensions[number].hidden = True
    book.save(content)
    return content.getvalue()


def open_document(rows):
    """An .ods file with one sheet, from the XML of its rows."""
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    sheet = (
        f'<office:spreadsheet><table:table table:name="A">{"".join(rows)}</table:table></office:spreadsheet>'
    )
    files = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": f"<manifest:manifest {spaces}></manifest:manifest>",
        "content.xml": f"<office:document-content {spaces}><office:body>{sheet}</office:body>"
        "</office:document-content>",
    }
    return zipped(files)


def open_document_row(text, attributes="", after_columns=0):
    gap = f'<table:table-cell table:number-columns-repeated="{after_columns}"/>' * bool(after_columns)
    cell = f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
    return f"<table:table-row {attributes}>{gap}{cell}</table:table-row>"


def questions(pack, content, **options):
    """The open questions of an import that must not go through. It checks that nothing was stored."""
    before = pack.statuses()
    with pytest.raises(Unsettled) as refusal:
        pack.import_list(content, **options)
    assert pack.statuses() == before
    return refusal.value.report.unsettled


def asked_columns(pack, content, **options):
    return [question.column for question in questions(pack, content, **options)]


def numbered(heading, cells):
    """A list with one more column, whose rows are r0@example.org and so on."""
    rows = [f"r{number}@example.org,{cell}" for number, cell in enumerate(cells)]
    return "\n".join([f"Email,{heading}", *rows])


def reasons(report):
    return {row.line: row.reason for row in report.skipped}
