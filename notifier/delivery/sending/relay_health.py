"""Tracks what keeps a sender's mail from going: a failing relay, or a broken template."""

from notifier.core.states import ProblemKind
from notifier.site import Site
from notifier.store import problems
from notifier.store.write_access import writing


class RelayHealth:
    """Keeps the latest state in memory, and stores it as problems only when it changes."""

    def __init__(self, site: Site) -> None:
        self._site = site
        # (kind, about) -> its message, or None for "all is well".
        self._latest: dict[tuple[ProblemKind, str], str | None] = {}
        self._stored: dict[tuple[ProblemKind, str], str | None] = {}

    @property
    def messages(self) -> list[str]:
        """What each problem says that has not ended."""
        return [message for message in self._latest.values() if message]

    def note(self, kind: ProblemKind, message: str | None, about: str = "") -> None:
        """Notes a problem's message, or with None that it is over. It does not touch the database."""
        self._latest[kind, about] = message

    def store(self) -> None:
        """Reports and clears the problems that changed since the last call."""
        if self._latest == self._stored:
            return
        with writing(self._site) as tx:
            for (kind, about), message in self._latest.items() - self._stored.items():
                problems.set_to(tx, kind, message, about)
        self._stored = dict(self._latest)
