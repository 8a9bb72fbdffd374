"""Rate limits over sliding windows, kept in the database so that all processes share them."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import delete, func, select

from notifier.store.models import Counter
from notifier.store.transaction import Tx

# A window is cut into so many parts, and the uses within one part share a row. So a use counts for its window
# and up to one part longer, never shorter.
_PARTS = 60


@dataclass(frozen=True)
class Limit:
    """At most `most` uses in any `window`. Limits with the same name and window share their count."""

    name: str
    most: int
    window: timedelta

    @property
    def key(self) -> str:
        return f"{self.name}/{self.window.total_seconds():.0f}"


def room(tx: Tx, limit: Limit) -> int:
    """Returns how many uses are left. Locks the limit, so that a `spend` which follows cannot overshoot."""
    tx.lock(f"limit {limit.key}")
    used = select(func.sum(Counter.used)).where(Counter.key == limit.key, Counter.expires_at > tx.now)
    return max(0, limit.most - (tx.scalar(used) or 0))


def spend(tx: Tx, limit: Limit, amount: int = 1, at: datetime | None = None) -> None:
    """Counts uses now, or else `at` a time, whether or not there is room. A negative amount gives back."""
    part = limit.window.total_seconds() / _PARTS
    used_at = at or tx.now
    end_of_part = math.ceil(used_at.timestamp() / part) * part
    expires_at = datetime.fromtimestamp(end_of_part, UTC) + limit.window
    row = tx.upsert(Counter).values(key=limit.key, expires_at=expires_at, used=amount)
    keys = [Counter.key, Counter.expires_at]
    tx.execute(row.on_conflict_do_update(index_elements=keys, set_={"used": Counter.used + amount}))


def take(tx: Tx, *limits: Limit) -> bool:
    """Uses each limit once and returns True. If any is exhausted, it uses none and returns False."""
    if not all(room(tx, limit) for limit in limits):
        return False
    for limit in limits:
        spend(tx, limit)
    return True


def book(tx: Tx, *limits: Limit) -> datetime:
    """Uses each limit once, at the first time when all of them have room. Returns that time."""
    at = tx.now
    for limit in limits:
        at = max(at, _first_room(tx, limit))
    for limit in limits:
        spend(tx, limit, at=at)
    return at


def _first_room(tx: Tx, limit: Limit) -> datetime:
    """Locks the limit, and returns when it first has room for one more use."""
    tx.lock(f"limit {limit.key}")
    uses = select(Counter.expires_at, Counter.used).where(
        Counter.key == limit.key, Counter.expires_at > tx.now
    )
    # When each single use stops counting, soonest first.
    ends = sorted(end for end, used in tx.execute(uses) for _ in range(used))
    must_end_first = max(0, len(ends) + 1 - limit.most)
    return max(ends[:must_end_first], default=tx.now)


def reset(tx: Tx, limit: Limit) -> None:
    """Forgets every use of one limit."""
    tx.execute(delete(Counter).where(Counter.key == limit.key))


def forget_expired(tx: Tx) -> None:
    """Deletes the uses that no longer count."""
    tx.execute(delete(Counter).where(Counter.expires_at <= tx.now))


def forget_impossible(tx: Tx) -> None:
    """Deletes the uses that a clock which ran ahead has made last longer than their window."""
    for counter in tx.scalars(select(Counter).where(Counter.expires_at > tx.now)).all():
        window = timedelta(seconds=int(counter.key.rpartition("/")[2]))
        if counter.expires_at > tx.now + window + window / _PARTS:
            tx.delete(counter)
