"""Previews of every kind of mail that a reader can get."""

from contextlib import suppress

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
    mail, warnings = None, list(appearance.warnings(desk.site))
    try:
        mail = _sample(desk.site, kind)
    except TemplateError as error:
        warnings.append(str(error))
    preview = Preview(mail, desk.site.links.path(f"/desk/mail/{kind}"), "", {})
    return desk.show("mail", kind=kind, kinds=_LABELS, preview=preview, warnings=warnings)


@router.get("/mail/{kind}")
def frame(kind: str, desk: TheDesk) -> Response:
    return mail_in_a_frame(_sample(desk.site, kind).html)


def _sample(site: Site, name: str) -> Rendered:
    if name not in _LABELS:
        raise HTTPException(404)
    kind = Kind(name)
    context = dict(KINDS[kind].sample or {})
    if kind is Kind.DATA:
        context["record"] = personal_data.sample(site.words)
    if kind is Kind.WELCOME:
        with site.read() as tx:
            written = welcome.content(tx, EVERYTHING, site.settings.newsletter.usual_cadence)
        context = written.context if written else context | {"latest": None}
    # Real cards say more than made-up ones, and are in the readers' language.
    with site.read() as tx, suppress(NotFound):
        edition = editions.sample(tx)
        if kind is Kind.CORRECTION:
            context["item"] = edition.entries[0]
        elif "items" in context and (content := compose.digest(site, edition, EVERYTHING)):
            closing = standing_texts.body_of(tx, CLOSING)
            context |= content.context | {"web_url": site.links.url(), "closing": closing}
    with site.read() as tx:
        return compose.render(tx, compose.Content(kind, context)).for_nobody()
