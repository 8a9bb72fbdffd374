"""A released digest as an article, for its page and for the feeds of whole digests."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from notifier.core.text import whole_sentences
from notifier.digests.content import compose, published
from notifier.digests.content.editions import Edition
from notifier.mail import digest_layout, markdown
from notifier.mail.digest_layout import Block
from notifier.mail.entries import Entry
from notifier.store.transaction import Tx

ITEMS_PER_PAGE = 50
_DESCRIPTION_LENGTH = 200


@dataclass(frozen=True)
class Article:
    """One page of a digest."""

    edition: Edition
    entries: Sequence[Entry]
    sections: Sequence[Block]
    page: int
    # Whether another page follows.
    more: bool
    url: str
    # Lasting, and unlike the digest's own id never given to another after a restore.
    uid: str
    description: str
    image: markdown.ImageUse | None

    @property
    def updated(self) -> datetime:
        """Returns when the digest was released or edited, or an item on this page was last corrected."""
        notices = [notice.at for entry in self.entries for notice in entry.notices]
        return max([self.edition.edited_at or self.edition.date, *notices])


def of(tx: Tx, digest_id: int, page: int = 1) -> Article | None:
    """Returns a page of a released digest, or None if it has no such page or nothing that may be shown."""
    found = published.page_of(tx, digest_id, skip=(page - 1) * ITEMS_PER_PAGE, most=ITEMS_PER_PAGE + 1)
    if found is None:
        return None
    edition, read = found
    if page > 1 and not read:
        return None
    site = tx.site
    entries = sorted(read[:ITEMS_PER_PAGE], key=lambda entry: entry.withdrawn)
    sections = digest_layout.whole(entries, edition.sections, site.words, with_text_alone=page == 1)
    mark = site.keys.mac("letter", edition.date.isoformat() + str(edition.id))
    return Article(
        edition=edition,
        entries=entries,
        sections=sections,
        page=page,
        more=len(read) > ITEMS_PER_PAGE,
        url=compose.page_url(site, edition.id),
        uid=UUID(bytes=mark[:16], version=4).urn,
        description=_description(tx, edition, sections),
        image=_first_image(edition, sections),
    )


def _description(tx: Tx, edition: Edition, sections: Sequence[Block]) -> str:
    """Returns the first of the editor's own sentences, or else what the digest is about."""
    for text in (edition.intro, *(section.text for section in sections)):
        if words := markdown.prose_of(text):
            return whole_sentences(words, _DESCRIPTION_LENGTH)
    entries = edition.entries
    if len(entries) == 1 and entries[0].summary:
        return whole_sentences(entries[0].summary, _DESCRIPTION_LENGTH)
    titles = [entry.title for entry in entries]
    return tx.site.words.listing(titles, 4, edition.size) or edition.subject


def _first_image(edition: Edition, sections: Sequence[Block]) -> markdown.ImageUse | None:
    texts = [edition.intro]
    for section in sections:
        texts.append(section.text)
        texts += [entry.note for entry in section.items if not entry.withdrawn]
    for text in texts:
        for image in markdown.images_in(text):
            if image.name:
                return image
    return None
