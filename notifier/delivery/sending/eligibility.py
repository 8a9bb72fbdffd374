"""The one check that every mail passes just before it is handed over: may it go, and what does it say?"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar, assert_never

from sqlalchemy import ColumnElement

from notifier.core.follows import EVERYTHING
from notifier.core.links import SAMPLE_TOKENS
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
    """The mail may not go. It is cancelled for this reason, or without one it is paused."""

    reason: CancelReason | None

    @property
    def state(self) -> DeliveryState:
        return DeliveryState.CANCELLED if self.reason else DeliveryState.PAUSED


class Eligibility:
    """Decides on deliveries, and remembers their content until a scan or an editor changes it."""

    def __init__(self) -> None:
        self.version = ""
        self._known: dict[Hashable, Any] = {}

    def refresh(self, tx: Tx) -> None:
        """Forgets content that may be outdated. Call it once in each transaction, before `decide`."""
        version = tx.state(CONTENT_VERSION)
        if version != self.version or len(self._known) > _REMEMBERED:
            self.version, self._known = version, {}

    def decide(self, tx: Tx, due: Due) -> Cleared | Stopped:
        """Checks the recipient's consent as it stands now, and what of the mail is still public."""
        mail = due.mail
        subscriber = directory.find(tx, due.key) if due.key and mail.recipients else None
        status, salt = (
            (subscriber.status, subscriber.link_salt) if subscriber else (due.status, due.link_salt)
        )
        if not due.recipient or (mail.recipients and status not in mail.recipients):
            return Stopped(
                CancelReason.READER_PAUSED
                if due.recipient and status is Status.PAUSED
                else CancelReason.NO_CONSENT
            )
        content = self._content(tx, due, mail)
        if not isinstance(content, Content):
            return content or Stopped(CancelReason.NOTHING_LEFT)
        if isinstance(mail, mail_kinds.ConfirmMail):
            return Cleared(content, lambda: {"confirm": mail.signup})
        key, keys = due.subscriber_key or due.key or "", tx.site.keys
        return Cleared(
            content,
            lambda: {link: keys.reader_token(link, key, salt) for link in mail.links} or SAMPLE_TOKENS,
        )

    def _content(self, tx: Tx, due: Due, mail: mail_kinds.Mail) -> Content | Stopped | None:
        match mail:
            case mail_kinds.DigestMail() | mail_kinds.RoundupMail():
                same_mail = (due.roundup_id or due.first_release, due.follows, due.cadence)
                return self._once(same_mail, lambda: self._news(tx, due))
            case mail_kinds.CorrectionMail():
                return self._once(
                    mail,
                    lambda: (
                        Stopped(None)
                        if corrections.in_doubt(tx, mail.correction)
                        else corrections.content(tx, mail.correction)
                    ),
                )
            case mail_kinds.WelcomeMail():
                if welcome.must_wait(tx):
                    return Stopped(None)
                return welcome.content(tx, due.follows or EVERYTHING, due.cadence or "")
            case mail_kinds.ConfirmMail():
                context = consent.confirmation_context(tx, mail.signup)
                if context and due.bulk and self._once("requests", lambda: reconfirmation.is_paused(tx)):
                    return Stopped(None)
                return Content(mail.kind, context) if context else Stopped(CancelReason.SIGNUP_CLOSED)
            case mail_kinds.ManageMail():
                return Content(mail.kind, {})
            case mail_kinds.DataMail():
                return Content(
                    mail.kind, {"record": personal_data.describe(tx, due.key or "", for_reader=True)}
                )
            case mail_kinds.AlertMail():
                still_editor = accounts.find(tx, due.recipient)
                return (
                    Content(mail.kind, alerts.context(tx, mail))
                    if still_editor
                    else Stopped(CancelReason.NOT_AN_EDITOR)
                )
            case mail_kinds.AccountMail():
                context = password_links.context(tx, mail)
                return Content(mail.kind, context) if context else Stopped(CancelReason.LINK_CLOSED)
            case mail_kinds.TestSend():
                return test_sends.content(tx, mail)
        assert_never(mail)

    def _news(self, tx: Tx, due: Due) -> Content | Stopped | None:
        which = roundups.parts_of(due.roundup_id) if due.roundup_id else Digest.release == due.first_release
        found = self._once(due.roundup_id or due.first_release, lambda: self._editions(tx, which))
        follows = due.follows or EVERYTHING
        if not found or any(one.state is DigestState.PAUSED or one.waits_for(follows) for one in found):
            return Stopped(None if found else CancelReason.DIGEST_CANCELLED)
        if due.roundup_id:
            return compose.roundup(tx.site, found, follows, due.cadence or "")
        return compose.digest(tx.site, found[0], follows)

    def _editions(self, tx: Tx, which: ColumnElement[bool]) -> list[Edition]:
        """Each is loaded once, however many roundups it is in."""
        digests = editions.uncancelled(tx, which)
        missing = [one for one in digests if (Edition, one.id) not in self._known]
        self._known |= {(Edition, one.id): one for one in editions.of_digests(tx, missing)}
        return [self._known[Edition, one.id] for one in digests]

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = make()
        found: T = self._known[key]
        return found
