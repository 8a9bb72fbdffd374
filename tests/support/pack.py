"""One installation under test, with a ledger, a relay and a clock that tests control."""

import csv
import io
import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from datetime import UTC, datetime, timedelta
from functools import cached_property
from types import SimpleNamespace

from sqlalchemy import select
from starlette.testclient import TestClient

from notifier import cli, config
from notifier.digests import approval, lifecycle
from notifier.domain.edits import Edit
from notifier.drafts import draft, editing
from notifier.ledger import scan
from notifier.service.jobs import Jobs
from notifier.service.sending import send_due
from notifier.service.server import Service, listen
from notifier.site import Site
from notifier.store import problems, schema
from notifier.store.models import Base, Delivery
from notifier.subscribers import directory, exporting
from notifier.subscribers.importing import import_list
from notifier.web import create_app

ANN, BOB, CAT = "ann@example.org", "bob@example.org", "cat@example.org"
EDITOR = "editor@example.org"
COLUMNS = ("id", "title", "status", "risk", "summary", "url", "topic", "reason", "draft")


class Clock:
    def __init__(self):
        self.now = datetime(2026, 6, 1, 9, tzinfo=UTC)  # a Monday

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, default=str)


class Pack:
    def __init__(self, folder, database_url, relay, relay_port):
        self.folder, self.relay, self.clock, self.site = folder, relay, Clock(), None
        self.config_file = folder / "config.toml"
        self.sql(f"create table if not exists cards ({', '.join(COLUMNS)})")
        self.settings = {
            "newsletter": {
                "name": "The Pack",
                "base_url": "https://example.org",
                "from": "The Pack <pack@example.org>",
                "postal_address": "1 Example Street, Exampleton",
            },
            "database": {"url": database_url},
            "ledger": {"url": "sqlite:///ledger.db", "query": "select * from cards"},
            "smtp": {"host": "127.0.0.1", "port": relay_port, "security": "none"},
        }
        self.configure()
        schema.upgrade(self.site.engine)

    def configure(self, **sections):
        """Change settings (None removes one) and start afresh, as a restart would."""
        for name, changes in sections.items():
            merged = {**self.settings.get(name, {}), **changes}
            self.settings[name] = {key: value for key, value in merged.items() if value is not None}
        lines = [
            line
            for name, section in self.settings.items()
            for line in (f"[{name}]", *(f"{key} = {toml(value)}" for key, value in section.items()))
        ]
        self.config_file.write_text("\n".join(lines), "utf-8")
        self.close()
        self.site = Site(config.load(self.config_file), self.clock)

    def fill(self):
        self.put("a", "Promising", topic="Safety")
        self.put("b", "Promising", topic="Tools")
        self.put("c", "Promising", topic="Safety, Tools")
        self.scan()
        self.subscribe(ANN)
        return self

    def use_builtin_ledger(self, **settings):
        self.configure(ledger={"url": None, "query": None, **settings})

    def close(self):
        vars(self).pop("web", None)
        if self.site:
            self.site.close()

    # The ledger

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.folder / "ledger.db")) as ledger, ledger:
            ledger.execute("pragma synchronous = off")
            return ledger.execute(statement, values).fetchall()

    def put(self, card_id, status=None, **columns):
        columns = {"status": status, **columns} if status is not None else columns
        if not self.sql("select 1 from cards where id = ?", card_id):
            self.sql("insert into cards (id, title) values (?, ?)", card_id, f"Card {card_id}")
        self.sql(
            f"update cards set {', '.join(f'{name} = ?' for name in columns)} where id = ?",
            *columns.values(),
            card_id,
        )

    def scan(self):
        return scan.scan(self.site)

    def change(self, card_id, status=None, **columns):
        self.put(card_id, status, **columns)
        return self.scan()

    # Editors

    def do(self, action, *arguments, **options):
        with self.site.write(EDITOR) as tx:
            return action(tx, *arguments, **options)

    def get(self, look, *arguments):
        with self.site.read() as tx:
            return look(tx, *arguments)

    def draft(self):
        return self.get(draft.load)

    def news(self):
        """The draft as {card id: "old>new"}, or "new" for a card that was created."""
        return {
            item.news.card_id: " ".join(">".join(change.path) for change in item.news.changes)
            for item in self.draft().items
        }

    def write(self, notes=None, **texts):
        texts |= {f"note:{card_id}": note for card_id, note in (notes or {}).items()}
        self.do(editing.edit, {name: Edit(text) for name, text in texts.items()})

    def approve(self, at=None):
        return self.do(approval.approve, self.draft().fingerprint, at).id

    def digest(self, digest_id):
        return self.get(lifecycle.require, digest_id)

    def problems(self):
        found = self.get(problems.standing)
        return {f"{one.kind}:{one.about}".rstrip(":"): one.message for one in found}

    # Mail

    def run_jobs(self):
        return Jobs(self.site).run_due()

    def send(self):
        """All that `notifier send` does. Returns the mail that arrived meanwhile."""
        before = len(self.relay.mails)
        send_due(self.site)
        return self.relay.mails[before:]

    def queue(self, card_id="a", status="Solid", **columns):
        """Change a card and release it, leaving its mail in the outbox. Returns the digest's id."""
        self.change(card_id, status, **columns)
        digest_id = self.approve()
        self.run_jobs()
        return digest_id

    def announce(self, card_id="a", status="Solid", **columns):
        self.queue(card_id, status, **columns)
        return self.send()

    def deliveries(self):
        return self.get(lambda tx: tx.scalars(select(Delivery).order_by(Delivery.id)).all())

    def states(self):
        return {delivery.recipient: delivery.state for delivery in self.deliveries()}

    # Readers

    @cached_property
    def web(self):
        origin = "/".join(self.site.links.base.split("/")[:3])
        return TestClient(create_app(self.site), base_url=origin, follow_redirects=False)

    def import_list(self, content, mode="consented", name="list.csv", **options):
        data = content.encode() if isinstance(content, str) else content
        return import_list(self.site, EDITOR, io.BytesIO(data), name, mode, **options)

    def subscribe(self, *emails, cadence="each", topics="", cards=""):
        rows = "".join(f"{email},{cadence},{topics},{cards}\n" for email in emails)
        self.import_list(f"email,cadence,topics,cards\n{rows}")

    def crowd(self, size):
        emails = [f"reader{number:04}@example.org" for number in range(size)]
        self.subscribe(*emails)
        return emails

    def sign_up(self, email, **fields):
        """Returns the link in the confirmation mail."""
        assert (
            self.web.post(self.site.links.url("/subscribe"), data={"email": email, **fields}).status_code
            == 200
        )
        return self.send()[0].link("confirm")

    def key(self, email):
        return self.get(directory.key_of, email)

    def link(self, purpose, email):
        return self.site.links.url(f"/{purpose}/{self.site.keys.reader_token(purpose, self.key(email))}")

    def subscriber(self, email):
        return self.get(directory.find, self.key(email))

    def export(self):
        return self.get(lambda tx: "".join(exporting.export(tx)))

    def statuses(self):
        return {row["email"]: row["status"] for row in csv.DictReader(io.StringIO(self.export()))}

    def dump(self):
        """Every row of every table."""
        with self.site.read() as tx:
            return {
                table.name: sorted(map(repr, tx.execute(select(table))))
                for table in Base.metadata.sorted_tables
            }

    # The command line, which runs on the real clock

    def cli(self, *arguments, stdin="", code=0):
        return run_cli("--config", self.config_file, *arguments, stdin=stdin, code=code)

    def spawn(self, *arguments, **options):
        command = [sys.executable, "-m", "notifier", "--config", self.config_file, *arguments]
        return subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
        )


def run_cli(*arguments, stdin="", code=0):
    out, err, real_stdin = io.StringIO(), io.StringIO(), sys.stdin
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}
    sys.stdin, exit_code = io.StringIO(stdin), None
    try:
        with redirect_stdout(out), redirect_stderr(err):
            cli.main([str(argument) for argument in arguments])
    except SystemExit as end:
        exit_code = end.code
    finally:
        sys.stdin = real_stdin
        for number, handler in handlers.items():
            signal.signal(number, handler)
    assert exit_code == code, out.getvalue() + err.getvalue()
    assert "Unexpected" not in err.getvalue()
    return SimpleNamespace(out=out.getvalue(), err=err.getvalue(), json=lambda: json.loads(out.getvalue()))


@contextmanager
def serving(pack):
    """The pages on a real socket, which becomes the base URL."""
    with listen("127.0.0.1", 0) as listener:
        pack.configure(newsletter={"base_url": f"http://127.0.0.1:{listener.getsockname()[1]}"})
        with Service(pack.site, ["web"], listener):
            yield pack.site.links.base
