"""The desk's front page and the audit trail."""

from collections.abc import Sequence

from starlette.responses import Response

from notifier.cards import card_lookup
from notifier.core.states import TargetKind
from notifier.newsletter.status import status
from notifier.store import audit
from notifier.store.models import Headcount
from notifier.store.outbox import mail_counts
from notifier.store.state_keys import SES_CONFIRMATIONS
from notifier.subscribers import directory
from notifier.web.desk.desk_access import TheDesk, desk_router, page_of

router = desk_router()

_CHART_DAYS = 180


@router.get("")
@router.get("/")
def overview(desk: TheDesk, done: str = "") -> Response:
    with desk.site.read() as tx:
        days = directory.headcounts(tx, _CHART_DAYS)
        return desk.show(
            "overview",
            status=status(tx),
            reasons=mail_counts.reasons(tx),
            days=days,
            confirmations=tx.state(SES_CONFIRMATIONS) if desk.editor.admin else {},
            points=_points(days),
            notice="The failed mails are queued again." if done == "retry" else "",
        )


@router.post("/retry")
def retry(desk: TheDesk) -> Response:
    desk.news.delivery.retry()
    return desk.go("/", done="retry")


@router.get("/audit")
def trail(desk: TheDesk, page: str = "") -> Response:
    with desk.site.read() as tx:
        events = page_of(tx, audit.trail(admin=desk.editor.admin), page)
        cards = card_lookup.by_id(
            tx, [one.target for one in events.rows if one.target_kind is TargetKind.CARD]
        )
        return desk.show("audit", page=events, cards=cards)


def _points(days: Sequence[Headcount]) -> str:
    """The chart's line, in a box of 300 by 60 whose floor is zero."""
    if len(days) < 2:
        return ""
    first, span = days[0].day, (days[-1].day - days[0].day).days
    top = max(1, *(day.subscribers for day in days))
    return " ".join(
        f"{(day.day - first).days * 300 / span:.1f},{60 - day.subscribers * 57 / top:.1f}" for day in days
    )
