"""Sends one mail at once, for a caller who waits to hear how that went."""

from collections.abc import Callable
from dataclasses import dataclass

from notifier.core.errors import NotifierError
from notifier.core.states import DeliveryState
from notifier.site import Site
from notifier.store.models import Delivery
from notifier.store.transaction import Tx
from notifier.store.write_access import writing


@dataclass(frozen=True)
class SingleMail:
    """A mail that is on its way. Unless it is `sent` already, a running sender has it."""

    recipient: str
    sent: bool


def send_single_mail(site: Site, actor: str, name: str, queue: Callable[[Tx], int]) -> SingleMail:
    """Sends the delivery whose id `queue` returns.

    If it does not go, this raises NotifierError, which calls the mail by `name`.
    """
    from notifier.delivery.sending.sender import Sender  # slow to import

    # It is made first, so that wrong settings raise before anything is queued.
    sender = Sender(site, bulk=False)
    with writing(site, actor) as tx:
        delivery_id = queue(tx)
    sender.run(until_idle=True)
    with site.read() as tx:
        delivery = tx.get_one(Delivery, delivery_id)
    if delivery.state not in (DeliveryState.SENT, DeliveryState.LEASED):
        why = " ".join(sender.health.messages)
        if not why and delivery.refusal:
            why = delivery.refusal
        raise NotifierError(f"The {name} is {delivery.state}. {why}".strip(), "See `notifier status`.")
    return SingleMail(delivery.recipient, sent=delivery.state is DeliveryState.SENT)
