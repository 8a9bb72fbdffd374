"""Double opt-in: a signup is only a request until the link that it mailed is confirmed."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Select, delete, select, update

from notifier.cards import mentions
from notifier.core import addresses
from notifier.core.editor_texts import WELCOME
from notifier.core.errors import InvalidInput
from notifier.core.follows import Cadence, Follows
from notifier.core.links import random_token
from notifier.core.states import SUBSCRIBED, CancelReason, DeliveryState, Status
from notifier.core.text import translatable
from notifier.mail import wording
from notifier.mail.mail_kinds import ConfirmMail, Kind, Mail
from notifier.store import audit, rate_limits
from notifier.store.models import Bounce, Delivery, Erased, Signup, Subscriber
from notifier.store.outbox import mail_queue
from notifier.store.outbox.mail_queue import BulkMail
from notifier.store.rate_limits import Limit
from notifier.store.transaction import Tx
from notifier.subscribers import directory, floods

SIGNUP_LIFETIME = timedelta(days=7)
RECONFIRMATION = "reconfirmation"


def queue_within_limits(tx: Tx, mail: Mail, address: str, allowance: Sequence[Limit] = ()) -> datetime:
    """Queues a mail that anyone can ask for, and returns when it is due.

    So that a stranger cannot fill someone's inbox, the mail may be delayed. If one of its kind is waiting, it
    takes that one's place and does not spend the `allowance`.
    """
    key = tx.site.keys.address_key(address)
    tx.lock(f"address {key}")
    waiting = tx.scalar(_waiting(mail.kind, key).with_for_update())
    if waiting is not None:
        waiting.about = mail.model_dump() or None
        return waiting.due_at
    at = rate_limits.book(tx, *_limits(mail.kind, key))
    mail_queue.add(tx, mail, address, at=at)
    for limit in allowance:
        rate_limits.spend(tx, limit)
    return at


def request_signup(
    tx: Tx, email: str, follows: Follows, cadence: Cadence, source: str, asker: floods.Asker
) -> None:
    """Stores a signup and queues its confirmation, within every limit.

    It returns nothing, so that no caller can tell a visitor whether the address is known.
    Raises InvalidInput or TooMany.
    """
    address = addresses.parse(email)
    allowance = floods.admit(tx, asker)
    key = tx.site.keys.address_key(address)
    same = _open(tx, key).where(Signup.follows == follows, Signup.cadence == cadence, Signup.source == source)
    signup = tx.scalar(same.limit(1))
    if signup is None:
        signup = keep_request(tx, address, follows=follows, cadence=cadence, source=source)
    due_at = queue_within_limits(tx, ConfirmMail(signup=signup.token), address, allowance=allowance)
    signup.requested_at = tx.now
    signup.expires_at = max(due_at, tx.now) + SIGNUP_LIFETIME


def keep_request(tx: Tx, address: str, follows: Follows, cadence: Cadence, source: str) -> Signup:
    """Stores and returns a signup, without mailing anything."""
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
    """Returns the signup with this token, used or not, or None if it is unknown, expired or voided."""
    if not (token.isascii() and token.isprintable()):
        return None
    found = select(Signup).where(Signup.token == token, Signup.expires_at > tx.now)
    return tx.scalar(found.execution_options(populate_existing=True))


def confirmation_context(tx: Tx, token: str) -> dict[str, object] | None:
    """Returns the variables of a signup's confirmation mail, or None if that signup is no longer open."""
    signup = find_signup(tx, token)
    if signup is None or signup.used:
        return None
    return {"days": SIGNUP_LIFETIME.days, "imported": signup.source == RECONFIRMATION}


def open_signups(tx: Tx, key: str, most: int = 50) -> Sequence[Signup]:
    """Returns an address's requests that can still be confirmed, newest first."""
    return tx.scalars(_open(tx, key).limit(most)).all()


def mark_of(tx: Tx, signup: Signup) -> str:
    """Returns a name for a signup on the page of another, which does not give away its own link."""
    return tx.site.keys.sign("request", signup.token)


def confirm(tx: Tx, token: str, answers: Mapping[str, bool] | None = None) -> Subscriber | None:
    """Confirms the signup with this token, and returns the subscriber. A second call changes nothing.

    `answers` says which of the address's open signups, by token, to apply and which to drop. Without it, only
    the link's own is applied. Returns None if the link is unknown, expired or voided. Raises InvalidInput if
    the answers apply none.
    """
    signup = find_signup(tx, token)
    if signup is None:
        return None
    subscriber = directory.claim(tx, signup.key)
    # Read again under the lock: they may have left this instant.
    signup = find_signup(tx, token)
    if signup is None:
        return None
    if signup.used:
        return subscriber
    if answers is None:
        answers = {token: True}
    subscriber = _apply_answers(tx, subscriber, link=signup, answers={token: False, **answers})
    _reset_limits(tx, signup.key)
    _settle_waiting_mail(tx, signup.key)
    return subscriber


def void_signups(tx: Tx, key: str) -> int:
    """Deletes an address's signups, so that no earlier link can bring it back. Returns how many."""
    return tx.affected(delete(Signup).where(Signup.key == key))


