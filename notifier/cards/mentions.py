"""Keeps track of which cards the editors' texts speak of.

One rule rests on it. A text that names a card which readers cannot see is kept from them, until an editor has
confirmed it: approval waits for that, and a released text leaves pages and unsent mail.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from sqlalchemy import ColumnElement, Select, delete, exists, literal, select, true, update

from notifier.cards import card_lookup, card_names, news_places
from notifier.core.batches import batches
from notifier.core.editor_texts import Part, TextKey
from notifier.core.states import DigestState, Doubt
from notifier.core.text import listing
from notifier.store.models import (
    Card,
    Correction,
    Digest,
    DigestSection,
    EditorText,
    FormerName,
    Item,
    Mention,
)
from notifier.store.transaction import Tx

STANDING = EditorText.digest_id.is_(None)
_IN_A_DRAFT = EditorText.digest_id.in_(select(Digest.id).where(Digest.state == DigestState.DRAFT))
_UNRELEASED = STANDING | EditorText.digest_id.in_(
    select(Digest.id).where(
        Digest.state.in_([DigestState.DRAFT, DigestState.DISCARDED, DigestState.APPROVED])
    )
)
_ANY_UNCONFIRMED = select(exists().where(~Mention.confirmed))
_WITHDRAWN = exists().where(
    Item.card_id == Mention.card_id,
    # With + 0, the database goes by the card and not through the whole digest.
    Item.digest_id + 0 == EditorText.digest_id,
    Correction.item_id == Item.id,
    Correction.withdrawn,
)


@dataclass(frozen=True)
class Concern:
    """A text may speak of a card that readers cannot see, and no editor has confirmed that."""

    text_id: int
    # 0 for a standing text.
    digest_id: int
    key: TextKey
    on_the_web: bool
    card_id: str
    title: str
    # False if the card only stood in the same draft, so that the text may speak of it in other words.
    named: bool
    # The card is public, but the digest's item about it was withdrawn.
    withdrawn: bool
    in_doubt: bool
    # Whether the editors have heard of it since the digest's release.
    told: bool


def texts_of(tx: Tx, digest: Digest | None, *, on_the_web: bool = False) -> dict[TextKey, EditorText]:
    """Returns a digest's texts as they are mailed, or else the versions that replace some on the web.

    Here and in `record`, no digest means the standing texts.
    """
    its = select(EditorText).where(
        EditorText.digest_id == _id_of(digest), EditorText.on_the_web == on_the_web
    )
    found = tx.scalars(its.order_by(EditorText.id).execution_options(populate_existing=True))
    return {text.key: text for text in found}


def record(
    tx: Tx, digest: Digest | None, bodies: Mapping[TextKey, str], *, on_the_web: bool = False
) -> dict[TextKey, EditorText]:
    """Stores texts that were just saved, with the cards that they name, and returns their rows.

    What an earlier version left to be confirmed stays so, since the new one may say it in other words.
    """
    stored = texts_of(tx, digest, on_the_web=on_the_web)
    named = card_names.named_in(tx, bodies)
    saved = {}
    for key, body in bodies.items():
        text = stored.get(key)
        if text is None:
            text = EditorText(digest_id=_id_of(digest), on_the_web=on_the_web, **key._asdict())
        text.body = body
        text.saved_at = tx.now
        tx.add(text)
        tx.flush()
        card_ids = named.get(key, set())
        _forget_names(tx, text, still_named=card_ids)
        _add(tx, [(text.id, card_id) for card_id in card_ids], named=True)
        saved[key] = text
    return saved


def record_confirmed(tx: Tx, digest: Digest, bodies: Mapping[TextKey, str], *, on_the_web: bool) -> None:
    """Stores texts in place of any earlier version, for an editor who has confirmed all that they name."""
    for key, earlier in texts_of(tx, digest, on_the_web=on_the_web).items():
        if key in bodies:
            tx.affected(delete(Mention).where(Mention.text_id == earlier.id))
    saved = record(tx, digest, bodies, on_the_web=on_the_web)
    confirm(tx, concerns(tx, EditorText.id.in_([text.id for text in saved.values()])))


def record_beside(tx: Tx, text: EditorText, card_ids: Iterable[str]) -> None:
    """Notes that a text was written beside these cards, so that it may speak of them without naming them."""
    if text.body:
        _add(tx, [(text.id, card_id) for card_id in card_ids], named=False)


def record_beside_all(tx: Tx, text: EditorText, cards: Select[str]) -> None:
    """Does `record_beside` for the ids that a query finds, which is far quicker for a large draft."""
    if not text.body:
        return
    rows = cards.add_columns(literal(text.id), literal(False), literal(False), literal(False))
    insert = tx.upsert(Mention).from_select(["card_id", "text_id", "named", "confirmed", "told"], rows)
    tx.connection().execute(insert.on_conflict_do_nothing())


def copy_to(tx: Tx, digest: Digest, text: EditorText) -> None:
    """Gives a digest a copy of a standing text, with all that was confirmed of it."""
    copy = EditorText(
        digest_id=digest.id, on_the_web=False, body=text.body, saved_at=tx.now, **text.key._asdict()
    )
    tx.add(copy)
    tx.flush()
    for mention in tx.scalars(select(Mention).where(Mention.text_id == text.id)).all():
        tx.add(
            Mention(
                text_id=copy.id, card_id=mention.card_id, named=mention.named, confirmed=mention.confirmed
            )
        )


def forget(tx: Tx, digest: Digest, keys: Collection[TextKey]) -> None:
    """Deletes these texts of a digest, with their mentions."""
    for key, text in texts_of(tx, digest).items():
        if key in keys:
            tx.delete(text)
    tx.flush()


def move_notes_with_their_news(tx: Tx, *, also_from: Digest | None = None) -> None:
    """Gives each note to the draft that has its card's news now. Call it whenever news has changed drafts."""
    unapproved: ColumnElement[bool] = _IN_A_DRAFT
    if also_from:
        unapproved |= EditorText.digest_id == also_from.id
    tx.flush()
    notes = update(EditorText).where(EditorText.part == Part.NOTE, unapproved)
    tx.affected(notes.values(digest_id=news_places.draft_of(EditorText.card_id)))


