"""What the recorders of all released formats share.

A recorder runs on the release's own code, and needs PostgreSQL. From the root of this checkout:

    git worktree add ../released COMMIT
    cp -r tests/upgrade ../released/tests/
    (cd ../released && make .venv/installed-dev && .venv/bin/python -m tests.upgrade.format_N.record)
    cp -r ../released/tests/upgrade/format_N tests/upgrade/
"""

import json
import os
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from notifier.ops.demo.local_smtp import LocalSmtp
from tests.support.pack import Pack
from tests.support.relay import Relay
from tests.support.servers import PostgreSQL
from tests.upgrade.observing import cli


@contextmanager
def installation():
    """An installation with no database yet, and a relay of its own."""
    os.environ["LOGNAME"] = "operator"  # whom the audit trail names
    relay = Relay()
    with tempfile.TemporaryDirectory() as folder, LocalSmtp(relay) as smtp:
        pack = Pack(Path(folder), "sqlite:///notifier.db", relay, smtp.port)
        pack.cli("init")
        yield pack


def dump(pack, folder):
    """Writes the installation's data as SQL, once for each database."""
    with closing(sqlite3.connect(pack.folder / "notifier.db")) as database:
        (folder / "sqlite.sql").write_text("\n".join(database.iterdump()) + "\n", "utf-8")
    with PostgreSQL() as server:
        url = server.new_database()
        cli(pack, "database", "copy", url)
        command = [server.initdb.with_name("pg_dump"), "--inserts", "--no-owner", "--no-privileges", url]
        lines = subprocess.check_output(command, text=True).splitlines()
    statements = [line for line in lines if line and not line.startswith(("--", "\\"))]
    (folder / "postgresql.sql").write_text("\n".join(statements) + "\n", "utf-8")


def write(path, value):
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")