def forget_expired(tx: Tx) -> int:
    """Deletes a batch of expired requests, and returns how many.

    The address of someone who never confirmed goes with their last request.
    """
    expired = select(Signup.token, Signup.key).where(Signup.expires_at <= tx.now).limit(200)
    found = dict(tx.execute(expired).all())
    if found:
        tx.affected(delete(Signup).where(Signup.token.in_(found)))
    for key in set(found.values()):
        if not _is_known(tx, key):
            mail_queue.forget_address(tx, key, None)
    return len(found)


def _open(tx: Tx, key: str) -> Select[Signup]:
    found = select(Signup).where(Signup.key == key, ~Signup.used, Signup.expires_at > tx.now)
    return found.order_by(Signup.requested_at.desc(), Signup.token)


def _is_known(tx: Tx, key: str) -> bool:
    """Returns whether the address has a subscriber or a signup, in whatever state."""
    if directory.find(tx, key):
        return True
    return bool(tx.scalar(select(Signup.token).where(Signup.key == key)))


def _limits(kind: Kind, key: str) -> tuple[Limit, Limit]:
    name = f"{kind} {key}"
    return Limit(name, 1, timedelta(minutes=15)), Limit(name, 3, timedelta(days=1))


def _reset_limits(tx: Tx, key: str) -> None:
    for kind in (Kind.CONFIRM, Kind.MANAGE, Kind.DATA):
        for limit in _limits(kind, key):
            rate_limits.reset(tx, limit)


def _waiting(kind: Kind, key: str) -> Select[Delivery]:
    return select(Delivery).where(
        Delivery.key == key, Delivery.kind == kind, ~Delivery.bulk, Delivery.state == DeliveryState.WAITING
    )


def _settle_waiting_mail(tx: Tx, key: str) -> None:
    """Lets a delayed confirmation go now if a request is still open, and otherwise cancels it."""
    still_open = open_signups(tx, key, most=1)
    for waiting in tx.scalars(_waiting(Kind.CONFIRM, key).with_for_update()).all():
        waiting.due_at = tx.now
        if still_open:
            waiting.about = ConfirmMail(signup=still_open[0].token).model_dump()
        else:
            waiting.state = DeliveryState.CANCELLED
            waiting.cancel_reason = CancelReason.SIGNUP_CLOSED


def _apply_answers(
    tx: Tx, subscriber: Subscriber | None, *, link: Signup, answers: Mapping[str, bool]
) -> Subscriber | None:
    """Applies the ticked signups, oldest first, and drops the others. The link's own stays, as used."""
    answered = tx.scalars(_open(tx, link.key).where(Signup.token.in_(answers))).all()
    if not any(answers[signup.token] for signup in answered):
        raise InvalidInput(
            translatable("Nothing is ticked."),
            translatable("Tick what you want, or close this page."),
            "requests",
        )
    for signup in reversed(answered):
        signup.used = True
        if answers[signup.token]:
            subscriber = _apply(tx, subscriber, signup)
        elif signup is not link:
            tx.delete(signup)
    return subscriber


def _apply(tx: Tx, subscriber: Subscriber | None, signup: Signup) -> Subscriber:
    """Subscribes the signup's address, or adds to what it follows already. Returns the subscriber."""
    if subscriber is None:
        newcomer = _activate(tx, Subscriber(key=signup.key), signup)
        _welcome(tx, newcomer)
        return newcomer
    if subscriber.status not in SUBSCRIBED:
        return _activate(tx, subscriber, signup)
    subscriber.follows |= signup.follows
    # The usual cadence is the form's default, so it does not show a wish to change.
    if signup.cadence is not tx.settings.newsletter.usual_cadence:
        subscriber.change_cadence(signup.cadence, tx.now, tx.latest_release())
    audit.record(tx, "follows added", subscriber)
    return subscriber


def _welcome(tx: Tx, newcomer: Subscriber) -> None:
    """Queues the welcome mail if it has a text, unless they came from an imported list."""
    if newcomer.consent_source == RECONFIRMATION:
        return
    text = mentions.texts_of(tx, None).get(WELCOME)
    if text and text.body:
        mail_queue.add_bulk(tx, [BulkMail(Kind.WELCOME, newcomer.email, newcomer.id)])


def _activate(tx: Tx, subscriber: Subscriber, signup: Signup) -> Subscriber:
    """Subscribes a new or former reader from the next release on, and records their consent."""
    subscriber.email = signup.email
    subscriber.status = Status.ACTIVE
    subscriber.follows = signup.follows
    subscriber.cadence = signup.cadence
    subscriber.cursor = tx.latest_release()
    subscriber.slot_after = subscriber.consented_at = tx.now
    subscriber.consent_source = signup.source
    subscriber.consent_wording = wording.consent(tx.settings.newsletter, tx.site.words)
    subscriber.left_at = subscriber.undo_until = subscriber.paused_until = None
    subscriber.paused_after = subscriber.skipped = None
    was_erased = tx.affected(delete(Erased).where(Erased.key == signup.key))
    if was_erased:  # their earlier manage link must stay dead
        subscriber.link_salt = random_token()
    tx.add(subscriber)
    tx.affected(update(Bounce).where(Bounce.key == signup.key).values(counts=False))
    tx.flush()
    audit.record(tx, "confirmed", subscriber, f"requested by {signup.source}")
    return subscriber
