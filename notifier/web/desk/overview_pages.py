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
_DONE = {"retry": "The failed mails are queued again."}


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
            notice=_DONE.get(done, ""),
        )


@router.post("/retry")
def retry(desk: TheDesk) -> Response:
    desk.news.delivery.retry()
    return desk.go("/", done="retry")


@router.get("/audit")
def trail(desk: TheDesk, page: str = "") -> Response:
    with desk.site.read() as tx:
        events = page_of(tx, audit.trail(admin=desk.editor.admin), page)
        card_ids = [event.target for event in events.rows if event.target_kind is TargetKind.CARD]
        cards = card_lookup.by_id(tx, card_ids)
        return desk.show("audit", page=events, cards=cards)


def _points(days: Sequence[Headcount]) -> str:
    """Returns the SVG points of the chart's line, in a box of 300 by 60 whose floor is zero."""
    if len(days) < 2:
        return ""
    first = days[0].day
    span = (days[-1].day - first).days
    top = max(1, *(day.subscribers for day in days))
    points = []
    for day in days:
        x = (day.day - first).days * 300 / span
        y = 60 - day.subscribers * 57 / top
        points.append(f"{x:.1f},{y:.1f}")
    return " ".join(points)
