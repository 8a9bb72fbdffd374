"""The tables in which a large job prepares its rows."""

import gc

import pytest
from sqlalchemy import Table, select

from notifier.store.models import Card
from notifier.store.write_access import large_job


def tables_in_memory():
    gc.collect()
    return sum(type(one) is Table for one in gc.get_objects())


def test_scans_leave_no_tables_in_memory(pack):
    pack.change("a", "First")
    before = tables_in_memory()
    for number in range(5):
        assert pack.change("a", f"Step {number}").changed == 1
    assert tables_in_memory() <= before


def test_on_sqlite_staged_rows_are_in_a_file_that_has_no_name(new_pack, tmp_path):
    pack = new_pack(f"sqlite:///{tmp_path}/notifier.db")
    with large_job(pack.site) as job, job.prepare() as tx:
        table = tx.stage(Card, ["id"])
        tx.insert_many(table, ["id"], [("x",)])
        databases = {row.name: row.file for row in tx.connection().exec_driver_sql("PRAGMA database_list")}
        assert databases[table.schema].startswith(str(pack.site.folder.resolve()))
        names = {file.name for file in pack.site.folder.iterdir()}
        assert names == {"notifier.db", "notifier.db-wal", "notifier.db-shm"}


def test_slices_select_each_staged_row_once_and_as_it_was_given(pack):
    rows = [(f"c{number}", {"status": [1, True, "1", "\ud800"][number % 4]}) for number in range(4001)]
    with large_job(pack.site) as job:
        with job.prepare() as tx:
            table = tx.stage(Card, ["id", "watched"])
            tx.insert_many(table, ["id", "watched"], rows)
        with job.write("test") as tx:
            found = [tuple(row) for part in tx.slices(table) for row in tx.execute(select(table).where(part))]
    assert sorted(map(repr, found)) == sorted(map(repr, rows))


@pytest.mark.parametrize("stages", [False, True])
def test_a_job_that_fails_leaves_nothing_for_the_next(pack, stages):
    def fail():
        with large_job(pack.site) as job, job.prepare() as tx:
            if stages:
                tx.insert_many(tx.stage(Card, ["id"]), ["id"], [("x",)])
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert pack.change("a", "Solid").changed == 1
