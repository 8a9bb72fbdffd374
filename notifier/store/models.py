"""The tables. A change here needs a new migration."""

from datetime import date, datetime
from typing import Any, ClassVar

from sqlalchemy import JSON, ForeignKey, Index, LargeBinary, MetaData, Text, false, text, true
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from notifier.core.card_facts import NO_DETAIL, Detail, News, fields_only, has_news, moved_fields
from notifier.core.carried_items import Carried
from notifier.core.editor_texts import Part, TextKey
from notifier.core.follows import EVERYTHING, Cadence, Follows
from notifier.core.relay.pacing import Pace
from notifier.core.relay.refusals import Claim
from notifier.core.release_spans import Spans
from notifier.core.reviews import Review
from notifier.core.sections import Section
from notifier.core.states import (
    CancelReason,
    CredentialKind,
    DeliveryState,
    DigestState,
    Doubt,
    Feedback,
    ProblemKind,
    Role,
    Status,
    TargetKind,
)
from notifier.mail.mail_kinds import Kind
from notifier.store.column_types import AsJson, AsText, RowId, UtcDateTime

_Json = JSON(none_as_null=True)
_ENUMS = (Cadence, CancelReason, CredentialKind, DeliveryState, DigestState, Feedback, Kind, Status)
_NEVER_REUSE_IDS = {"sqlite_autoincrement": True}
# Spelled as in its index, or SQLite would not use that.
_REFUSED = "state = 'waiting' AND refused_at IS NOT NULL"
REFUSED_AND_WAITING = text(_REFUSED)


def _partial(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        datetime: UtcDateTime,
        Follows: AsText(Follows.load, Follows.dump),
        Carried: AsText(Carried.load, Carried.dump),
        Spans: AsText(Spans.load, Spans.dump),
        Detail: AsJson(Detail),
        News: AsJson(News),
        Claim: AsJson(Claim),
        Pace: AsJson(Pace),
        Review: AsJson(Review),
        bytes: LargeBinary,
        list[str]: _Json,
        dict[str, Any]: _Json,
        dict[str, int]: _Json,
        dict[str, str]: _Json,
        dict[str, list[str]]: _Json,
        dict[str, str | None]: _Json,
        **{enum: AsText(enum) for enum in (*_ENUMS, Doubt, Part, ProblemKind, TargetKind)},
    }


class BuiltinCard(Base):
    """One card of the built-in ledger, as it was imported or typed."""

    __tablename__ = "builtin_cards"

    id: Mapped[str] = mapped_column(primary_key=True)
    # JSON kept as text, so that a scan can tell an unchanged card without parsing it.
    data: Mapped[str]


