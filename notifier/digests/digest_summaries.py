"""Digests as plain data, for `--json` and the API."""

from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Select, select

from notifier.core.card_facts import ItemKind, News
from notifier.core.language.words import ENGLISH
from notifier.core.reviews import Review
from notifier.core.sections import Section
from notifier.core.states import DigestState
from notifier.digests import lifecycle
from notifier.digests.content import frozen_items
from notifier.digests.drafts import draft as drafts
from notifier.mail import wording
from notifier.mail.entries import subject_for
from notifier.store.models import Digest, Item
from notifier.store.outbox.mail_counts import Counts, counts
from notifier.store.transaction import Tx


class ChangeSummary(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    field: str
    old: str | None = Field(alias="from")
    to: str


class ItemSummary(BaseModel):
    card_id: str
    title: str
    kind: ItemKind
    changes: list[ChangeSummary]
    results: list[str] = Field(
        [], description="With ledger.watch_evidence: those that are new or newly checked."
    )
    summary: str
    url: str
    note: str
    unconfirmed_note: str = Field(
        "", description="Written for other values, and not sent until it is saved again."
    )
    section_id: int | None = None


class SectionSummary(BaseModel):
    id: int
    heading: str
    text: str
    for_items: bool = Field(description="If so, it goes only to readers who get one of its items.")


class DigestSummary(BaseModel):
    """A digest as editors see it. Its keys are part of the stable interface."""

    id: int
    state: DigestState = Field(description='Never "awaiting-roundups", which is given as "sent".')
    subject: str
    fingerprint: str
    items: list[ItemSummary]
    item_count: int
    intro: str
    sections: list[SectionSummary] = []
    closing: str = ""
    collects: bool = Field(False, description="Whether this is the draft in which news lands.")
    topics: list[str] = Field([], description="Those to which a letter is addressed.")
    review: Review | None = None
    warnings: list[str] = Field([], description="What of a draft would go to nobody.")
    held: list[ItemSummary] = []
    due_at: datetime | None = None
    released_at: datetime | None = None
    reason: str = ""
    deliveries: Counts | None = None
    actions: list[str] = Field(description="What an editor can do to it now.")

    @property
    def empty(self) -> bool:
        return not (self.item_count or self.intro or self.sections)

    @property
    def idle(self) -> bool:
        """Whether it is the collecting draft, and has nothing yet."""
        return self.collects and self.empty


def of_draft(draft: drafts.Draft, most: int | None = None) -> DigestSummary:
    """Returns a draft's summary. With `most`, it lists only so many of the items."""
    return DigestSummary(
        id=draft.id,
        state=DigestState.DRAFT,
        subject=draft.own_subject or draft.subject,
        fingerprint=draft.fingerprint,
        items=[_item(item.news, item.unconfirmed_note) for item in draft.items[:most]],
        item_count=len(draft.items),
        intro=draft.intro,
        sections=list(map(_section, draft.sections)),
        closing=draft.closing,
        collects=draft.collects,
        topics=list(draft.topics),
        review=draft.review,
        warnings=draft.sections_for_nobody,
        held=[_item(item.news, item.unconfirmed_note) for item in draft.held],
        reason=str(draft.unconfirmed_text or ""),
        actions=_actions_on(draft),
    )


def of_digest(tx: Tx, digest: Digest, most: int | None = None) -> DigestSummary:
    """Returns a digest's summary as it was approved, for editors: a hidden card's item stays in it."""
    if digest.state == DigestState.DRAFT:
        return of_draft(drafts.load(tx, digest.id), most)
    lead = tx.scalar(_frozen(digest).limit(1))
    size = frozen_items.size_of(tx, digest)
    return DigestSummary(
        id=digest.id,
        state=lifecycle.shown_state(digest),
        subject=digest.subject or subject_for(lead, size, tx.settings.ledger.watch[0], tx.site.words),
        fingerprint=digest.fingerprint or "",
        items=[_item(news) for news in tx.scalars(_frozen(digest).limit(most))],
        item_count=size,
        intro=digest.intro,
        sections=list(map(_section, drafts.sections_of(tx, digest))),
        closing=digest.closing,
        topics=digest.topics,
        due_at=digest.due_at,
        released_at=digest.released_at,
        reason=digest.reason,
        deliveries=counts(tx, digest) if digest.release else None,
        actions=[*lifecycle.allowed(tx, digest)],
    )


def recent(tx: Tx, limit: int, before: int | None = None, most: int | None = None) -> list[DigestSummary]:
    """Returns digests and drafts, newest first, but not the discarded ones or an empty collecting draft."""
    newest = (
        select(Digest)
        .where(Digest.state != DigestState.DISCARDED)
        .order_by(Digest.id.desc())
        .limit(limit + 1)
    )
    if before:
        newest = newest.where(Digest.id < before)
    found = [of_digest(tx, digest, most) for digest in tx.scalars(newest).all()]
    return [digest for digest in found if not digest.idle][:limit]


def items_of_draft(draft: drafts.Draft) -> Iterator[ItemSummary]:
    """Yields the draft's items one by one, for output that is too long to hold at once."""
    return (_item(item.news, item.unconfirmed_note) for item in draft.items)


def frozen_items_of(tx: Tx, digest: Digest) -> Iterator[ItemSummary]:
    """Yields an approved digest's items one by one."""
    return map(_item, tx.scalars(_frozen(digest).execution_options(yield_per=500)))


def _actions_on(draft: drafts.Draft) -> list[str]:
    actions: list[str] = []
    if not (draft.empty or draft.concerns):
        actions.append(lifecycle.Action.APPROVE)
    if not draft.collects:
        actions.append(lifecycle.Action.DISCARD)
    return actions


def _section(section: Section) -> SectionSummary:
    return SectionSummary(
        id=section.id, heading=section.heading, text=section.text, for_items=section.for_items
    )


def _frozen(digest: Digest) -> Select[News]:
    return select(Item.news).where(Item.digest_id == digest.id).order_by(Item.position)


def _item(news: News, unconfirmed_note: str = "") -> ItemSummary:
    return ItemSummary(
        card_id=news.card_id,
        title=news.title,
        kind=news.kind,
        changes=[ChangeSummary(field=change.field, old=change.old, to=change.new) for change in news.changes],
        results=[wording.result_line(one, ENGLISH) for one in news.results],
        summary=news.summary,
        url=news.url,
        note=news.note,
        unconfirmed_note=unconfirmed_note,
        section_id=news.section_id or None,
    )
