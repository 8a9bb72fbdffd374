"""Compares a list's people with those whom we know, and stores the difference. Nobody who left comes back."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from sqlalchemy import BindParameter, bindparam, delete, select, update

from notifier.core.follows import Cadence, Follows
from notifier.core.states import SUBSCRIBED, Status
from notifier.core.text import count, listing, shorten
from notifier.store.models import Erased, Signup, Subscriber
from notifier.store.transaction import Tx
from notifier.subscribers import consent, leaving, reconfirmation, suppression
from notifier.subscribers.directory import PENDING
from notifier.subscribers.lists.import_report import ImportReport
from notifier.subscribers.lists.known_exports import OURS
from notifier.subscribers.lists.list_options import Mode
from notifier.subscribers.lists.row_reading import Person
from notifier.subscribers.lists.scratch_table import Staged
from notifier.subscribers.lists.vocabulary import UNKNOWN

_MOST_TOPICS_NAMED = 5


class _Stored(NamedTuple):
    """What we have of a subscriber whom the list names."""

    status: Status
    consented_at: datetime | None
    imported_as: Status | None


class _OnRecord(NamedTuple):
    """What we know of the addresses in one batch, by their keys."""

    subscribers: dict[str, _Stored]
    erased: set[str]
    # They have a signup that has not expired.
    asked: set[str]
    # They are dead, or have complained.
    refusing: set[str]


class Storing:
    """Takes a list's people in batches, and fills in the report. In a dry run it writes nothing.

    A method that takes one row returns why that row subscribed nobody, or None if there is nothing to tell.
    """

    def __init__(self, report: ImportReport, *, mode: Mode, topics: set[str], attested: str) -> None:
        self._report = report
        self._mode = mode
        self._topics = topics
        # The wording of consent for those whose row has none.
        self._attested = attested
        self._new: list[dict[str, Any]] = []
        # How many follow nothing but topics that no card has, and some of those topics.
        self._following_nothing = 0
        self._strange_topics = set[str]()
        # How many current readers the file leaves out, without saying that they left.
        self._staying = 0

    def store(self, tx: Tx, batch: Sequence[Staged]) -> None:
        """Stores one batch, and notes in the report why any of its rows subscribed nobody."""
        if not self._report.dry_run:
            tx.lock("imports")
        on_record = _look_up(tx, [row.key for row in batch])
        self._new = []
        for row in batch:
            reason = self._take(tx, row, on_record)
            if reason:
                self._report.scratch.skip(row, reason)
        if self._new and not self._report.dry_run:
            self._insert(tx, on_record.asked)

    def warnings(self) -> list[str]:
        """Returns warnings about some readers. Call it once every batch is stored."""
        found = []
        if self._following_nothing:
            people = count(self._following_nothing, "person", "people")
            topics = listing([f'"{shorten(topic, 40)}"' for topic in sorted(self._strange_topics)])
            found.append(f"{people} chose only topics that no card has yet: {topics}.")
        if self._staying:
            readers = count(self._staying, "current reader")
            found.append(
                f"The file leaves out {readers} without saying that they left. "
                "They stay subscribed here until you unsubscribe them."
            )
        return found

    def _insert(self, tx: Tx, asked: set[str]) -> None:
        """Inserts the batch's new addresses, and voids the signups of those among them who have left."""
        columns = list(self._new[0])
        rows = [tuple(row.values()) for row in self._new]
        tx.insert_many(Subscriber, columns, rows, cursor=tx.latest_release(), slot_after=tx.now, backlog=0)
        with_signups = [row for row in self._new if row["key"] in asked]
        leavers = [row["key"] for row in with_signups if row["status"] not in SUBSCRIBED]
        tx.affected(delete(Signup).where(Signup.key.in_(leavers)))

    def _take(self, tx: Tx, row: Staged, on_record: _OnRecord) -> str | None:
        if row.key in on_record.erased:
            return "they unsubscribed or had their data erased, and must sign up themselves"
        if row.key in on_record.subscribers:
            return self._known(tx, row, on_record.subscribers[row.key])
        if row.key in on_record.refusing:
            return "an earlier mail to them bounced or drew a complaint"
        return self._unknown(tx, row, already_asked=row.key in on_record.asked)

    def _known(self, tx: Tx, row: Staged, stored: _Stored) -> str | None:
        """Takes a row whose address is a subscriber's, now or formerly. It never subscribes them."""
        person = row.person
        subscribed = stored.status in SUBSCRIBED
        if person.status in (PENDING, UNKNOWN):
            if subscribed:
                self._staying += 1
            return f"{person.because}; they stay {stored.status} here"
        if person.status == Status.ACTIVE:
            if not subscribed:
                return f"they are {stored.status} here, and only a new signup brings them back"
            self._report.unchanged += 1
            return None
        if subscribed and _came_back(tx, person, stored):
            self._report.unchanged += 1
            return None
        return self._known_who_left(tx, row, stored)

    def _known_who_left(self, tx: Tx, row: Staged, stored: _Stored) -> str | None:
        """Takes a row that says a known address is out, which counts only if that is a firmer status."""
        status = Status(row.person.status)
        if not self._report.dry_run:
            _store_leaving(tx, row, stored)
        if not leaving.outranks(status, stored.status):
            self._report.unchanged += 1
            return None
        if stored.status in SUBSCRIBED:
            self._report.unsubscribed += 1
        else:
            self._report.suppressed += 1
        return f"{row.person.because}; now {status} here too"

    def _unknown(self, tx: Tx, row: Staged, *, already_asked: bool) -> str | None:
        """Takes a row whose address is new to us. One who left is stored too, so as to stay out."""
        person = row.person
        if person.status == Status.ACTIVE:
            return self._new_reader(tx, row, already_asked=already_asked)
        if person.status not in (PENDING, UNKNOWN):
            self._report.suppressed += 1
            self._add(row)
            return f"{person.because}; kept as {person.status}, never to be mailed"
        if person.status == PENDING and not already_asked:
            self._keep_our_request(tx, person)
        return f"{person.because}, so not mailable"

    def _keep_our_request(self, tx: Tx, person: Person) -> None:
        """Stores a pending row as a signup, without mailing it, if the list is an export of our own."""
        if self._report.dry_run or OURS.name not in self._report.layouts:
            return
        follows = Follows.load(person.follows)
        consent.keep_request(
            tx, person.email, follows=follows, cadence=Cadence(person.cadence), source="import"
        )

    def _new_reader(self, tx: Tx, row: Staged, *, already_asked: bool) -> str | None:
        """Subscribes a new address or asks it to confirm, according to the import's mode."""
        person = row.person
        follows = Follows.load(person.follows)
        if self._mode == "consented":
            self._report.added += 1
            self._add(row)
        elif already_asked:
            return "they already have a request to confirm"
        else:
            self._report.asked += 1
            if not self._report.dry_run:
                reconfirmation.ask(tx, person.email, follows=follows, cadence=Cadence(person.cadence))
        if not person.proven:
            self._report.without_proof += 1
        if follows.topics:
            self._note_strange_topics(follows)
        return None

    def _note_strange_topics(self, follows: Follows) -> None:
        """Counts a reader who would get no news, since no card has any of their topics."""
        if follows.cards or not self._topics.isdisjoint(follows.topics):
            return
        self._following_nothing += 1
        if len(self._strange_topics) < _MOST_TOPICS_NAMED:
            self._strange_topics.update(follows.topics)

    def _add(self, row: Staged) -> None:
        """Keeps the row's values for `_insert`, which writes the whole batch at once."""
        person = row.person
        values = {
            "key": row.key,
            "email": person.email,
            "status": person.status,
            "follows": Follows.load(person.follows),
            "cadence": person.cadence,
            "paused_until": _time(person.paused_until),
            "consented_at": _time(person.consented_at),
            "consent_source": person.source or "import",
            "consent_wording": person.wording,
            "left_at": _time(person.left_at),
            "imported_as": None,
        }
        if person.status == Status.ACTIVE:
            values["consent_wording"] = person.wording or self._attested
            if person.paused_until:
                values["status"] = Status.PAUSED
        else:
            values["imported_as"] = person.status
        self._new.append(values)


