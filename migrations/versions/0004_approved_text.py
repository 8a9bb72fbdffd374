"""Ties text to the cards and values that it was written for, and records pauses, doubts and hiding values."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    cards()
    mentions()
    subscribers()
    op.drop_column("items", "text_hash")


def cards() -> None:
    op.add_column("cards", sa.Column("blank", JSON, nullable=False, server_default="[]"))
    op.add_column("cards", sa.Column("hiding", JSON, nullable=False, server_default="{}"))
    op.add_column("cards", sa.Column("doubt", sa.Text()))
    op.add_column("cards", sa.Column("settled_reason", sa.Text(), nullable=False, server_default=""))
    op.add_column("cards", sa.Column("reason_values", JSON))
    op.add_column("card_reviews", sa.Column("note_values", JSON))
    where = sa.text("doubt IS NOT NULL")
    op.create_index("ix_cards_doubt", "cards", ["doubt"], sqlite_where=where, postgresql_where=where)
    op.execute("UPDATE cards SET settled_reason = reason WHERE news_since IS NULL AND settled IS NOT NULL")
    op.execute("""UPDATE cards SET hiding = '{"?": "yes"}' WHERE NOT public AND row_hash IS NOT NULL""")
    op.execute("UPDATE cards SET reason_values = watched WHERE news_since IS NOT NULL")
    op.execute(
        "UPDATE card_reviews SET note_values = (SELECT watched FROM cards WHERE id = card_id) "
        "WHERE note IS NOT NULL"
    )


def mentions() -> None:
    op.add_column("digests", sa.Column("mentions", JSON, nullable=False, server_default="{}"))
    connection = op.get_bind()
    columns = map(sa.column, ("id", "state", "subject", "intro"))
    digests = sa.table("digests", *columns, sa.column("written_about", JSON), sa.column("mentions", JSON))
    public = connection.execute(sa.text("SELECT id, title, url FROM cards WHERE public")).all()
    names = {card.id: [name.casefold() for name in card if name] for card in public}
    notes = dict(connection.execute(sa.text("SELECT card_id, note FROM card_reviews WHERE note != ''")).all())

    def named_in(text: str) -> list[str]:
        folded = text.casefold()
        return [key for key, own in names.items() if any(holds(folded, name) for name in own)]

    named_by_notes = {f"note:{card_id}": named_in(note) for card_id, note in notes.items()}
    for digest in connection.execute(digests.select()).all():
        unreleased = digest.state in ("draft", "approved")
        found = dict(named_by_notes) if digest.state == "draft" else {}
        if digest.state == "approved":
            its_cards = sa.text("SELECT card_id FROM items WHERE digest_id = :id").bindparams(id=digest.id)
            found = {
                f"note:{one}": named_by_notes[f"note:{one}"]
                for one in connection.scalars(its_cards)
                if one in notes
            }
        if digest.subject or digest.intro:
            # Text that is left out today must not come back, so hidden cards count as named.
            hidden = [key for key in digest.written_about if key not in names]
            found["text"] = named_in(f"{digest.subject} {digest.intro}") + hidden
            found["draft"] = digest.written_about if unreleased else []
        if found:
            connection.execute(digests.update().where(digests.c.id == digest.id).values(mentions=found))
    op.drop_column("digests", "written_about")


def holds(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", text))


def subscribers() -> None:
    op.add_column("subscribers", sa.Column("paused_after", sa.Integer()))
    op.add_column("subscribers", sa.Column("skipped", sa.Text()))
    op.add_column("subscribers", sa.Column("link_salt", sa.Text()))
    op.execute(
        """
        UPDATE subscribers SET paused_after = (
            SELECT max("release") FROM digests WHERE released_at <= (
                SELECT max(at) FROM events WHERE action = 'paused' AND target_kind = 'subscriber'
                AND target = CAST(subscribers.id AS TEXT)
            )
        ) WHERE paused_until IS NOT NULL
        """
    )
