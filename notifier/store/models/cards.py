"""The tables of cards: the built-in ledger, the snapshot, and what scans remember."""

from datetime import datetime
from typing import Any

from sqlalchemy import false, text
from sqlalchemy.orm import Mapped, mapped_column

from notifier.core.card_facts import NO_DETAIL, Detail, fields_only, has_news, moved_fields
from notifier.core.states import Doubt
from notifier.store.models.base import Base, partial_index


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
        partial_index("ix_cards_doubt", "doubt", where="doubt IS NOT NULL"),
        partial_index("ix_cards_hidden", "id", where="NOT public"),
        partial_index("ix_cards_absent_since", "absent_since", where="absent_since IS NOT NULL"),
        partial_index("ix_cards_changes_at", "changes_at", where="changes_at IS NOT NULL"),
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
        """The ledger's reason, or "" if it was written for other values than the card has now."""
        if self.reason == self.settled_reason:
            return ""
        written_for = fields_only(self.reason_values or {})
        if moved_fields(written_for, self.values):
            return ""
        return self.reason

    def settle(self, values: dict[str, str | None] | None, now: datetime) -> None:
        """Takes `values` as what readers know, so that only a difference from them is news.

        With None, they know nothing of the card, which makes it new again.
        """
        self.settled = values
        self.settled_reason = self.reason
        if not has_news(self.public, values, self.values):
            self.news_since = None
        elif self.news_since is None:
            self.news_since = now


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
