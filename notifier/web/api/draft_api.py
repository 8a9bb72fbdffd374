"""Composing and approving drafts, with their images and standing texts."""

from typing import Annotated, Literal

from fastapi import Depends, Query
from pydantic import BaseModel, Field

from notifier.digests.digest_summaries import DigestSummary
from notifier.digests.standing_texts import StandingText
from notifier.newsletter import Newsletter
from notifier.web.api.digest_api import Texts
from notifier.web.api.token_access import Body, Id, api_router, needs
from notifier.web.request_parts import RawBody

router = api_router("drafts")
Permitted = Annotated[Newsletter, Depends(needs("digests"))]
Approver = Annotated[Newsletter, Depends(needs("approve"))]


class NewDraft(Body):
    topics: list[str] = Field([], description="With topics, it is a letter to their readers.")


class Edits(Texts):
    standing_closing: bool = Field(False, description="Drop the draft's own closing.")
    sections: dict[str, list[str]] = Field({}, description="A heading -> the ids of the cards to put there.")
    section_texts: dict[str, str] = Field({}, description="A heading -> that section's text.")
    remove_sections: list[str] = Field([], description="Headings.")
    first: list[str] = Field([], description="The ids of cards to move to the top.")
    topics: list[str] | None = None
    fingerprint: str | None = Field(
        None, description="If given, nothing is edited unless the draft still has it."
    )


class Arrangement(Body):
    action: Literal["hold", "unhold", "feature", "unfeature", "move"]
    card_ids: list[str] = Field(min_length=1)
    to: int | None = Field(None, description="For a move: the other draft, or null for the collecting one.")


class Dismissal(Body):
    card_ids: list[str] = Field(min_length=1)
    undo: bool = False


class ReviewMessage(Body):
    message: str = ""


class Approval(Body):
    fingerprint: str
    at: str | None = Field(
        None,
        description='An ISO time, in the newsletter\'s zone unless it has an offset, or "next". Else now.',
    )


class NewText(Body):
    text: str = Field(description="Markdown. A blank text is switched off.")


class AddedImage(BaseModel):
    markdown: str


@router.post("/digests", status_code=201)
def start_draft(given: NewDraft, news: Permitted) -> DigestSummary:
    """Starts a draft beside the collecting one, and returns it."""
    return news.digests.get(news.drafts.new(topics=given.topics))


@router.get("/digests/draft")
def get_draft(news: Permitted) -> DigestSummary:
    """Returns the collecting draft, in which new news lands."""
    return news.digests.draft()


@router.patch("/digests/draft")
def edit_collecting_draft(edits: Edits, news: Permitted) -> DigestSummary:
    """Changes the collecting draft. What is left out stays as it is."""
    news.drafts.edit(**edits.model_dump())
    return news.digests.draft()


@router.patch("/digests/{digest_id}")
def edit_draft(digest_id: Id, edits: Edits, news: Permitted) -> DigestSummary:
    """Changes any draft. What is left out stays as it is."""
    news.drafts.edit(**edits.model_dump(), draft=digest_id)
    return news.digests.get(digest_id)


@router.delete("/digests/{digest_id}", status_code=204)
def discard_draft(digest_id: Id, news: Approver) -> None:
    """Discards a draft, and returns its news to the collecting one."""
    news.drafts.discard(digest_id)


@router.post("/digests/{digest_id}/items")
def arrange_items(digest_id: Id, given: Arrangement, news: Permitted) -> DigestSummary:
    """Holds, features or moves items of a draft, or undoes that."""
    match given.action:
        case "hold":
            news.drafts.hold(given.card_ids, draft=digest_id)
        case "unhold":
            news.drafts.unhold(given.card_ids, draft=digest_id)
        case "feature":
            news.drafts.feature(given.card_ids, draft=digest_id)
        case "unfeature":
            news.drafts.unfeature(given.card_ids, draft=digest_id)
        case "move":
            news.drafts.move(given.card_ids, to=given.to, draft=digest_id)
    return news.digests.get(digest_id)


@router.post("/digests/{digest_id}/dismiss")
def dismiss_items(digest_id: Id, given: Dismissal, news: Approver) -> DigestSummary:
    """Settles news without telling anyone, or undoes that."""
    if given.undo:
        news.drafts.undo_dismissal(given.card_ids, draft=digest_id)
    else:
        news.drafts.dismiss(given.card_ids, draft=digest_id)
    return news.digests.get(digest_id)


@router.post("/digests/{digest_id}/request-review")
def request_review(digest_id: Id, given: ReviewMessage, news: Permitted) -> DigestSummary:
    """Tells the editors by mail that this draft waits for them."""
    news.drafts.request_review(given.message, draft=digest_id)
    return news.digests.get(digest_id)


@router.post("/digests/{digest_id}/send-back")
def send_back(digest_id: Id, given: ReviewMessage, news: Approver) -> DigestSummary:
    """Answers a request for review with what should change."""
    news.drafts.send_back(given.message, draft=digest_id)
    return news.digests.get(digest_id)


@router.post("/digests/draft/approve")
def approve_collecting_draft(given: Approval, news: Approver) -> DigestSummary:
    """Approves only the draft with this fingerprint. There is no time to undo, unless `at` leaves some."""
    return news.digests.get(news.digests.approve(given.fingerprint, at=given.at))


@router.post("/digests/{digest_id}/approve")
def approve_draft(digest_id: Id, given: Approval, news: Approver) -> DigestSummary:
    """Approves any draft, if it still has this fingerprint. There is no time to undo without `at`."""
    return news.digests.get(news.digests.approve(given.fingerprint, at=given.at, draft=digest_id))


@router.post("/images", status_code=201)
def add_image(
    alt: Annotated[str, Query(description="What it shows.")], news: Permitted, body: RawBody
) -> AddedImage:
    """Stores the image whose file is the request's body, and gives the Markdown that shows it."""
    return AddedImage(markdown=news.drafts.add_image(body, alt=alt))


@router.get("/texts")
def list_texts(news: Permitted) -> dict[str, StandingText]:
    """Returns the standing texts, by name."""
    return news.texts.all()


@router.put("/texts/{name}")
def set_text(name: str, given: NewText, news: Approver) -> StandingText:
    """Replaces a standing text. One that `waits` is confirmed by the same request again."""
    return news.texts.set(name, given.text)
