import re

from notifier.web import ROUTERS


def routes(prefix, value="1"):
    """(method, path) for every route below `prefix`, with `value` for each parameter."""
    return sorted(
        (method, re.sub(r"\{[^}]*\}", lambda _: value, route.path))
        for router in ROUTERS
        for route in router.routes
        for method in route.methods
        if route.path.startswith(prefix)
    )