class Card(Base):
    """The snapshot: a card as the latest scan saw it, and what was last settled for it."""

    __tablename__ = "cards"
    __table_args__ = (
        _partial("ix_cards_doubt", "doubt", where="doubt IS NOT NULL"),
        _partial("ix_cards_hidden", "id", where="NOT public"),
        _partial("ix_cards_absent_since", "absent_since", where="absent_since IS NOT NULL"),
        _partial("ix_cards_changes_at", "changes_at", where="changes_at IS NOT NULL"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    title: Mapped[str]
    summary: Mapped[str] = mapped_column(default="")
    url: Mapped[str] = mapped_column(default="")
    reason: Mapped[str] = mapped_column(default="")
    topics: Mapped[list[str]] = mapped_column(default=list)
    detail: Mapped[Detail] = mapped_column(default=NO_DETAIL)
    # As its record writes it. It helps to know the card under another id.
    date: Mapped[str] = mapped_column(default="", server_default=text("''"))
    # Its title, id, topics, status and summary, folded; and its title in the form by which it is sorted.
    search: Mapped[str] = mapped_column(default="")
    sort_key: Mapped[str] = mapped_column(default="", server_default=text("''"))
    values: Mapped[dict[str, str | None]] = mapped_column("watched")
    # Null until the card was first baselined, released or dismissed.
    settled: Mapped[dict[str, str | None] | None]
    # It is public if the ledger shows it and no editor has hidden it.
    public_in_ledger: Mapped[bool] = mapped_column(default=False, server_default=false())
    hidden_by_editor: Mapped[bool] = mapped_column(default=False, server_default=false())
    public: Mapped[bool]
    # It was let through by a baseline, a release or an editor, and so is on our pages while it is public.
    listed: Mapped[bool] = mapped_column(default=False, server_default=false())
    # Of the rows that this was read from; null while the card is not in the ledger.
    row_hash: Mapped[str | None]
    # Since when the card has differed from what is settled: the draft's index.
    news_since: Mapped[datetime | None] = mapped_column(index=True)
    absent_since: Mapped[datetime | None]
    # When a date in its record will hide or show it.
    changes_at: Mapped[datetime | None]
    # Watched fields that are blank now, though `values` has their last known value.
    blank: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    # What its dates and the columns of `ledger.hidden` said: a `Hiding` each.
    hiding: Mapped[dict[str, str]] = mapped_column(default=dict, server_default="{}")
    # Its record's yes/no keys, each with "yes" or "no".
    switches: Mapped[dict[str, str] | None]
    doubt: Mapped[Doubt | None]
    # The reason as it stood when the card was last settled, and the values that `reason` first came with.
    settled_reason: Mapped[str] = mapped_column(default="", server_default=text("''"))
    reason_values: Mapped[dict[str, str | None] | None]

    @property
    def fresh_reason(self) -> str:
        """The ledger's reason, unless it was written for other values."""
        outdated = self.reason == self.settled_reason or moved_fields(
            fields_only(self.reason_values or {}), self.values
        )
        return "" if outdated else self.reason

    def settle(self, values: dict[str, str | None] | None, now: datetime) -> None:
        """Takes `values` as what readers know, so that only a difference from them is news.

        None makes it new again.
        """
        self.settled, self.settled_reason = values, self.reason
        self.news_since = (self.news_since or now) if has_news(self.public, values, self.values) else None


class CardMove(Base):
    """A card's earlier id, and the one that it has now."""

    __tablename__ = "card_moves"

    id: Mapped[int] = mapped_column(primary_key=True)
    old_id: Mapped[str] = mapped_column(index=True)
    new_id: Mapped[str] = mapped_column(index=True)
    at: Mapped[datetime]
    # If a scan found the move: the card as it was, for an undo.
    before: Mapped[dict[str, Any] | None]


class FamiliarStatus(Base):
    """A word that a listed card has had in its first watched field."""

    __tablename__ = "familiar_statuses"

    word: Mapped[str] = mapped_column(primary_key=True)


class LedgerFile(Base):
    """One file of a ledger in files, as the latest scan read it."""

    __tablename__ = "ledger_files"

    path: Mapped[str] = mapped_column(primary_key=True)
    # While this stands, the file would give the same `contents` again. One outside `include` has none.
    version: Mapped[str]
    contents: Mapped[str]
    # Its cards, which keep their snapshot if it breaks.
    card_ids: Mapped[list[str]]
    # For a table, the columns that decide what is public, and must not vanish.
    deciding: Mapped[list[str] | None]
    # It has been broken since the first scan, so its cards are a baseline once it is mended.
    unbaselined: Mapped[bool]


class FeedEntry(Base):
    """An entry that the watched feed has, or had until it scrolled off."""

    __tablename__ = "feed_entries"

    # From the feed's newest end.
    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    keys: Mapped[dict[str, Any]]
    pinned: Mapped[bool]
    scrolled_off: Mapped[bool]


class FormerName(Base):
    """A title, link or id that a card had while it was public. A text that holds one still names the card."""

    __tablename__ = "former_names"

    id: Mapped[int] = mapped_column(primary_key=True)
    card_id: Mapped[str] = mapped_column(index=True)
    name: Mapped[str]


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


class Digest(Base):
    """A draft, or a digest that was approved. `digests/lifecycle.py` has its states."""

    __tablename__ = "digests"
    __table_args__ = (
        _partial("uq_digests_draft", "state", where="state = 'draft' AND collects", unique=True),
        _NEVER_REUSE_IDS,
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
    __table_args__ = _NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    digest_id: Mapped[int] = mapped_column(ForeignKey("digests.id"), index=True)
    position: Mapped[int]
    heading: Mapped[str] = mapped_column(default="")
    body: Mapped[str] = mapped_column(default="")
    for_items: Mapped[bool] = mapped_column(default=False)

    @property
    def section(self) -> Section:
        return Section(id=self.id, heading=self.heading, text=self.body, for_items=self.for_items)


class StoredImage(Base):
    """An editor's image, ready for mail. `mail/images.py` says what its name holds."""

    __tablename__ = "images"

    name: Mapped[str] = mapped_column(primary_key=True)
    uploaded_at: Mapped[datetime]
    data: Mapped[bytes]


class EditorText(Base):
    """A text that an editor wrote, as last saved. Scans search these for the names of cards.

    Mail takes its words from the digest, its items and their corrections. Pages do too, unless a row here is
    `on_the_web`.
    """

    __tablename__ = "texts"
    __table_args__ = (Index("ix_texts_digest", "digest_id", "on_the_web"), _NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    # Null for a standing text, which is stored only here.
    digest_id: Mapped[int | None] = mapped_column(ForeignKey("digests.id"))
    part: Mapped[Part]
    card_id: Mapped[str]
    correction_id: Mapped[int]
    section_id: Mapped[int] = mapped_column(default=0, server_default=text("0"))
    # It was written after release, and replaces the mailed text on pages and feeds.
    on_the_web: Mapped[bool]
    body: Mapped[str]
    saved_at: Mapped[datetime]

    @property
    def key(self) -> TextKey:
        return TextKey(self.part, self.card_id, self.correction_id, self.section_id)


class Mention(Base):
    """A card that a text may speak of. `cards/mentions.py` keeps these."""

    __tablename__ = "mentions"

    text_id: Mapped[int] = mapped_column(ForeignKey("texts.id", ondelete="CASCADE"), primary_key=True)
    card_id: Mapped[str] = mapped_column(primary_key=True, index=True)
    # The text holds the card's title, id or link. Otherwise the card only stood beside the text.
    named: Mapped[bool]
    # An editor has let the text go although readers cannot see the card.
    confirmed: Mapped[bool] = mapped_column(default=False)
    # The editors have heard that the card went after the digest's release.
    told: Mapped[bool] = mapped_column(default=False)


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


class Roundup(Base):
    """A set of digests that some readers get as one mail. All deliveries of that set share the row."""

    __tablename__ = "roundups"

    id: Mapped[str] = mapped_column(primary_key=True)
    results_at_resume: Mapped[dict[str, int]] = mapped_column(default=dict)


class RoundupPart(Base):
    """One of a roundup's digests."""

    __tablename__ = "roundup_parts"

    roundup_id: Mapped[str] = mapped_column(ForeignKey("roundups.id", ondelete="CASCADE"), primary_key=True)
    digest_id: Mapped[int] = mapped_column(ForeignKey("digests.id"), primary_key=True, index=True)


class Item(Base):
    """One card's news, or a featured card, frozen at approval."""

    __tablename__ = "items"
    __table_args__ = (Index("ix_items_place", "digest_id", "position"), _NEVER_REUSE_IDS)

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
    __table_args__ = _NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id"), index=True)
    withdrawn: Mapped[bool]
    note: Mapped[str]
    at: Mapped[datetime]
    mailed: Mapped[bool] = mapped_column(default=False)
    # While its mail is being queued: the last subscriber who was considered.
    cursor: Mapped[int | None] = mapped_column(RowId)


class Subscriber(Base):
    """An address that confirmed or was imported, with its consent and choices.

    One that left stays, to keep it out.
    """

    __tablename__ = "subscribers"
    __table_args__ = (Index("ix_subscribers_due", "status", "cadence", "cursor", "id"), _NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(RowId, primary_key=True)
    key: Mapped[str] = mapped_column(unique=True)
    email: Mapped[str]
    status: Mapped[Status] = mapped_column(default=Status.ACTIVE)
    follows: Mapped[Follows] = mapped_column(default=EVERYTHING)
    cadence: Mapped[Cadence] = mapped_column(default=Cadence.EACH)
    # The last release that was queued for them, or that came before their time.
    cursor: Mapped[int]
    # With cadence `each`, releases up to this one go as one roundup.
    backlog: Mapped[int] = mapped_column(default=0)
    # Their next roundup is at the first slot after this.
    slot_after: Mapped[datetime]
    paused_until: Mapped[datetime | None]
    # The last release before their present pause.
    paused_after: Mapped[int | None]
    # The releases beyond their cursor that fell into earlier pauses.
    skipped: Mapped[Spans | None]
    consented_at: Mapped[datetime | None]
    consent_source: Mapped[str] = mapped_column(default="")
    consent_wording: Mapped[str] = mapped_column(default="")
    left_at: Mapped[datetime | None]
    # Set only by the reader's own unsubscribe.
    undo_until: Mapped[datetime | None]
    # The firmest word of any imported list that they are out. It outlasts a new confirmation.
    imported_as: Mapped[Status | None]
    # Set when an erased address signs up again, so that its earlier manage link stays dead.
    link_salt: Mapped[str | None]
    # When the relay last took a mail for them, of those whose rows have since shrunk to counts.
    took_mail_at: Mapped[datetime | None]

    def change_cadence(self, cadence: Cadence, now: datetime, latest_release: int) -> None:
        """The cursor stays, so what they have not had yet goes at the new cadence's next slot."""
        if cadence != self.cadence:
            self.cadence, self.slot_after, self.backlog = cadence, now, latest_release


class Erased(Base):
    """The keyed hash of an address that left and that we do not hold, so that no import brings it back.

    Its owner had it erased, or unsubscribed when we did not know it.
    """

    __tablename__ = "erased"

    key: Mapped[str] = mapped_column(primary_key=True)


class Signup(Base):
    """A request to subscribe. It does nothing until the link with its token is confirmed."""

    __tablename__ = "signups"

    token: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(index=True)
    email: Mapped[str]
    follows: Mapped[Follows]
    cadence: Mapped[Cadence]
    source: Mapped[str]
    requested_at: Mapped[datetime]
    expires_at: Mapped[datetime] = mapped_column(index=True)
    used: Mapped[bool] = mapped_column(default=False)


class Delivery(Base):
    """One mail to one address: a row in the outbox."""

    __tablename__ = "deliveries"
    __table_args__ = (
        Index("ix_deliveries_queue", "state", "bulk", "due_at", "id"),
        Index("ix_deliveries_digest", "digest_id", "state"),
        _partial("ix_deliveries_roundup", "roundup_id", "state", where="roundup_id IS NOT NULL"),
        _partial("ix_deliveries_refused", "state", "due_at", where=_REFUSED),
        _partial("ix_deliveries_key", "key", where="key IS NOT NULL"),
        _NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(RowId, primary_key=True)
    # Random; the Message-ID and the return path are made from it.
    token: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[Kind]
    bulk: Mapped[bool]
    recipient: Mapped[str]
    # Bulk mail names its subscriber. Other mail may go to anyone, and keeps the address's key.
    subscriber_id: Mapped[int | None] = mapped_column(RowId, index=True)
    key: Mapped[str | None]
    # A digest's or a roundup's mail names that, and the releases that it spans.
    digest_id: Mapped[int | None]
    roundup_id: Mapped[str | None]
    first_release: Mapped[int | None]
    last_release: Mapped[int | None]
    # The fields that its kind declares in `mail/mail_kinds.py`.
    about: Mapped[dict[str, Any] | None]
    state: Mapped[DeliveryState] = mapped_column(default=DeliveryState.WAITING)
    queued_at: Mapped[datetime]
    # While waiting, when to try; while leased, when the lease ends; once finished, when that was.
    due_at: Mapped[datetime]
    lease_owner: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    # How often the body left without a reply.
    uncertain: Mapped[int] = mapped_column(default=0)
    cancel_reason: Mapped[CancelReason | None]
    # The relay's last refusal, in its own words.
    refusal: Mapped[str | None]
    # When the relay first refused it, and what it has been saying of the address since.
    refused_at: Mapped[datetime | None]
    claim: Mapped[Claim | None]
    relay_id: Mapped[str | None]
    carried: Mapped[Carried | None]


class StoredPace(Base):
    """The pace of a mailing or a domain that has met refusals. `store/outbox/paces.py` names the scopes."""

    __tablename__ = "paces"

    scope: Mapped[str] = mapped_column(primary_key=True)
    pace: Mapped[Pace]
    # Whether it slows or holds mail, and whether it does that or is overruled.
    limits: Mapped[bool]
    in_force: Mapped[bool]
    changed_at: Mapped[datetime]


class Reopening(Base):
    """So many deliveries had finished in this state, and then left it. It keeps counters from falling.

    Rows are only ever added, so that nobody waits for a lock on them.
    """

    __tablename__ = "reopenings"

    id: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[DeliveryState]
    mails: Mapped[int]


class Bounce(Base):
    """One bounce or complaint about an address, which it names only by its keyed hash."""

    __tablename__ = "bounces"

    id: Mapped[int] = mapped_column(RowId, primary_key=True)
    # Names the report, so that one which arrives twice counts once.
    event: Mapped[str] = mapped_column(unique=True)
    key: Mapped[str] = mapped_column(index=True)
    delivery_token: Mapped[str | None]
    digest_id: Mapped[int | None] = mapped_column(index=True)
    roundup_id: Mapped[str | None] = mapped_column(index=True)
    kind: Mapped[Feedback]
    status: Mapped[str]
    detail: Mapped[str]
    source: Mapped[str]
    at: Mapped[datetime] = mapped_column(index=True)
    # Cleared by an undo or a new confirmation.
    counts: Mapped[bool] = mapped_column(default=True)
    # False for a dead address that it takes another mail to suppress.
    certain: Mapped[bool] = mapped_column(default=True, server_default=true())


class Editor(Base):
    """An account for the desk."""

    __tablename__ = "editors"
    __table_args__ = _NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str] = mapped_column(unique=True)
    # Blank for someone who has chosen none.
    password_hash: Mapped[str]
    admin: Mapped[bool]
    writer: Mapped[bool] = mapped_column(default=False, server_default=false())
    # Set until they accept. Until then the address may be anyone's, so it gets nothing but the invitation.
    invited_at: Mapped[datetime | None]

    @property
    def role(self) -> Role:
        return Role.of(admin=self.admin, writer=self.writer)

    @role.setter
    def role(self, role: Role) -> None:
        self.admin = role is Role.ADMIN
        self.writer = role is Role.WRITER


class Credential(Base):
    """A desk session, a one-time link or an API token. Only its hash is kept."""

    __tablename__ = "credentials"
    __table_args__ = _NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    hash: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[CredentialKind]
    editor_id: Mapped[int | None] = mapped_column(ForeignKey("editors.id", ondelete="CASCADE"))
    name: Mapped[str] = mapped_column(default="")
    scopes: Mapped[list[str]] = mapped_column(default=list)
    created_at: Mapped[datetime]
    # The actor who made an API token, as the audit trail names them.
    created_by: Mapped[str] = mapped_column(default="", server_default=text("''"))
    expires_at: Mapped[datetime | None]


class Event(Base):
    """The audit trail."""

    __tablename__ = "events"

    id: Mapped[int] = mapped_column(RowId, primary_key=True)
    at: Mapped[datetime]
    actor: Mapped[str]
    # One of `audit.Action`.
    action: Mapped[str]
    target_kind: Mapped[TargetKind | None]
    target: Mapped[str] = mapped_column(index=True)
    detail: Mapped[str]


class Problem(Base):
    """Trouble that needs a person. The row exists for as long as its cause stands."""

    __tablename__ = "problems"

    kind: Mapped[ProblemKind] = mapped_column(primary_key=True)
    # Tells apart several of one kind, such as two digests that paused themselves.
    about: Mapped[str] = mapped_column(primary_key=True)
    message: Mapped[str]
    since: Mapped[datetime]
    told_at: Mapped[datetime | None]


class Counter(Base):
    """Uses of a rate limit, grouped by when they stop counting."""

    __tablename__ = "counters"

    key: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime] = mapped_column(primary_key=True, index=True)
    used: Mapped[int]


class Headcount(Base):
    """How many were subscribed on one day, for the desk's chart."""

    __tablename__ = "headcounts"

    day: Mapped[date] = mapped_column(primary_key=True)
    subscribers: Mapped[int]


class State(Base):
    """The installation's single values. `state_keys.py` declares them."""

    __tablename__ = "state"

    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[Any] = mapped_column(JSON)
