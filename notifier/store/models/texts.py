"""The tables of what editors wrote or uploaded, and of the cards that their texts may speak of."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from notifier.core.editor_texts import Part, TextKey
from notifier.store.models.base import NEVER_REUSE_IDS, Base


class EditorText(Base):
    """A text that an editor wrote, as last saved. Scans search these for the names of cards.

    Mail takes its words from the digest, its items and their corrections. Pages do too, unless a row here is
    `on_the_web`.
    """

    __tablename__ = "texts"
    __table_args__ = (Index("ix_texts_digest", "digest_id", "on_the_web"), NEVER_REUSE_IDS)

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


class StoredImage(Base):
    """An editor's image, ready for mail. `mail/images.py` says what its name holds."""

    __tablename__ = "images"

    name: Mapped[str] = mapped_column(primary_key=True)
    uploaded_at: Mapped[datetime]
    data: Mapped[bytes]
