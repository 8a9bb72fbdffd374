"""Codes and facts in place of English text, roundups tied to their digests, and our own version table.

Everything that it needs to know of format 1 is spelled out here, since the application's code moves on.
"""

import re
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

CANCEL_REASONS = {
    "No longer subscribed": "no-consent",
    "Nothing in it is still public and followed": "nothing-left",
    "The digest was cancelled": "digest-cancelled",
    "The signup is no longer open": "signup-closed",
    "No longer an editor": "not-an-editor",
    "Restored from a backup": "restored",
}
ALERTS = {
    "A draft is waiting": "draft",
    "The draft needs an editor": "auto",
    "A digest was sent back": "sent-back",
    "The ledger cannot be read": "ledger",
    "Some ledger rows were skipped": "rows",
    "A mail cannot be made": "template",
    "A digest paused itself": "brake",
    "The bounce mailbox cannot be read": "mailbox",
}
FACTS = {
    "Also known as": "subtitle",
    "Maintainer": "maintainer",
    "Since": "since",
    "What is unique": "unique",
    "How it compares": "compares",
    "Last verified": "last_verified",
}
CAVEATS = {"Does not measure": "does_not_measure", "Known gap": "known_gap", "Disputed": "disputed"}
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def upgrade() -> None:
    leave_the_shared_version_table()
    deliveries()
    roundups()
    events()
    problems()
    rewrite("state", "key", "value", last_scan, "key = 'scan'")
    rewrite("cards", "id", "detail", card_detail)
    rewrite("items", "id", "news", item_news)


def leave_the_shared_version_table() -> None:
    connection = op.get_bind()
    # A new installation has noted format 1 in our own table only, so that one is another application's.
    if op.get_context().config.attributes["found"] == "0001":
        op.execute("DELETE FROM alembic_version WHERE version_num = '0001'")
        if not connection.scalar(sa.text("SELECT count(*) FROM alembic_version")):
            op.drop_table("alembic_version")


def deliveries() -> None:
    op.alter_column("deliveries", "holder", new_column_name="lease_owner")
    op.alter_column("deliveries", "reason", new_column_name="refusal")
    op.add_column("deliveries", sa.Column("cancel_reason", sa.Text()))
    op.execute("UPDATE deliveries SET state = 'paused' WHERE state = 'held'")
    for words, code in CANCEL_REASONS.items():
        op.execute(
            f"UPDATE deliveries SET cancel_reason = '{code}', refusal = NULL "
            f"WHERE state = 'cancelled' AND refusal = '{words}'"
        )
    rewrite("deliveries", "id", "about", alert, "kind = 'alert' AND about IS NOT NULL")


