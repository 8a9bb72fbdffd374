"""A sender's side of the outbox: taking deliveries, keeping them, and recording what became of them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any, NamedTuple

from sqlalchemy import (
    Integer,
    Select,
    bindparam,
    exists,
    false,
    func,
    or_,
    select,
    true,
    tuple_,
    update,
)
from sqlalchemy.orm import aliased

from notifier.core.carried_items import Carried
from notifier.core.follows import Cadence, Follows
from notifier.core.relay.pacing import Pace
from notifier.core.relay.refusals import QUICK_RETRIES, QUICK_WAIT, Claim
from notifier.core.states import CancelReason, DeliveryState, Status
from notifier.mail.mail_kinds import KINDS, Kind, Mail
from notifier.store.models import REFUSED_AND_WAITING, Delivery, Subscriber
from notifier.store.outbox import paces
from notifier.store.plain_sql import PlainSql, marks
from notifier.store.transaction import Tx


class Due(NamedTuple):
    """A delivery, with what its subscriber wants at this moment.

    The model `Delivery` explains the fields up to `due_at`. The rest are None if it names no subscriber.
    """

    id: int
    token: str
    kind: Kind
    bulk: bool
    recipient: str
    key: str | None
    digest_id: int | None
    roundup_id: str | None
    first_release: int | None
    last_release: int | None
    about: dict[str, Any] | None
    attempts: int
    uncertain: int
    refused_at: datetime | None
    claim: Claim | None
    due_at: datetime
    subscriber_key: str | None
    status: Status | None
    follows: Follows | None
    cadence: Cadence | None
    link_salt: str | None

    @property
    def mail(self) -> Mail:
        """Its kind's declaration, with what is stored about this mail."""
        if not self.about:
            return _without_fields(self.kind)
        return KINDS[self.kind].model_validate(self.about)

    @property
    def address_key(self) -> str:
        """The key of its recipient's address, or "" if that was erased."""
        return self.subscriber_key or self.key or ""

    @property
    def mailing(self) -> str:
        """The scope that it shares with the rest of its digest, if it is bulk mail."""
        return paces.mailing_scope(self.kind, self.digest_id)

    @property
    def domain(self) -> str:
        """The scope that it shares with all bulk mail to its domain."""
        return paces.domain_scope(self.recipient)

    def paces_among(self, by_scope: Mapping[str, Pace]) -> list[Pace]:
        """Returns the paces of its mailing and its domain, where they have one. Single mail has none."""
        if not self.bulk:
            return []
        return [by_scope[scope] for scope in (self.mailing, self.domain) if scope in by_scope]


class Result(NamedTuple):
    """A delivery's next state."""

    id: int
    state: DeliveryState
    due_at: datetime
    attempts: int
    uncertain: int
    refusal: str | None = None
    cancel_reason: CancelReason | None = None
    relay_id: str | None = None
    carried: Carried | None = None
    refused_at: datetime | None = None
    claim: Claim | None = None

    @classmethod
    def untried(cls, due: Due, state: DeliveryState, at: datetime) -> "Result":
        """Returns the result for a delivery that the relay did not judge, which uses up no attempt."""
        return cls(
            id=due.id,
            state=state,
            due_at=at,
            attempts=due.attempts,
            uncertain=due.uncertain,
            refused_at=due.refused_at,
            claim=due.claim,
        )


class RefusedTry(NamedTuple):
    """When the relay first refused a mail, and what it said the last time."""

    at: datetime
    words: str


# A place in the queue: a delivery's time and id.
Place = tuple[datetime, int]
START: Place = (datetime(1970, 1, 1, tzinfo=UTC), 0)


@cache
def _without_fields(kind: Kind) -> Mail:
    return KINDS[kind].model_validate({})


# These statements run for every few mails, so they are built once.
_OF_THE_SUBSCRIBER = (
    Subscriber.key,
    Subscriber.status,
    Subscriber.follows,
    Subscriber.cadence,
    Subscriber.link_salt,
)
_OF_THE_DELIVERY = [getattr(Delivery, name) for name in Due._fields[: -len(_OF_THE_SUBSCRIBER)]]
_WITH_SUBSCRIBER = select(*_OF_THE_DELIVERY, *_OF_THE_SUBSCRIBER).outerjoin(
    Subscriber, Subscriber.id == Delivery.subscriber_id
)

