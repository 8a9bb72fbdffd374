"""Marks editors whose invitation is open, and counts the results of mail that was then tried again."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("editors", sa.Column("invited_at", sa.DateTime))
    op.create_table(
        "reopenings",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("mails", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_reopenings"),
    )
