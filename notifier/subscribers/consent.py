"""Double opt-in: a signup is only a request until the link that it mailed is confirmed."""

from datetime import timedelta

from sqlalchemy import delete, select, update

from notifier.common.errors import TooMany
from notifier.domain import addresses
from notifier.domain.follows import Cadence, Follows
from notifier.domain.links import random_token
from notifier.domain.states import SUBSCRIBED, Status
from notifier.mail.kinds import ConfirmMail, Kind
from notifier.outbox import queue
from notifier.site import Tx
from notifier.store import audit, rate_limits
from notifier.store.models import Bounce, Erased, Signup, Subscriber
from notifier.store.rate_limits import Limit
from notifier.subscribers import directory

SIGNUP_LIFETIME = timedelta(days=7)
RECONFIRMATION = "reconfirmation"
_HOUR = timedelta(hours=1)


def count_request(tx: Tx, client: str | None) -> None:
    """Counts a public request that may cause a mail, and raises TooMany over a limit.

    It ignores the address, so that the answer reveals nothing about it.
    """
    settings = tx.settings.signup
    applicable = [Limit("requests", settings.per_hour, _HOUR)]
    if client:
        applicable.append(
            Limit(f"client {tx.site.keys.sign('client', client)}", settings.per_client_hour, _HOUR)
        )
    if not rate_limits.take(tx, *applicable):
        raise TooMany("We are getting too many requests just now.", "Please try again in an hour.")


def may_mail(tx: Tx, kind: Kind, key: str) -> bool:
    """Whether this address may get another mail of this kind, which it then counts.

    This keeps a stranger from filling someone's inbox.
    """
    name = f"{kind} {key}"
    return rate_limits.take(tx, Limit(name, 1, timedelta(minutes=15)), Limit(name, 3, timedelta(days=1)))


def request_signup(
    tx: Tx, email: str, follows: Follows, cadence: Cadence, source: str, client: str | None
) -> None:
    """Stores a signup and queues its confirmation, within every limit.

    It returns nothing, so that no caller can tell a visitor whether the address is known. `client` is None
    for a caller with a token. Raises InvalidInput or TooMany.
    """
    address = addresses.parse(email)
    count_request(tx, client)
    key = tx.site.keys.address_key(address)
    if may_mail(tx, Kind.CONFIRM, key):
        queue.add(tx, ConfirmMail(signup=keep_request(tx, address, follows, cadence, source).token), address)


def keep_request(tx: Tx, address: str, follows: Follows, cadence: Cadence, source: str) -> Signup:
    """Stores a signup without mailing anything."""
    signup = Signup(
        token=random_token(),
        key=tx.site.keys.address_key(address),
        email=address,
        follows=follows,
        cadence=cadence,
        source=source,
        requested_at=tx.now,
        expires_at=tx.now + SIGNUP_LIFETIME,
    )
    tx.add(signup)
    return signup


def find_signup(tx: Tx, token: str) -> Signup | None:
    """The signup with this token, used or not, unless it has expired or was voided."""
    if not (token.isascii() and token.isprintable()):
        return None
    found = select(Signup).where(Signup.token == token, Signup.expires_at > tx.now)
    return tx.scalar(found.execution_options(populate_existing=True))


def confirmation_context(tx: Tx, token: str) -> dict[str, object] | None:
    """The variables of a signup's confirmation mail, or None if that signup is no longer open."""
    signup = find_signup(tx, token)
    if signup is None or signup.used:
        return None
    return {"days": SIGNUP_LIFETIME.days, "imported": signup.source == RECONFIRMATION}


def confirm(tx: Tx, token: str) -> Subscriber | None:
    """Applies a signup, once, and returns the subscriber.

    Returns None if the link is unknown, expired or voided.
    """
    signup = find_signup(tx, token)
    if signup is None:
        return None
    subscriber = directory.claim(tx, signup.key)
    # Read again under the lock: they may have left this instant.
    signup = find_signup(tx, token)
    if signup is None or signup.used:
        return subscriber if signup else None
    signup.used = True
    if subscriber and subscriber.status in SUBSCRIBED:
        subscriber.follows |= signup.follows
        audit.record(tx, "follows added", subscriber)
        return subscriber
    return _activate(tx, subscriber or Subscriber(key=signup.key), signup)


def void_signups(tx: Tx, key: str) -> None:
    """Deletes an address's signups, so that no link that was mailed earlier can bring it back."""
    tx.affected(delete(Signup).where(Signup.key == key))


def forget_expired(tx: Tx) -> int:
    """Delete a batch of expired requests, and with them the address of someone who never confirmed."""
    expired = select(Signup.token, Signup.key).where(Signup.expires_at <= tx.now).limit(200)
    found = dict(tx.execute(expired).all())
    if found:
        tx.affected(delete(Signup).where(Signup.token.in_(found)))
    for key in set(found.values()):
        if not directory.find(tx, key) and not tx.scalar(select(Signup.token).where(Signup.key == key)):
            queue.forget_address(tx, key, None)
    return len(found)


def _activate(tx: Tx, subscriber: Subscriber, signup: Signup) -> Subscriber:
    subscriber.email = signup.email
    subscriber.status = Status.ACTIVE
    subscriber.follows = signup.follows
    subscriber.cadence = signup.cadence
    subscriber.cursor = tx.latest_release()
    subscriber.slot_after = subscriber.consented_at = tx.now
    subscriber.consent_source = signup.source
    subscriber.consent_wording = tx.settings.newsletter.consent_wording
    subscriber.left_at = subscriber.undo_until = subscriber.paused_until = None
    tx.add(subscriber)
    tx.affected(delete(Erased).where(Erased.key == signup.key))
    tx.affected(update(Bounce).where(Bounce.key == signup.key).values(counts=False))
    tx.flush()
    audit.record(tx, "confirmed", subscriber, f"requested by {signup.source}")
    return subscriber
