"""A digest as it may be shown now: the one place where hidden and withdrawn items drop out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, select

from notifier.common.errors import NotFound
from notifier.digests import lifecycle
from notifier.domain.cards import News
from notifier.domain.follows import Follows
from notifier.domain.links import card_route
from notifier.domain.states import DigestState
from notifier.drafts import draft as drafts
from notifier.ledger import catalogue, mentions
from notifier.mail.entries import Entry, Notice, subject_for
from notifier.site import Tx
from notifier.store.models import Card, Correction, Digest, Item


@dataclass(frozen=True)
class Edition:
    """A digest less its hidden and withdrawn items. Mail, pages and feeds are all made from editions."""

    id: int
    state: DigestState
    release: int | None
    released_at: datetime | None
    # The editor's own, unless `text_left_out`.
    own_subject: str
    intro: str
    subject: str
    # Public and not withdrawn.
    entries: Sequence[Entry]
    withdrawn: Sequence[Entry] = ()
    letter: bool = False
    # Why the editor's text is left out, if it is.
    text_left_out: str = ""
    # The items whose cards are in doubt, and whether all its mail must wait for the sake of its text.
    in_doubt: Sequence[News] = ()
    text_waits: bool = False

    @property
    def empty(self) -> bool:
        return not (self.entries or self.withdrawn or self.letter)

    def waits_for(self, follows: Follows) -> bool:
        """Whether a reader's mail must wait until we know what of it is meant to be public."""
        return self.text_waits or any(follows.matches(news.card_id, news.topics) for news in self.in_doubt)


def of_draft(tx: Tx, draft: drafts.Draft) -> Edition:
    """The draft as readers would get it if it were approved now."""
    entries = [_entry_for(tx, item.news) for item in draft.items]
    subject, intro = draft.own_subject, draft.intro
    letter = bool(intro) and not entries
    return Edition(
        draft.id, DigestState.DRAFT, None, None, subject, intro, draft.subject, entries, letter=letter
    )


def sample(tx: Tx) -> Edition:
    """Real public cards, shown as if they were new."""
    ledger = tx.settings.ledger
    news = [drafts.item_for(card, None, ledger, as_new=True).news for card in catalogue.showcase(tx, 3)]
    if not news:
        raise NotFound("There is no public card to make a sample from.", "Run `notifier scan` first.")
    entries = [_entry_for(tx, item) for item in news]
    return Edition(
        0, DigestState.DRAFT, None, None, "", "", subject_for(news, ledger.watch[0], tx.site.words), entries
    )


def of_digest(tx: Tx, digest: Digest) -> Edition:
    """The edition of any digest, the draft included."""
    return of_draft(tx, drafts.load(tx)) if digest.state == DigestState.DRAFT else of_digests(tx, [digest])[0]


def of_releases(tx: Tx, first: int, last: int) -> list[Edition]:
    """The editions of these releases, both ends included, in release order."""
    released = select(Digest).where(Digest.release.between(first, last)).order_by(Digest.release)
    return of_digests(tx, tx.scalars(released).all())


def uncancelled(tx: Tx, which: ColumnElement[bool]) -> list[Edition]:
    """The digests that meet `which` and were not cancelled, in release order."""
    kept = select(Digest).where(which, Digest.state != DigestState.CANCELLED)
    return of_digests(tx, tx.scalars(kept.order_by(Digest.release)).all())


def of_digests(tx: Tx, digests: Sequence[Digest]) -> list[Edition]:
    """The editions of digests that were approved, in the order given."""
    items = defaultdict(list)
    for item, entry in entries(tx, Item.digest_id.in_([digest.id for digest in digests])):
        items[item.digest_id].append((item, entry))
    return [_edition(tx, digest, items[digest.id]) for digest in digests]


def entries(tx: Tx, which: ColumnElement[bool]) -> list[tuple[Item, Entry | None]]:
    """Items with their corrections. The entry is None where the card is not public."""
    notices = defaultdict(list)
    for row in tx.scalars(select(Correction).join(Item).where(which).order_by(Correction.id)):
        notices[row.item_id].append(Notice(row.id, row.at, row.note, row.withdrawn))
    found = select(Item, Card.public).outerjoin(Card, Card.id == Item.card_id).where(which)
    return [
        (item, _stored_entry(tx, item, notices[item.id]) if public else None)
        for item, public in tx.execute(found.order_by(Item.digest_id, Item.position))
    ]


def cards_in_doubt(tx: Tx, digest: Digest) -> list[Card]:
    """The cards in doubt that the digest has an item for, or names."""
    its_own = Card.id.in_(select(Item.card_id).where(Item.digest_id == digest.id))
    found = select(Card).where(Card.doubt.is_not(None), its_own | Card.id.in_(mentions.named(digest)))
    return list(tx.scalars(found.execution_options(populate_existing=True)))


def newly_hidden(tx: Tx, digest: Digest) -> list[Card]:
    """Other cards that a released digest's text names, which are hidden, and of which no editor was told."""
    unseen = mentions.named(digest).difference(digest.mentions.get(mentions.SEEN_HIDDEN, ()))
    hidden = [card for card in mentions.hidden_among(tx, unseen) if not card.doubt]
    own = select(Item.card_id).where(
        Item.digest_id == digest.id, Item.card_id.in_([card.id for card in hidden])
    )
    its_own = set(tx.scalars(own)) if hidden else set()
    return [card for card in hidden if card.id not in its_own]


def _stored_entry(tx: Tx, item: Item, notices: Sequence[Notice]) -> Entry:
    return _entry_for(tx, item.news, item_ids=(item.id,), notices=tuple(notices), uid=item.uid)


def _entry_for(tx: Tx, news: News, **stored: Any) -> Entry:
    return Entry.of(news, news.url or tx.site.links.url(card_route(news.card_id)), tx.site.words, **stored)


def _edition(tx: Tx, digest: Digest, found: Sequence[tuple[Item, Entry | None]]) -> Edition:
    hidden = {card.id: card for card in mentions.hidden_among(tx, mentions.named(digest))}
    standing = [
        entry
        if hidden.keys().isdisjoint(digest.mentions.get(f"note:{entry.card_id}", ()))
        else replace(entry, note="")
        for _, entry in found
        if entry and not entry.withdrawn
    ]
    withdrawn = [entry for _, entry in found if entry and entry.withdrawn]
    left_out = ""
    if len(standing) < len(found):
        left_out = "one of its items is hidden or withdrawn"
    elif named := [hidden[one] for one in digest.mentions.get(mentions.TEXT, ()) if one in hidden]:
        left_out = f"they name {mentions.titles(named)}, hidden since"
    subject, intro = ("", "") if left_out else (digest.subject, digest.intro)
    made = subject_for(standing, tx.settings.ledger.watch[0], tx.site.words)
    doubtful = {card.id for card in cards_in_doubt(tx, digest)}
    has_text = bool(digest.subject or digest.intro)
    return Edition(
        id=digest.id,
        state=digest.state,
        release=digest.release,
        released_at=digest.released_at,
        own_subject=subject,
        intro=intro,
        subject=subject or made or (tx.site.words.gettext("Withdrawn") if withdrawn else ""),
        entries=standing,
        withdrawn=withdrawn,
        letter=not (left_out or found),
        text_left_out=left_out if has_text else "",
        in_doubt=[item.news for item, _ in found if item.card_id in doubtful],
        text_waits=bool(doubtful and (has_text or doubtful & mentions.named(digest)))
        or bool(
            hidden
            and digest.state in lifecycle.TRANSITIONS[lifecycle.Action.PAUSE]
            and newly_hidden(tx, digest)
        ),
    )
