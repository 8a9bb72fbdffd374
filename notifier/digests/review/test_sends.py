"""Test sends: a digest as a reader would get it, marked as a test, with links that belong to nobody."""

from dataclasses import replace

from notifier.core import addresses
from notifier.core.errors import InvalidInput, NotFound
from notifier.core.follows import EVERYTHING, Follows
from notifier.core.states import DigestState
from notifier.digests import lifecycle
from notifier.digests.content import compose, editions
from notifier.digests.content.compose import Content
from notifier.digests.content.editions import Edition
from notifier.digests.drafts import draft as drafts
from notifier.editors import accounts
from notifier.mail.mail_kinds import TestSend
from notifier.mail.render import Rendered
from notifier.store import audit
from notifier.store.models import Digest
from notifier.store.outbox import mail_queue
from notifier.store.transaction import Tx
from notifier.subscribers import directory, leaving


def choose(tx: Tx, digest_id: int | None = None, *, sample: bool = False) -> Edition:
    """Returns the edition to preview or test: that of a digest, or else the draft's.

    With `sample`, real cards stand in for an empty one.
    """
    digest = lifecycle.require(tx, digest_id) if digest_id else drafts.row(tx)
    edition = editions.of_digest(tx, digest)
    if sample and edition.empty:
        return editions.sample(tx)
    return edition


def render(tx: Tx, edition: Edition, follows: Follows = EVERYTHING) -> Rendered:
    """Renders the edition for a reader with these follows. Raises NotFound if they would get no mail."""
    rendered = compose.preview(tx, edition, follows)
    if rendered:
        return rendered
    if edition.empty and edition.state is DigestState.DRAFT:
        raise NotFound(
            "The draft is empty.",
            "Wait for news.",
            hint="Or add --sample to see a digest made from real cards.",
        )
    raise NotFound("That reader would get no mail.", "Choose one who follows something public in it.")


def only_editor(tx: Tx) -> str:
    """Returns the address of the only editor. Raises InvalidInput if there are none or several."""
    editors = [editor.email for editor in accounts.accepted(tx)]
    if len(editors) != 1:
        raise InvalidInput(
            "Which editor gets the test is not clear.", "Name one.", hint="Run `notifier digest test EMAIL`."
        )
    return editors[0]


def send(tx: Tx, to: str, edition: Edition, follows: Follows = EVERYTHING) -> int:
    """Queues a test mail, and returns its delivery's id.

    Raises InvalidInput for an address that has left the list, unless it is an editor's.
    """
    render(tx, edition, follows)  # so that a mail which cannot be made is refused now
    editor = accounts.find(tx, to)
    is_an_editor = editor is not None and not editor.invited_at
    if leaving.has_left(tx, directory.key_of(tx, to)) and not is_an_editor:
        raise InvalidInput(
            f"{to} has left the list and is no editor, so we do not mail them.", "Name an editor."
        )
    audit.record(tx, "test sent", tx.get(Digest, edition.id))
    return mail_queue.add(tx, TestSend(digest=edition.id, follows=follows.dump()), addresses.parse(to))


def content(tx: Tx, mail: TestSend) -> Content | None:
    """Returns what a queued test says now, or None if nothing of it is left."""
    try:
        edition = choose(tx, mail.digest) if mail.digest else editions.sample(tx)
    except NotFound:
        return None
    found = compose.digest(tx.site, edition, Follows.load(mail.follows))
    if found is None:
        return None
    return replace(found, context={**found.context, "test": True})
