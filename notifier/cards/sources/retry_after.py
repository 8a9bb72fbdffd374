"""Keeps scans away from a server for as long as it has asked, from one process to the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from notifier.cards.sources.http_replies import Busy
from notifier.cards.sources.ledger_reading import LedgerError
from notifier.site import Site
from notifier.store.state_keys import LEDGER_WAIT, Wait
from notifier.store.write_access import writing

# Meanwhile no card can be taken down and no digest goes out.
LONGEST = timedelta(hours=6)


@contextmanager
def as_asked(site: Site, place: str) -> Iterator[None]:
    """Surrounds a fetch from `place`. Raises LedgerError in its stead while the server wants us to wait."""
    with site.read() as tx:
        wait = tx.state(LEDGER_WAIT)
    if wait and _is_in_force(wait, place, site.clock()):
        raise _still_waiting(site, wait)
    try:
        yield
    except Busy as busy:
        now = site.clock()
        wait = Wait(place, until=now + delay(busy.retry_after, now))
        if wait.until == now:
            raise
        with writing(site) as tx:
            tx.set_state(LEDGER_WAIT, wait)
        raise _still_waiting(site, wait) from None


def delay(retry_after: str, now: datetime) -> timedelta:
    """Returns how long to wait for a Retry-After of seconds or a date: not at all if we cannot read it."""
    try:
        seconds = _seconds_asked(retry_after, now)
    except (ValueError, OverflowError):
        return timedelta()
    return timedelta(seconds=min(max(seconds, 0), LONGEST.total_seconds()))


def _is_in_force(wait: Wait, place: str, now: datetime) -> bool:
    if wait.place != place:
        return False
    # A wait that is longer than any we accept stems from a clock that has since been set back.
    return timedelta() < wait.until - now <= LONGEST


def _seconds_asked(retry_after: str, now: datetime) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    moment = parsedate_to_datetime(retry_after)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return (moment - now).total_seconds()


def _still_waiting(site: Site, wait: Wait) -> LedgerError:
    until = wait.until.astimezone(site.settings.newsletter.timezone)
    return LedgerError(
        f"The ledger's server has asked us to wait until {until:%Y-%m-%d %H:%M:%S %Z}.",
        "Scans and releases go on after that. If it happens often, raise ledger.scan_every.",
    )