def named_in_mail(digest: Digest) -> Select[str]:
    """Returns a query for the ids of the cards that the digest's mail names."""
    its = select(Mention.card_id).join(EditorText).where(EditorText.digest_id == digest.id)
    return its.where(Mention.named, ~EditorText.on_the_web)


def concerns(tx: Tx, which: ColumnElement[bool]) -> list[Concern]:
    """Returns what is unconfirmed in the texts that meet `which`, a condition on EditorText or Mention."""
    if not tx.scalar(_ANY_UNCONFIRMED):  # the usual case, and much the cheaper question
        return []
    found = _all_concerns().where(which)
    return [
        Concern(
            text_id=text.id,
            digest_id=text.digest_id or 0,
            key=text.key,
            on_the_web=text.on_the_web,
            card_id=mention.card_id,
            title=title,
            named=mention.named,
            withdrawn=only_withdrawn,
            in_doubt=doubt is not None,
            told=mention.told,
        )
        for text, mention, title, only_withdrawn, doubt in tx.execute(found)
    ]


def concerns_of(tx: Tx, digest: Digest) -> list[Concern]:
    """Returns what is unconfirmed in any text of one digest."""
    return concerns(tx, EditorText.digest_id == digest.id)


def confirm(tx: Tx, found: Iterable[Concern]) -> None:
    """Lets these texts go to readers although they may speak of those cards."""
    _mark(tx, found, confirmed=True)


def mark_told(tx: Tx, found: Iterable[Concern]) -> None:
    """Notes that the editors have heard of these."""
    _mark(tx, found, told=True)


