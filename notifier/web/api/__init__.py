"""The JSON API, under /api/v1."""

from typing import Any

from fastapi import APIRouter
from fastapi.openapi.utils import get_openapi

from notifier.core.version import __version__
from notifier.web.api import card_api, digest_api, draft_api, subscriber_api
from notifier.web.api.token_access import PREFIX
from notifier.web.request_parts import TheSite

# The routes of drafts come first, since those of digests take any word for an id or an action.
_DESCRIBED = (card_api.router, draft_api.router, digest_api.router, subscriber_api.router)
_description = APIRouter()
ROUTERS = (*_DESCRIBED, _description)


@_description.get(f"{PREFIX}/openapi.json")
def describe(site: TheSite) -> dict[str, Any]:
    """Returns the OpenAPI document. It needs no token."""
    routes = [route for router in _DESCRIBED for route in router.routes]
    return get_openapi(
        title="Pack Notifier", version=__version__, routes=routes, servers=[{"url": site.links.base}]
    )
