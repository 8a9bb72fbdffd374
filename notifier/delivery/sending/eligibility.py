"""The one check that every mail passes just before it is handed over: may it go, and what does it say?"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar, assert_never

from notifier.core.follows import EVERYTHING
from notifier.core.links import SAMPLE_TOKENS, Keys
from notifier.core.states import CancelReason, DeliveryState, DigestState, Status
from notifier.digests import welcome
from notifier.digests.content import compose, editions
from notifier.digests.content.compose import Content
from notifier.digests.content.editions import Edition
from notifier.digests.releases import corrections
from notifier.digests.review import test_sends
from notifier.editors import accounts, alerts, password_links
from notifier.mail import mail_kinds
from notifier.store.models import Digest
from notifier.store.outbox import roundups
from notifier.store.outbox.leases import Due
from notifier.store.state_keys import CONTENT_VERSION
from notifier.store.transaction import Tx
from notifier.subscribers import consent, directory, personal_data, reconfirmation

T = TypeVar("T")

_REMEMBERED = 20_000


class Cleared(NamedTuple):
    """The mail may go, with this content. `tokens` makes the reader's token for each of their own links."""

    content: Content
    # Put off until the mail's bytes are made, in the time that the relay takes to answer.
    tokens: Callable[[], Mapping[str, str]]


@dataclass(frozen=True)
class Stopped:
    """The mail may not go. It is cancelled for this reason, or paused if there is none."""

    reason: CancelReason | None

    @property
    def state(self) -> DeliveryState:
        if self.reason is None:
            return DeliveryState.PAUSED
        return DeliveryState.CANCELLED


_PAUSED = Stopped(reason=None)


class _Standing(NamedTuple):
    """A recipient's status as a subscriber, or None if they have none, and the salt of their links."""

    status: Status | None
    link_salt: str | None


def check_consent(mail: mail_kinds.Mail, recipient: str, status: Status | None) -> Stopped | None:
    """Returns what stops this kind of mail to a recipient with this status, or None if they may get it."""
    if not recipient:  # the address was erased
        return Stopped(CancelReason.NO_CONSENT)
    if not mail.recipients:  # it rests on a signup or an account, which is checked with its content
        return None
    if status in mail.recipients:
        return None
    if status is Status.PAUSED:
        return Stopped(CancelReason.READER_PAUSED)
    return Stopped(CancelReason.NO_CONSENT)


