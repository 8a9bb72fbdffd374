"""Acts on a provider's event, unless it is about other mail that the same account sends."""

from sqlalchemy import ColumnElement, select

from notifier.core.errors import Conflict
from notifier.core.relay.smtp_replies import clean_reason
from notifier.core.states import DeliveryState, Feedback
from notifier.delivery.feedback.report_ingest import address_key, signed_token, tokens_in_message_ids
from notifier.delivery.providers import WITH_HOOKS
from notifier.delivery.providers.plain_relay import HookEvent, MailNames
from notifier.store.models import Delivery, Subscriber
from notifier.store.outbox import mail_queue
from notifier.store.transaction import Tx
from notifier.subscribers import directory, suppression


def act_on(tx: Tx, provider: str, event: HookEvent) -> bool:
    """Records an event that is about a mail of ours or a dead address, and returns whether it was new.

    Raises Conflict if the provider has dropped a mail that we have not yet recorded as sent.
    """
    key = address_key(tx, event.report.recipient)
    if key is None:
        return False
    subscriber = directory.find(tx, key)
    delivery = _named_mail(tx, event.mail, key=key, subscriber=subscriber)
    if delivery is None and not _counts_without_a_mail(tx, event, subscriber):
        return False
    dropped = delivery if event.dropped else None
    if dropped and dropped.state is DeliveryState.LEASED:
        raise Conflict("We have not yet recorded that mail as sent.", "Post the event again.")
    name = f"{provider} {tx.site.keys.sign('event', event.id)} {key}"
    if not suppression.record(tx, event.report, key, delivery, source=provider, event=name):
        return False
    if dropped and dropped.state is DeliveryState.SENT:
        _fail(tx, dropped, f"Dropped by {WITH_HOOKS[provider].company}: {event.report.detail}")
    return True


def _named_mail(tx: Tx, names: MailNames, *, key: str, subscriber: Subscriber | None) -> Delivery | None:
    """Returns the mail to this address that has one of these names, or None if there is none."""
    tokens = tokens_in_message_ids(names.message_id)
    if marked := signed_token(tx, names.mark):
        tokens.append(marked)
    is_named: ColumnElement[bool] = Delivery.token.in_(tokens)
    if names.relay_id:
        is_named |= Delivery.relay_id == names.relay_id
    theirs = mail_queue.addressed_to(key, subscriber.id if subscriber else None)
    return tx.scalar(select(Delivery).where(theirs, is_named).limit(1))


def _counts_without_a_mail(tx: Tx, event: HookEvent, subscriber: Subscriber | None) -> bool:
    """Returns whether an event counts although it names no mail in the outbox."""
    if subscriber is None:
        return False
    if event.report.kind is Feedback.DEAD:
        return True
    # A late complaint may outlast our record of its mail. The mark still shows that the mail was ours.
    token = signed_token(tx, event.mail.mark)
    if token is None:
        return False
    return tx.scalar(select(Delivery.id).where(Delivery.token == token)) is None


def _fail(tx: Tx, delivery: Delivery, why: str) -> None:
    """Turns a sent mail into a failed one, which editors can retry."""
    delivery.state = DeliveryState.FAILED
    delivery.due_at = tx.now
    delivery.carried = None
    delivery.refusal = clean_reason(why)
    mail_queue.note_reopened(tx, DeliveryState.SENT)
    tx.flush()
