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
    """The edition to preview or test: that of a digest, or else the draft's.

    With `sample`, real cards stand in for an empty one.
    """
    edition = editions.of_digest(tx, lifecycle.require(tx, digest_id) if digest_id else drafts.row(tx))
    return editions.sample(tx) if sample and edition.empty else edition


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
    """The address of the only editor. Raises InvalidInput if there are none or several."""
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
    render(tx, edition, follows)
    editor = accounts.find(tx, to)
    if leaving.has_left(tx, directory.key_of(tx, to)) and (editor is None or editor.invited_at):
        raise InvalidInput(
            f"{to} has left the list and is no editor, so we do not mail them.", "Name an editor."
        )
    audit.record(tx, "test sent", tx.get(Digest, edition.id))
    return mail_queue.add(tx, TestSend(digest=edition.id, follows=follows.dump()), addresses.parse(to))


def content(tx: Tx, mail: TestSend) -> Content | None:
    """What a queued test says now, or None if nothing of it is left."""
    try:
        edition = choose(tx, mail.digest) if mail.digest else editions.sample(tx)
    except NotFound:
        return None
    found = compose.digest(tx.site, edition, Follows.load(mail.follows))
    return found and replace(found, context={**found.context, "test": True})
