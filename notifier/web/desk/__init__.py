"""The editors' pages."""

from notifier.web.desk import (
    bounces,
    cards,
    digests,
    draft,
    list_import,
    mail,
    overview,
    sign_in,
    subscribers,
    tokens,
)

ROUTERS = tuple(
    module.router
    for module in (sign_in, overview, draft, digests, cards, mail, list_import, subscribers, bounces, tokens)
)