class Eligibility:
    """Decides on deliveries, and remembers their content until a scan or an editor changes it."""

    def __init__(self) -> None:
        self.version = ""
        self._known: dict[Hashable, Any] = {}

    def refresh(self, tx: Tx) -> None:
        """Forgets content that may be outdated. Call it once in each transaction, before `decide`."""
        version = tx.state(CONTENT_VERSION)
        if version != self.version or len(self._known) > _REMEMBERED:
            self.version = version
            self._known = {}

    def decide(self, tx: Tx, due: Due) -> Cleared | Stopped:
        """Returns the mail's content, or what stops it.

        It goes by the recipient's consent as that stands now, and by what of the mail is still public.
        """
        mail = due.mail
        standing = _standing(tx, due, mail)
        if stopped := check_consent(mail, due.recipient, standing.status):
            return stopped
        content = self._content(tx, due, mail)
        if content is None:
            return Stopped(CancelReason.NOTHING_LEFT)
        if isinstance(content, Stopped):
            return content
        # Loading the keys reads the database, which must not be left to a connection's worker.
        keys = tx.site.keys
        return Cleared(content, partial(_tokens, keys, mail, due.address_key, standing.link_salt))

    def _content(self, tx: Tx, due: Due, mail: mail_kinds.Mail) -> Content | Stopped | None:
        """Returns what the mail says, or what stops it, or None if nothing in it is left for this reader."""
        match mail:
            case mail_kinds.DigestMail() | mail_kinds.RoundupMail():
                same_mail = (_digests_key(due), due.follows, due.cadence)
                return self._once(same_mail, lambda: self._news(tx, due))
            case mail_kinds.CorrectionMail():
                return self._once(mail, lambda: _correction(tx, mail))
            case mail_kinds.WelcomeMail():
                return _welcome(tx, due)
            case mail_kinds.ConfirmMail():
                return self._request_to_confirm(tx, due, mail)
            case mail_kinds.ManageMail():
                return Content(mail.kind, {})
            case mail_kinds.DataMail():
                record = personal_data.describe(tx, due.key or "", for_reader=True)
                return Content(mail.kind, {"record": record})
            case mail_kinds.AlertMail():
                return _alert(tx, due, mail)
            case mail_kinds.AccountMail():
                return _account_link(tx, mail)
            case mail_kinds.TestSend():
                return test_sends.content(tx, mail)
        assert_never(mail)

    def _news(self, tx: Tx, due: Due) -> Content | Stopped | None:
        """Returns a digest or a roundup as this reader gets it, or None if none of it is for them.

        It is cancelled if all its digests are. It is paused if one of them is, or while it is in doubt
        whether something that the reader would get is meant to be public.
        """
        found = self._once(_digests_key(due), lambda: self._editions(tx, due))
        if not found:
            return Stopped(CancelReason.DIGEST_CANCELLED)
        follows = due.follows or EVERYTHING
        for edition in found:
            if edition.state is DigestState.PAUSED or edition.waits_for(follows):
                return _PAUSED
        if due.roundup_id:
            return compose.roundup(tx.site, found, follows, due.cadence or "")
        return compose.digest(tx.site, found[0], follows)

    def _editions(self, tx: Tx, due: Due) -> list[Edition]:
        """Returns the mail's digests that are not cancelled. Each is loaded once for all its roundups."""
        if due.roundup_id:
            digests = editions.uncancelled(tx, roundups.parts_of(due.roundup_id))
        else:
            digests = editions.uncancelled(tx, Digest.release == due.first_release)
        missing = [digest for digest in digests if (Edition, digest.id) not in self._known]
        for edition in editions.of_digests(tx, missing):
            self._known[Edition, edition.id] = edition
        return [self._known[Edition, digest.id] for digest in digests]

    def _request_to_confirm(self, tx: Tx, due: Due, mail: mail_kinds.ConfirmMail) -> Content | Stopped:
        context = consent.confirmation_context(tx, mail.signup)
        if not context:
            return Stopped(CancelReason.SIGNUP_CLOSED)
        # Only the requests of an import are bulk mail, and only those can be paused.
        if due.bulk and self._once("requests", lambda: reconfirmation.is_paused(tx)):
            return _PAUSED
        return Content(mail.kind, context)

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Returns what is remembered under `key`, and calls `make` only if nothing is."""
        if key not in self._known:
            self._known[key] = make()
        found: T = self._known[key]
        return found


def _standing(tx: Tx, due: Due, mail: mail_kinds.Mail) -> _Standing:
    """Returns the recipient's standing. Bulk mail is leased with it; other mail has only an address's key."""
    if due.key and mail.recipients:
        subscriber = directory.find(tx, due.key)
        if subscriber:
            return _Standing(subscriber.status, subscriber.link_salt)
    return _Standing(due.status, due.link_salt)


def _tokens(keys: Keys, mail: mail_kinds.Mail, address_key: str, salt: str | None) -> Mapping[str, str]:
    """Returns the reader's token for each link in the mail, or samples if it holds no link of theirs."""
    if isinstance(mail, mail_kinds.ConfirmMail):
        return {"confirm": mail.signup}
    if not mail.links:
        return SAMPLE_TOKENS
    return {link: keys.reader_token(link, address_key, salt) for link in mail.links}


def _digests_key(due: Due) -> Hashable:
    """Returns a value that is equal for all mails that are made from the same digests."""
    return due.roundup_id or due.first_release


def _correction(tx: Tx, mail: mail_kinds.CorrectionMail) -> Content | Stopped | None:
    if corrections.in_doubt(tx, mail.correction):
        return _PAUSED
    return corrections.content(tx, mail.correction)


def _welcome(tx: Tx, due: Due) -> Content | Stopped | None:
    if welcome.must_wait(tx):
        return _PAUSED
    return welcome.content(tx, due.follows or EVERYTHING, due.cadence or "")


def _alert(tx: Tx, due: Due, mail: mail_kinds.AlertMail) -> Content | Stopped:
    if not accounts.find(tx, due.recipient):
        return Stopped(CancelReason.NOT_AN_EDITOR)
    return Content(mail.kind, alerts.context(tx, mail))


def _account_link(tx: Tx, mail: mail_kinds.AccountMail) -> Content | Stopped:
    context = password_links.context(tx, mail)
    if not context:
        return Stopped(CancelReason.LINK_CLOSED)
    return Content(mail.kind, context)
