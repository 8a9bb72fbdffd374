"""Copies an installation's rows from one database to another, of either kind."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import (
    Engine,
    MetaData,
    Table,
    column,
    delete,
    exists,
    func,
    insert,
    inspect,
    select,
    table,
    text,
    update,
)
from sqlalchemy.exc import DBAPIError

from notifier.site import Site
from notifier.store import models, schema
from notifier.store.engine import sqlite_file
from notifier.store.transaction import Tx

# Given the name of a step, and how many more rows it has done.
Progress = Callable[[str, int], None]

# Keys of `state` in the previous release.
_NOW_IN_TABLES = ("ledger_files", "renamed")
_WORTH_KEEPING = (models.Subscriber, models.Signup, models.Erased, models.Card)


@contextmanager
def beside(site: Site, database: Path | str) -> Iterator[Site]:
    """Yields the same installation on a SQLite file or at another URL, with its schema brought up to date."""
    url = f"sqlite:///{database.absolute()}" if isinstance(database, Path) else database
    section = site.settings.database.model_copy(update={"url": url})
    settings = site.settings.model_copy(update={"database": section})
    with closing(Site(settings, site.clock)) as other:
        schema.upgrade(other.engine, other.settings.ledger)
        yield other


def holds_anything(site: Site) -> bool:
    """Returns whether the database has readers or cards that replacing it would lose."""
    try:
        if schema.revision(site.engine) is None:
            return False
        with site.read() as tx:
            return any(tx.scalar(select(exists().select_from(model))) for model in _WORTH_KEEPING)
    except DBAPIError:
        if sqlite_file(site.engine):
            return True  # damaged, which is what a backup is for
        raise


def transfer(source: Site, tx: Tx, progress: Progress) -> None:
    """Replaces every row in the database of `tx` with those of `source` at one moment.

    If that database has an earlier schema, the tables and columns that it lacks are left out.
    """
    present = inspect(tx.connection()).get_table_names()
    tables = [one for one in models.Base.metadata.sorted_tables if one.name in present]
    for one in reversed(tables):
        tx.execute(delete(one))
    with source.read() as origin:
        for one in tables:
            _copy_rows(origin, tx, one, progress=progress)
            _continue_ids(tx, one)


def refill_dropped_columns(original: Engine, tx: Tx) -> None:
    """Fills the columns that today's schema lacks, from a file in the same earlier schema as `tx` has."""
    earlier = MetaData()
    earlier.reflect(original, only=lambda name, _: name in models.Base.metadata.tables)
    with original.connect() as origin:
        for one in earlier.tables.values():
            ours = models.Base.metadata.tables[one.name]
            dropped = set(one.columns.keys()) - set(ours.columns.keys())
            if not dropped:
                continue
            for row in origin.execute(select(one)).mappings():
                same_row = [key == row[key.name] for key in one.primary_key]
                values = {name: row[name] for name in dropped}
                tx.execute(update(one).where(*same_row).values(values))


def refill_dropped_state(original: Engine, tx: Tx) -> None:
    """Brings back the values of `state` that are now tables, from a file in the earlier schema."""
    with original.connect() as origin:
        rows = origin.execute(select(models.State.__table__).where(models.State.key.in_(_NOW_IN_TABLES)))
        for row in rows.mappings():
            tx.connection().execute(insert(models.State), dict(row))


def _copy_rows(origin: Tx, tx: Tx, ours: Table, progress: Progress) -> None:
    present = {found["name"] for found in inspect(tx.connection()).get_columns(ours.name)}
    shared_columns = [column(one.name, one.type) for one in ours.columns if one.name in present]
    shared = table(ours.name, *shared_columns)
    every_row = select(shared).execution_options(yield_per=2000)
    for rows in origin.execute(every_row).mappings().partitions():
        tx.connection().execute(insert(shared), [dict(row) for row in rows])
        progress("Copying", len(rows))


def _continue_ids(tx: Tx, ours: Table) -> None:
    """Makes PostgreSQL number new rows after the copied ones."""
    if not tx.on_postgresql or ours.autoincrement_column is None:
        return
    highest = tx.scalar(select(func.max(ours.autoincrement_column))) or 0
    sequence = text("SELECT setval(pg_get_serial_sequence(:table, 'id'), :next, false)")
    tx.execute(sequence, {"table": ours.name, "next": highest + 1})
