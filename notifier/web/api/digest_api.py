"""Reading digests, and steering and correcting them after approval."""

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
    closing: str | None = None
    notes: dict[str, str] = Field({}, description="Card id -> note, in Markdown.")


class PageTexts(Texts):
    sections: dict[int, str] = Field({}, description="A section's id -> its text.")
    headings: dict[int, str] = Field({}, description="A section's id -> its heading.")


class NewCorrection(Body):
    card_id: str
    note: str = Field(description="What was wrong, in Markdown.")
    withdraw: bool = False
    mail: bool = Field(False, description="Also mail the note to those who got the item.")


@router.get("/digests")
def list_digests(news: Permitted, after: After = None, limit: PageSize = 20) -> Page[DigestSummary]:
    """Lists digests and drafts, newest first. The collecting draft is left out while it is empty."""
    return paged(news.digests.page(before=after, limit=limit + 1), limit, lambda digest: digest.id)


@router.get("/digests/{digest_id}")
def get_digest(digest_id: Id, news: Permitted) -> DigestSummary:
    """Returns one digest or draft."""
    return news.digests.get(digest_id)


@router.patch("/digests/{digest_id}/page")
def edit_page(digest_id: Id, given: PageTexts, news: Approver) -> DigestSummary:
    """Changes a released digest's text on the web, and never in mail.

    Text that names a hidden card is refused with 409 once. The same request again confirms it.
    """
    news.digests.edit_page(digest_id, **given.model_dump())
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
    """Does one of the `actions` that a digest lists, other than approving it."""
    news.digests.act(action, digest_id)
    return news.digests.get(digest_id)
