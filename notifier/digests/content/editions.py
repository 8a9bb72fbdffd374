"""A digest as it may be shown now: the one place where hidden and withdrawn items drop out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import ColumnElement, exists, select, true

from notifier.cards import card_lookup, mentions
from notifier.cards.scan import doubts
from notifier.core.batches import batches
from notifier.core.card_facts import News
from notifier.core.editor_texts import CLOSING, INTRO, SUBJECT
from notifier.core.errors import NotFound
from notifier.core.follows import Follows
from notifier.core.sections import Section
from notifier.core.states import DigestState
from notifier.digests import rhythm
from notifier.digests.content import approved_texts, frozen_items, losses
from notifier.digests.content.approved_texts import Medium, Shown
from notifier.digests.content.frozen_items import Stored
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts import item_making
from notifier.mail import briefs
from notifier.mail.briefs import Brief
from notifier.mail.entries import Entry, subject_for
from notifier.store.models import Card, Digest, Item
from notifier.store.transaction import Tx

_BEGINNING = 8
_SAMPLE_ID = 0


@dataclass(frozen=True, kw_only=True)
class Edition:
    """A digest less its hidden and withdrawn items. Mail, pages and feeds are all made from editions."""

    id: int
    state: DigestState = DigestState.DRAFT
    release: int | None = None
    released_at: datetime | None = None
    # As its masthead gives them. Before the release they are those that it would get.
    number: int
    date: datetime
    # The editor's own. One that names what readers cannot see is blank.
    own_subject: str = ""
    intro: str = ""
    subject: str
    # Public and not withdrawn. For a page they are only the first of `size`.
    briefs: Sequence[Brief]
    size: int
    withdrawn: Sequence[Entry] = ()
    sections: Sequence[Section] = ()
    closing: str = ""
    # It was approved without news, and perhaps for the readers of some `topics` alone.
    letter: bool = False
    topics: Sequence[str] = ()
    # When its text was last edited for the web. Mail has no such edits.
    edited_at: datetime | None = None
    # The items whose cards are in doubt, and whether all its mail must wait for the sake of its text.
    in_doubt: Sequence[Brief] = ()
    text_waits: bool = False

    @property
    def is_a_sample(self) -> bool:
        """Whether it only shows what a digest would look like, and so will never be released."""
        return self.id == _SAMPLE_ID

    @property
    def entries(self) -> list[Entry]:
        return briefs.entries(self.briefs)

    @property
    def empty(self) -> bool:
        """Whether it has nothing to show between its subject and its closing."""
        if self.briefs or self.withdrawn or self.intro:
            return False
        return not any(section.is_text_alone for section in self.sections)

    def briefs_for(self, follows: Follows) -> Sequence[Brief]:
        """Returns the items for a reader with these follows. A letter goes whole, or not at all."""
        if self.letter and not follows.gets_letter_to(self.topics):
            return ()
        if self.letter or follows.everything:
            return self.briefs
        return [one for one in self.briefs if follows.matches(one.card_id, one.topics)]

    def waits_for(self, follows: Follows) -> bool:
        """Returns whether a reader's mail must wait until we know what of it is meant to be public."""
        if self.text_waits:
            return True
        if self.letter:
            return bool(self.in_doubt)
        return any(follows.matches(one.card_id, one.topics) for one in self.in_doubt)


def of_draft(tx: Tx, draft: drafts.Draft) -> Edition:
    """Returns the draft as readers would get it if it were approved now."""
    found = _unfrozen(tx, (item.news for item in draft.items))
    return Edition(
        id=draft.id,
        number=tx.latest_release() + 1,
        date=rhythm.next_free_slot(tx) or tx.now,
        own_subject=draft.own_subject,
        subject=draft.subject,
        intro=draft.intro,
        sections=draft.sections,
        briefs=found,
        size=len(found),
        closing=draft.closing,
        letter=draft.letter,
        topics=draft.topics,
    )


def sample(tx: Tx) -> Edition:
    """Returns an edition of real public cards, shown as new. Raises NotFound if there is none."""
    ledger = tx.settings.ledger
    news = [item_making.as_new(card, ledger) for card in card_lookup.showcase(tx, 3)]
    if not news:
        raise NotFound(
            "There is no public card to make a sample from.",
            "Scan the ledger first.",
            hint="Run `notifier scan`.",
        )
    subject = subject_for(news[0], len(news), ledger.watch[0], tx.site.words)
    return Edition(
        id=_SAMPLE_ID,
        number=tx.latest_release() + 1,
        date=tx.now,
        subject=subject,
        briefs=_unfrozen(tx, news),
        size=len(news),
    )


def of_digest(tx: Tx, digest: Digest) -> Edition:
    """Returns the edition of any digest, the draft included."""
    if digest.state == DigestState.DRAFT:
        return of_draft(tx, drafts.load(tx, digest.id))
    return of_digests(tx, [digest])[0]


def uncancelled(tx: Tx, which: ColumnElement[bool]) -> Sequence[Digest]:
    """Returns the digests that meet `which` and were not cancelled, in release order."""
    found = select(Digest).where(which, Digest.state != DigestState.CANCELLED)
    return tx.scalars(found.order_by(Digest.release)).all()


