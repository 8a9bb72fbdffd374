"""Where a ledger can live. Each file reads one kind, and the rest of the code knows only `Source`."""

import threading
from concurrent.futures import Future, wait
from typing import Protocol

from notifier.config import Settings
from notifier.ledger.reading import LedgerError, Reading
from notifier.ledger.sources.builtin import BuiltinSource
from notifier.ledger.sources.sql import SqlSource
from notifier.site import Site

# Seconds in which a source may name the cause itself.
_GRACE = 2


class Source(Protocol):
    """A place that a scan reads cards from."""

    # Whether imports, the desk and the API may change its cards. Any other source is only ever read.
    editable: bool
    # What to tell someone whose ledger has no public card.
    advice_when_empty: str

    def read(self, site: Site) -> Reading:
        """Reads every card, as of one moment, and stores nothing. Raises a NotifierError if it cannot."""


def of(settings: Settings) -> Source:
    """The source that the [ledger] section describes."""
    return SqlSource() if settings.ledger.url else BuiltinSource()


def read(site: Site) -> Reading:
    """Reads the configured ledger. An outside one gets `ledger.timeout`, whatever its driver does."""
    source, answer = of(site.settings), Future[Reading]()
    if source.editable:
        return source.read(site)

    def work() -> None:
        try:
            answer.set_result(source.read(site))
        except Exception as error:
            answer.set_exception(error)

    # A daemon, so that one which is stuck does not keep the process from ending.
    threading.Thread(target=work, name="ledger", daemon=True).start()
    if not wait([answer], site.settings.ledger.timeout.total_seconds() + _GRACE).done:
        raise LedgerError(
            "The ledger took too long to answer.", "Check the way to it, or raise ledger.timeout."
        )
    return answer.result()