def follow(tx: Tx, changed: Collection[str], taken_down: Collection[str]) -> None:
    """Brings the mentions up to date after a scan.

    The `changed` cards may be new or have new titles. Those `taken_down` were public until now.
    """
    _look_for(tx, changed, _UNRELEASED)
    _look_for(tx, taken_down, true())
    record_loss(tx, taken_down, true())


def record_loss(tx: Tx, card_ids: Collection[str], which: ColumnElement[bool]) -> None:
    """Notes that these cards have just been hidden or withdrawn, in the texts that meet `which`.

    No earlier confirmation covers that. A digest's own text may speak of any item that its digest had.
    """
    texts = select(EditorText.id).where(which)
    with_standing_closing = select(Digest.id).where(Digest.own_closing.is_(None))
    was_written_for_all = (EditorText.part == Part.CLOSING) & EditorText.digest_id.in_(with_standing_closing)
    is_on_no_item = EditorText.card_id == ""
    beside_its_items = (
        select(EditorText.id, Item.card_id)
        .join(Item, Item.digest_id + 0 == EditorText.digest_id)
        .where(which, is_on_no_item, EditorText.body != "", ~was_written_for_all)
    )
    for batch in batches(list(card_ids)):
        earlier = update(Mention).where(Mention.card_id.in_(batch), Mention.text_id.in_(texts))
        tx.affected(earlier.values(confirmed=False, told=False))
        pairs = tx.execute(beside_its_items.where(Item.card_id.in_(batch)))
        _add(tx, [(text_id, card_id) for text_id, card_id in pairs], named=False)


def forget_beside(tx: Tx, digest: Digest) -> None:
    """Drops the cards that only stood beside a text. After release they no longer hold it up."""
    texts = select(EditorText.id).where(EditorText.digest_id == digest.id)
    tx.affected(delete(Mention).where(Mention.text_id.in_(texts), ~Mention.named))


def rename(tx: Tx, new_ids: Mapping[str, str]) -> None:
    """Follows cards to their new ids. A text that mentions one under both ids keeps the old one's mention."""
    for old_ids in batches(list(new_ids)):
        of_old_ids = select(Mention.text_id, Mention.card_id).where(Mention.card_id.in_(old_ids))
        for text_id, old in tx.execute(of_old_ids).all():
            tx.affected(delete(Mention).where(Mention.text_id == text_id, Mention.card_id == new_ids[old]))
    for column in (Mention.card_id, EditorText.card_id, FormerName.card_id):
        tx.replace_values(column, new_ids)


def titles(found: Iterable[Card | Concern]) -> str:
    """Returns the first few titles in quotes, each once."""
    distinct = dict.fromkeys(one.title for one in found)
    return listing([f'"{title}"' for title in distinct])


def texts_in_words(tx: Tx, keys: Iterable[TextKey]) -> str:
    """Returns words such as 'the intro and the note on "HELM"'."""
    distinct = list(dict.fromkeys(keys))
    cards = card_lookup.by_id(tx, {key.card_id for key in distinct})
    section_ids = {key.section_id for key in distinct}
    sections = select(DigestSection.id, DigestSection.heading).where(DigestSection.id.in_(section_ids))
    headings = dict(tx.execute(sections).all())
    words = []
    for key in distinct:
        if key.card_id in cards:
            part = Part.NOTE if key.part is Part.FEATURE else key.part
            words.append(f'the {part} on "{cards[key.card_id].title}"')
        elif headings.get(key.section_id):
            words.append(f'the {key.part} "{headings[key.section_id]}"')
        else:
            words.append(f"the {key.part}")
    return listing(words)


def _id_of(digest: Digest | None) -> int | None:
    return digest.id if digest else None


