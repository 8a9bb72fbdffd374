"""Pages for readers: no JavaScript, no cookie, and no GET that changes anything."""

from notifier.web.public import archive, cards, feeds, leaving, manage, signup

ROUTERS = (signup.router, leaving.router, manage.router, archive.router, cards.router, feeds.router)
