import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import JSON, inspect, text

from notifier.site import Site
from notifier.store import schema
from notifier.store.models import Base


def described(engine):
    """Down to what Alembic's comparison leaves out: partial indexes and SQLite's AUTOINCREMENT."""
    found = inspect(engine)
    with engine.connect() as connection:
        query = "select name from sqlite_master where sql like '%AUTOINCREMENT%' order by name"
        counting = connection.scalars(text(query)).all() if engine.dialect.name == "sqlite" else []
    return counting, {
        table: sorted(
            (index["name"], *map(str, index.get("dialect_options", {}).values()))
            for index in found.get_indexes(table)
        )
        for table in Base.metadata.tables
    }


def json_defaults_differ(context, found, declared, found_default, default, rendered_default):
    """PostgreSQL has no = for json, so those are compared as text. None leaves the rest to Alembic."""
    if isinstance(declared.type, JSON) and found_default and default:
        return found_default.removesuffix("::json").strip("'") != default.arg
    return None


def test_the_migrations_build_exactly_the_models_schema(empty):
    engine = empty.site.engine
    with engine.connect() as connection:
        context = MigrationContext.configure(
            connection,
            opts={"compare_server_default": json_defaults_differ, "version_table": schema.VERSION_TABLE},
        )
        assert compare_metadata(context, Base.metadata) == []
    migrated = described(engine)
    Base.metadata.drop_all(engine)
    Base.metadata.create_all(engine)
    assert described(engine) == migrated


def test_head_names_the_newest_migration():
    assert ScriptDirectory.from_config(schema.alembic_config()).get_current_head() == schema.HEAD


def test_init_is_safe_to_repeat(pack):
    before = pack.dump()
    pack.cli("init")
    assert pack.dump() == before


@pytest.mark.parametrize("command", ["init", "scan"])
def test_a_database_newer_than_the_code_is_refused(pack, command):
    pack.do(lambda tx: tx.execute(text("update notifier_version set version_num = '9999'")))
    assert "newer than this program" in pack.cli(command, code=2).err


def test_each_installation_has_a_secret_of_its_own(new_pack):
    first, second = new_pack("sqlite:///notifier.db"), new_pack("sqlite:///notifier.db")
    assert first.key("ann@example.org") != second.key("ann@example.org")
    assert first.key("ann@example.org") == Site(first.site.settings).keys.address_key("ANN@example.org")


@pytest.fixture(params=["sqlite", "postgresql"])
def shared(request, empty):
    """An installation that is pointed at another application's database."""
    url = "sqlite:///shared.db"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgresql").new_database()
    empty.configure(database={"url": url})
    empty.execute = lambda statement: empty.do(lambda tx: tx.execute(text(statement)))
    empty.execute("create table alembic_version (version_num varchar(32))")
    return empty


@pytest.mark.parametrize("theirs", ["ae1027a6acf", "0001"])
@pytest.mark.slow
def test_another_applications_migrations_are_neither_read_nor_touched(shared, theirs):
    shared.execute(f"insert into alembic_version values ('{theirs}')")
    assert "Created the database" in shared.cli("init").out
    assert len(shared.fill().announce()) == 1
    assert shared.get(lambda tx: tx.scalars(text("select * from alembic_version")).all()) == [theirs]


@pytest.mark.slow
def test_a_table_name_that_another_application_has_is_named(shared):
    shared.execute("create table events (id integer)")
    assert "has the tables events" in shared.cli("init", code=2).err
