"""Adds several drafts, sections, featured cards, images, standing texts, reviews and writers."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    digests()
    places_of_news()
    new_tables()
    with op.batch_alter_table("texts", table_kwargs={"sqlite_autoincrement": True}) as texts:
        texts.alter_column("digest_id", nullable=True)
        texts.add_column(sa.Column("section_id", sa.Integer, nullable=False, server_default=sa.text("0")))
    op.add_column("items", switch("featured"))
    op.add_column("editors", switch("writer"))
    for name in ("chosen", "last_touched"):
        op.add_column("draft_views", sa.Column(name, JSON, nullable=False, server_default="[]"))
    op.execute("DELETE FROM draft_views")


def switch(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())


def digests() -> None:
    op.add_column("digests", sa.Column("collects", sa.Boolean, nullable=False, server_default=sa.true()))
    op.add_column("digests", sa.Column("topics", JSON, nullable=False, server_default="[]"))
    op.add_column("digests", switch("letter"))
    op.add_column("digests", sa.Column("own_closing", sa.Text))
    op.add_column("digests", sa.Column("closing", sa.Text, nullable=False, server_default=sa.text("''")))
    op.add_column("digests", sa.Column("review", JSON))
    op.execute(
        "UPDATE digests SET letter = TRUE WHERE state != 'draft' "
        "AND NOT EXISTS (SELECT 1 FROM items WHERE items.digest_id = digests.id)"
    )
    op.drop_index("uq_digests_draft", "digests")
    collecting = sa.text("state = 'draft' AND collects")
    op.create_index(
        "uq_digests_draft",
        "digests",
        ["state"],
        unique=True,
        sqlite_where=collecting,
        postgresql_where=collecting,
    )


def places_of_news() -> None:
    """A hold was promised to last until the next release, so it is tied to the digest that comes next."""
    op.add_column("card_reviews", sa.Column("draft_id", sa.Integer))
    op.add_column("card_reviews", sa.Column("section_id", sa.Integer))
    op.execute(
        "UPDATE card_reviews SET draft_id = (SELECT id FROM digests WHERE state IN ('approved', 'draft') "
        "ORDER BY state, due_at, id LIMIT 1) WHERE held"
    )


def new_tables() -> None:
    op.create_table(
        "sections",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("digest_id", sa.Integer, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("heading", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("for_items", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_sections"),
        sa.ForeignKeyConstraint(["digest_id"], ["digests.id"], name="fk_sections_digest_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_sections_digest_id", "sections", ["digest_id"])
    op.create_table(
        "features",
        sa.Column("digest_id", sa.Integer, nullable=False),
        sa.Column("card_id", sa.Text, nullable=False),
        sa.Column("note", sa.Text),
        sa.Column("note_values", JSON),
        sa.Column("position", sa.Integer),
        sa.Column("section_id", sa.Integer),
        sa.PrimaryKeyConstraint("digest_id", "card_id", name="pk_features"),
        sa.ForeignKeyConstraint(["digest_id"], ["digests.id"], name="fk_features_digest_id"),
    )
    op.create_table(
        "images",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("uploaded_at", sa.DateTime, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_images"),
    )
