"""Makes the kinds of file in which subscriber lists arrive."""

import io
import zipfile

from openpyxl import Workbook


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


def reasons(report):
    return {row.line: row.reason for row in report.skipped}
