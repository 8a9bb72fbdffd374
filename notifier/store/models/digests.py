"""The tables of digests: drafts, what editors placed in them, and the items that approval froze."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, false, text, true
from sqlalchemy.orm import Mapped, mapped_column

from notifier.core.card_facts import News
from notifier.core.reviews import Review
from notifier.core.sections import Section
from notifier.core.states import DigestState
from notifier.store.column_types import RowId
from notifier.store.models.base import NEVER_REUSE_IDS, Base, partial_index


class Digest(Base):
    """A draft, or a digest that was approved. `digests/lifecycle.py` has its states."""

    __tablename__ = "digests"
    __table_args__ = (
        partial_index("uq_digests_draft", "state", where="state = 'draft' AND collects", unique=True),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[DigestState] = mapped_column(default=DigestState.DRAFT, index=True)
    # News lands in this draft, or did until it was approved.
    collects: Mapped[bool] = mapped_column(default=True, server_default=true())
    # Those to which a letter is addressed, as cards write them.
    topics: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    # It was approved without news.
    letter: Mapped[bool] = mapped_column(default=False, server_default=false())
    # The editor's own; when blank, one is made from the items.
    subject: Mapped[str] = mapped_column(default="")
    intro: Mapped[str] = mapped_column(default="")
    # Null leaves a draft's closing to the standing one. Approval freezes either as `closing`.
    own_closing: Mapped[str | None]
    closing: Mapped[str] = mapped_column(default="", server_default=text("''"))
    review: Mapped[Review | None]
    # A hash of the last text for it that a command or the API was asked to confirm by saving it again.
    question: Mapped[str | None]
    edited_at: Mapped[datetime | None]
    fingerprint: Mapped[str | None]
    approved_at: Mapped[datetime | None]
    approved_by: Mapped[str | None]
    automatic: Mapped[bool] = mapped_column(default=False)
    due_at: Mapped[datetime | None]
    release: Mapped[int | None] = mapped_column(unique=True)
    released_at: Mapped[datetime | None]
    # Why it was returned, paused or cancelled.
    reason: Mapped[str] = mapped_column(default="")
    # Delivery state -> count, for deliveries that are no longer tied to it by a row.
    tally: Mapped[dict[str, int]] = mapped_column(default=dict)
    # The automatic pause judges only what follows an editor's decision to go on.
    results_at_resume: Mapped[dict[str, int]] = mapped_column(default=dict)


class DigestSection(Base):
    """A section of a digest. `core/sections.py` says who gets it."""

    __tablename__ = "sections"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    digest_id: Mapped[int] = mapped_column(ForeignKey("digests.id"), index=True)
    position: Mapped[int]
    heading: Mapped[str] = mapped_column(default="")
    body: Mapped[str] = mapped_column(default="")
    for_items: Mapped[bool] = mapped_column(default=False)

    @property
    def section(self) -> Section:
        return Section(id=self.id, heading=self.heading, text=self.body, for_items=self.for_items)


class Placement:
    """What editors gave an item in a draft: its note, and its place."""

    # Null leaves the note to the ledger's reason.
    note: Mapped[str | None]
    # The card's values when the note was written or confirmed.
    note_values: Mapped[dict[str, str | None] | None]
    position: Mapped[int | None]
    # It counts only while that section is in the item's draft.
    section_id: Mapped[int | None]


class CardReview(Placement, Base):
    """What editors did with a card's news."""

    __tablename__ = "card_reviews"

    card_id: Mapped[str] = mapped_column(primary_key=True)
    # The digest that it was moved to, or is held from. `cards/news_places.py` says where that puts it.
    draft_id: Mapped[int | None]
    held: Mapped[bool] = mapped_column(default=False)
    # A person or a returned digest has brought it into the collecting draft, so auto mode leaves it.
    needs_editor: Mapped[bool] = mapped_column("taken_back", default=False)
    dismissed_at: Mapped[datetime | None]
    settled_before_dismissal: Mapped[dict[str, str | None] | None]
    listed_by_dismissal: Mapped[bool] = mapped_column(default=False, server_default=false())


class Feature(Placement, Base):
    """A card that an unreleased digest shows although it had no news."""

    __tablename__ = "features"

    digest_id: Mapped[int] = mapped_column(ForeignKey("digests.id"), primary_key=True)
    card_id: Mapped[str] = mapped_column(primary_key=True)


class DraftView(Base):
    """A draft as one editor last acted on it, and the changes by others that they have yet to acknowledge."""

    __tablename__ = "draft_views"

    editor_id: Mapped[int] = mapped_column(ForeignKey("editors.id", ondelete="CASCADE"), primary_key=True)
    digest_id: Mapped[int] = mapped_column(ForeignKey("digests.id"), primary_key=True)
    # These are in the terms of `digests/drafts/changes_since.py`.
    shown: Mapped[str]
    marks: Mapped[dict[str, list[str]]]
    # Card id -> the hash of its item when this editor held or dismissed it.
    put_aside: Mapped[dict[str, str]]
    # The ids of the cards that they have ticked, and of those that their last button can put back.
    chosen: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    last_touched: Mapped[list[str]] = mapped_column(default=list, server_default="[]")


class Item(Base):
    """One card's news, or a featured card, frozen at approval."""

    __tablename__ = "items"
    __table_args__ = (Index("ix_items_place", "digest_id", "position"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    digest_id: Mapped[int] = mapped_column(ForeignKey("digests.id"))
    # From 0, without gaps.
    position: Mapped[int]
    card_id: Mapped[str] = mapped_column(index=True)
    news: Mapped[News]
    values: Mapped[dict[str, str | None]] = mapped_column("watched")
    uid: Mapped[str]
    # It tells no news, and so settles nothing.
    featured: Mapped[bool] = mapped_column(default=False, server_default=false())


class Correction(Base):
    """An editor's dated note on a released item."""

    __tablename__ = "corrections"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id"), index=True)
    withdrawn: Mapped[bool]
    note: Mapped[str]
    at: Mapped[datetime]
    mailed: Mapped[bool] = mapped_column(default=False)
    # While its mail is being queued: the last subscriber who was considered.
    cursor: Mapped[int | None] = mapped_column(RowId)
