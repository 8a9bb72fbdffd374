"""Sets up a throwaway installation with cards, readers and a waiting draft, and runs it."""

import io
import secrets
import socket
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from notifier import config
from notifier.config.settings import Log
from notifier.core.errors import NotifierError
from notifier.core.states import Role
from notifier.digests.review import test_sends
from notifier.editors import accounts, credentials, passwords
from notifier.newsletter import Newsletter
from notifier.ops import logs
from notifier.ops.demo import inbox, sample_drafts
from notifier.ops.demo.local_smtp import LocalSmtp
from notifier.ops.demo.own_cards import OwnCards
from notifier.ops.demo.sample_cards import ACTOR, SampleCards
from notifier.ops.service import Service, listen
from notifier.site import Site
from notifier.store import schema
from notifier.store.write_access import writing
from notifier.web import create_api
from notifier.web.middleware import Middleware

EDITOR = "editor@example.org"
_WELCOME = """Pack Notifier is running on this machine only. No mail leaves it, and nothing is kept.

  1. Sign in to the desk, where a draft is waiting:  {link}
  2. Write in it, or change a status under Cards. Then approve it.
  3. Read what your readers got:                     {inbox}

To be a reader yourself, sign up with any address:   {home}
The sign-in link works once. After that, use {editor} and the password {password}

Ctrl-C stops the demo."""
_READERS = """email,cadence,topics
everything@example.org,each,
safety-only@example.org,each,Safety
weekly@example.org,weekly,
"""


class Environment:
    """The running demo.

    Entering starts its SMTP server and service on loopback; leaving deletes everything.
    """

    def __init__(self, port: int, cards: SampleCards | OwnCards | None = None) -> None:
        self._port = port
        self._cards = cards or SampleCards()
        self.inbox = inbox.Inbox()

    def __enter__(self) -> Self:
        logs.configure(Log(level="error"))
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="notifier-demo-")))
            smtp = stack.enter_context(LocalSmtp(self.inbox))
            listener = stack.enter_context(_listen_on_loopback(self._port))
            web_port = listener.getsockname()[1]
            settings = _settings(self._cards, folder, web_port=web_port, smtp_port=smtp.port)
            # Not `config.load`: no file or variable may point the demo at a real relay.
            self.site = Site(config.from_mapping(settings, folder))
            stack.callback(self.site.close)
            schema.upgrade(self.site.engine)
            self.news = Newsletter(self.site, ACTOR)
            self._fill()
            app = create_api(self.site)
            app.include_router(inbox.routes(self.inbox))
            middleware = Middleware(app, "", scripted=("/desk", "/inbox"))
            self.service = stack.enter_context(Service(self.site, listener=listener, app=middleware))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def welcome(self) -> str:
        """Makes the demo's editor, and returns the text that tells how to sign in."""
        password = secrets.token_urlsafe(9)
        with writing(self.site, ACTOR) as tx:
            editor = accounts.add(tx, EDITOR, passwords.hash_of(password), Role.ADMIN)
            link = credentials.issue_link(tx, editor)
        links = self.site.links
        return _WELCOME.format(
            link=link, inbox=links.url("/inbox"), home=links.url(), editor=EDITOR, password=password
        )

    def make_news(self) -> str:
        """Makes sure that the draft has news, and returns a sentence about it."""
        return self._cards.make_news(self.site)

    def _fill(self) -> None:
        self._cards.fill(self.site)
        self.news.subscribers.import_stream(io.BytesIO(_READERS.encode()), "readers.csv", "consented")
        if isinstance(self._cards, OwnCards):
            with writing(self.site, ACTOR) as tx:
                test_sends.send(tx, EDITOR, test_sends.choose(tx))
        else:
            sample_drafts.compose(self.news)


def _listen_on_loopback(port: int) -> socket.socket:
    """Returns a socket that listens on this port, or on a free one if this is taken."""
    try:
        return listen("127.0.0.1", port)
    except NotifierError:
        return listen("127.0.0.1", 0)


def _settings(
    cards: SampleCards | OwnCards, folder: Path, *, web_port: int, smtp_port: int
) -> dict[str, Any]:
    return {
        "newsletter": {
            "name": "The Pack",
            "base_url": f"http://127.0.0.1:{web_port}",
            "from": "The Pack <pack@example.org>",
            "postal_address": f"1 Example Street, Exampleton ({cards.disclaimer})",
        },
        "ledger": {"scan_every": "5s", **cards.ledger(folder)},
        "smtp": {"host": "127.0.0.1", "port": smtp_port, "security": "none"},
    }