@cache  # building it takes longer than running it
def _all_concerns() -> Select[EditorText, Mention, str, bool, Doubt | None]:
    # A card that is on our pages can be a concern only because its item was withdrawn.
    is_only_withdrawn = card_lookup.ON_PAGES.label("only_withdrawn")
    return (
        select(EditorText, Mention, Card.title, is_only_withdrawn, Card.doubt)
        .join(Mention, Mention.text_id == EditorText.id)
        .join(Card, Card.id == Mention.card_id)
        .where(~Mention.confirmed)
        .where(_names_a_hidden_card() | _names_an_unlisted_card() | _names_a_withdrawn_item())
        .order_by(EditorText.id, Mention.card_id)
        .execution_options(populate_existing=True)
    )


def _names_a_hidden_card() -> ColumnElement[bool]:
    # A text on a hidden card's own item goes with that item.
    return ~Card.public & (EditorText.card_id != Mention.card_id)


def _names_an_unlisted_card() -> ColumnElement[bool]:
    """Returns the condition that an unapproved text names an unlisted card whose news does not go with it.

    An approved text is not asked about these, since a card that arrives later was not hidden since.
    """
    goes_with_the_text = (
        news_places.in_some_draft()
        & ~news_places.is_held()
        & (news_places.draft_of(Card.id) == EditorText.digest_id)
    )
    unapproved = STANDING | (_IN_A_DRAFT & ~goes_with_the_text)
    return Mention.named & ~Card.listed & (EditorText.card_id != Mention.card_id) & unapproved


def _names_a_withdrawn_item() -> ColumnElement[bool]:
    # Such an item keeps its title on the pages, so withdrawals may speak of each other.
    own_note = (EditorText.part == Part.NOTE) & (EditorText.card_id == Mention.card_id)
    return _WITHDRAWN & (EditorText.part != Part.WITHDRAWAL) & ~own_note


def _look_for(tx: Tx, card_ids: Collection[str], which: ColumnElement[bool]) -> None:
    """Adds the mentions of these cards to the texts that meet `which`."""
    if not card_ids:
        return
    bodies = dict(tx.execute(select(EditorText.id, EditorText.body).where(which)).all())
    named = card_names.named_in(tx, bodies, among=card_ids)
    _add(tx, [(text_id, card_id) for text_id, ids in named.items() for card_id in ids], named=True)


def _forget_names(tx: Tx, text: EditorText, still_named: Collection[str]) -> None:
    """Updates the mentions of the cards that the text no longer names.

    An unconfirmed mention of a hidden card stays, as one that only stood beside the text, unless the text is
    now blank.
    """
    its = Mention.text_id == text.id
    if not text.body:
        tx.affected(delete(Mention).where(its))
        return
    named_before = set(tx.scalars(select(Mention.card_id).where(its, Mention.named)))
    is_public = exists().where(Card.id == Mention.card_id, Card.public)
    for batch in batches(list(named_before.difference(still_named))):
        dropped = its & Mention.card_id.in_(batch)
        tx.affected(delete(Mention).where(dropped, Mention.confirmed | is_public))
        tx.affected(update(Mention).where(dropped).values(named=False))


def _add(tx: Tx, pairs: Sequence[tuple[int, str]], *, named: bool) -> None:
    """Stores that each text mentions its card. A mention that exists stays, and can only become a naming."""
    if not pairs:
        return
    insert = tx.upsert(Mention)
    if named:
        # To confirm a text that only stood beside a card is not to confirm its naming that card.
        insert = insert.on_conflict_do_update(
            index_elements=["text_id", "card_id"],
            set_={"named": True, "confirmed": False, "told": False},
            where=~Mention.named,
        )
    else:
        insert = insert.on_conflict_do_nothing()
    rows = [{"text_id": text_id, "card_id": card_id, "named": named} for text_id, card_id in pairs]
    tx.connection().execute(insert, rows)


def _mark(tx: Tx, found: Iterable[Concern], **flags: bool) -> None:
    cards_by_text = defaultdict(list)
    for concern in found:
        cards_by_text[concern.text_id].append(concern.card_id)
    for text_id, card_ids in cards_by_text.items():
        for batch in batches(card_ids):
            these = update(Mention).where(Mention.text_id == text_id, Mention.card_id.in_(batch))
            tx.affected(these.values(**flags))
