"""A sender's side of the outbox: taking deliveries, keeping them, and recording what became of them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Integer, bindparam, exists, false, func, select, true, tuple_, update
from sqlalchemy.orm import aliased

from notifier.domain.carried import Carried
from notifier.domain.follows import Cadence, Follows
from notifier.domain.states import CancelReason, DeliveryState, Status
from notifier.mail.kinds import KINDS, Kind, Mail
from notifier.site import Tx
from notifier.store.models import Delivery, Subscriber
from notifier.store.plain_sql import PlainSql, marks


class Due(NamedTuple):
    """A delivery, with what its subscriber wants at this moment."""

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
    refusal: str | None
    due_at: datetime
    subscriber_key: str | None
    status: Status | None
    follows: Follows | None
    cadence: Cadence | None
    link_salt: str | None

    @property
    def mail(self) -> Mail:
        """Its kind's declaration, with what is stored about this mail."""
        return KINDS[self.kind].model_validate(self.about) if self.about else _without_fields(self.kind)

    @property
    def domain(self) -> str:
        return self.recipient.rpartition("@")[2]

    @property
    def group(self) -> str:
        """Names all the mail that says the same, or nearly."""
        return (
            f"digest {self.digest_id}"
            if self.digest_id
            else f"roundup {self.roundup_id}"
            if self.roundup_id
            else str(self.kind)
        )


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


# A place in the queue: a delivery's time and id.
Place = tuple[datetime, int]
START: Place = (datetime(1970, 1, 1, tzinfo=UTC), 0)


@cache
def _without_fields(kind: Kind) -> Mail:
    return KINDS[kind].model_validate({})


# These statements run for every few mails, so they are built once.
_WITH_SUBSCRIBER = select(
    *(getattr(Delivery, name) for name in Due._fields[:-5]),
    Subscriber.key,
    Subscriber.status,
    Subscriber.follows,
    Subscriber.cadence,
    Subscriber.link_salt,
).outerjoin(Subscriber, Subscriber.id == Delivery.subscriber_id)

_earlier = aliased(Delivery)
_BEHIND_ANOTHER = exists().where(
    _earlier.subscriber_id == Delivery.subscriber_id,
    _earlier.id < Delivery.id,
    # Written with != so that the planner goes by subscriber, not through every open delivery.
    _earlier.state != DeliveryState.SENT,
    _earlier.state != DeliveryState.FAILED,
    _earlier.state != DeliveryState.CANCELLED,
)
_DUE = {
    bulk: _WITH_SUBSCRIBER.where(
        Delivery.state == DeliveryState.WAITING,
        Delivery.bulk == (true() if bulk else false()),
        Delivery.due_at <= bindparam("now"),
        ~_BEHIND_ANOTHER if bulk else true(),
        tuple_(Delivery.due_at, Delivery.id)
        > tuple_(bindparam("at", type_=Delivery.due_at.type), bindparam("id")),
    )
    .order_by(Delivery.due_at, Delivery.id)
    .limit(bindparam("most", type_=Integer))
    .with_for_update(of=Delivery, skip_locked=True)
    for bulk in (False, True)
}
_ONE = update(Delivery).where(Delivery.id == bindparam("row"))
_NEXT: dict[str, Any] = {
    name: bindparam(f"next_{name}", type_=getattr(Delivery, name).type) for name in Result._fields[1:]
}
# What an uncertain attempt may have delivered is not forgotten by a later failure.
_NEXT["carried"] = func.coalesce(_NEXT["carried"], Delivery.carried)
# A 250 is recorded even if the lease was lost meanwhile, which spares the reader a repeat.
_RECORD_SENT = (
    "UPDATE deliveries SET state = 'sent', lease_owner = NULL, refusal = NULL, cancel_reason = NULL, "
    "due_at = ?, attempts = ?, relay_id = ?, carried = coalesce(?, carried) WHERE id IN ({})"
)
_LEASE = "UPDATE deliveries SET state = 'leased', lease_owner = ?, due_at = ? WHERE id IN ({})"
_ANY_SINGLE = "SELECT 1 FROM deliveries WHERE state = 'waiting' AND bulk = ? AND due_at <= ? LIMIT 1"
_CONSENT = (
    "SELECT d.id, s.status, s.cadence, s.link_salt, s.follows FROM deliveries d "
    "JOIN subscribers s ON s.id = d.subscriber_id WHERE d.lease_owner = ? AND d.due_at > ? AND d.id IN ({})"
)
# The relay's last word stays until it says another.
_NEXT["refusal"] = func.coalesce(_NEXT["refusal"], Delivery.refusal)
_RECORD = _ONE.where(Delivery.lease_owner == bindparam("sender")).values(lease_owner=None, **_NEXT)


def due(tx: Tx, most: int, *, bulk: bool, after: Place = START) -> list[Due]:
    """The next deliveries of one lane. Bulk mail waits for earlier bulk mail to the same subscriber."""
    values = {"now": tx.now, "most": most, "at": after[0], "id": after[1]}
    return [Due._make(row) for row in tx.connection().execute(_DUE[bulk], values).all()]


