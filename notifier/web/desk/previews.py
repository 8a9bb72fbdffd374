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
    # The reader to show it as: "", "topic:NAME" or "card:ID".
    reader: str
    # The readers to choose from, with their labels.
    readers: dict[str, str]


def follows_of(reader: str) -> Follows:
    """Returns the follows of a reader who is named as in `Preview.reader`."""
    kind, _, name = reader.partition(":")
    if kind == "topic":
        return Follows(topics=frozenset([fold(name)]))
    if kind == "card":
        return Follows(cards=frozenset([name]))
    return EVERYTHING


def prepare(tx: Tx, edition: Edition, reader: str, fingerprint: str = "") -> Preview:
    """Renders the edition for one kind of reader, and lists the other kinds that it could be shown for."""
    readers = _readers(edition)
    if reader not in readers:
        reader = ""
    frame = tx.site.links.path(f"/desk/digests/{edition.id}/mail", reader=reader, fingerprint=fingerprint)
    return Preview(mail=_mail(tx, edition, reader), frame=frame, reader=reader, readers=readers)


def _readers(edition: Edition) -> dict[str, str]:
    topics = {}
    for brief in edition.briefs:
        for topic in brief.topics:
            topics[f"topic:{fold(topic)}"] = f"the topic {topic}"
    readers = {"": "everything"}
    readers.update(sorted(topics.items())[:_MOST_CHOICES])
    for entry in briefs.entries(edition.briefs[:_MOST_CHOICES]):
        readers[f"card:{entry.card_id}"] = f"the card {entry.title}"
    return readers


def _mail(tx: Tx, edition: Edition, reader: str) -> Rendered | None:
    """Returns the mail, or None if this reader would get none or a template is broken."""
    try:
        mail = compose.preview(tx, edition, follows_of(reader))
    except TemplateError:  # the checks say why
        return None
    if mail is None:
        return None
    return mail.for_nobody()
