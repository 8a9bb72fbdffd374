import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from notifier.demo.smtp import LocalSmtp
from tests.support.desk import Desk
from tests.support.pack import Pack
from tests.support.relay import Relay
from tests.support.servers import MariaDB, NotInstalled, PostgreSQL

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--database", choices=["sqlite", "postgresql"], default="sqlite")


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


@pytest.fixture
def new_pack(request, tmp_path_factory):
    """Makes empty installations, each with a relay of its own."""
    with ExitStack() as stack:

        def make(url=None, **smtp_options):
            if url is None and request.config.getoption("database") == "postgresql":
                server = request.getfixturevalue("postgresql")
                url = server.new_database()
                stack.callback(server.drop, url)
            relay = Relay()
            smtp = stack.enter_context(LocalSmtp(relay, **smtp_options))
            pack = Pack(tmp_path_factory.mktemp("pack"), url or "sqlite:///notifier.db", relay, smtp.port)
            pack.smtp = smtp
            stack.callback(pack.close)
            return pack

        yield make


@pytest.fixture
def empty(new_pack):
    return new_pack()


@pytest.fixture
def pack(empty):
    """Cards a (Safety), b (Tools) and c (both), all Promising and baselined. Ann follows everything."""
    return empty.fill()


@pytest.fixture
def desk(pack):
    return Desk(pack)
