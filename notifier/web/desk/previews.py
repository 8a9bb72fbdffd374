"""The mail beside a digest, made by the code that sends it."""

from dataclasses import dataclass

from notifier.core.follows import EVERYTHING, Follows
from notifier.core.text import fold
from notifier.digests.content import compose
from notifier.digests.content.editions import Edition
from notifier.mail import briefs
from notifier.mail.render import Rendered, TemplateError
from notifier.store.transaction import Tx

_MOST_CHOICES = 100


@dataclass(frozen=True)
class Preview:
    """What a page needs to show a mail. `frame` is the path of its HTML."""

    mail: Rendered | None
    frame: str
    # The reader to show it as: "", "topic:NAME" or "card:ID". Then the choices, with their labels.
    reader: str
    readers: dict[str, str]


def follows_of(reader: str) -> Follows:
    """The follows of a reader who is named as in `Preview.reader`."""
    kind, _, name = reader.partition(":")
    if kind == "topic":
        return Follows(topics=frozenset([fold(name)]))
    return Follows(cards=frozenset([name])) if kind == "card" else EVERYTHING


def prepare(tx: Tx, edition: Edition, reader: str, fingerprint: str = "") -> Preview:
    """Renders the edition for one kind of reader, and lists the other kinds that it could be shown for."""
    topics = {
        f"topic:{fold(topic)}": f"the topic {topic}" for item in edition.briefs for topic in item.topics
    }
    cards = {
        f"card:{item.card_id}": f"the card {item.title}"
        for item in briefs.entries(edition.briefs[:_MOST_CHOICES])
    }
    readers = {"": "everything", **dict(sorted(topics.items())[:_MOST_CHOICES]), **cards}
    reader = reader if reader in readers else ""
    try:
        mail = compose.preview(tx, edition, follows_of(reader))
    except TemplateError:  # the checks say why
        mail = None
    frame = tx.site.links.path(f"/desk/digests/{edition.id}/mail", reader=reader, fingerprint=fingerprint)
    return Preview(mail.for_nobody() if mail else None, frame, reader, readers)
