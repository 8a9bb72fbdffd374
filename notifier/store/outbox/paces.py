"""Stores the pace of each mailing and domain that has met refusals, so that all senders and runs share it."""

from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import ColumnElement, bindparam, delete, exists, select, update

from notifier.core.batches import batches
from notifier.core.errors import Conflict
from notifier.core.relay.pacing import HOLD_AFTER, Pace
from notifier.core.states import DeliveryState, ProblemKind
from notifier.core.text import capitalised
from notifier.mail.mail_kinds import Kind
from notifier.store import audit, problems
from notifier.store.models import REFUSED_AND_WAITING, Delivery, StoredPace
from notifier.store.transaction import Tx

_DIGEST = "digest "
_DOMAIN = "domain "
_QUIET_KEPT_FOR = timedelta(hours=6)
_MAILINGS = {
    Kind.ROUNDUP: "roundups",
    Kind.CORRECTION: "corrections",
    Kind.WELCOME: "welcome mails",
    Kind.CONFIRM: "requests to confirm",
}
_UNFINISHED = Delivery.state.in_([DeliveryState.WAITING, DeliveryState.LEASED])
# A sender asks these for every batch.
_ANY_STORED = select(exists().select_from(StoredPace))
_CLAIMED = select(StoredPace.scope, StoredPace.pace).where(
    StoredPace.limits | StoredPace.scope.in_(bindparam("scopes", expanding=True))
)


def mailing_scope(kind: Kind, digest_id: int | None) -> str:
    """Returns the name of the scope that a bulk mail shares with the rest of its digest, or of its kind."""
    if digest_id:
        return f"{_DIGEST}{digest_id}"
    return str(kind)


def domain_scope(recipient: str) -> str:
    """Returns the name of the scope of all bulk mail to an address's domain."""
    return _DOMAIN + recipient.rpartition("@")[2]


def mail_in(scope: str) -> ColumnElement[bool]:
    """Returns the condition for the bulk mail of a scope. It is never NULL, so it can be negated."""
    if scope.startswith(_DOMAIN):
        return Delivery.recipient.endswith(f"@{scope.removeprefix(_DOMAIN)}", autoescape=True)
    if scope.startswith(_DIGEST):
        return Delivery.digest_id.is_not_distinct_from(int(scope.removeprefix(_DIGEST)))
    return Delivery.kind == Kind(scope)


def in_words(scope: str) -> str:
    """Returns words such as "digest 4" or "mail to example.org"."""
    if scope.startswith(_DOMAIN):
        return f"mail to {scope.removeprefix(_DOMAIN)}"
    if scope.startswith(_DIGEST):
        return scope
    return _MAILINGS[Kind(scope)]


def any_stored(tx: Tx) -> bool:
    """Returns whether any mailing or domain has a pace."""
    return bool(tx.connection().scalar(_ANY_STORED))


def held(tx: Tx) -> dict[str, Pace]:
    """Returns the paces that hold their mail, by scope."""
    limiting = select(StoredPace.scope, StoredPace.pace).where(StoredPace.limits).order_by(StoredPace.scope)
    return {scope: pace for scope, pace in tx.execute(limiting) if pace.held}


class Claimed:
    """Paces that one transaction may change: those that slow or hold mail, and those of the given scopes.

    Making one locks all paces. Change `by_scope`, and then call `store`.
    """

    def __init__(self, tx: Tx, scopes: Collection[str] = ()) -> None:
        tx.lock("paces")
        self._tx = tx
        found = tx.connection().execute(_CLAIMED, {"scopes": list(scopes)})
        self.by_scope: dict[str, Pace] = dict(found.all())
        self._as_stored = {scope: replace(pace) for scope, pace in self.by_scope.items()}

    def store(self) -> None:
        """Stores what has changed, and tells the editors of each hold."""
        for scope, pace in self.by_scope.items():
            before = self._as_stored.get(scope, Pace())
            if pace == before:
                continue
            _store(self._tx, scope, pace)
            if pace.held and not before.held:
                _stop_counting(self._tx, scope)
            if pace.held or before.held:
                problems.set_to(self._tx, ProblemKind.RELAY, _hold_message(scope, pace), about=scope)

    def newly_limiting(self) -> bool:
        """Returns whether some mail is now slowed or held that was not before."""
        for scope, pace in self.by_scope.items():
            before = self._as_stored.get(scope, Pace())
            if pace.limits and not before.limits:
                return True
            if pace.held and not before.held:
                return True
        return False


def let_holds_try_now(tx: Tx) -> None:
    """Lets each hold try a mail at once. Whoever starts a sender may just have mended the relay."""
    claimed = Claimed(tx)
    for pace in claimed.by_scope.values():
        if pace.held:
            pace.next_at = None
    claimed.store()


def overrule(tx: Tx) -> None:
    """Lets all held mail go on, and takes the relay at its word about those addresses. Raises Conflict."""
    claimed = Claimed(tx)
    holds = {scope: pace for scope, pace in claimed.by_scope.items() if pace.held}
    if not holds:
        raise Conflict("No mail is held for the relay's refusals.", "There is nothing to overrule.")
    for scope, pace in holds.items():
        audit.record(tx, "hold overruled", detail=f"{in_words(scope)}: {pace.refusal}")
        claimed.by_scope[scope] = Pace(overruled=True)
    claimed.store()


def forget_finished(tx: Tx) -> None:
    """Drops the paces that have no mail left, with their holds, and those that have long been quiet."""
    tx.lock("paces")
    in_force = select(StoredPace.scope).where(StoredPace.in_force)
    finished = [scope for scope in tx.scalars(in_force).all() if not _has_mail(tx, scope)]
    for batch in batches(finished):
        tx.affected(delete(StoredPace).where(StoredPace.scope.in_(batch)))
    for scope in finished:
        problems.clear(tx, ProblemKind.RELAY, about=scope)
    quiet = ~StoredPace.in_force & (StoredPace.changed_at < tx.now - _QUIET_KEPT_FOR)
    tx.affected(delete(StoredPace).where(quiet))


def _has_mail(tx: Tx, scope: str) -> bool:
    return bool(tx.scalar(select(exists().where(_UNFINISHED, Delivery.bulk, mail_in(scope)))))


def _store(tx: Tx, scope: str, pace: Pace) -> None:
    if pace.is_forgotten:
        tx.affected(delete(StoredPace).where(StoredPace.scope == scope))
        return
    tx.put(
        StoredPace,
        scope=scope,
        pace=pace,
        limits=pace.limits,
        in_force=pace.limits or pace.overruled,
        changed_at=tx.now,
    )


def _stop_counting(tx: Tx, scope: str) -> None:
    """Forgets what the relay has said of this scope's addresses. Their mail goes as soon as the hold ends."""
    refused = update(Delivery).where(REFUSED_AND_WAITING, Delivery.bulk, mail_in(scope))
    tx.affected(refused.values(claim=None, due_at=tx.now))


def _hold_message(scope: str, pace: Pace) -> str | None:
    if not pace.held:
        return None
    return (
        f"{capitalised(in_words(scope))}: the relay has refused {HOLD_AFTER} mails in a row, and now says: "
        f"{pace.refusal.rstrip('.')}. Nobody is blamed and nothing is lost: we try three times a minute, and "
        "sending resumes by itself. Check the relay and its account. If it objects to a digest, cancel that. "
        "If these addresses are really at fault, an admin can overrule the hold."
    )
