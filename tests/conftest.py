import gc
import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from notifier.ops.demo.local_smtp import LocalSmtp
from notifier.store import schema
from tests.support import shortcuts
from tests.support.databases import Databases, done_once
from tests.support.desk import Desk
from tests.support.pack import Pack
from tests.support.relay import Relay
from tests.support.samples import IS_THOROUGH, sample, usual_cases
from tests.support.servers import MariaDB, NotInstalled, PostgreSQL

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
    max_examples=sample(usual=25, thorough=100),
)
settings.load_profile("seeded")
# Nearly all that tests make is freed at once, so looking for cycles is mostly wasted.
gc.set_threshold(20_000, 50, 100)


def pytest_addoption(parser):
    parser.addoption("--database", choices=["sqlite", "postgresql"], default="sqlite")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a server."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_modifyitems(config, items):
    """Takes a sample of the whole suite, unless the run is thorough. Files that are named run whole."""
    if IS_THOROUGH or config.args_source is pytest.Config.ArgsSource.ARGS:
        return
    taken = usual_cases(items)
    config.hook.pytest_deselected(items=list(set(items).difference(taken)))
    items[:] = taken


def pytest_sessionfinish():
    """Spares the collector a last search through all that is about to end with the process."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    """A test that needs a missing program skips, except in CI, where nothing may."""
    report = yield
    if call.excinfo and call.excinfo.errisinstance(NotInstalled):
        report.outcome, report.longrepr = "skipped", (report.location[0], 0, str(call.excinfo.value))
    if report.skipped and os.environ.get("NOTIFIER_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in os.environ:
        if name == "NOTIFIER_CONFIG" or (name.startswith("NOTIFIER_") and "__" in name):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("NOTIFIER_CORPUS"):
        pytest.skip("NOTIFIER_CORPUS does not name the folder of public data")
    return Path(os.environ["NOTIFIER_CORPUS"])


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with MariaDB() as server:
        yield server


@pytest.fixture(scope="session", autouse=True)
def _shortcuts():
    with pytest.MonkeyPatch.context() as monkeypatch:
        shortcuts.keep_compiled(monkeypatch)
        shortcuts.keep_private_keys(monkeypatch)
        shortcuts.keep_settings_of_the_environment(monkeypatch)
        shortcuts.with_quick_hashes(monkeypatch)
        shortcuts.without_public_authorities(monkeypatch)
        shortcuts.without_syncing(monkeypatch)
        # All that is imported by now stays, so the collector need not look at it again and again.
        gc.freeze()
        yield


@pytest.fixture(scope="session")
def databases(tmp_path_factory):
    return Databases(tmp_path_factory.mktemp("databases"))


@pytest.fixture
def new_pack(request, databases, tmp_path_factory):
    """Makes empty installations, each with a relay of its own.

    Their database is of this run's kind, unless `on_sqlite`. With `url`, the migrations run there.
    """
    made = []
    with ExitStack() as stack:

        def copied_database(folder, on_sqlite):
            if on_sqlite or request.config.getoption("database") == "sqlite":
                return databases.on_sqlite(folder)
            server = request.getfixturevalue("postgresql")
            url = databases.on_postgresql(server)
            stack.callback(server.drop, url)
            return url

        def make(url=None, *, on_sqlite=False, **smtp_options):
            folder = tmp_path_factory.mktemp("pack")
            relay = Relay()
            smtp = stack.enter_context(LocalSmtp(relay, **smtp_options))
            pack = Pack(folder, url or copied_database(folder, on_sqlite), relay, smtp.port)
            if url:
                schema.upgrade(pack.site.engine)
            elif made:  # the copies have one secret
                shortcuts.renew_secret(pack.site)
            made.append(pack)
            pack.smtp = smtp
            stack.callback(pack.close)
            return pack

        yield make


@pytest.fixture
def empty(new_pack):
    return new_pack()


_filled = done_once(Pack.fill)


@pytest.fixture
def pack(empty):
    """Cards a (Safety), b (Tools) and c (both), all Promising and baselined. Ann follows everything."""
    return _filled(empty)


@pytest.fixture
def desk(pack):
    return Desk(pack)