def of_digests(tx: Tx, digests: Sequence[Digest], medium: Medium = Medium.MAIL) -> list[Edition]:
    """Returns the editions of digests that were approved, in the order given."""
    found = _by_digest(tx, digests, true(), medium)
    shown = approved_texts.shown(tx, digests, medium)
    any_doubt = tx.scalar(select(doubts.ANY_IN_DOUBT))
    editions = []
    for digest in digests:
        items = found.pop(digest.id, [])
        edition = _edition(tx, digest, shown[digest.id], items, size=_count_standing(items))
        doubtful = set()
        if any_doubt:
            doubtful = {card.id for card in cards_in_doubt(tx, digest)}
        in_doubt = [one.brief for one in items if one.brief.card_id in doubtful]
        editions.append(replace(edition, in_doubt=in_doubt, text_waits=_text_waits(tx, digest, doubtful)))
    return editions


def beginnings(tx: Tx, digests: Sequence[Digest]) -> list[Edition]:
    """Returns editions for pages, each with only its first few items, so that its size costs nothing."""
    found = _by_digest(tx, digests, Item.position <= _BEGINNING, Medium.WEB)
    shown = approved_texts.shown(tx, digests, Medium.WEB)
    editions = []
    for digest in digests:
        items = found.pop(digest.id, [])
        size = _count_standing(items)
        may_have_more = len(items) > _BEGINNING
        if may_have_more:
            items = _filled_up(tx, digest, items)
            size = frozen_items.size_of(tx, digest) - frozen_items.count_left_out(tx, digest)
        editions.append(_edition(tx, digest, shown[digest.id], items, size=size))
    return editions


def cards_in_doubt(tx: Tx, digest: Digest) -> list[Card]:
    """Returns the cards in doubt that the digest has an item for, or names."""
    its_own = exists().where(Item.card_id == Card.id, Item.digest_id + 0 == digest.id)
    found = select(Card).where(Card.doubt.is_not(None), its_own | Card.id.in_(mentions.named_in_mail(digest)))
    return list(tx.scalars(found.execution_options(populate_existing=True)))


def _count_standing(items: Sequence[Stored]) -> int:
    return sum(one.stands for one in items)


def _filled_up(tx: Tx, digest: Digest, first: list[Stored]) -> list[Stored]:
    """Returns a digest's first items, with later ones to make up for any that are hidden or withdrawn."""
    if all(one.stands for one in first):
        return first
    standing = (Item.digest_id == digest.id) & Card.public & Item.id.not_in(frozen_items.withdrawn_in(digest))
    first_standing = frozen_items.in_order(standing).limit(_BEGINNING)
    withdrawn = [one for one in first if one.withdrawn]
    return [*withdrawn, *frozen_items.read(tx, [digest], first_standing, Medium.WEB)]


def _text_waits(tx: Tx, digest: Digest, doubtful: set[str]) -> bool:
    """Returns whether all of a digest's mail must wait for the sake of a text.

    It must if a text names one of the `doubtful` cards, or if one is lost and no editor has heard of that.
    """
    if doubtful and not doubtful.isdisjoint(tx.scalars(mentions.named_in_mail(digest))):
        return True
    return losses.must_pause(tx, digest)


def _unfrozen(tx: Tx, news: Iterable[News]) -> list[Brief]:
    """Returns the briefs of news that is not approved. A card that has no page yet leads to the desk."""
    site = tx.site
    without_a_page = select(Card.id).where(Card.news_since.is_not(None), ~Card.listed, Card.url == "")
    unlisted = set(tx.scalars(without_a_page))

    def make(one: News) -> Entry:
        if one.card_id in unlisted:
            one = frozen_items.leading_to_the_desk(site, one)
        return frozen_items.entry_for(site, one)

    return [briefs.of(one, make, one) for one in news]


def _by_digest(
    tx: Tx, digests: Sequence[Digest], which: ColumnElement[bool], medium: Medium
) -> dict[int, list[Stored]]:
    found = defaultdict(list)
    for batch in batches(digests):
        theirs = Item.digest_id.in_([digest.id for digest in batch])
        for one in frozen_items.read(tx, batch, frozen_items.in_order(theirs & which), medium):
            found[one.digest_id].append(one)
    return found


def _edition(tx: Tx, digest: Digest, shown: Shown, found: Sequence[Stored], *, size: int) -> Edition:
    """Returns the edition with the items that were `found`. In the whole digest, `size` items still stand."""
    standing = [one.brief for one in found if one.stands]
    withdrawn = [one.brief.entry() for one in found if one.public and one.withdrawn]
    own_subject = shown.text(SUBJECT, digest.subject)
    if own_subject:
        subject = own_subject
    elif standing:
        subject = subject_for(standing[0].entry(), size, tx.settings.ledger.watch[0], tx.site.words)
    elif withdrawn:
        subject = tx.site.words.gettext("Withdrawn")
    else:
        subject = tx.settings.newsletter.name
    return Edition(
        id=digest.id,
        state=digest.state,
        release=digest.release,
        released_at=digest.released_at,
        number=digest.release or tx.latest_release() + 1,
        date=digest.released_at or digest.due_at or tx.now,
        own_subject=own_subject,
        intro=shown.text(INTRO, digest.intro),
        subject=subject,
        briefs=standing,
        size=size,
        withdrawn=withdrawn,
        sections=[shown.section(section) for section in drafts.sections_of(tx, digest)],
        closing=shown.text(CLOSING, digest.closing),
        letter=digest.letter,
        topics=tuple(digest.topics),
        edited_at=shown.edited_at,
    )
