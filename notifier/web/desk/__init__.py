"""The editors' pages."""

from notifier.web.desk import cards, digests, draft, overview, sign_in, subscribers, tokens

ROUTERS = tuple(module.router for module in (sign_in, overview, draft, digests, cards, subscribers, tokens))
