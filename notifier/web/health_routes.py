"""The health check and the metrics, for supervisors and monitoring."""

from fastapi import APIRouter, Depends
from sqlalchemy.exc import SQLAlchemyError
from starlette.responses import JSONResponse, Response

from notifier.newsletter import status
from notifier.web import metrics
from notifier.web.api.token_access import TokenRoute, needs
from notifier.web.request_parts import TheSite

router = APIRouter()
guarded = APIRouter(route_class=TokenRoute, dependencies=[Depends(needs("metrics"))])


@router.get("/healthz")
def health(site: TheSite, challenge: str = "") -> Response:
    """Answers 503 only if the database is away.

    Other trouble is reported with 200, since taking the pages down would stop unsubscribes.
    """
    try:
        with site.read() as tx:
            roles = status.role_states(tx)
    except SQLAlchemyError:
        return JSONResponse({"status": "failing", "database": "away"}, 503)
    storage = status.storage_trouble(site)
    overall = "ok"
    if storage or "stalled" in roles.values():
        overall = "degraded"
    report = {"status": overall, "database": "ok", **roles, **storage}
    if challenge:
        report["proof"] = status.proof(site, challenge)
    return JSONResponse(report)


@guarded.get("/metrics")
def prometheus(site: TheSite) -> Response:
    with site.read() as tx:
        return Response(metrics.render(tx), media_type="text/plain; version=0.0.4")
