"""Importing a list: a dry run, in which an admin says what the columns mean, and then exactly that import."""

import hashlib
import io
from base64 import b64decode, b64encode
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import IO

from starlette.responses import Response

from notifier.common.errors import InvalidInput, NotifierError
from notifier.common.text import one_line
from notifier.files.dates import DateOrder
from notifier.subscribers.importing import Mode, import_list
from notifier.subscribers.lists.findings import say_value
from notifier.subscribers.lists.options import ListOptions, Match, column_key
from notifier.subscribers.lists.report import ImportReport, Unsettled
from notifier.web.desk.access import DeskForm, TheDesk, desk_router
from notifier.web.requests import Form

router = desk_router(admin=True)

# A file up to this size rides in the dry run's form, so that it need not be chosen twice.
_CARRIED = 8 * 1024 * 1024
_MOST_SHOWN = 5000
_ORDERS: dict[str, DateOrder] = {"dmy": "dmy", "mdy": "mdy"}
_MODES: dict[str, Mode] = {"consented": "consented", "reconfirm": "reconfirm"}


@dataclass(frozen=True)
class Upload:
    name: str
    stream: IO[bytes]
    checksum: str
    # In base64, or blank if it is too large to carry.
    content: str


@dataclass
class ColumnChoice:
    """One heading as the form shows it. It stands for that column in every file or sheet."""

    heading: str
    meanings: dict[str, None] = field(default_factory=dict)
    values: Counter[str] = field(default_factory=Counter)


@router.get("/subscribers/import")
def import_page(desk: TheDesk) -> Response:
    return desk.show("import", form=Form(), report=None, upload=None)


@router.post("/subscribers/import")
def import_(desk: TheDesk, form: DeskForm) -> Response:
    upload = None
    try:
        upload = _upload(form)
        if form["checksum"] != upload.checksum:  # what was said of another file's columns does not hold
            form = Form((name, form[name]) for name in ("mode", "action", "date_order", "encoding"))
        if form["mode"] not in _MODES:
            raise InvalidInput("We mail nobody who did not opt in.", "Say whether these people did.", "mode")
        options = _options(form)
        shown = desk.site.keys.sign("import", repr((upload.name, upload.checksum, form["mode"], options)))
        as_shown = form["action"] == "import" and form["shown"] == shown
        report = import_list(
            desk.site,
            desk.editor.email,
            upload.stream,
            upload.name,
            _MODES[form["mode"]],
            options,
            dry_run=not as_shown,
        )
    except Unsettled as unsettled:
        report = unsettled.report
    except NotifierError as error:
        where = error.field if isinstance(error, InvalidInput) and error.field else "file"
        return desk.show(
            "import", InvalidInput(error.cause, error.fix, where), form=form, report=None, upload=upload
        )
    return desk.show(
        "import",
        form=form,
        report=report,
        upload=upload if report.dry_run else None,
        shown=shown,
        columns=_columns(report),
        say_value=say_value,
        skipped=list(islice(report.skipped, _MOST_SHOWN)),
    )


def _upload(form: Form) -> Upload:
    chosen = form.files.get("file")
    try:
        name, stream = (
            (chosen.filename, chosen.file)
            if chosen and chosen.filename
            else (form["name"], io.BytesIO(b64decode(form["content"])))
        )
    except ValueError:
        name = ""
    if not name:
        raise InvalidInput("There is no file.", "Choose one to import.", "file")
    content = stream.read(_CARRIED + 1)
    checksum = hashlib.sha256(content)
    while chunk := stream.read(_CARRIED):
        checksum.update(chunk)
    stream.seek(0)
    return Upload(
        one_line(name), stream, checksum.hexdigest(), b64encode(content).decode() * (len(content) <= _CARRIED)
    )


def _options(form: Form) -> ListOptions:
    def marked(meaning: str) -> list[str]:
        return [
            name.removeprefix("column:")
            for name in form.names()
            if name.startswith("column:") and form[name] == meaning
        ]

    def ticked(meaning: str) -> list[Match]:
        return [
            Match(heading, value) for heading in marked(meaning) for value in form.all(f"values:{heading}")
        ]

    return ListOptions(
        email_column=next(iter(marked("address")), None),
        only=ticked("only"),
        excepted=ticked("except"),
        ignored=marked("ignore"),
        encoding=form["encoding"].strip() or None,
        date_order=_ORDERS.get(form["date_order"]),
    )


def _columns(report: ImportReport) -> list[ColumnChoice]:
    found: dict[str, ColumnChoice] = {}
    for table in report.tables:
        for column in table.columns:
            choice = found.setdefault(column_key(column.heading), ColumnChoice(column.heading))
            choice.meanings[column.meaning] = None
            choice.values.update(column.values)
    return list(found.values())
