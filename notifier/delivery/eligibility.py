"""The one gate that every mail passes just before it is handed over: may it go, and saying what?"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from sqlalchemy import bindparam, select

from notifier.digests import actions, compose, corrections, editions, test_sends
from notifier.digests.compose import Content
from notifier.domain.follows import EVERYTHING, MAX_FOLLOWS
from notifier.domain.states import SUBSCRIBED, DeliveryState, DigestState, Kind, Status
from notifier.outbox.leases import Due
from notifier.outbox.queue import NO_LONGER_SUBSCRIBED
from notifier.site import CONTENT_VERSION, Site, Tx
from notifier.store.models import Editor, State
from notifier.subscribers import choices, consent, directory, following, personal_data

T = TypeVar("T")

_VERSION = select(State.value).where(State.key == bindparam("key"))
_REMEMBERED = 20_000


@dataclass(frozen=True)
class Cleared:
    content: Content
    # The reader's token for each of their own links.
    tokens: Mapping[str, str]


@dataclass(frozen=True)
class Stopped:
    state: DeliveryState
    reason: str


_NO_CONSENT = Stopped(DeliveryState.CANCELLED, NO_LONGER_SUBSCRIBED)
_NOTHING_LEFT = Stopped(DeliveryState.CANCELLED, "Nothing in it is still public and followed")
_PAUSED = Stopped(DeliveryState.HELD, "The digest is paused")
_CANCELLED = Stopped(DeliveryState.CANCELLED, actions.CANCELLED)


class Gate:
    """Remembers content between mails, until a scan or an editor moves it."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._version: object = None
        self._known: dict[Hashable, Any] = {}

    def refresh(self, tx: Tx) -> None:
        """Call once in each transaction, before `decide`."""
        version = tx.connection().scalar(_VERSION, {"key": CONTENT_VERSION})
        if version != self._version or len(self._known) > _REMEMBERED:
            self._version, self._known = version, {}

    def decide(self, tx: Tx, due: Due) -> Cleared | Stopped:
        if not due.recipient:  # erased
            return _NO_CONSENT
        about = due.about or {}
        match due.kind:
            case Kind.DIGEST | Kind.ROUNDUP:
                if due.status != Status.ACTIVE:
                    return _NO_CONSENT
                key = (due.kind, due.first_release, due.last_release, due.follows, due.cadence)
                return self._for_reader(self._once(key, lambda: self._news(tx, due)), due.subscriber_key)
            case Kind.CORRECTION:
                if due.status not in SUBSCRIBED:
                    return _NO_CONSENT
                content = self._once(
                    (due.kind, about["correction"]), lambda: corrections.content(tx, about["correction"])
                )
                return self._for_reader(content, due.subscriber_key)
            case Kind.CONFIRM:
                return _confirmation(tx, about["signup"])
            case Kind.MANAGE | Kind.DATA:
                return self._requested(tx, due)
            case Kind.TEST:
                content = test_sends.content(tx, about)
                return Cleared(content, test_sends.NOBODY) if content else _NOTHING_LEFT
            case Kind.ALERT:
                if tx.scalar(select(Editor.id).where(Editor.email == due.recipient)) is None:
                    return Stopped(DeliveryState.CANCELLED, "No longer an editor")
                return Cleared(Content(Kind.ALERT, about), {})

    def _news(self, tx: Tx, due: Due) -> Content | Stopped | None:
        span = (due.first_release or 0, due.last_release or 0)
        found = self._once(span, lambda: editions.of_releases(tx, *span))
        if any(edition.state == DigestState.PAUSED for edition in found):
            return _PAUSED
        if due.kind == Kind.ROUNDUP:
            return compose.roundup(self._site, found, due.follows or EVERYTHING, due.cadence or "")
        if found[0].state == DigestState.CANCELLED:
            return _CANCELLED
        return compose.digest(self._site, found[0], due.follows or EVERYTHING)

    def _requested(self, tx: Tx, due: Due) -> Cleared | Stopped:
        subscriber = directory.find(tx, due.key or "")
        if subscriber is None or not choices.may_get(due.kind, subscriber.status):
            return _NO_CONSENT
        if due.kind == Kind.MANAGE:
            return self._for_reader(Content(Kind.MANAGE, {}), subscriber.key)
        follows = following.in_words(tx, subscriber.follows, limit=MAX_FOLLOWS)
        return Cleared(Content(Kind.DATA, {"record": personal_data.describe(tx, subscriber, follows)}), {})

    def _for_reader(self, content: Content | Stopped | None, key: str | None) -> Cleared | Stopped:
        if not isinstance(content, Content):
            return content or _NOTHING_LEFT
        token = self._site.keys.reader_token
        return Cleared(
            content, {"unsubscribe": token("unsubscribe", key or ""), "manage": token("manage", key or "")}
        )

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = make()
        found: T = self._known[key]
        return found


def _confirmation(tx: Tx, token: str) -> Cleared | Stopped:
    signup = consent.find_signup(tx, token)
    if signup is None or signup.used:
        return Stopped(DeliveryState.CANCELLED, "The signup is no longer open")
    return Cleared(_confirmation_content(signup.source == consent.RECONFIRMATION), {"confirm": token})


@lru_cache
def _confirmation_content(imported: bool) -> Content:
    return Content(Kind.CONFIRM, {"days": consent.SIGNUP_LIFETIME.days, "imported": imported})