_earlier = aliased(Delivery)
_BEHIND_ANOTHER = exists().where(
    _earlier.subscriber_id == Delivery.subscriber_id,
    _earlier.id < Delivery.id,
    # Written with != so that the planner goes by subscriber, not through every open delivery.
    _earlier.state != DeliveryState.SENT,
    _earlier.state != DeliveryState.FAILED,
    _earlier.state != DeliveryState.CANCELLED,
)
_DUE = (
    _WITH_SUBSCRIBER.where(Delivery.due_at <= bindparam("now"))
    .limit(bindparam("most", type_=Integer))
    .with_for_update(of=Delivery, skip_locked=True)
)
_WAITING = _DUE.where(Delivery.state == DeliveryState.WAITING).order_by(Delivery.due_at, Delivery.id)
_DUE_SINGLY = _WAITING.where(Delivery.bulk == false())
_DUE_IN_BULK = _WAITING.where(
    Delivery.bulk == true(),
    ~_BEHIND_ANOTHER,
    tuple_(Delivery.due_at, Delivery.id)
    > tuple_(bindparam("at", type_=Delivery.due_at.type), bindparam("id")),
)
# Written with != so that the planner goes by the few mails that were refused, not through the whole queue.
_DUE_AGAIN = _DUE.where(REFUSED_AND_WAITING, Delivery.bulk != false(), ~_BEHIND_ANOTHER).order_by(
    Delivery.due_at
)
_NEXT_QUICK_RETRY = (
    select(Delivery.due_at)
    .where(REFUSED_AND_WAITING, Delivery.attempts <= QUICK_RETRIES)
    .where(Delivery.due_at > bindparam("now"), Delivery.due_at <= bindparam("soon"))
    .order_by(Delivery.due_at)
    .limit(1)
)
_NEXT: dict[str, Any] = {
    name: bindparam(f"next_{name}", type_=getattr(Delivery, name).type) for name in Result._fields[1:]
}
# What an uncertain attempt may have delivered is not forgotten by a later failure.
_NEXT["carried"] = func.coalesce(_NEXT["carried"], Delivery.carried)
# The relay's last word stays until it says another.
_NEXT["refusal"] = func.coalesce(_NEXT["refusal"], Delivery.refusal)
_RECORD = (
    update(Delivery)
    .where(Delivery.id == bindparam("row"), Delivery.lease_owner == bindparam("sender"))
    .values(lease_owner=None, **_NEXT)
)
# A 250 is recorded even if the lease was lost meanwhile, which spares the reader a repeat.
_RECORD_SENT = (
    "UPDATE deliveries SET state = 'sent', lease_owner = NULL, refusal = NULL, cancel_reason = NULL, "
    "due_at = ?, attempts = ?, relay_id = ?, carried = coalesce(?, carried) WHERE id IN ({})"
)
_LEASE = "UPDATE deliveries SET state = 'leased', lease_owner = ?, due_at = ? WHERE id IN ({})"
# While a delivery is leased, its due_at is the end of the lease.
_CONSENT = (
    "SELECT d.id, s.status, s.cadence, s.link_salt, s.follows FROM deliveries d LEFT JOIN subscribers s "
    "ON s.id = d.subscriber_id WHERE d.lease_owner = ? AND d.due_at > ? AND d.id IN ({})"
)


def due_singly(tx: Tx, most: int) -> list[Due]:
    """Returns the next confirmations, tests and other single mail."""
    return _find(tx, _DUE_SINGLY, most=most)


def due_again(tx: Tx, most: int, *, leave_out: frozenset[str]) -> list[Due]:
    """Returns the next bulk mail that was refused and is due again, but none in the scopes of `leave_out`."""
    return _find(tx, _without(_DUE_AGAIN, leave_out), most=most)


def due_in_bulk(tx: Tx, most: int, *, after: Place, leave_out: frozenset[str]) -> list[Due]:
    """Returns the next bulk mail, but none in the scopes of `leave_out`.

    Each waits for earlier bulk mail to the same subscriber.
    """
    after_time, after_id = after
    return _find(tx, _without(_DUE_IN_BULK, leave_out), most=most, at=after_time, id=after_id)


def next_quick_retry(tx: Tx, *, bulk: bool) -> datetime | None:
    """Returns when the next quick retry is due, or None. Without `bulk`, only single mail counts."""
    query = _NEXT_QUICK_RETRY
    if not bulk:
        query = query.where(Delivery.bulk != true())
    return tx.connection().scalar(query, {"now": tx.now, "soon": tx.now + QUICK_WAIT})


def first_refusal_after(tx: Tx, moment: datetime | None) -> RefusedTry | None:
    """Returns the oldest first refusal of a mail that still waits, among those after `moment`, or None."""
    refused = select(Delivery.refused_at, Delivery.refusal).where(REFUSED_AND_WAITING)
    if moment:
        refused = refused.where(Delivery.refused_at > moment)
    oldest = tx.execute(refused.order_by(Delivery.refused_at).limit(1)).first()
    if oldest is None:
        return None
    return RefusedTry(oldest.refused_at, oldest.refusal or "")


