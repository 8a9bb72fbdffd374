"""Subscribers, for admins. A search is encrypted, to keep addresses out of URLs and proxies' logs."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

from starlette.responses import Response, StreamingResponse

from notifier.core.errors import Conflict, NotifierError
from notifier.store import audit
from notifier.store.models import Signup, Subscriber
from notifier.subscribers import (
    directory,
    following,
    personal_data,
    suppression,
)
from notifier.web.desk.desk_access import Desk, DeskForm, RowPage, TheDesk, desk_router, page_of
from notifier.web.request_parts import Form, whole_number

router = desk_router(admin=True)

_DONE = {"erase": "Erased. Only a keyed hash remains."}


@router.get("/subscribers")
def everyone(desk: TheDesk, search: str = "", status: str = "", page: str = "", done: str = "") -> Response:
    words = desk.site.keys.unseal(search)
    with desk.site.read() as tx:
        found = directory.matching(tx, words, status).order_by(Subscriber.id.desc())
        pending = directory.pending(tx, words).order_by(Signup.requested_at.desc(), Signup.token)
        signups: Sequence[Signup] = ()
        if status == directory.PENDING:
            signup_page = page_of(tx, pending, page)
            signups = signup_page.rows
            # The page has no subscribers, and its buttons turn the pages of the signups.
            subscribers: RowPage[Subscriber] = RowPage(
                number=signup_page.number, rows=(), more=signup_page.more
            )
        else:
            subscribers = page_of(tx, found, page)
        if words and not status:
            signups = page_of(tx, pending, "1").rows
        return desk.show(
            "subscribers",
            form=Form([("q", words), ("status", status)]),
            page=subscribers,
            pending=[(signup, following.in_words(tx, signup.follows)) for signup in signups],
            totals=directory.by_status(tx),
            requests=desk.news.delivery.requests(),
            notice=_DONE.get(done, ""),
        )


@router.post("/subscribers")
def search(desk: TheDesk, form: DeskForm) -> Response:
    words = form["q"].strip()[:300]
    sealed = ""
    if words:
        sealed = desk.site.keys.seal(words)
    return desk.go("/subscribers", search=sealed, status=form["status"], page=form.number("page"))


@router.post("/subscribers/erase")
def erase_pending(desk: TheDesk, form: DeskForm) -> Response:
    desk.news.subscribers.erase_pending(form["key"])
    return desk.go("/subscribers", done="erase")


@router.post("/subscribers/export")
def export(desk: TheDesk) -> Response:
    # Without a byte order mark, Excel takes it for Windows-1252.
    pieces = chain(["\ufeff"], desk.news.subscribers.export(audited=True))
    attachment = {"content-disposition": 'attachment; filename="subscribers.csv"'}
    return StreamingResponse(pieces, media_type="text/csv", headers=attachment)


@router.post("/subscribers/requests")
def steer_requests(desk: TheDesk, form: DeskForm) -> Response:
    with suppress(Conflict):  # none is left, which the page then shows
        match form["action"]:
            case "pause":
                desk.news.delivery.pause_requests()
            case "resume":
                desk.news.delivery.resume_requests()
            case "cancel":
                desk.news.delivery.cancel_requests()
    return desk.go("/subscribers")


@router.get("/subscribers/{subscriber_id}")
def one(subscriber_id: str, desk: TheDesk) -> Response:
    return _page(desk, whole_number(subscriber_id))


@router.post("/subscribers/{subscriber_id}")
def act(subscriber_id: str, desk: TheDesk, form: DeskForm) -> Response:
    number, action = whole_number(subscriber_id), form["action"]
    try:
        match action:
            case "unsubscribe":
                desk.news.subscribers.unsubscribe(number)
            case "undo-bounce":
                desk.news.subscribers.undo_bounce(number)
            case "erase":
                desk.news.subscribers.erase(number)
                return desk.go("/subscribers", done="erase")
    except Conflict as error:
        return _page(desk, number, error)
    return desk.go(f"/subscribers/{number}")


def _page(desk: Desk, subscriber_id: int, error: NotifierError | None = None) -> Response:
    with desk.site.read() as tx:
        subscriber = directory.require(tx, subscriber_id)
        return desk.show(
            "subscriber",
            error,
            subscriber=subscriber,
            consented=directory.has_consented(subscriber),
            follows=following.in_words(tx, subscriber.follows),
            reports=suppression.reports(tx, subscriber.key),
            deliveries=personal_data.deliveries(tx, subscriber.key, subscriber)[:50],
            events=audit.history(tx, subscriber),
        )
