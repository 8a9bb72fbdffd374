"""Subscribers, for admins. Searches are posted, to keep addresses out of URLs and so out of proxies' logs."""

from collections.abc import Iterator
from contextlib import suppress

from starlette.responses import Response, StreamingResponse

from notifier.common.errors import Conflict, NotifierError
from notifier.store import audit
from notifier.store.models import Subscriber
from notifier.subscribers import (
    directory,
    exporting,
    feedback,
    following,
    leaving,
    personal_data,
    reconfirmation,
)
from notifier.web.desk.access import Desk, DeskForm, TheDesk, desk_router, page_of
from notifier.web.requests import whole_number

router = desk_router(admin=True)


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
            requests=reconfirmation.progress(tx),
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


@router.post("/subscribers/requests")
def steer_requests(desk: TheDesk, form: DeskForm) -> Response:
    with suppress(Conflict):  # none is left, which the page then shows
        if form["action"] == "cancel":
            reconfirmation.cancel(desk.site, desk.editor.email)
        elif form["action"] in ("pause", "resume"):
            with desk.write() as tx:
                (reconfirmation.pause if form["action"] == "pause" else reconfirmation.resume)(tx)
    return desk.go("/subscribers")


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
