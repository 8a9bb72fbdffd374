"""The tables of the desk's accounts and their secrets."""

from datetime import datetime

from sqlalchemy import ForeignKey, false, text
from sqlalchemy.orm import Mapped, mapped_column

from notifier.core.states import CredentialKind, Role
from notifier.store.models.base import NEVER_REUSE_IDS, Base


class Editor(Base):
    """An account for the desk."""

    __tablename__ = "editors"
    __table_args__ = NEVER_REUSE_IDS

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
    __table_args__ = NEVER_REUSE_IDS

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
