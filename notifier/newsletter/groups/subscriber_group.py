"""`Newsletter.subscribers`: looking after readers on their behalf. Nothing here skips their confirmation."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING

from notifier.core.errors import Conflict, InvalidInput, NotFound
from notifier.core.follows import EVERYTHING, Follows
from notifier.core.states import SUBSCRIBED, Status
from notifier.newsletter.groups.method_group import MethodGroup, names
from notifier.newsletter.groups.visitor_group import counted_request
from notifier.newsletter.own_errors import own_errors, with_own_errors
from notifier.store import audit
from notifier.store.models import Signup, Subscriber
from notifier.store.transaction import Tx
from notifier.subscribers import (
    consent,
    directory,
    floods,
    leaving,
    list_export,
    personal_data,
    reader_choices,
    spool,
    spool_folder,
)

if TYPE_CHECKING:
    from notifier.subscribers.lists.import_report import ImportReport
    from notifier.subscribers.lists.list_options import ListOptions, Mode

# An address, or a subscriber's id.
Who = str | int


@dataclass(frozen=True)
class SubscriberRecord:
    """A subscriber, or with no id someone who has yet to confirm. No topic and no card means everything."""

    id: int | None
    email: str
    status: str
    cadence: str
    topics: list[str]
    cards: list[str]
    paused_until: datetime | None
    consented_at: datetime | None
    consent_source: str
    consent_wording: str
    left_at: datetime | None


@dataclass(frozen=True)
class ListImported:
    """What became of a list's rows, under the keys of `subscribers import --json`."""

    rows: int
    added: int
    asked: int
    unchanged: int
    suppressed: int
    unsubscribed: int
    left_out: int
    warnings: list[str]


@with_own_errors
class SubscriberGroup(MethodGroup):
    """The readers. `who` is an address, or a subscriber's id."""

    def request(
        self, email: str, *, topics: Iterable[str] = (), cards: Iterable[str] = (), cadence: str = ""
    ) -> None:
        """Queues a mail that asks the address to confirm. Raises InvalidInput, or TooMany over the limit.

        It returns nothing, so that a form which calls it cannot reveal who is subscribed.
        """
        follows = Follows.of(names(topics), names(cards))
        chosen = self._site.settings.newsletter.chosen_cadence(cadence)
        with counted_request(self._site, self._actor) as tx:
            consent.request_signup(tx, email, follows, chosen, "api", floods.Asker(None))
            audit.record(tx, "signup requested")

    def get(self, who: Who) -> SubscriberRecord:
        """Returns a subscriber of any status, or the open signup of an address. Raises NotFound."""
        leavers = spool_folder.keys(self._site)
        with self._reading() as tx:
            key = _key(tx, who)
            if subscriber := directory.find(tx, key):
                return _record(subscriber, leavers)
            if signups := consent.open_signups(tx, key):
                return _pending(signups[0])
        raise NotFound("That address is not a subscriber.", "Check its spelling.")

    def page(self, *, after: int = 0, limit: int = 100) -> list[SubscriberRecord]:
        """Returns the subscribers of any status whose ids follow `after`."""
        leavers = spool_folder.keys(self._site)
        with self._reading() as tx:
            following = directory.matching(tx).where(Subscriber.id > after).order_by(Subscriber.id)
            return [_record(subscriber, leavers) for subscriber in tx.scalars(following.limit(limit))]

    def describe(self, who: Who) -> list[tuple[str, str]]:
        """Returns all that is stored about someone, as labels with their values. Raises NotFound."""
        with self._reading() as tx:
            return personal_data.describe(tx, _key(tx, who))

    def change(
        self,
        who: Who,
        *,
        topics: Iterable[str] | None = None,
        cards: Iterable[str] | None = None,
        everything: bool = False,
        cadence: str | None = None,
    ) -> SubscriberRecord:
        """Changes what a subscriber follows or how often they get mail. What is left out stays as it is.

        Following `everything` must be asked for by name. Raises Conflict for someone who is not subscribed.
        """
        with self._changing() as tx:
            subscriber = reader_choices.subscribed(tx, _key(tx, who))
            follows = follows_after(subscriber.follows, topics=topics, cards=cards, everything=everything)
            chosen = tx.settings.newsletter.chosen_cadence(cadence or "", present=subscriber.cadence)
            reader_choices.choose(tx, subscriber.key, follows, chosen)
            return _record(subscriber)

    def pause(self, who: Who, days: int) -> SubscriberRecord:
        """Skips what is released in the next days. Raises Conflict for someone who is not subscribed."""
        with self._changing() as tx:
            subscriber = reader_choices.subscribed(tx, _key(tx, who))
            reader_choices.pause(tx, subscriber.key, days)
            return _record(subscriber)

    def resume(self, who: Who) -> SubscriberRecord:
        """Ends a pause early. Raises Conflict for someone who is not subscribed."""
        with self._changing() as tx:
            subscriber = reader_choices.subscribed(tx, _key(tx, who))
            reader_choices.resume(tx, subscriber.key)
            return _record(subscriber)

    def unsubscribe(self, *who: Who) -> list[bool]:
        """Unsubscribes all of these or none, and returns for each whether we knew them.

        Only a new signup brings them back.
        """
        with self._changing() as tx:
            keys = [_key(tx, one) for one in who]
            return [leaving.unsubscribe(tx, key, by_reader=False) is not None for key in keys]

    def erase(self, who: Who) -> None:
        """Deletes all that we hold about someone, but for a keyed hash that keeps them out of imports."""
        with self._changing() as tx:
            leaving.erase(tx, _key(tx, who))

    def erase_pending(self, key: str) -> None:
        """Erases an open signup by its address's key. Raises Conflict if it was confirmed meanwhile."""
        with self._changing() as tx:
            if directory.find(tx, key):
                raise Conflict("They have confirmed meanwhile.", "Erase them on their own page.")
            if consent.open_signups(tx, key):
                leaving.erase(tx, key)

    def undo_bounce(self, who: Who) -> None:
        """Mails an address again that was suppressed for bouncing. Raises Conflict for any other."""
        with self._changing() as tx:
            leaving.undo_bounce(tx, _key(tx, who))

    def export(self, *, audited: bool = False) -> Iterator[str]:
        """Returns every subscriber as CSV, in pieces. An `audited` export enters the audit trail."""
        spool.apply(self._site)
        if audited:
            with self._writing() as tx:
                audit.record(tx, "subscribers exported")
        return self._exported()

    def import_list(
        self,
        path: str | Path,
        mode: "Mode",
        *,
        only: Iterable[str] = (),
        excepted: Iterable[str] = (),
        ignored: Iterable[str] = (),
        filtered: bool = False,
        dry_run: bool = False,
    ) -> ListImported:
        """Imports a file as `notifier subscribers import` does. `mode` is "consented" or "reconfirm".

        The other arguments are that command's answers. While a question about the list is open, this imports
        nobody and raises FileError, which states it.
        """
        from notifier.subscribers.lists.list_options import ListOptions, parse_matches

        options = ListOptions(
            only=parse_matches(names(only), "only"),
            excepted=parse_matches(names(excepted), "excepted"),
            ignored=names(ignored),
            filtered=filtered,
        )
        with Path(path).open("rb") as file:
            report = self.import_stream(file, Path(path).name, mode, options, dry_run=dry_run)
        totals = {field.name: getattr(report, field.name) for field in fields(ListImported)}
        return ListImported(**totals)

    def import_stream(
        self,
        file: IO[bytes],
        name: str,
        mode: "Mode",
        options: "ListOptions | None" = None,
        *,
        dry_run: bool = False,
        progress: Callable[[str, int], None] = lambda _step, _rows: None,
    ) -> "ImportReport":
        """Imports a seekable file, and returns the whole report for the desk or a terminal.

        Raises Unsettled, which holds the report, if the options leave a question about the list open.
        """
        from notifier.subscribers.list_import import import_list  # slow to import

        if mode not in ("consented", "reconfirm"):
            raise InvalidInput("We mail nobody who did not opt in.", "Say whether these people did.", "mode")
        return import_list(
            self._site, self._actor, file, name, mode, options, dry_run=dry_run, progress=progress
        )

    @contextmanager
    def _changing(self) -> Iterator[Tx]:
        """Opens a transaction that knows of the unsubscribes which were waiting for the database."""
        spool.apply(self._site)
        with self._writing() as tx:
            yield tx

    def _exported(self) -> Iterator[str]:
        with own_errors(), self._reading() as tx:
            yield from list_export.export(tx)


