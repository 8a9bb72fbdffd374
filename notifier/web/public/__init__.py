"""Pages for readers: no JavaScript, no cookie, and no GET that changes anything."""

from notifier.web.public import (
    archive_feeds,
    archive_pages,
    atom_feeds,
    listed_card_pages,
    manage_pages,
    signup_pages,
    unsubscribe_pages,
)

ROUTERS = (
    signup_pages.router,
    unsubscribe_pages.router,
    manage_pages.router,
    archive_pages.router,
    listed_card_pages.router,
    atom_feeds.router,
    archive_feeds.router,
)
