"""`Newsletter.visitors`: what people do for themselves on our public pages, by a form or a mailed link."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from notifier.core.errors import Conflict, TooMany
from notifier.core.follows import Cadence, Follows
from notifier.core.states import SUBSCRIBED
from notifier.core.text import translatable
from notifier.newsletter.groups.method_group import MethodGroup
from notifier.newsletter.own_errors import with_own_errors
from notifier.site import Site
from notifier.store.audit import READER
from notifier.store.transaction import Tx
from notifier.store.write_access import writing
from notifier.subscribers import consent, floods, leaving, reader_choices, spool, spool_folder
from notifier.subscribers.follow_edits import FollowsEdit

# More than a page shows, since a flood may have added some meanwhile.
_MOST_OPEN_SIGNUPS = 500


@dataclass(frozen=True)
class Confirmed:
    """What someone is subscribed to, now that they have confirmed."""

    email: str
    follows: Follows
    cadence: Cadence
    paused_until: datetime | None
    manage_token: str


@with_own_errors
class VisitorGroup(MethodGroup):
    """What readers do for themselves.

    The caller has checked the link, if there is one. `key` is the keyed hash of its reader's address.
    """

    def __init__(self, site: Site) -> None:
        super().__init__(site, READER)

    def prepare(self) -> None:
        """Makes sure that readers will be able to leave while the database is away, or the disk is full."""
        _ = self._site.keys  # loads them now, while the database is there
        spool.reserve_room(self._site)

    def request_signup(self, email: str, follows: Follows, cadence: Cadence, asker: floods.Asker) -> None:
        """Queues a request to confirm. Raises InvalidInput, or TooMany."""
        with counted_request(self._site, self._actor) as tx:
            consent.request_signup(tx, email, follows, cadence, "form", asker)

    def confirm(self, token: str, *, shown: Collection[str], ticked: Collection[str]) -> Confirmed | None:
        """Applies the link's own signup, or those of the `shown` ones that were left ticked.

        Both hold `consent.mark_of` a signup. Returns None if the link no longer subscribes anyone.
        """
        with self._writing() as tx:
            answers = _answers(tx, token, shown=shown, ticked=ticked)
            subscriber = consent.confirm(tx, token, answers)
        if subscriber is None or subscriber.status not in SUBSCRIBED:
            return None
        return Confirmed(
            email=subscriber.email,
            follows=subscriber.follows,
            cadence=subscriber.cadence,
            paused_until=subscriber.paused_until,
            manage_token=self._site.keys.reader_token("manage", subscriber.key, subscriber.link_salt),
        )

    def request_link(self, key: str, asker: floods.Asker) -> None:
        """Queues the manage link, if the address may have it. Raises TooMany."""
        with counted_request(self._site, self._actor) as tx:
            reader_choices.request_link(tx, key, asker)

    def choose(
        self,
        key: str,
        follows: FollowsEdit,
        cadence: str,
        *,
        pause_days: int | None = None,
        resume: bool = False,
    ) -> None:
        """Saves a manage page's form, whole or not at all. Raises InvalidInput, or Conflict if they left."""
        with self._writing() as tx:
            subscriber = reader_choices.subscribed(tx, key)
            chosen = follows.applied_to(tx, subscriber.follows)
            how_often = tx.settings.newsletter.chosen_cadence(cadence, present=subscriber.cadence)
            reader_choices.choose(tx, key, chosen, how_often)
            if pause_days is not None:
                reader_choices.pause(tx, key, pause_days)
            if resume:
                reader_choices.resume(tx, key)

    def request_copy(self, key: str, client: str) -> bool:
        """Queues a copy of their data, and returns whether it goes at once. Raises Conflict or TooMany."""
        with self._writing() as tx:
            due_at = reader_choices.request_copy(tx, key, client)
            if due_at is None:
                raise Conflict(
                    translatable("We do not mail this address any more."),
                    translatable("Write to us for a copy."),
                )
            return due_at <= tx.now

    def leave(self, key: str) -> None:
        """Unsubscribes them within about a second, with or without the database."""
        spool.unsubscribe(self._site, key)

    def is_leaving(self, key: str) -> bool:
        """Returns whether their unsubscribe is still waiting for the database."""
        return key in spool_folder.keys(self._site)

    def undo_leaving(self, key: str) -> None:
        """Subscribes them again as they were, unless it is too late for that."""
        spool.apply(self._site)
        with self._writing() as tx:
            leaving.undo_unsubscribe(tx, key)

    def erase(self, key: str) -> None:
        with self._writing() as tx:
            leaving.erase(tx, key)


@contextmanager
def counted_request(site: Site, actor: str) -> Iterator[Tx]:
    """Opens the transaction for a request that may cause a mail. Even a refused one counts toward a flood."""
    try:
        with writing(site, actor) as tx:
            yield tx
            floods.count_request(tx)
    except TooMany:
        with writing(site) as tx:
            floods.count_request(tx)
        raise


def _answers(
    tx: Tx, token: str, *, shown: Collection[str], ticked: Collection[str]
) -> dict[str, bool] | None:
    """Returns whether each shown signup is wanted, by its token, or None if the page offered no choice."""
    own = consent.find_signup(tx, token)
    if own is None or not shown:
        return None
    answers = {}
    for signup in (own, *consent.open_signups(tx, own.key, _MOST_OPEN_SIGNUPS)):
        mark = consent.mark_of(tx, signup)
        if mark in shown:
            answers[signup.token] = mark in ticked
    return answers
