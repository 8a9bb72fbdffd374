"""The editors' pages."""

from notifier.web.desk import (
    bounces,
    cards,
    digests,
    draft,
    list_import,
    overview,
    sign_in,
    subscribers,
    tokens,
)

ROUTERS = tuple(
    module.router
    for module in (sign_in, overview, draft, digests, cards, list_import, subscribers, bounces, tokens)
)
