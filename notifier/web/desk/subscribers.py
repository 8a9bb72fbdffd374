"""Subscribers, for admins. Searches are posted, to keep addresses out of URLs and so out of proxies' logs."""

import io
from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import IO, Any

from starlette.responses import Response, StreamingResponse

from notifier.common.errors import Conflict, InvalidInput, NotifierError
from notifier.common.text import one_line
from notifier.files.dates import DateOrder
from notifier.store import audit
from notifier.store.models import Subscriber
from notifier.subscribers import directory, exporting, feedback, following, leaving, personal_data
from notifier.subscribers.importing import Report, import_list
from notifier.web.desk.access import Desk, DeskForm, TheDesk, desk_router, page_of
from notifier.web.requests import Form, whole_number

router = desk_router(admin=True)

# A file up to this size rides in the dry run's form, so that it need not be chosen twice.
_CARRIED = 8 * 1024 * 1024
_ORDERS: dict[str, DateOrder] = {"dmy": "dmy", "mdy": "mdy"}


@router.get("/subscribers")
@router.post("/subscribers")
def everyone(desk: TheDesk, form: DeskForm, done: str = "") -> Response:
    with desk.site.read() as tx:
        found = directory.matching(tx, form["q"].strip(), form["status"]).order_by(Subscriber.id.desc())
        return desk.show(
            "subscribers",
            form=form,
            page=page_of(tx, found, form["page"]),
            totals=directory.by_status(tx),
            notice="Erased. Only a keyed hash remains." if done == "erase" else "",
        )


@router.post("/subscribers/export")
def export(desk: TheDesk) -> Response:
    with desk.write() as tx:
        audit.record(tx, "subscribers exported")

    def pieces() -> Iterator[str]:
        yield "\ufeff"  # or Excel takes it for Windows-1252
        with desk.site.read() as tx:
            yield from exporting.export(tx)

    attachment = {"content-disposition": 'attachment; filename="subscribers.csv"'}
    return StreamingResponse(pieces(), media_type="text/csv", headers=attachment)


@router.get("/subscribers/import")
def import_page(desk: TheDesk) -> Response:
    return desk.show("import", form=Form(), report=None, carried=None)


@router.post("/subscribers/import")
def import_(desk: TheDesk, form: DeskForm) -> Response:
    report: Report | None = None
    carried: dict[str, Any] | None = None
    try:
        name, stream = _upload(form)
        content = stream.read(_CARRIED + 1)
        stream.seek(0)
        carried = {"name": name, "content": b64encode(content).decode()} if len(content) <= _CARRIED else None
        if form["mode"] not in ("consented", "reconfirm"):
            raise InvalidInput("We mail nobody who did not opt in.", "Say whether these people did.", "mode")
        report = import_list(
            desk.site,
            desk.editor.email,
            stream,
            name,
            "consented" if form["mode"] == "consented" else "reconfirm",
            dry_run=form["action"] != "import",
            date_order=_ORDERS.get(form["date_order"]),
        )
    except NotifierError as error:
        refusal = error if isinstance(error, InvalidInput) else InvalidInput(error.cause, error.fix, "file")
        return desk.show("import", refusal, form=form, report=None, carried=carried)
    return desk.show("import", form=form, report=report, carried=carried if report.dry_run else None)


@router.get("/subscribers/{subscriber_id}")
def one(subscriber_id: str, desk: TheDesk) -> Response:
    return _page(desk, whole_number(subscriber_id))


@router.post("/subscribers/{subscriber_id}")
def act(subscriber_id: str, desk: TheDesk, form: DeskForm) -> Response:
    number, action = whole_number(subscriber_id), form["action"]
    try:
        with desk.write() as tx:
            key = directory.require(tx, number).key
            if action == "unsubscribe":
                leaving.unsubscribe(tx, key, by_reader=False)
            elif action == "undo-bounce":
                leaving.undo_bounce(tx, key)
            elif action == "erase":
                leaving.erase(tx, key)
    except Conflict as error:
        return _page(desk, number, error)
    return desk.go("/subscribers", done=action) if action == "erase" else desk.go(f"/subscribers/{number}")


def _upload(form: Form) -> tuple[str, IO[bytes]]:
    upload = form.files.get("file")
    if upload and upload.filename:
        return one_line(upload.filename), upload.file
    try:
        if content := b64decode(form["content"]):
            return one_line(form["name"]), io.BytesIO(content)
    except ValueError:
        pass
    raise InvalidInput("There is no file.", "Choose one to import.", "file")


def _page(desk: Desk, subscriber_id: int, error: NotifierError | None = None) -> Response:
    with desk.site.read() as tx:
        subscriber = directory.require(tx, subscriber_id)
        return desk.show(
            "subscriber",
            error,
            subscriber=subscriber,
            follows=following.in_words(tx, subscriber.follows),
            reports=feedback.reports(tx, subscriber.key),
            deliveries=personal_data.deliveries(tx, subscriber)[:50],
            events=audit.history(tx, subscriber),
        )
