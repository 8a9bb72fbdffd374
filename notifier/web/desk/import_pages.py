"""Importing a list: a dry run, in which an admin answers all its questions, and then exactly that import."""

from dataclasses import replace
from itertools import islice

from starlette.responses import Response

from notifier.core.errors import InvalidInput, NotifierError
from notifier.subscribers.lists.column_plan import COLUMNS
from notifier.subscribers.lists.import_report import ImportReport, Unsettled
from notifier.subscribers.lists.list_options import ListOptions, Mode
from notifier.subscribers.lists.open_questions import About, Question
from notifier.web.desk.desk_access import Desk, DeskForm, TheDesk, desk_router
from notifier.web.desk.list_answers import answers_in, column_fields, options_in
from notifier.web.desk.list_upload import Upload, upload_in
from notifier.web.request_parts import Form

router = desk_router(admin=True)

_MOST_SKIPPED_SHOWN = 5000
_MODES: dict[str, Mode] = {"consented": "consented", "reconfirm": "reconfirm"}


@router.get("/subscribers/import")
def import_page(desk: TheDesk) -> Response:
    return desk.show("import", form=Form(), report=None, upload=None, carried=[])


@router.post("/subscribers/import")
def import_(desk: TheDesk, form: DeskForm) -> Response:
    upload = None
    try:
        upload = upload_in(form)
        if form["checksum"] not in ("", upload.checksum):
            # What was said of another file does not hold for this one.
            form = Form((name, form[name]) for name in ("mode", "action"))
        return _try_or_import(desk, form, upload)
    except NotifierError as error:
        return _refusal(desk, form, upload, error)


def _try_or_import(desk: Desk, form: Form, upload: Upload) -> Response:
    """Imports if this file and these answers are those of the dry run, and otherwise shows a dry run."""
    if form["mode"] not in _MODES:
        raise InvalidInput("We mail nobody who did not opt in.", "Say whether these people did.", "mode")
    mode = _MODES[form["mode"]]
    options, errors = options_in(form)
    signature = desk.site.keys.sign("import", repr((upload.name, upload.checksum, mode, options)))
    is_confirmed = form["action"] == "import" and form["shown"] == signature
    dry_run = bool(errors) or not is_confirmed
    try:
        report = _run(desk, upload, mode=mode, options=options, dry_run=dry_run)
    except InvalidInput as error:
        if error.field != COLUMNS:
            raise
        # The columns must be on the page for the answer to be mended.
        errors[COLUMNS] = error.message
        unanswered = replace(options, only=(), excepted=(), ignored=(), email_column=None)
        report = _run(desk, upload, mode=mode, options=unanswered, dry_run=True)
    if not report.dry_run and not report.unsettled:
        return desk.show("import_done", report=report, **_skipped(report))
    response = desk.show(
        "import",
        errors=errors,
        form=form,
        upload=upload,
        report=report,
        signature=signature,
        columns=column_fields(report, form),
        others=_questions_by_subject(report),
        **_skipped(report),
    )
    if errors:
        response.status_code = 422
    return response


def _run(desk: Desk, upload: Upload, *, mode: Mode, options: ListOptions, dry_run: bool) -> ImportReport:
    """Returns the report, whether or not questions are left open."""
    try:
        return desk.news.subscribers.import_stream(upload.stream, upload.name, mode, options, dry_run=dry_run)
    except Unsettled as unsettled:
        return unsettled.report


def _questions_by_subject(report: ImportReport) -> dict[About, list[Question]]:
    by_subject: dict[About, list[Question]] = {about: [] for about in About}
    for question in report.questions:
        by_subject[question.about].append(question)
    return by_subject


def _skipped(report: ImportReport) -> dict[str, object]:
    return {
        "skipped": list(islice(report.skipped, _MOST_SKIPPED_SHOWN)),
        "all_skipped": report.scratch.count_skipped(),
    }


def _refusal(desk: Desk, form: Form, upload: Upload | None, error: NotifierError) -> Response:
    field = "file"
    if isinstance(error, InvalidInput) and error.field:
        field = error.field
    beside_its_field = InvalidInput(error.cause, error.fix, field)
    return desk.show(
        "import", beside_its_field, form=form, report=None, upload=upload, carried=answers_in(form)
    )
