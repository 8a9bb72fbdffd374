"""Digests after approval: their progress, and steering them."""

from collections.abc import Mapping

from sqlalchemy import select
from starlette.responses import Response

from notifier.cards import card_lookup
from notifier.core.card_facts import excerpt
from notifier.core.editor_texts import TextKey
from notifier.core.errors import Conflict, NotifierError
from notifier.core.states import DigestState, ProblemKind
from notifier.digests import digest_summaries, lifecycle
from notifier.digests.content import approved_texts, editions
from notifier.digests.drafts import draft as drafts
from notifier.digests.releases import corrections
from notifier.digests.review import test_sends
from notifier.newsletter.status import problem_summaries
from notifier.store import audit, problems
from notifier.store.models import Digest, Item
from notifier.store.outbox import mail_counts
from notifier.web.desk import previews
from notifier.web.desk.desk_access import Desk, DeskForm, TheDesk, desk_router, page_of
from notifier.web.pages import mail_in_a_frame
from notifier.web.request_parts import whole_number

router = desk_router()

_STOPS_MAIL = (
    ProblemKind.RELAY,
    ProblemKind.TEMPLATE,
    ProblemKind.LEDGER,
    ProblemKind.DOUBT,
    ProblemKind.RESTORED,
)
_DONE = {
    "retry": "The failed mails are queued again.",
    "edit": "Saved. The pages follow, and mail stays as it was approved.",
    "correct": "Saved. Pages, feeds and unsent mail follow.",
}


@router.get("/digests")
def all_digests(desk: TheDesk, page: str = "") -> Response:
    with desk.site.read() as tx:
        newest_first = select(Digest).where(Digest.state != DigestState.DRAFT).order_by(Digest.id.desc())
        found = page_of(tx, newest_first, page)
        summaries = [digest_summaries.of_digest(tx, digest, 0) for digest in found.rows]
        return desk.show("digests", page=found, summaries=summaries)


@router.get("/digests/{digest_id}")
def one_digest(digest_id: str, desk: TheDesk, page: str = "", done: str = "") -> Response:
    return _page(desk, whole_number(digest_id), page=page, notice=_DONE.get(done, ""))


@router.post("/digests/{digest_id}")
def steer(digest_id: str, desk: TheDesk, form: DeskForm) -> Response:
    number, action = whole_number(digest_id), form["action"]
    try:
        if form["mail_note"]:
            desk.news.digests.mail_correction(number, form.number("mail_note"))
            return desk.go(f"/digests/{number}")
        desk.news.digests.act(action, number)
    except Conflict as error:
        return _page(desk, number, error=error)
    return _after(desk, number, action)


def _after(desk: Desk, digest_id: int, action: str) -> Response:
    """Redirects to where the action has left the digest's news."""
    if action == "restore":
        return desk.go(f"/drafts/{digest_id}", done="restore")
    if action == "take-back":
        stands_alone = desk.news.digests.get(digest_id, most_items=0).state is DigestState.DRAFT
        if stands_alone:
            return desk.go(f"/drafts/{digest_id}", done="taken-back")
        return desk.go("/draft", done="taken-back")
    if action in _DONE:
        return desk.go(f"/digests/{digest_id}", done=action)
    return desk.go(f"/digests/{digest_id}")


@router.get("/digests/{digest_id}/mail")
def mail(digest_id: str, desk: TheDesk, reader: str = "", fingerprint: str = "") -> Response:
    """Serves the mail's HTML for the preview's frame, or a page that says why there is none."""
    with desk.site.read() as tx:
        digest = lifecycle.require(tx, whole_number(digest_id))
        if digest.state == DigestState.DRAFT:
            draft = drafts.load(tx, digest.id)
            edition = editions.of_draft(tx, draft)
            has_changed = fingerprint not in ("", draft.fingerprint)
        else:
            edition = editions.of_digest(tx, digest)
            has_changed = False
        try:
            # The page around this frame approves by its fingerprint, so the frame shows that or nothing.
            if has_changed:
                raise Conflict("The draft has just changed.", "Reload the page to see it.")
            html = test_sends.render(tx, edition, previews.follows_of(reader)).for_nobody().html
        except NotifierError as error:
            html = desk.pages.text("desk/no_mail.html", message=error.message)
    return mail_in_a_frame(html)


def _page(
    desk: Desk, digest_id: int, *, page: str = "", error: NotifierError | None = None, notice: str = ""
) -> Response:
    with desk.site.read() as tx:
        digest = lifecycle.require(tx, digest_id)
        if digest.state == DigestState.DRAFT:
            return desk.go("/draft" if digest.collects else f"/drafts/{digest.id}")
        edition = editions.of_digest(tx, digest)
        items = page_of(tx, select(Item).where(Item.digest_id == digest_id).order_by(Item.position), page)
        cards = card_lookup.by_id(tx, [item.card_id for item in items.rows])
        reworded = {
            item.card_id for item in items.rows if excerpt(cards[item.card_id].summary) != item.news.summary
        }
        written: Mapping[TextKey, str] = {}
        if digest.state is DigestState.DISCARDED:
            written = approved_texts.editable(tx, digest)
        losses = []
        if digest.release:
            losses = approved_texts.explain(tx, approved_texts.concerns_on_the_web(tx, digest))
        return desk.show(
            "digest",
            error,
            notice=notice,
            digest=digest,
            now=tx.now,
            awaits_roundups=digest.state is DigestState.AWAITING_ROUNDUPS,
            summary=digest_summaries.of_digest(tx, digest, 0),
            page=items,
            written=written,
            cards=cards,
            reworded=reworded,
            notes=corrections.of_digest(tx, digest_id),
            losses=losses,
            risk=problems.message(tx, ProblemKind.AT_RISK, digest_id),
            reasons=mail_counts.reasons(tx, digest),
            problems=[one for one in problem_summaries(tx) if one.cause in _STOPS_MAIL],
            events=audit.history(tx, digest, limit=20),
            preview=previews.prepare(tx, edition, ""),
        )
