"""The front door: all that a program, the command line or the web can do to a newsletter.

Every method opens its own transactions, and takes and returns plain values. Groups and the heavier parts are
imported when they are first used, which keeps cron's commands quick.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self
from weakref import WeakValueDictionary

from notifier import config
from notifier.config import Settings
from notifier.core.errors import ConfigError
from notifier.newsletter.initialising import Initialised, initialise
from notifier.newsletter.own_errors import own_errors, with_own_errors
from notifier.site import Site

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from notifier.cards.scan.scan_results import Scan, Settled
    from notifier.newsletter.groups.card_group import CardGroup
    from notifier.newsletter.groups.delivery_group import DeliveryGroup
    from notifier.newsletter.groups.digest_group import DigestGroup
    from notifier.newsletter.groups.draft_group import DraftGroup
    from notifier.newsletter.groups.editor_group import EditorGroup
    from notifier.newsletter.groups.session_group import SessionGroup
    from notifier.newsletter.groups.subscriber_group import SubscriberGroup
    from notifier.newsletter.groups.text_group import TextGroup
    from notifier.newsletter.groups.token_group import TokenGroup
    from notifier.newsletter.groups.visitor_group import VisitorGroup
    from notifier.newsletter.scheduler.send_once import SendReport
    from notifier.newsletter.status import Overview

PROGRAM = "Python program"

# The installations that `open` has opened in this process, by their ids.
_opened: WeakValueDictionary[int, Site] = WeakValueDictionary()


@with_own_errors
class Newsletter:
    """One newsletter, and whom its audit trail names for what is done through this object.

    It is safe to share between threads. Its methods block, so async code calls them in a thread. They raise
    NotifierError, or one of its subclasses.
    """

    def __init__(self, site: Site, actor: str = PROGRAM) -> None:
        self.site = site
        self.actor = str(actor)

    @classmethod
    def open(cls, source: str | Path | Settings | None = None, *, actor: str = PROGRAM) -> Self:
        """Opens the newsletter of a configuration file, or of settings.

        Without a source it reads $NOTIFIER_CONFIG, or else ./config.toml. Raises ConfigError if the settings
        are wrong, or if the database has not been made or upgraded by `init`.
        """
        with own_errors():
            site = Site.open(_settings_of(source))
        _require_own_database(site)
        _opened[id(site)] = site
        return cls(site, actor)

    @staticmethod
    def init(source: str | Path | Settings | None = None) -> Initialised:
        """Creates the database, or upgrades it, as `notifier init` does. It is safe to repeat."""
        with own_errors():
            return initialise(_settings_of(source))

    def close(self) -> None:
        """Closes the database's connections."""
        _opened.pop(id(self.site), None)
        self.site.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def acting_as(self, actor: str) -> "Newsletter":
        """Returns the same newsletter, with another name for the audit trail."""
        return Newsletter(self.site, actor)

    @property
    def settings(self) -> Settings:
        return self.site.settings

    def scan(self, *, accept: bool = False, audited: bool = False) -> "Scan":
        """Reads the ledger once, and returns what has changed since the last scan.

        With `accept`, whatever is in doubt is taken as meant. Only such a scan, or an `audited` one, enters
        the audit trail. If the ledger cannot be read, nothing changes and the editors are told.
        """
        from notifier.cards.scan import scanning

        if accept or audited:
            return scanning.scan_on_request(self.site, self.actor, accept=accept)
        return scanning.scan(self.site, self.actor)

    def baseline(self) -> "Settled":
        """Accepts the ledger as it is and tells nobody. Returns what that took out of the draft."""
        from notifier.cards.scan import scanning

        return scanning.baseline(self.site, self.actor)

    def send(
        self, *, stop: threading.Event | None = None, progress: Callable[..., None] = lambda *_: None
    ) -> "SendReport":
        """Does all due work but scanning, sends what can go now, and returns a report.

        Whatever made mail wait is in the report's `errors`, and is not raised. It ends early once `stop` is
        set. `progress` is given a step's name, how many more it has done, and its total if that is known.
        """
        from notifier.newsletter.scheduler.send_once import send_due

        return send_due(self.site, stop, progress)

    def status(self) -> "Overview":
        """Returns what is waiting, and what needs attention."""
        from notifier.newsletter.status import status

        with self.site.read() as tx:
            return status(tx)

    def app(self) -> "ASGIApp":
        """Returns the pages, the desk, the API and the hooks as an ASGI application."""
        from notifier.web import create_app

        return create_app(self.site)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Runs the scheduler and the sender in threads, until the block ends.

        Raises ConfigError at the start if a template or the relay's settings could not work.
        """
        from notifier.newsletter.scheduler.background import Background

        with own_errors():
            background = Background(self.site, supervised=False)
        with background:
            yield

    @property
    def cards(self) -> "CardGroup":
        from notifier.newsletter.groups.card_group import CardGroup

        return CardGroup(self.site, self.actor)

    @property
    def drafts(self) -> "DraftGroup":
        from notifier.newsletter.groups.draft_group import DraftGroup

        return DraftGroup(self.site, self.actor)

    @property
    def digests(self) -> "DigestGroup":
        from notifier.newsletter.groups.digest_group import DigestGroup

        return DigestGroup(self.site, self.actor)

    @property
    def texts(self) -> "TextGroup":
        from notifier.newsletter.groups.text_group import TextGroup

        return TextGroup(self.site, self.actor)

    @property
    def subscribers(self) -> "SubscriberGroup":
        from notifier.newsletter.groups.subscriber_group import SubscriberGroup

        return SubscriberGroup(self.site, self.actor)

    @property
    def delivery(self) -> "DeliveryGroup":
        from notifier.newsletter.groups.delivery_group import DeliveryGroup

        return DeliveryGroup(self.site, self.actor)

    @property
    def editors(self) -> "EditorGroup":
        from notifier.newsletter.groups.editor_group import EditorGroup

        return EditorGroup(self.site, self.actor)

    @property
    def tokens(self) -> "TokenGroup":
        from notifier.newsletter.groups.token_group import TokenGroup

        return TokenGroup(self.site, self.actor)

    # The last two serve our own pages, and may change in any release.

    @property
    def visitors(self) -> "VisitorGroup":
        from notifier.newsletter.groups.visitor_group import VisitorGroup

        return VisitorGroup(self.site)

    @property
    def sessions(self) -> "SessionGroup":
        from notifier.newsletter.groups.session_group import SessionGroup

        return SessionGroup(self.site)


def _settings_of(source: str | Path | Settings | None) -> Settings:
    if isinstance(source, Settings):
        return source
    if source is None:
        return config.load()
    return config.load(Path(source))


def _require_own_database(site: Site) -> None:
    """Raises ConfigError if another newsletter has this database, since its readers would get our mail."""
    for other in list(_opened.values()):
        if other.spool == site.spool and other.links.base != site.links.base:
            site.close()
            raise ConfigError(
                f"The newsletters at {other.links.base} and {site.links.base} name the same database.",
                "Give each a database.url with a name of its own.",
            )