def due_among(tx: Tx, which: ColumnElement[bool], most: int, *, early: bool = False) -> list[Due]:
    """The next deliveries that meet `which`: bulk ones that are due, or with `early` any that wait."""
    when = true() if early else (Delivery.bulk == true()) & (Delivery.due_at <= tx.now)
    found = _WITH_SUBSCRIBER.where(
        which, when, Delivery.state == DeliveryState.WAITING, ~Delivery.bulk | ~_BEHIND_ANOTHER
    )
    locked = (
        found.order_by(Delivery.due_at, Delivery.id)
        .limit(most)
        .with_for_update(of=Delivery, skip_locked=True)
    )
    return [Due._make(row) for row in tx.connection().execute(locked)]


def any_due(tx: Tx) -> bool:
    """Whether any mail is due or on its way."""
    now = (
        (Delivery.state == DeliveryState.WAITING)
        & Delivery.bulk.in_([False, True])
        & (Delivery.due_at <= tx.now)
    )
    return bool(
        tx.scalar(select(exists().where(now) | exists().where(Delivery.state == DeliveryState.LEASED)))
    )


def any_single_due(sql: PlainSql) -> bool:
    """Whether a confirmation or other single mail is due."""
    return bool(sql.run(_ANY_SINGLE, (False, sql.time(sql.now()))))


def lease(tx: Tx, owner: str, ids: Sequence[int]) -> None:
    """Reserves deliveries for one sender, for `smtp.lease`."""
    if ids:
        tx.plain.run(
            _LEASE.format(marks(len(ids))), (owner, tx.plain.time(tx.now + tx.settings.smtp.lease), *ids)
        )


def unchanged(sql: PlainSql, owner: str, leased: Sequence[Due]) -> set[int]:
    """The ids of those that `owner` still has, and whose subscriber's status and choices have not changed."""
    was = {
        due.id: (due.status, due.cadence, due.link_salt, due.follows) for due in leased if due.subscriber_key
    }
    if not was:
        return set()
    rows = sql.run(_CONSENT.format(marks(len(was))), (owner, sql.time(sql.now()), *was))
    return {
        id_
        for id_, status, cadence, salt, follows in rows
        if was[id_] == (status, cadence, salt, Follows.load(follows))
    }


def renew(tx: Tx, owner: str, ids: Collection[int]) -> None:
    """Extends those of the leases that `owner` still has."""
    ours = update(Delivery).where(Delivery.id.in_(ids), Delivery.lease_owner == owner)
    tx.affected(ours.values(due_at=tx.now + tx.settings.smtp.lease))


def still_leased(tx: Tx, owner: str, delivery_id: int) -> Due | None:
    """The delivery as it stands now, or None if `owner` has lost its lease."""
    ours = _WITH_SUBSCRIBER.where(
        Delivery.id == delivery_id, Delivery.lease_owner == owner, Delivery.due_at > tx.now
    )
    row = tx.connection().execute(ours).first()
    return Due._make(row) if row else None


def record(tx: Tx, owner: str, results: Sequence[Result]) -> None:
    """Stores results, and ends their leases. Only a success is stored after `owner` has lost the lease."""
    record_sent(tx.plain, [one for one in results if one.state is DeliveryState.SENT])
    if others := [one for one in results if one.state is not DeliveryState.SENT]:
        names = ("row", *(f"next_{name}" for name in _NEXT))
        tx.connection().execute(_RECORD, [dict(zip(names, one, strict=True), sender=owner) for one in others])


def record_sent(sql: PlainSql, results: Sequence[Result]) -> None:
    """`record`, for successes alone."""
    alike = defaultdict(list)
    for one in results:
        alike[one.attempts, one.relay_id, one.carried].append(one.id)
    for (attempts, relay_id, carried), ids in alike.items():
        values = (sql.time(sql.now()), attempts, relay_id, carried and carried.dump(), *ids)
        sql.run(_RECORD_SENT.format(marks(len(ids))), values)


def take_over_expired(tx: Tx) -> int:
    """Puts the deliveries of a dead or frozen sender back into the queue. Returns how many."""
    expired = select(Delivery.id).where(Delivery.state == DeliveryState.LEASED, Delivery.due_at <= tx.now)
    ids = tx.scalars(expired.with_for_update(skip_locked=True)).all()
    freed = update(Delivery).where(Delivery.id.in_(ids))
    return tx.affected(freed.values(state=DeliveryState.WAITING, lease_owner=None)) if ids else 0


def any_leased(tx: Tx, ending_by: datetime) -> bool:
    """Whether any delivery has a lease that ends by then."""
    leased = exists().where(Delivery.state == DeliveryState.LEASED, Delivery.due_at <= ending_by)
    return bool(tx.scalar(select(leased)))
