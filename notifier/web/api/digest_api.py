"""Reading, editing and approving digests."""

from typing import Annotated

from fastapi import Depends
from pydantic import Field

from notifier.core.editor_texts import keyed
from notifier.core.text_edits import Edit
from notifier.core.times import parse_moment
from notifier.digests import digest_summaries, lifecycle
from notifier.digests.content import approved_texts
from notifier.digests.digest_summaries import DigestSummary
from notifier.digests.drafts import draft, draft_texts
from notifier.digests.releases import corrections, digest_actions
from notifier.digests.review import approval
from notifier.store.write_access import writing
from notifier.web.api.token_access import After, Body, Id, Page, PageSize, api_router, needs, paged
from notifier.web.request_parts import TheSite

router = api_router("digests")
Actor = Annotated[str, Depends(needs("digests"))]
Approver = Annotated[str, Depends(needs("approve"))]


class Texts(Body):
    subject: str | None = None
    intro: str | None = None
    notes: dict[str, str] = Field({}, description="Card id -> note, in Markdown.")


class Edits(Texts):
    fingerprint: str | None = Field(
        None, description="If given, nothing is edited unless the draft still has it."
    )


class NewCorrection(Body):
    card_id: str
    note: str = Field(description="What was wrong, in Markdown.")
    withdraw: bool = False
    mail: bool = Field(False, description="Also mail the note to those who got the item.")


class Approval(Body):
    fingerprint: str
    at: str | None = Field(
        None, description="An ISO time; without an offset, in the newsletter's zone. Else now."
    )


@router.get("/digests")
def list_digests(site: TheSite, _: Actor, after: After = None, limit: PageSize = 20) -> Page[DigestSummary]:
    """Newest first, beginning with the draft unless it is empty."""
    with site.read() as tx:
        return paged(digest_summaries.recent(tx, limit + 1, after), limit, lambda digest: digest.id)


@router.get("/digests/draft")
def get_draft(site: TheSite, _: Actor) -> DigestSummary:
    with site.read() as tx:
        return digest_summaries.of_draft(draft.load(tx))


@router.patch("/digests/draft")
def edit_draft(edits: Edits, site: TheSite, actor: Actor) -> DigestSummary:
    """Change the draft's subject, intro or notes. What is left out stays as it is."""
    with writing(site, actor) as tx:
        draft_texts.write(tx, keyed(edits.subject, edits.intro, edits.notes), edits.fingerprint)
    with site.read() as tx:
        return digest_summaries.of_draft(draft.load(tx))


@router.post("/digests/draft/approve")
def approve_draft(given: Approval, site: TheSite, actor: Approver) -> DigestSummary:
    """Approves only the draft with this fingerprint. There is no time to undo, unless `at` leaves some."""
    at = None if given.at is None else parse_moment(given.at, site.settings.newsletter.timezone)
    with writing(site, actor) as tx:
        approved = approval.approve(tx, given.fingerprint, at)
    with site.read() as tx:
        return digest_summaries.of_digest(tx, approved)


@router.get("/digests/{digest_id}")
def get_digest(digest_id: Id, site: TheSite, _: Actor) -> DigestSummary:
    with site.read() as tx:
        return digest_summaries.of_digest(tx, lifecycle.require(tx, digest_id))


@router.patch("/digests/{digest_id}/page")
def edit_page(digest_id: Id, given: Texts, site: TheSite, actor: Approver) -> DigestSummary:
    """Changes a released digest's text on the web, and never in mail.

    Text that names a hidden card is refused with 409 once. The same request again confirms it.
    """
    edits = {key.field: Edit(text) for key, text in keyed(given.subject, given.intro, given.notes).items()}
    with writing(site, actor) as tx:
        digest = approved_texts.edit_on_the_web(tx, digest_id, edits)
    with site.read() as tx:
        return digest_summaries.of_digest(tx, digest)


@router.post("/digests/{digest_id}/corrections")
def correct_item(digest_id: Id, given: NewCorrection, site: TheSite, actor: Approver) -> DigestSummary:
    """Corrects or withdraws a released item.

    A note that names a hidden card is refused with 409 once. The same request again confirms it.
    """
    with writing(site, actor) as tx:
        corrections.correct(
            tx, digest_id, given.card_id, given.note, withdraw=given.withdraw, mail=given.mail
        )
    with site.read() as tx:
        return digest_summaries.of_digest(tx, lifecycle.require(tx, digest_id))


@router.post("/digests/{digest_id}/{action}")
def act_on_digest(digest_id: Id, action: str, site: TheSite, actor: Approver) -> DigestSummary:
    """Does one of the `actions` that an approved or released digest lists."""
    with writing(site, actor) as tx:
        digest = digest_actions.perform(tx, action, digest_id)
    with site.read() as tx:
        return digest_summaries.of_digest(tx, digest)