def _key(tx: Tx, who: Who) -> str:
    if isinstance(who, int):
        return directory.require(tx, who).key
    return directory.key_of(tx, who)


def follows_after(
    stored: Follows, *, topics: Iterable[str] | None, cards: Iterable[str] | None, everything: bool
) -> Follows:
    """Returns what someone follows after a change. Topics or cards that are None stay as they are.

    Raises InvalidInput if the change drops the last follow, since that would bring them all our mail.
    """
    if everything and (topics or cards):
        raise InvalidInput("That asks for everything, and for some topics or cards.", "Give one.", "follows")
    if everything:
        return EVERYTHING
    if topics is None and cards is None:
        return stored
    if topics is None:
        topics = stored.topics
    if cards is None:
        cards = stored.cards
    follows = Follows.of(names(topics), names(cards))
    if follows.everything and not stored.everything:
        raise InvalidInput(
            "They would follow nothing.",
            "Name a topic or a card, ask for everything, or unsubscribe them.",
            "follows",
        )
    return follows


def _record(subscriber: Subscriber, leavers: Collection[str] = ()) -> SubscriberRecord:
    """Returns the record. `leavers` are the keys of those whose unsubscribe is not in the database yet."""
    status = directory.public_status(subscriber)
    if subscriber.key in leavers and subscriber.status in SUBSCRIBED:
        status = Status.UNSUBSCRIBED
    return SubscriberRecord(
        id=subscriber.id,
        email=subscriber.email,
        status=str(status),
        cadence=str(subscriber.cadence),
        topics=sorted(subscriber.follows.topics),
        cards=sorted(subscriber.follows.cards),
        paused_until=subscriber.paused_until,
        consented_at=subscriber.consented_at,
        consent_source=subscriber.consent_source,
        consent_wording=subscriber.consent_wording,
        left_at=subscriber.left_at,
    )


def _pending(signup: Signup) -> SubscriberRecord:
    """Returns the record of someone who has signed up and not yet confirmed."""
    return SubscriberRecord(
        id=None,
        email=signup.email,
        status=directory.PENDING,
        cadence=str(signup.cadence),
        topics=sorted(signup.follows.topics),
        cards=sorted(signup.follows.cards),
        paused_until=None,
        consented_at=None,
        consent_source="",
        consent_wording="",
        left_at=None,
    )
