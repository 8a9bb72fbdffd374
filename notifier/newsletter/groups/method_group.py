"""What the newsletter's groups of methods share."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from notifier.site import Site
from notifier.store.transaction import SYSTEM, Tx
from notifier.store.write_access import writing


class MethodGroup:
    """Some of a newsletter's methods, with the actor in whose name they write."""

    def __init__(self, site: Site, actor: str = SYSTEM) -> None:
        self._site = site
        self._actor = actor

    def _reading(self) -> AbstractContextManager[Tx]:
        return self._site.read()

    def _writing(self) -> AbstractContextManager[Tx]:
        return writing(self._site, self._actor)


def names(given: Iterable[str]) -> list[str]:
    """Returns ids or topics as a list. A lone text is one of them, and not a row of letters."""
    if isinstance(given, str):
        return [given]
    return [str(one) for one in given]
