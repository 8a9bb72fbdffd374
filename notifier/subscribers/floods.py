"""Bounds the mail that strangers can cause, without letting a flood of requests close the forms.

Only a request that adds a mail spends the hour's allowance. Once that is gone, a form takes a second step,
which has a smaller allowance of its own.
"""

from datetime import timedelta
from typing import NamedTuple

from notifier.core.errors import TooMany
from notifier.core.states import ProblemKind
from notifier.core.text import translatable
from notifier.store import problems, rate_limits
from notifier.store.rate_limits import Limit
from notifier.store.transaction import Tx

_HOUR = timedelta(hours=1)
_TOO_MANY = (
    translatable("We are getting too many requests just now."),
    translatable("Please try again in an hour."),
)
_FLOODED = (
    "The forms for signups and manage links have had {:,} requests or more within an hour (signup.per_hour). "
    "Nobody is subscribed without confirming, and each address gets only a few mails. "
    "Once that many mails have gone, readers take a second step, and programs are refused with 429. "
    "If these are real readers, raise signup.per_hour. If not, block the source at your proxy."
)


class Asker(NamedTuple):
    """Who asks for a mail. `client` is None for a caller with a token."""

    client: str | None
    took_second_step: bool = False


class SecondStepNeeded(TooMany):
    """The request is refused, but would be taken after a second step."""


def admit(tx: Tx, asker: Asker) -> list[Limit]:
    """Returns the limits to spend if the request adds a mail. Raises TooMany if it is refused.

    It ignores the address, so that the answer reveals nothing about it.
    """
    allowance = Limit("requests", tx.settings.signup.per_hour, _HOUR)
    has_room = rate_limits.room(tx, allowance)
    admit_client(tx, asker.client)
    if has_room:
        return [allowance]
    return [_admit_to_reserve(tx, asker)]


def _admit_to_reserve(tx: Tx, asker: Asker) -> Limit:
    """Returns the second step's own allowance. Raises SecondStepNeeded, or TooMany if that cannot help."""
    if asker.client is None:
        raise TooMany(*_TOO_MANY)
    settings = tx.settings.signup
    reserve_size = max(10, settings.per_hour // 5)
    reserve = Limit("second step", min(settings.per_hour, reserve_size), _HOUR)
    # Each client has only a share, so that a few of them cannot empty the reserve.
    client = tx.site.keys.sign("client", asker.client)
    share = Limit(f"second step {client}", max(3, settings.per_client_hour // 10), _HOUR)
    for limit in (reserve, share):
        if not rate_limits.room(tx, limit):
            raise TooMany(*_TOO_MANY)
    if not asker.took_second_step:
        raise SecondStepNeeded(*_TOO_MANY)
    # Every try counts, or what is left of the share would show who is subscribed.
    rate_limits.spend(tx, share)
    return reserve


def admit_client(tx: Tx, client: str | None) -> None:
    """Counts a request against its client's own limit, and raises TooMany over that."""
    if not client:
        return
    signed = tx.site.keys.sign("client", client)
    own = Limit(f"client {signed}", tx.settings.signup.per_client_hour, _HOUR)
    if not rate_limits.take(tx, own):
        raise TooMany(*_TOO_MANY)


def end_if_over(tx: Tx) -> None:
    """Clears the problem of a flood once requests have fallen to half of what began it."""
    if not problems.find(tx, ProblemKind.FLOOD):
        return
    limit = _all_requests(tx)
    if rate_limits.room(tx, limit) > limit.most // 2:
        problems.clear(tx, ProblemKind.FLOOD)


def count_request(tx: Tx) -> None:
    """Counts a request, taken or refused, and tells the editors once there is a flood."""
    limit = _all_requests(tx)
    room = rate_limits.room(tx, limit)
    # Requests beyond the limit are not stored, so that a flood causes few writes.
    if room:
        rate_limits.spend(tx, limit)
    if room <= 1:
        problems.report(tx, ProblemKind.FLOOD, _FLOODED.format(limit.most))


def _all_requests(tx: Tx) -> Limit:
    return Limit("all requests", tx.settings.signup.per_hour, _HOUR)
