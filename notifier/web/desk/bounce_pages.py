"""For admins: taking back bounces that were the relay's fault, and overruling a hold that is not."""

from contextlib import suppress

from starlette.responses import Response

from notifier.core.errors import Conflict, NotFound
from notifier.core.text import count
from notifier.store.outbox import paces
from notifier.web.desk.desk_access import DeskForm, TheDesk, desk_router
from notifier.web.request_parts import whole_number

router = desk_router(admin=True)

_MOST_GROUPS = 200


@router.get("/bounces")
def bounces(desk: TheDesk, done: str = "", back: str = "") -> Response:
    notices = {
        "undo": f"Subscribed again: {count(whole_number(back), 'reader')}. "
        "To send what they missed, retry it on each digest's page.",
        "overrule": "The hold is lifted.",
    }
    with desk.site.read() as tx:
        return desk.show(
            "bounces",
            groups=desk.news.delivery.bounces()[:_MOST_GROUPS],
            holds={paces.in_words(scope): pace.refusal for scope, pace in paces.held(tx).items()},
            notice=notices.get(done, ""),
        )


@router.post("/bounces")
def act(desk: TheDesk, form: DeskForm) -> Response:
    # If it is gone already, the page shows that.
    with suppress(Conflict, NotFound):
        if form["undo"]:
            subscribed_again = desk.news.delivery.undo_bounces(form["undo"])
            return desk.go("/bounces", done="undo", back=subscribed_again)
        if form["overrule"]:
            desk.news.delivery.overrule_hold()
            return desk.go("/bounces", done="overrule")
    return desk.go("/bounces")
