"""The JSON API, under /api/v1."""

from typing import Any

from fastapi import APIRouter
from fastapi.openapi.utils import get_openapi

from notifier import __version__
from notifier.web.api import cards, digests, subscribers
from notifier.web.api.access import PREFIX
from notifier.web.requests import TheSite

_DESCRIBED = (cards.router, digests.router, subscribers.router)
_description = APIRouter()
ROUTERS = (*_DESCRIBED, _description)


@_description.get(f"{PREFIX}/openapi.json")
def describe(site: TheSite) -> dict[str, Any]:
    routes = [route for router in _DESCRIBED for route in router.routes]
    return get_openapi(
        title="Pack Notifier", version=__version__, routes=routes, servers=[{"url": site.links.base}]
    )