def any_due(tx: Tx) -> bool:
    """Returns whether any mail is due or on its way."""
    due = exists().where(
        Delivery.state == DeliveryState.WAITING,
        Delivery.bulk.in_([False, True]),  # lets the queue's index reach due_at
        Delivery.due_at <= tx.now,
    )
    on_its_way = exists().where(Delivery.state == DeliveryState.LEASED)
    return bool(tx.scalar(select(due | on_its_way)))


def lease(tx: Tx, owner: str, ids: Sequence[int]) -> None:
    """Reserves deliveries for one sender, for `smtp.lease`."""
    if not ids:
        return
    until = tx.plain.time(tx.now + tx.settings.smtp.lease)
    tx.plain.run(_LEASE.format(marks(len(ids))), (owner, until, *ids))


def unchanged(tx: Tx, owner: str, leased: Sequence[Due]) -> set[int]:
    """Returns the ids of the `leased` mails for which nothing has changed since.

    That takes a lease of `owner`'s that has not run out, and the same status, choices and link salt.
    """
    if not leased:
        return set()
    when_leased = {due.id: (due.status, due.cadence, due.link_salt, due.follows) for due in leased}
    rows = tx.plain.run(
        _CONSENT.format(marks(len(when_leased))), (owner, tx.plain.time(tx.now), *when_leased)
    )
    same = set()
    for delivery_id, status, cadence, salt, stored_follows in rows:
        follows = None if stored_follows is None else Follows.load(stored_follows)
        if when_leased[delivery_id] == (status, cadence, salt, follows):
            same.add(delivery_id)
    return same


def renew(tx: Tx, owner: str, ids: Collection[int]) -> None:
    """Extends those of the leases that `owner` still has."""
    if not ids:
        return
    ours = update(Delivery).where(Delivery.id.in_(ids), Delivery.lease_owner == owner)
    tx.affected(ours.values(due_at=tx.now + tx.settings.smtp.lease))


def record(tx: Tx, owner: str, results: Sequence[Result]) -> None:
    """Stores results, and ends their leases. Only a success is stored after `owner` has lost the lease."""
    _record_sent(tx.plain, [one for one in results if one.state is DeliveryState.SENT])
    others = [one for one in results if one.state is not DeliveryState.SENT]
    if not others:
        return
    # The parameters of `_RECORD`, in the order of a result's fields.
    names = ("row", *(f"next_{name}" for name in _NEXT))
    rows = [dict(zip(names, result, strict=True), sender=owner) for result in others]
    tx.connection().execute(_RECORD, rows)


def _record_sent(sql: PlainSql, results: Sequence[Result]) -> None:
    """Stores successes, with one statement for all that differ only in their id."""
    alike = defaultdict(list)
    for result in results:
        alike[result.attempts, result.relay_id, result.carried].append(result.id)
    for (attempts, relay_id, carried), ids in alike.items():
        stored_carried = carried.dump() if carried else None
        values = (sql.time(sql.now()), attempts, relay_id, stored_carried, *ids)
        sql.run(_RECORD_SENT.format(marks(len(ids))), values)


def take_over_expired(tx: Tx) -> int:
    """Puts the deliveries of a dead or frozen sender back into the queue. Returns how many."""
    expired = select(Delivery.id).where(Delivery.state == DeliveryState.LEASED, Delivery.due_at <= tx.now)
    ids = tx.scalars(expired.with_for_update(skip_locked=True)).all()
    if not ids:
        return 0
    freed = update(Delivery).where(Delivery.id.in_(ids))
    return tx.affected(freed.values(state=DeliveryState.WAITING, lease_owner=None))


def any_leased(tx: Tx, ending_by: datetime) -> bool:
    """Returns whether any delivery has a lease that ends by then."""
    leased = exists().where(Delivery.state == DeliveryState.LEASED, Delivery.due_at <= ending_by)
    return bool(tx.scalar(select(leased)))


@lru_cache(maxsize=32)  # a slowed sender asks for the same few at every turn
def _without(query: Select[*tuple[Any, ...]], scopes: frozenset[str]) -> Select[*tuple[Any, ...]]:
    if not scopes:
        return query
    return query.where(~or_(*map(paces.mail_in, sorted(scopes))))


def _find(tx: Tx, query: Select[*tuple[Any, ...]], **values: object) -> list[Due]:
    rows = tx.connection().execute(query, {"now": tx.now, **values}).all()
    return [Due._make(row) for row in rows]
