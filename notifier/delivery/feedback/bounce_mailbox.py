"""Reads reports from an IMAP mailbox. A report that we act on is marked as read; all else is left alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from imapclient import SEEN, IMAPClient
from imapclient.exceptions import IMAPClientError

from notifier.config.settings import Imap
from notifier.core.errors import NotifierError
from notifier.core.relay.smtp_replies import clean_reason
from notifier.core.states import ProblemKind
from notifier.core.tls import certificate_fix, tls_context
from notifier.delivery import oauth
from notifier.delivery.feedback import report_ingest
from notifier.delivery.feedback.mailed_reports import MOST_BYTES
from notifier.site import Site
from notifier.store import problems
from notifier.store.state_keys import MAILBOX_BACKLOG, MAILBOX_POSITION, MailboxPosition, StateKey
from notifier.store.write_access import writing

_MOST_PER_POLL = 5000
# Few enough that the next poll, and the new reports that it brings, need not wait.
_MOST_OLD_PER_POLL = 500


def connect(settings: Imap) -> IMAPClient:
    """Opens a connection to the mailbox and signs in. Certificates are always verified."""
    tls = tls_context(settings.ca_file, "imap.ca_file")
    tokens = None
    if settings.oauth:
        tokens = oauth.tokens(settings.oauth, settings.ca_file, "imap")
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
    """Yields a signed-in client. Raises NotifierError if the mailbox fails, also within the block."""
    try:
        with connect(settings) as client:
            yield client
    except (IMAPClientError, OSError, UnicodeError) as error:
        cause = f"Cannot read the mailbox at {settings.host}: {clean_reason(str(error))}."
        raise NotifierError(cause, certificate_fix(error) or "Check the [imap] settings.") from None


def poll(site: Site, settings: Imap) -> None:
    """Acts on the reports that arrived since the last poll, and then on some from before the first.

    If the mailbox cannot be read, that is recorded as a problem and raised.
    """
    try:
        with opened(settings) as client:
            _read_folder(site, settings, client)
    except NotifierError as failure:
        with writing(site) as tx:
            problems.report(tx, ProblemKind.MAILBOX, str(failure))
        raise
    with writing(site) as tx:
        problems.clear(tx, ProblemKind.MAILBOX)


def _read_folder(site: Site, settings: Imap, client: IMAPClient) -> None:
    # We remember where we were rather than trust flags, which a person who reads the mailbox would set.
    validity = client.select_folder(settings.folder)[b"UIDVALIDITY"]
    folder = (settings.host, settings.username, settings.folder, validity)
    with site.read() as tx:
        position, backlog = tx.state(MAILBOX_POSITION), tx.state(MAILBOX_BACKLOG)
    if position is None or position.folder != folder:
        newest = max(client.search(["UID", "*"]), default=0)
        position = backlog = MailboxPosition(folder, newest)
        with writing(site) as tx:
            tx.set_state(MAILBOX_POSITION, position)
            tx.set_state(MAILBOX_BACKLOG, backlog)
    _read_new(site, client, position)
    if backlog and backlog.uid:
        _read_old(site, client, backlog)


def _read_new(site: Site, client: IMAPClient, position: MailboxPosition) -> None:
    # A range that ends in "*" always holds the last mail, even one that we have read.
    found = client.search(["UID", f"{position.uid + 1}:*"])
    new = sorted(uid for uid in found if uid > position.uid)
    for uid in new[:_MOST_PER_POLL]:
        _read_mail(site, client, uid, cursor=MAILBOX_POSITION, moved_to=position._replace(uid=uid))


def _read_old(site: Site, client: IMAPClient, backlog: MailboxPosition) -> None:
    """Reads on backwards, as far as a report can be about a mail that we still know."""
    # The server compares days, in a time zone of its own.
    since = site.clock() - site.settings.database.keep_deliveries - timedelta(days=1)
    old = sorted(client.search(["UID", f"1:{backlog.uid}", "SINCE", since.date()]), reverse=True)
    for uid in old[:_MOST_OLD_PER_POLL]:
        _read_mail(site, client, uid, cursor=MAILBOX_BACKLOG, moved_to=backlog._replace(uid=uid - 1))
    if len(old) <= _MOST_OLD_PER_POLL:
        with writing(site) as tx:
            tx.set_state(MAILBOX_BACKLOG, None)


def _read_mail(
    site: Site,
    client: IMAPClient,
    uid: int,
    *,
    cursor: StateKey[MailboxPosition | None],
    moved_to: MailboxPosition,
) -> None:
    """Acts on one mail, and moves the cursor past it in the same transaction."""
    fetched = client.fetch([uid], [f"BODY.PEEK[]<0.{MOST_BYTES}>"])
    raw = fetched.get(uid, {}).get(b"BODY[]<0>") or b""
    with writing(site, "bounce report") as tx:
        acted = report_ingest.ingest(tx, raw).acted
        tx.set_state(cursor, moved_to)
    if acted:
        client.add_flags([uid], [SEEN])
