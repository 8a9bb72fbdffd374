"""Remembers whom an import has suppressed, and lets a request to reconfirm last until its mail has left."""

from datetime import timedelta

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("subscribers", sa.Column("imported_as", sa.Text(), nullable=True))
    # Everyone whom an import subscribed has a wording.
    op.execute(
        "UPDATE subscribers SET imported_as = status WHERE consent_source = 'import' "
        "AND consent_wording = '' AND status IN ('unsubscribed', 'bounced', 'complained')"
    )
    unsent_requests()


def unsent_requests() -> None:
    signups = sa.table("signups", sa.column("token"), sa.column("expires_at", sa.DateTime()))
    unsent = sa.text(
        "source = 'reconfirmation' AND key IN (SELECT key FROM deliveries "
        "WHERE kind = 'confirm' AND state IN ('waiting', 'leased'))"
    )
    connection = op.get_bind()
    for expires_at in connection.scalars(
        sa.select(signups.c.expires_at).where(unsent).distinct().order_by(signups.c.expires_at.desc())
    ).all():
        batch = signups.update().where(unsent, signups.c.expires_at == expires_at)
        connection.execute(batch.values(expires_at=expires_at + timedelta(days=83)))
    first = connection.scalar(
        sa.text(
            "SELECT min(id) FROM deliveries WHERE kind = 'confirm' AND bulk "
            "AND state IN ('waiting', 'leased')"
        )
    )
    if first:
        state = sa.table("state", sa.column("key"), sa.column("value", sa.JSON()))
        connection.execute(state.insert().values(key="reconfirming", value={"first_delivery": first}))
