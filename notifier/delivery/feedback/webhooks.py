"""Takes in what a provider posts to its webhook."""

import json
import time

from notifier.core.batches import batches
from notifier.core.errors import InvalidInput
from notifier.delivery.feedback import hook_events
from notifier.delivery.providers import WITH_HOOKS
from notifier.delivery.providers.plain_relay import Headers, NotAuthentic
from notifier.site import Site
from notifier.store.write_access import WRITERS_GAP, writing

# Events in one transaction, which other writers must wait for.
_CHUNK = 50


def receive(site: Site, provider: str, headers: Headers, body: bytes) -> int:
    """Acts on one request's reports, and returns how many were new. Raises NotAuthentic or InvalidInput."""
    if not WITH_HOOKS[provider].is_authentic(site.settings.hooks, headers, body):
        raise NotAuthentic(
            f"This request is not signed or signed in as {provider} should.", "Check the [hooks] settings."
        )
    with writing(site, provider) as tx:
        try:
            events = list(WITH_HOOKS[provider].events(tx, json.loads(body)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            raise InvalidInput(
                f"That is not a notification as {provider} sends them.", "Check the hook's settings there."
            ) from None
        # In one order, so that two batches at once cannot wait for each other's addresses.
        events.sort(key=lambda event: event.report.recipient.lower())
        # Reading the events may use up a signature, so the first chunk is committed together with that.
        new = sum(hook_events.act_on(tx, provider, event) for event in events[:_CHUNK])
    # If this is cut short the provider posts all of it again, and repeats count once.
    for chunk in batches(events[_CHUNK:], _CHUNK):
        time.sleep(WRITERS_GAP)
        with writing(site, provider) as tx:
            new += sum(hook_events.act_on(tx, provider, event) for event in chunk)
    return new
