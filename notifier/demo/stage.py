"""Sets up a throwaway installation with cards, readers and a waiting draft, and runs it."""

import io
import secrets
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import yaml

from notifier import config, logs
from notifier.config.settings import Log
from notifier.demo import inbox
from notifier.demo.smtp import LocalSmtp
from notifier.editors import accounts, credentials
from notifier.errors import NotifierError
from notifier.ledger import builtin, changes
from notifier.service import Service, listen
from notifier.site import Site
from notifier.store import schema
from notifier.subscribers.importing import import_list
from notifier.web import create_api
from notifier.web.edge import Edge

ACTOR = "demo"
EDITOR = "editor@example.org"
_WELCOME = """Pack Notifier is running on this machine only. No mail leaves it, and nothing is kept.

  1. Sign in to the desk, where a draft is waiting:  {link}
  2. Change a status under Cards if you like, then approve the draft.
  3. Read what your readers got:                     {inbox}

To be a reader yourself, sign up with any address:   {home}
The sign-in link works once. After that, use {editor} and the password {password}

Ctrl-C stops the demo."""
_READERS = """email,cadence,topics
everything@example.org,each,
safety-only@example.org,each,Safety
weekly@example.org,weekly,
"""
_NEWS = {
    "helm-safety": {
        "status": "Solid",
        "reason": "Sample data: this status is invented and the scores are unaudited.",
    },
    "mmlu": {"contamination_risk": "High"},
    "promptbench": {"status": "Promising"},
}


class Stage:
    def __init__(self, port: int) -> None:
        self._port = port
        self.inbox = inbox.Inbox()

    def __enter__(self) -> Self:
        logs.configure(Log(level="error"))
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="notifier-demo-")))
            smtp = stack.enter_context(LocalSmtp(self.inbox))
            try:
                listener = stack.enter_context(listen("127.0.0.1", self._port))
            except NotifierError:
                listener = stack.enter_context(listen("127.0.0.1", 0))
            # Not `config.load`: no file or variable may point the demo at a real relay.
            self.site = Site(config.from_mapping(_settings(listener.getsockname()[1], smtp.port), folder))
            stack.callback(self.site.close)
            schema.upgrade(self.site.engine)
            self._fill()
            app = create_api(self.site)
            app.include_router(inbox.routes(self.inbox))
            edge = Edge(app, "", scripted=("/desk", "/inbox"))
            self.service = stack.enter_context(Service(self.site, listener=listener, app=edge))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def welcome(self) -> str:
        password, links = secrets.token_urlsafe(9), self.site.links
        with self.site.write(ACTOR) as tx:
            link = credentials.issue_link(tx, accounts.add(tx, EDITOR, password, admin=True))
        return _WELCOME.format(
            link=link, inbox=links.url("/inbox"), home=links.url(), editor=EDITOR, password=password
        )

    def make_news(self) -> str:
        """Change one more card, and say what happened."""
        self.change_card("truthfulqa", {"status": "Solid"})
        return "TruthfulQA goes from Promising to Solid, and joins the draft."

    def change_card(self, card_id: str, fields: dict[str, str]) -> None:
        with self.site.write(ACTOR) as tx:
            changes.put_card(tx, card_id, {**(builtin.get(tx, card_id) or {}), **fields})

    def _fill(self) -> None:
        cards = yaml.load(Path(__file__).with_name("cards.yaml").read_text("utf-8"), yaml.BaseLoader)
        with self.site.write(ACTOR) as tx:
            changes.import_cards(tx, {card["id"]: card for card in cards})
        for card_id, fields in _NEWS.items():
            self.change_card(card_id, fields)
        import_list(self.site, ACTOR, io.BytesIO(_READERS.encode()), "readers.csv", "consented")


def _settings(web_port: int, smtp_port: int) -> dict[str, Any]:
    return {
        "newsletter": {
            "name": "The Pack",
            "base_url": f"http://127.0.0.1:{web_port}",
            "from": "The Pack <pack@example.org>",
            "postal_address": (
                "1 Example Street, Exampleton (a demo: statuses are invented, scores unaudited)"
            ),
        },
        "ledger": {"watch": ["status", "lifecycle", "contamination_risk"], "scan_every": "5s"},
        "smtp": {"host": "127.0.0.1", "port": smtp_port, "security": "none"},
    }