def roundups() -> None:
    op.alter_column("digests", "forgiven", new_column_name="results_at_resume")
    op.create_table(
        "roundups",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("results_at_resume", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_roundups"),
    )
    op.create_table(
        "roundup_parts",
        sa.Column("roundup_id", sa.Text(), nullable=False),
        sa.Column("digest_id", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("roundup_id", "digest_id", name="pk_roundup_parts"),
        sa.ForeignKeyConstraint(
            ["roundup_id"], ["roundups.id"], name="fk_roundup_parts_roundup_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["digest_id"], ["digests.id"], name="fk_roundup_parts_digest_id"),
    )
    op.create_index("ix_roundup_parts_digest_id", "roundup_parts", ["digest_id"])
    for table in ("deliveries", "bounces"):
        op.add_column(table, sa.Column("roundup_id", sa.Text()))
    where = sa.text("roundup_id IS NOT NULL")
    op.create_index(
        "ix_deliveries_roundup",
        "deliveries",
        ["roundup_id", "state"],
        sqlite_where=where,
        postgresql_where=where,
    )
    op.create_index("ix_bounces_roundup_id", "bounces", ["roundup_id"])
    # Format 1 knew only a roundup's span of releases, so every digest with items in that span is a part.
    op.execute(
        "UPDATE deliveries SET roundup_id = CAST(first_release AS TEXT) || '-' || CAST(last_release AS TEXT) "
        "WHERE kind = 'roundup'"
    )
    columns = "roundup_id, first_release, last_release"
    spans = f"(SELECT DISTINCT {columns} FROM deliveries WHERE kind = 'roundup') spans"
    op.execute(f"INSERT INTO roundups SELECT roundup_id, '{{}}' FROM {spans}")
    op.execute(
        f"INSERT INTO roundup_parts SELECT roundup_id, digests.id FROM {spans} "
        "JOIN digests ON digests.release BETWEEN first_release AND last_release "
        "WHERE EXISTS (SELECT 1 FROM items WHERE items.digest_id = digests.id)"
    )
    op.execute(
        "UPDATE bounces SET roundup_id = (SELECT roundup_id FROM deliveries WHERE token = delivery_token)"
    )
    op.execute(
        "UPDATE digests SET state = 'awaiting-roundups' WHERE state = 'sent' AND ("
        "digests.release > (SELECT min(cursor) FROM subscribers WHERE status = 'active') OR id IN ("
        "SELECT parts.digest_id FROM roundup_parts parts JOIN deliveries USING (roundup_id) "
        "WHERE deliveries.state IN ('waiting', 'leased', 'paused')))"
    )


def events() -> None:
    op.add_column("events", sa.Column("target_kind", sa.Text()))
    for kind in ("digest", "card", "subscriber"):
        op.execute(
            f"UPDATE events SET target_kind = '{kind}', target = substr(target, {len(kind) + 2}) "
            f"WHERE target_kind IS NULL AND substr(target, 1, {len(kind) + 1}) = '{kind} '"
        )


def problems() -> None:
    connection = op.get_bind()
    found = connection.execute(sa.select(sa.Table("problems", sa.MetaData(), autoload_with=connection))).all()
    op.drop_table("problems")
    table = op.create_table(
        "problems",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("about", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("told_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("kind", "about", name="pk_problems"),
    )
    state = sa.table("state", sa.column("key"), sa.column("value", sa.JSON()))
    for row in found:
        kind, _, about = row.key.partition(":")
        if kind == "restored":
            op.bulk_insert(
                state, [{"key": "restore_hold", "value": row.since.replace(tzinfo=UTC).isoformat()}]
            )
        else:
            times = {"since": row.since, "told_at": row.told_at}
            op.bulk_insert(table, [{"kind": kind, "about": about, "message": row.message, **times}])


def rewrite(table_name, key_name, column_name, convert, where="1 = 1") -> None:
    """Passes a JSON column's values through `convert`, a thousand rows at a time."""
    key, column = sa.column(key_name), sa.column(column_name, sa.JSON())
    table, connection = sa.table(table_name, key, column), op.get_bind()
    page = first_page = sa.select(key, column).where(sa.text(where)).order_by(key).limit(1000)
    change = table.update().where(key == sa.bindparam("row")).values({column: sa.bindparam("new")})
    while rows := connection.execute(page).all():
        if changed := [{"row": row, "new": new} for row, old in rows if (new := convert(old)) != old]:
            connection.execute(change, changed)
        page = first_page.where(key > rows[-1][0])


def alert(about):
    return {"problem": ALERTS[about["title"]], "message": about["message"], "reminder": about["reminder"]}


def last_scan(record):
    times = {"at": record.get("timestamp"), "changed_at": record.get("change_timestamp")}
    return {
        **{name: record[name] for name in ("generation", "rows", "watch", "skipped", "unbaselined")},
        **{name: stamp and datetime.fromtimestamp(stamp, UTC).isoformat() for name, stamp in times.items()},
        "checksum": record["digest"],
    }


def card_detail(detail):
    converted = {
        "caveats": [caveat(text) for text in detail.get("caveats", ())],
        "evidence": [evidence(row) for row in detail.get("evidence", ())],
        "sources": detail.get("sources"),
        "facts": [[FACTS[label], text] for label, text in detail.get("facts", ())],
    }
    return {name: value for name, value in converted.items() if value}


def evidence(row):
    found = re.fullmatch(r"(.+) confidence", row.get("trust", ""))
    return {**row, "trust": "", "confidence": found[1]} if found else row


def caveat(text):
    label, _, rest = text.partition(": ")
    return {"kind": CAVEATS[label], "text": rest} if label in CAVEATS and rest else {"text": text}


def item_news(news):
    text = news["caveat"]
    # Format 1 put this before a caveat that had no label of its own, as rendering does now.
    if text.startswith("Caveat: ") and ": " not in text.removeprefix("Caveat: ")[:30]:
        text = text.removeprefix("Caveat: ")
    return {**news, "caveat": caveat(text) if text else None, "evidence": evidence_summary(news["evidence"])}


def evidence_summary(line):
    """Reads "9 results and 1 statement from 2 sources, 3 source-checked, newest 28 May 2026"."""
    if not line:
        return None

    def number(before):
        found = re.search(rf"(\d[\d,]*) {before}", line)
        return int(found[1].replace(",", "")) if found else 0

    results, statements = number("result"), number("statement")
    day = re.search(r"newest (\d+) (\w{3})\w* (\d+)", line)
    return {
        "results": results,
        "statements": statements,
        "sources": number("sources?,"),
        "checked": results + statements if "all source-checked" in line else number("source-checked"),
        "newest": day and f"{int(day[3]):04}-{MONTHS.index(day[2]) + 1:02}-{int(day[1]):02}",
    }
