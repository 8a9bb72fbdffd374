"""Previews of every kind of mail that a reader can get."""

from contextlib import suppress
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.core.editor_texts import CLOSING
from notifier.core.errors import NotFound
from notifier.core.follows import EVERYTHING
from notifier.digests import standing_texts, welcome
from notifier.digests.content import compose, editions
from notifier.mail.mail_kinds import KINDS, Kind
from notifier.mail.render import Rendered, TemplateError
from notifier.newsletter import appearance
from notifier.site import Site
from notifier.store.transaction import Tx
from notifier.subscribers import personal_data
from notifier.web.desk.desk_access import TheDesk, desk_router
from notifier.web.desk.previews import Preview
from notifier.web.pages import mail_in_a_frame

router = desk_router()

_LABELS: dict[str, str] = {
    Kind.DIGEST: "Digest",
    Kind.ROUNDUP: "Roundup",
    Kind.WELCOME: "Welcome",
    Kind.CONFIRM: "Confirmation",
    Kind.CORRECTION: "Correction",
    Kind.MANAGE: "Manage link",
    Kind.DATA: "Copy of their data",
}


@router.get("/mail")
def previews(desk: TheDesk, kind: str = Kind.DIGEST) -> Response:
    warnings = list(appearance.warnings(desk.site))
    mail = None
    try:
        mail = _sample(desk.site, kind)
    except TemplateError as error:
        warnings.append(str(error))
    preview = Preview(mail=mail, frame=desk.site.links.path(f"/desk/mail/{kind}"), reader="", readers={})
    return desk.show("mail", kind=kind, kinds=_LABELS, preview=preview, warnings=warnings)


@router.get("/mail/{kind}")
def frame(kind: str, desk: TheDesk) -> Response:
    return mail_in_a_frame(_sample(desk.site, kind).html)


def _sample(site: Site, name: str) -> Rendered:
    """Returns a sample of the kind of mail with this name. Answers 404 if readers get no such kind."""
    if name not in _LABELS:
        raise HTTPException(404)
    kind = Kind(name)
    context = dict(KINDS[kind].sample or {})
    if kind is Kind.DATA:
        context["record"] = personal_data.sample(site.words)
    if kind is Kind.WELCOME:
        with site.read() as tx:
            written = welcome.content(tx, EVERYTHING, site.settings.newsletter.usual_cadence)
        if written:
            context = written.context
        else:
            context["latest"] = None
    # Real cards say more than made-up ones, and are in the readers' language.
    with site.read() as tx, suppress(NotFound):
        edition = editions.sample(tx)
        if kind is Kind.CORRECTION:
            context["item"] = edition.entries[0]
        elif "items" in context:
            context |= _digest_context(tx, edition)
    with site.read() as tx:
        return compose.render(tx, compose.Content(kind, context)).for_nobody()


def _digest_context(tx: Tx, edition: editions.Edition) -> dict[str, Any]:
    """Returns what a template needs to show this edition, or nothing if it would make no mail."""
    content = compose.digest(tx.site, edition, EVERYTHING)
    if content is None:
        return {}
    closing = standing_texts.body_of(tx, CLOSING)
    return content.context | {"web_url": tx.site.links.url(), "closing": closing}
