"""Subscribers, for admins. A search is encrypted, to keep addresses out of URLs and proxies' logs."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from starlette.responses import Response, StreamingResponse

from notifier.core.errors import Conflict, NotifierError
from notifier.store import audit
from notifier.store.models import Signup, Subscriber
from notifier.subscribers import (
    consent,
    directory,
    following,
    leaving,
    list_export,
    personal_data,
    reconfirmation,
    suppression,
)
from notifier.web.desk.desk_access import Desk, DeskForm, TheDesk, desk_router, page_of
from notifier.web.request_parts import Form, whole_number

router = desk_router(admin=True)


@router.get("/subscribers")
def everyone(desk: TheDesk, search: str = "", status: str = "", page: str = "", done: str = "") -> Response:
    words = desk.site.keys.unseal(search)
    with desk.site.read() as tx:
        only_pending = status == directory.PENDING
        found = directory.matching(tx, words, status).order_by(Subscriber.id.desc())
        pending = directory.pending(tx, words).order_by(Signup.requested_at.desc(), Signup.token)
        requests = (
            page_of(tx, pending, page if only_pending else "").rows
            if only_pending or (words and not status)
            else ()
        )
        return desk.show(
            "subscribers",
            form=Form([("q", words), ("status", status)]),
            page=replace(page_of(tx, pending, page), rows=()) if only_pending else page_of(tx, found, page),
            pending=[(one, following.in_words(tx, one.follows)) for one in requests],
            totals=directory.by_status(tx),
            requests=reconfirmation.progress(tx),
            notice="Erased. Only a keyed hash remains." if done == "erase" else "",
        )


@router.post("/subscribers")
def search(desk: TheDesk, form: DeskForm) -> Response:
    words = form["q"].strip()[:300]
    return desk.go(
        "/subscribers",
        search=words and desk.site.keys.seal(words),
        status=form["status"],
        page=form.number("page"),
    )


@router.post("/subscribers/erase")
def erase_pending(desk: TheDesk, form: DeskForm) -> Response:
    with desk.write() as tx:
        if directory.find(tx, form["key"]):
            raise Conflict("They have confirmed meanwhile.", "Erase them on their own page.")
        if consent.open_signups(tx, form["key"]):
            leaving.erase(tx, form["key"])
    return desk.go("/subscribers", done="erase")


@router.post("/subscribers/export")
def export(desk: TheDesk) -> Response:
    with desk.write() as tx:
        audit.record(tx, "subscribers exported")

    def pieces() -> Iterator[str]:
        yield "\ufeff"  # or Excel takes it for Windows-1252
        yield from list_export.export_now(desk.site)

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
            consented=personal_data.has_consented(subscriber),
            follows=following.in_words(tx, subscriber.follows),
            reports=suppression.reports(tx, subscriber.key),
            deliveries=personal_data.deliveries(tx, subscriber.key, subscriber)[:50],
            events=audit.history(tx, subscriber),
        )