def _look_up(tx: Tx, keys: list[str]) -> _OnRecord:
    # As one parameter, the keys are not inspected one by one for each statement.
    in_batch: BindParameter[Any] = bindparam("keys", keys, expanding=True)
    known = select(Subscriber.key, Subscriber.status, Subscriber.consented_at, Subscriber.imported_as)
    known = known.where(Subscriber.key.in_(in_batch))
    erased = select(Erased.key).where(Erased.key.in_(in_batch))
    asked = select(Signup.key).where(Signup.key.in_(in_batch), Signup.expires_at > tx.now)
    return _OnRecord(
        subscribers={row.key: _Stored._make(row[1:]) for row in tx.execute(known)},
        erased=set(tx.scalars(erased)),
        asked=set(tx.scalars(asked)),
        refusing=suppression.refusing(tx, keys),
    )


def _store_leaving(tx: Tx, row: Staged, stored: _Stored) -> None:
    """Gives a known subscriber the list's status if that is firmer, and remembers what the list said."""
    status = Status(row.person.status)
    if leaving.outranks(status, stored.status):
        left_at = _time(row.person.left_at) or tx.now
        leaving.stop(tx, row.key, status, at=min(left_at, tx.now))
    if not _was_imported_before(status, stored):
        tx.affected(update(Subscriber).where(Subscriber.key == row.key).values(imported_as=status))


def _was_imported_before(status: str, stored: _Stored) -> bool:
    """Returns whether an earlier list gave them this status, or a firmer one."""
    if stored.imported_as is None:
        return False
    return not leaving.outranks(status, stored.imported_as)


def _time(text: str) -> datetime | None:
    if not text:
        return None
    return datetime.fromisoformat(text)


def _came_back(tx: Tx, person: Person, stored: _Stored) -> bool:
    """Returns whether a current reader's consent is newer than the file's word that they left."""
    # If we have seen this opt-out before, they must have confirmed since.
    seen = _was_imported_before(person.status, stored)
    left_at = _time(person.left_at)
    if left_at is None:
        return seen
    if stored.consented_at is None:
        return False
    is_whole_day = left_at.astimezone(tx.settings.newsletter.timezone).time() == time()
    if is_whole_day and not seen:  # they may have left at any hour of it
        left_at += timedelta(days=1)
    return stored.consented_at > left_at
