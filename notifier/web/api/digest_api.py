"""Reading, editing and approving digests."""

from typing import Annotated

from fastapi import Depends
from pydantic import Field

from notifier.digests.digest_summaries import DigestSummary
from notifier.newsletter import Newsletter
from notifier.web.api.token_access import After, Body, Id, Page, PageSize, api_router, needs, paged

router = api_router("digests")
Permitted = Annotated[Newsletter, Depends(needs("digests"))]
Approver = Annotated[Newsletter, Depends(needs("approve"))]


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
def list_digests(news: Permitted, after: After = None, limit: PageSize = 20) -> Page[DigestSummary]:
    """Newest first, beginning with the draft unless it is empty."""
    return paged(news.digests.page(before=after, limit=limit + 1), limit, lambda digest: digest.id)


@router.get("/digests/draft")
def get_draft(news: Permitted) -> DigestSummary:
    return news.digests.draft()


@router.patch("/digests/draft")
def edit_draft(edits: Edits, news: Permitted) -> DigestSummary:
    """Change the draft's subject, intro or notes. What is left out stays as it is."""
    news.drafts.edit(
        subject=edits.subject, intro=edits.intro, notes=edits.notes, fingerprint=edits.fingerprint
    )
    return news.digests.draft()


@router.post("/digests/draft/approve")
def approve_draft(given: Approval, news: Approver) -> DigestSummary:
    """Approves only the draft with this fingerprint. There is no time to undo, unless `at` leaves some."""
    return news.digests.get(news.digests.approve(given.fingerprint, at=given.at))


@router.get("/digests/{digest_id}")
def get_digest(digest_id: Id, news: Permitted) -> DigestSummary:
    return news.digests.get(digest_id)


@router.patch("/digests/{digest_id}/page")
def edit_page(digest_id: Id, given: Texts, news: Approver) -> DigestSummary:
    """Changes a released digest's text on the web, and never in mail.

    Text that names a hidden card is refused with 409 once. The same request again confirms it.
    """
    news.digests.edit_page(digest_id, subject=given.subject, intro=given.intro, notes=given.notes)
    return news.digests.get(digest_id)


@router.post("/digests/{digest_id}/corrections")
def correct_item(digest_id: Id, given: NewCorrection, news: Approver) -> DigestSummary:
    """Corrects or withdraws a released item.

    A note that names a hidden card is refused with 409 once. The same request again confirms it.
    """
    news.digests.correct(digest_id, given.card_id, given.note, withdraw=given.withdraw, mail=given.mail)
    return news.digests.get(digest_id)


@router.post("/digests/{digest_id}/{action}")
def act_on_digest(digest_id: Id, action: str, news: Approver) -> DigestSummary:
    """Does one of the `actions` that an approved or released digest lists."""
    news.digests.act(action, digest_id)
    return news.digests.get(digest_id)
