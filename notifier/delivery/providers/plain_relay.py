"""What a provider can tell us, with the answers for a plain SMTP relay."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from notifier.config.settings import Hooks, Smtp
from notifier.core.errors import NotifierError
from notifier.core.links import same_secret
from notifier.core.relay.failure_diagnosis import MAILBOX_TROUBLE, Report
from notifier.core.states import Feedback
from notifier.mail.mime import Header
from notifier.store.transaction import Tx

Headers = Mapping[str, str]

# What our mark is called among a mail's metadata. Letters alone are safe at every provider.
MARK = "packmail"


class NotAuthentic(NotifierError):
    """A request to a hook does not prove that it comes from the provider."""


class MailNames(NamedTuple):
    """What an event calls the mail that it is about. A name that it does not give is blank."""

    mark: str = ""
    message_id: str = ""
    # The provider's own id, as in its 250 reply.
    relay_id: str = ""


class HookEvent(NamedTuple):
    """One report from a webhook. `id` is the same when the provider posts it again."""

    id: str
    report: Report
    mail: MailNames
    # The provider took the mail and then threw it away, through no fault of the address.
    dropped: bool = False


class Provider:
    """A plain SMTP relay. Each provider overrides what it does differently. No method makes a request."""

    # Whom the privacy page names.
    company = ""
    # For `notifier init`: the region to offer, if it has regions, and the user name, if that is fixed.
    default_region = ""
    username = ""
    # How to switch off the tracking that no header can.
    tracking_advice = ""
    # The headers that it rewrites, which breaks a signature of ours.
    rewrites: tuple[str, ...] = ()
    # Whether it may send from a return path of its own, so that receivers look at its SPF record.
    has_own_return_path = False
    # The keys of [smtp] that it limits for every account, each with the most that it allows.
    limits: tuple[tuple[str, int], ...] = ()
    # How to give us the secret with which we sign in.
    sign_in_advice = "Put the relay's password into NOTIFIER_SMTP__PASSWORD."
    # What to do about the copy that it keeps of each mail, if it keeps one.
    copies_advice = ""

    def host(self, region: str) -> str:
        """Returns the relay's host name. `region` may be blank."""
        return "127.0.0.1"

    def host_advice(self, host: str) -> str:
        """Returns which host to use instead, if this one of its hosts is not meant for newsletters."""
        return ""

    def headers(self, smtp: Smtp, *, list_mail: bool) -> list[Header]:
        """Returns the headers that keep it from adding tracking of its own."""
        return []

    def marked(self, mark: str) -> list[Header]:
        """Returns the headers that make its events repeat `mark`, which holds only letters and digits.

        It is called for every mail, so it must do no more than join strings.
        """
        return []

    def own_message_id(self, reply: str) -> str | None:
        """Returns the id in its 250 reply, or None if its reports name our Message-ID instead."""
        return None

    def is_authentic(self, hooks: Hooks, headers: Headers, body: bytes) -> bool:
        """Returns whether a request to its hook comes from it. By default that takes HTTP Basic."""
        password = hooks.password.get_secret_value()
        expected = "Basic " + b64encode(f"{hooks.username}:{password}".encode()).decode()
        return bool(password) and same_secret(expected, headers.get("authorization", ""))

    def events(self, tx: Tx, payload: Any) -> Iterable[HookEvent]:
        """Yields the reports in an authentic request's JSON. A built-in error means that it is malformed."""
        return ()


def left(address: str) -> Report:
    """Returns the report for a reader who used an unsubscribe link of the provider's own."""
    return Report(Feedback.LEFT, address, detail="Unsubscribed at the provider")


def dropped(event_id: str, address: str, why: str, mail: MailNames) -> HookEvent:
    """Returns the event for a mail that the provider never tried to deliver."""
    report = Report(Feedback.SOFT, address, detail=why, counts=False)
    return HookEvent(event_id, report, mail, dropped=True)


def judged(report: Report, *, permanent: bool) -> Report:
    """Returns the report as a dead address if the provider calls the failure permanent, or else as soft.

    It is soft in any case if the server's own words show a policy block, a full mailbox or passing trouble.
    """
    if permanent and not _may_pass(report):
        return replace(report, kind=Feedback.DEAD)
    return replace(report, kind=Feedback.SOFT)


def _may_pass(report: Report) -> bool:
    if not report.counts:
        return True
    if report.status.startswith(("4", "5.2.1", "5.2.2")):  # temporary, or a disabled or full mailbox
        return True
    return bool(MAILBOX_TROUBLE.search(report.detail.lower()))


def text_at(data: Any, *path: str) -> str:
    """Returns the value below these keys as text, or "" if any of them is missing."""
    for key in path:
        if not isinstance(data, dict):
            return ""
        data = data.get(key)
    return "" if data is None else str(data)
