"""Reads reports from an IMAP mailbox. A report that we act on is marked as read; all else is left alone."""

from collections.abc import Iterator
from contextlib import contextmanager

from imapclient import SEEN, IMAPClient
from imapclient.exceptions import IMAPClientError

from notifier.bounces import ingest
from notifier.bounces.reports import MOST_BYTES
from notifier.common.errors import NotifierError
from notifier.common.tls import certificate_fix, tls_context
from notifier.config.settings import Imap
from notifier.domain.replies import clean_reason
from notifier.domain.states import ProblemKind
from notifier.mail import oauth
from notifier.site import Site
from notifier.store import problems
from notifier.store.state_keys import MAILBOX_POSITION, MailboxPosition

_MOST_PER_POLL = 5000


def connect(settings: Imap) -> IMAPClient:
    """Opens a connection to the mailbox and signs in. Certificates are always verified."""
    tls = tls_context(settings.ca_file, "imap.ca_file")
    tokens = settings.oauth and oauth.tokens(settings.oauth, settings.ca_file, "imap")
    password = settings.password.get_secret_value()
    client = IMAPClient(
        settings.host, settings.port, ssl=settings.security == "tls", ssl_context=tls, timeout=30
    )
    try:
        if settings.security == "starttls":
            client.starttls(tls)
        if tokens:
            client.oauth2_login(settings.username, tokens.get())
        elif (settings.username + password).isascii():
            client.login(settings.username, password)
        else:  # LOGIN takes only ASCII
            client.plain_login(settings.username, password)
    except BaseException:
        if tokens:
            tokens.forget()
        client.shutdown()
        raise
    return client


@contextmanager
def opened(settings: Imap) -> Iterator[IMAPClient]:
    """`connect`, which turns whatever fails within the block into a NotifierError."""
    try:
        with connect(settings) as client:
            yield client
    except (IMAPClientError, OSError, UnicodeError) as error:
        cause = f"Cannot read the mailbox at {settings.host}: {clean_reason(str(error))}."
        raise NotifierError(cause, certificate_fix(error) or "Check the [imap] settings.") from None


def poll(site: Site, settings: Imap) -> None:
    """Acts on the reports that arrived since the last poll.

    If the mailbox cannot be read, that is recorded as a problem and raised.
    """
    try:
        with opened(settings) as client:
            _read_new(site, settings, client)
    except NotifierError as failure:
        with site.write() as tx:
            problems.report(tx, ProblemKind.MAILBOX, str(failure))
        raise
    with site.write() as tx:
        problems.clear(tx, ProblemKind.MAILBOX)


def _read_new(site: Site, settings: Imap, client: IMAPClient) -> None:
    # We remember where we were rather than trust flags, which a person who reads the mailbox would set.
    validity = client.select_folder(settings.folder)[b"UIDVALIDITY"]
    folder = (settings.host, settings.username, settings.folder, validity)
    with site.read() as tx:
        known = tx.state(MAILBOX_POSITION)
    last = known.uid if known and known.folder == folder else 0
    for uid in sorted(uid for uid in client.search(["UID", f"{last + 1}:*"]) if uid > last)[:_MOST_PER_POLL]:
        raw = client.fetch([uid], [f"BODY.PEEK[]<0.{MOST_BYTES}>"]).get(uid, {}).get(b"BODY[]<0>") or b""
        with site.write("bounce report") as tx:
            acted = ingest.ingest(tx, raw).acted
            tx.set_state(MAILBOX_POSITION, MailboxPosition(folder, uid))
        if acted:
            client.add_flags([uid], [SEEN])
