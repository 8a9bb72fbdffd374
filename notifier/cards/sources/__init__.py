"""Where a ledger can live. Each file reads one kind, and the rest of the code knows only `Source`."""

from typing import Protocol

from notifier.cards.sources.builtin_source import BuiltinSource
from notifier.cards.sources.ledger_reading import Reading
from notifier.cards.sources.sql_source import SqlSource
from notifier.config import Settings
from notifier.site import Site
from notifier.store.state_keys import LastScan


class Source(Protocol):
    """A place that a scan reads cards from."""

    # Whether imports, the desk and the API may change its cards. Any other source is only ever read.
    editable: bool
    # What to tell someone whose ledger has no public card.
    advice_when_empty: str

    def read(self, site: Site, before: LastScan | None = None, *, accept: bool = False) -> Reading:
        """Reads every card, as of one moment. Raises a NotifierError if it cannot.

        It stores nothing but a server's wish that we wait.

        After the scan `before`, a source may answer that nothing has changed, or raise NeedsAcceptance unless
        someone has chosen to `accept` it as it is. An outside one gets `ledger.timeout` to answer.
        """


def of(settings: Settings) -> Source:
    """Returns the source that the [ledger] section describes."""
    if settings.ledger.files or settings.ledger.git:
        from notifier.cards.sources.file_source import FileSource  # its parsers take time to load

        return FileSource()
    if settings.ledger.url:
        return SqlSource()
    return BuiltinSource()
