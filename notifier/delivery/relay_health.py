"""What keeps a sender's mail from going, stored as problems whenever that changes."""

from notifier.site import Site
from notifier.store import problems
from notifier.store.problems import Cause


class Troubles:
    def __init__(self, site: Site) -> None:
        self._site = site
        # (cause, about) -> its message, or None for "all is well".
        self._latest: dict[tuple[Cause, str], str | None] = {}
        self._stored: dict[tuple[Cause, str], str | None] = {}

    @property
    def messages(self) -> list[str]:
        return [message for message in self._latest.values() if message]

    @property
    def unstored(self) -> bool:
        return self._latest != self._stored

    def note(self, cause: Cause, message: str | None, about: str = "") -> None:
        """Cheap enough for every mail, and safe while the database is away."""
        self._latest[cause, about] = message

    def store(self) -> None:
        if not self.unstored:
            return
        with self._site.write() as tx:
            for (cause, about), message in self._latest.items() - self._stored.items():
                if message:
                    problems.report(tx, cause, message, about)
                else:
                    problems.clear(tx, cause, about)
        self._stored = dict(self._latest)
