"""The editors' pages."""

from notifier.web.desk import (
    account_pages,
    bounce_pages,
    card_pages,
    correction_pages,
    digest_pages,
    draft_pages,
    image_routes,
    import_pages,
    mail_samples,
    overview_pages,
    password_pages,
    sign_in_pages,
    single_sign_on,
    subscriber_pages,
    team_pages,
    text_pages,
    token_pages,
)

_FOR_STRANGERS = (sign_in_pages, password_pages, single_sign_on)
_FOR_EDITORS = (
    overview_pages,
    draft_pages,
    image_routes,
    text_pages,
    digest_pages,
    correction_pages,
    card_pages,
    mail_samples,
    account_pages,
)
_FOR_ADMINS = (import_pages, subscriber_pages, bounce_pages, team_pages, token_pages)
ROUTERS = tuple(module.router for module in (*_FOR_STRANGERS, *_FOR_EDITORS, *_FOR_ADMINS))
