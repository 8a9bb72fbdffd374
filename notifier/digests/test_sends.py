"""Test sends: a digest as a reader would get it, marked as a test, with links that belong to nobody."""

from dataclasses import replace
from typing import Any

from notifier.common.errors import InvalidInput, NotFound
from notifier.digests import approval, compose, editions
from notifier.digests.compose import Content
from notifier.digests.editions import Edition
from notifier.domain import addresses
from notifier.domain.follows import EVERYTHING, Follows
from notifier.domain.links import SAMPLE_TOKEN
from notifier.domain.states import Kind
from notifier.drafts import draft as drafts
from notifier.editors import accounts
from notifier.mail.mime import Message, assemble
from notifier.mail.render import Rendered
from notifier.outbox import queue
from notifier.site import Tx
from notifier.store import audit
from notifier.subscribers import directory, leaving

NOBODY = {"unsubscribe": SAMPLE_TOKEN, "manage": SAMPLE_TOKEN}


def choose(tx: Tx, digest_id: int | None = None, *, sample: bool = False) -> Edition:
    """The draft by default. With `sample`, real cards stand in for an empty one."""
    edition = editions.of_digest(tx, approval.require(tx, digest_id) if digest_id else drafts.row(tx))
    return editions.sample(tx) if sample and edition.empty else edition


def render(tx: Tx, edition: Edition, follows: Follows = EVERYTHING) -> Rendered:
    rendered = compose.preview(tx, edition, follows)
    if rendered:
        return rendered
    if edition.empty and edition.state == "draft":
        raise NotFound("The draft is empty.", "Add --sample to see a digest made from real cards.")
    raise NotFound("That reader would get no mail.", "Choose one who follows something public in it.")


def as_eml(tx: Tx, rendered: Rendered) -> bytes:
    message, address = Message(rendered, tx.settings, tx.site.links), "reader@example.org"
    return assemble(message.headers(address, "preview", NOBODY, tx.now), message.body(NOBODY))


def only_editor(tx: Tx) -> str:
    editors = [editor.email for editor in accounts.everyone(tx)]
    if len(editors) != 1:
        raise InvalidInput(
            "Which editor gets the test is not clear.", "Name one: `notifier digest test EMAIL`."
        )
    return editors[0]


def send(tx: Tx, to: str, edition: Edition, follows: Follows = EVERYTHING) -> int:
    """Queue a test mail, and return its delivery's id."""
    render(tx, edition, follows)
    if leaving.has_left(tx, directory.key_of(tx, to)) and not accounts.find(tx, to):
        raise InvalidInput(
            f"{to} has left the list and is no editor, so we do not mail them.", "Name an editor."
        )
    audit.record(tx, "test sent", f"digest {edition.id}" if edition.id else "")
    return queue.add(tx, Kind.TEST, addresses.parse(to), {"digest": edition.id, "follows": follows.dump()})


def content(tx: Tx, about: dict[str, Any]) -> Content | None:
    try:
        edition = choose(tx, about["digest"]) if about["digest"] else editions.sample(tx)
    except NotFound:
        return None
    found = compose.digest(tx.site, edition, Follows.load(about["follows"]))
    return found and replace(found, context={**found.context, "test": True})
