"""One installation under test, with a ledger, a relay and a clock that tests control."""

import csv
import io
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cached_property

from sqlalchemy import select
from starlette.testclient import TestClient

from notifier import Newsletter, config
from notifier.digests import lifecycle
from notifier.digests.drafts import draft
from notifier.newsletter.scheduler.jobs import Jobs
from notifier.ops.service import Service, listen
from notifier.site import Site
from notifier.store import problems
from notifier.store.models import Base, Delivery
from notifier.store.state_keys import RUNNING
from notifier.store.write_access import writing
from notifier.subscribers import directory, list_export
from notifier.subscribers.lists.list_options import ListOptions, parse_matches
from tests.support.installation import Installation
from tests.support.shortcuts import web_app

ANN, BOB, CAT = "ann@example.org", "bob@example.org", "cat@example.org"
EDITOR = "editor@example.org"


class Clock:
    def __init__(self):
        self.now = datetime(2026, 6, 1, 9, tzinfo=UTC)  # a Monday

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)

    def sleep(self, seconds):
        self.advance(seconds=seconds)

    def tick(self):
        """The least step, which puts what follows after what came before."""
        self.advance(microseconds=1)


class Pack(Installation):
    """Runs the product in this process, through `newsletter`. `database` must have its schema already.

    `do` and `get` reach below that, for tests of one inner part.
    """

    def __init__(self, folder, database, relay, relay_port):
        self.relay, self.clock, self.site = relay, Clock(), None
        relay.on_refusal = self.clock.tick
        super().__init__(folder, relay_port, database)

    def configure(self, **sections):
        """Changes settings and starts afresh, as a restart would."""
        super().configure(**sections)
        self.close()
        self.site = Site(config.load(self.config_file), self.clock, self.clock.sleep)
        self.newsletter = Newsletter(self.site, EDITOR)

    def fill(self):
        self.put("a", "Promising", topic="Safety")
        self.put("b", "Promising", topic="Tools")
        self.put("c", "Promising", topic="Safety, Tools")
        self.scan()
        self.subscribe(ANN)
        return self

    def use_builtin_ledger(self, **settings):
        self.configure(ledger={"url": None, "query": None, **settings})

    def watch(self, **settings):
        """Points it at a ledger in files."""
        self.configure(ledger={"url": None, "query": None, **settings})

    def use_auto_mode(self, **digest):
        """Auto mode without a wait, to which the status Solid is familiar."""
        self.configure(
            digest={"review": "auto", "settle": "0s", **digest},
            ledger={"values": {"status": {"solid": "Solid"}}},
        )

    def close(self):
        vars(self).pop("web", None)
        if self.site:
            self.site.close()

    # The ledger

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
        return self.newsletter.acting_as("system").scan()

    def change(self, card_id, status=None, **columns):
        self.put(card_id, status, **columns)
        return self.scan()

    # Editors

    def do(self, action, *arguments, **options):
        with writing(self.site, EDITOR) as tx:
            return action(tx, *arguments, **options)

    def get(self, look, *arguments):
        with self.site.read() as tx:
            return look(tx, *arguments)

    def draft(self, draft_id=None):
        return self.get(draft.load, draft_id)

    def news(self, draft_id=None):
        """The draft as {card id: "old>new"}, or "new" for a card that was created."""
        return {
            item.news.card_id: " ".join(">".join(change.path) for change in item.news.changes)
            for item in self.draft(draft_id).items
        }

    def write(self, subject=None, intro=None, notes=None, **more):
        self.newsletter.drafts.edit(subject=subject, intro=intro, notes=notes, **more)

    def approve(self, at=None, draft=None):
        return self.newsletter.digests.approve(self.draft(draft).fingerprint, at=at, draft=draft)

    def publish(self, draft=None):
        """Approves a draft and sends it. Returns the mail that arrived, by its recipient."""
        self.approve(draft=draft)
        return {mail.recipient: mail for mail in self.send()}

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
        self.newsletter.send()
        return self.relay.mails[before:]

    def send_until_given_up(self):
        """Sends at the time of each retry, until no refused mail waits."""
        for _ in range(200):
            self.send()
            due = [one.due_at for one in self.deliveries() if one.state == "waiting" and one.refused_at]
            if not due:
                return
            self.clock.now = max(self.clock.now, min(due))
        raise AssertionError("Refused mail still waits after 200 tries.")

    def confirm_refusals(self, reader):
        """Has the relay take a later mail, to this reader, so that its clear refusals are believed."""
        self.web.post("/manage", data={"email": reader})
        self.send()
        self.clock.advance(minutes=1)
        self.send()

    def queue(self, card_id="a", status="Solid", **columns):
        """Change a card and release it, leaving its mail in the outbox. Returns the digest's id."""
        self.change(card_id, status, **columns)
        digest_id = self.approve()
        self.run_jobs()
        return digest_id

    def announce(self, card_id="a", status="Solid", **columns):
        self.change(card_id, status, **columns)
        self.approve()
        return self.send()

    def deliveries(self):
        return self.get(lambda tx: tx.scalars(select(Delivery).order_by(Delivery.id)).all())

    def states(self):
        return {delivery.recipient: delivery.state for delivery in self.deliveries()}

    # Readers

    @cached_property
    def web(self):
        origin = "/".join(self.site.links.base.split("/")[:3])
        return TestClient(web_app(self.site), base_url=origin, follow_redirects=False)

    def import_list(self, content, mode="consented", name="list.csv", only=(), excepted=(), **options):
        data = content.encode() if isinstance(content, str) else content
        options = ListOptions(only=parse_matches(only, ""), excepted=parse_matches(excepted, ""), **options)
        return self.newsletter.subscribers.import_stream(io.BytesIO(data), name, mode, options)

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
        salt = purpose == "manage" and (subscriber := self.subscriber(email)) and subscriber.link_salt
        return self.site.links.url(
            f"/{purpose}/{self.site.keys.reader_token(purpose, self.key(email), salt or None)}"
        )

    def subscriber(self, email):
        return self.get(directory.find, self.key(email))

    def export(self):
        return self.get(lambda tx: "".join(list_export.export(tx)))

    def statuses(self):
        return {row["email"]: row["status"] for row in csv.DictReader(io.StringIO(self.export()))}

    def readers(self):
        return sorted(email for email, status in self.statuses().items() if status == "active")

    def dump(self):
        """Every row of every table, but for the heartbeat of what is running."""
        with self.site.read() as tx:
            return {
                table.name: sorted(repr(row) for row in tx.execute(select(table)) if row[0] != RUNNING.name)
                for table in Base.metadata.sorted_tables
            }


@contextmanager
def serving(pack):
    """The pages on a real socket, which becomes the base URL."""
    with listen("127.0.0.1", 0) as listener:
        pack.configure(newsletter={"base_url": f"http://127.0.0.1:{listener.getsockname()[1]}"})
        with Service(pack.site, ["web"], listener):
            yield pack.site.links.base
