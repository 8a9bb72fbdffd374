"""The web application: public pages, the desk, the API and providers' hooks."""

from fastapi import FastAPI
from starlette.types import ASGIApp

from notifier.newsletter import Newsletter
from notifier.site import Site
from notifier.web import api, desk, error_pages, health_routes, hook_routes, public
from notifier.web.middleware import Middleware
from notifier.web.pages import Pages

ROUTERS = (
    *public.ROUTERS,
    *desk.ROUTERS,
    *api.ROUTERS,
    hook_routes.router,
    health_routes.router,
    health_routes.guarded,
)


def create_api(site: Site) -> FastAPI:
    """Returns the routes, without the middleware that `create_app` puts before them."""
    app = FastAPI(
        openapi_url=None,
        # A redirect would break one-click unsubscribe, and lose the base URL's path.
        redirect_slashes=False,
        # These would record paths, which hold tokens.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.site = site
    app.state.pages = Pages(site)
    app.state.submissions = {}
    for router in ROUTERS:
        app.include_router(router)
    error_pages.install(app)
    return app


def create_app(site: Site) -> ASGIApp:
    """Returns the ASGI application for an installation: its public pages, desk, API and hooks."""
    Newsletter(site).visitors.prepare()
    return Middleware(create_api(site), site.links.prefix)
