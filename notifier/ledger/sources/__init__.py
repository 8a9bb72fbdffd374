"""Where a ledger can live. Each file reads one kind, and the rest of the code knows only `Source`."""

from typing import Protocol

from notifier.config import Settings
from notifier.ledger.reading import Reading
from notifier.ledger.sources.builtin import BuiltinSource
from notifier.ledger.sources.sql import SqlSource
from notifier.site import Site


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
