"""What a provider can tell us, with the answers for a plain SMTP relay."""

import re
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
        """The relay's host name. `region` may be blank."""
        return "127.0.0.1"

    def host_advice(self, host: str) -> str:
        """Returns which host to use instead, if this one of its hosts is not meant for newsletters."""
        return ""

    def headers(self, smtp: Smtp, *, list_mail: bool) -> list[Header]:
        """The headers that keep it from adding tracking of its own."""
        return []

    def marked(self, mark: str) -> list[Header]:
        """Returns the headers that make its events repeat `mark`, which holds only letters and digits.

        It is called for every mail, so it must do no more than join strings.
        """
        return []

    def own_message_id(self, reply: str) -> str | None:
        """The id in its 250 reply, if its reports name that rather than our Message-ID."""
        return None

    def is_authentic(self, hooks: Hooks, headers: Headers, body: bytes) -> bool:
        """Whether a request to its hook comes from it. By default, that takes HTTP Basic credentials."""
        password = hooks.password.get_secret_value()
        expected = "Basic " + b64encode(f"{hooks.username}:{password}".encode()).decode()
        return bool(password) and same_secret(expected, headers.get("authorization", ""))

    def events(self, tx: Tx, payload: Any) -> Iterable[HookEvent]:
        """The reports in an authentic request's JSON. Any built-in error means that it is malformed."""
        return ()


def left(address: str) -> Report:
    """The report for a reader who used an unsubscribe link of the provider's own."""
    return Report(Feedback.LEFT, address, detail="Unsubscribed at the provider")


def dropped(event_id: str, address: str, why: str, mail: MailNames) -> HookEvent:
    """The event for a mail that the provider never tried to deliver."""
    return HookEvent(event_id, Report(Feedback.SOFT, address, detail=why, counts=False), mail, dropped=True)


def judged(report: Report, *, permanent: bool) -> Report:
    """The provider's word stands, unless the server's own shows a policy block or a full mailbox."""
    passing = (
        not report.counts
        or re.match(r"4|5\.2\.[12]", report.status)
        or MAILBOX_TROUBLE.search(report.detail.lower())
    )
    return replace(report, kind=Feedback.DEAD if permanent and not passing else Feedback.SOFT)


def text_at(data: Any, *path: str) -> str:
    """The value below these keys as text, or "" if any of them is missing."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return "" if data is None else str(data)
