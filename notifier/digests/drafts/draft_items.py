"""What editors do to a draft's items: hold, dismiss, feature, and move them to another draft."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Select, select

from notifier.cards import card_lookup, mentions, news_places, scan_generation, visibility
from notifier.core.batches import batches
from notifier.core.editor_texts import TextKey
from notifier.core.errors import Conflict, InvalidInput, NotFound
from notifier.core.text import listing
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts.draft import Draft
from notifier.digests.drafts.item_making import DraftItem
from notifier.store import audit
from notifier.store.models import Card, CardReview, Digest, Feature, Placement
from notifier.store.transaction import Tx


def hold(tx: Tx, card_ids: Collection[str], draft_id: int | None = None) -> None:
    """Keeps news out of a draft until that draft is released or discarded."""
    draft = drafts.open_for_editing(tx, draft_id)
    _require_news(items_for(tx, draft.every_item, card_ids), "held")
    for review in reviews_of(tx, card_ids).values():
        if not review.held:
            review.held = True
            review.draft_id = draft.id
    record(tx, draft.id, "items held", card_ids)


def unhold(tx: Tx, card_ids: Collection[str], draft_id: int | None = None) -> None:
    """Puts held news back into the draft that lists it."""
    draft = drafts.open_for_editing(tx, draft_id)
    _require_news(items_for(tx, draft.every_item, card_ids), "put back")
    for review in reviews_of(tx, card_ids).values():
        review.held = False
        review.draft_id = draft.id
    record(tx, draft.id, "items put back", card_ids)


def dismiss(
    tx: Tx, seen: Mapping[str, str | None], draft_id: int | None = None, *, listed: bool = False
) -> None:
    """Settles cards without telling anyone. A new one stays off our pages, unless it is to be `listed`.

    `seen` maps each id to the `values_mark` that the editor saw, or to None. Raises Conflict if a card has
    changed again since.
    """
    draft = drafts.open_for_editing(tx, draft_id)
    items = items_for(tx, draft.every_item, seen)
    _require_news(items, "dismissed")
    moved = [item.news.title for item in items if seen[item.card_id] not in (None, item.values_mark)]
    if moved:
        raise Conflict(
            f"{listing(moved)} changed again since you looked, so nothing was dismissed.", "Look again."
        )
    reviews = reviews_of(tx, seen)
    for card in card_lookup.by_id(tx, seen).values():
        _dismiss_one(tx, card, reviews[card.id], listed=listed)
    drop_features(tx, drafts.row(tx, draft.id), seen)
    if listed:
        for ids in batches(list(seen)):
            visibility.list_cards(tx, Card.id.in_(ids))
    mentions.move_notes_with_their_news(tx)
    scan_generation.overtake(tx)
    record(tx, draft.id, "items listed without mail" if listed else "items dismissed", seen)


def list_without_mail(tx: Tx, card_ids: Collection[str]) -> None:
    """Puts new cards on our pages and tells nobody, whether they are in a draft or were dismissed."""
    tx.lock_editorial()
    dismissed_earlier = set(card_ids)
    for digest in tx.scalars(drafts.open_drafts()).all():
        its_news = tx.scalars(select(Card.id).where(news_places.in_draft(digest)))
        in_draft = dismissed_earlier.intersection(its_news)
        if in_draft:
            dismiss(tx, dict.fromkeys(in_draft), digest.id, listed=True)
            dismissed_earlier -= in_draft
    for card_id in dismissed_earlier:
        visibility.list_without_mail(tx, card_id)


def undo_dismissal(tx: Tx, card_ids: Collection[str], draft_id: int | None = None) -> None:
    """Makes dismissed cards news again in this draft, from the values that were settled before."""
    tx.lock_editorial()
    digest = drafts.row(tx, draft_id)
    _require_room_for_news(digest)
    undoable = {card.id: (card, review) for card, review in tx.execute(dismissals())}
    for card_id in set(card_ids):
        if card_id not in undoable:
            raise NotFound(f"{in_words(tx, [card_id])} has no dismissal to undo.", "Look at the draft again.")
        card, review = undoable[card_id]
        # Later news of the card stays in the draft that has it.
        if card.news_since is None:
            review.draft_id = digest.id
        _undo_one(tx, card, review)
    mentions.move_notes_with_their_news(tx)
    visibility.spread(tx)
    scan_generation.overtake(tx)
    record(tx, digest.id, "dismissal undone", card_ids)


def dismissals() -> Select[Card, CardReview]:
    """Returns a query for the dismissals that can be undone, newest first."""
    return (
        select(Card, CardReview)
        .join(CardReview, CardReview.card_id == Card.id)
        .where(CardReview.dismissed_at.is_not(None), Card.id.not_in(news_places.approved_cards()))
        .order_by(CardReview.dismissed_at.desc(), Card.sort_key)
    )


def feature(tx: Tx, card_ids: Collection[str], draft_id: int | None = None) -> None:
    """Shows listed cards in a draft although they have no news. It is safe to repeat.

    Raises NotFound for a card that readers cannot see, and Conflict for one that has news.
    """
    tx.lock_editorial()
    digest = drafts.row(tx, draft_id)
    _require_a_choice(card_ids)
    for card_id in dict.fromkeys(card_ids):
        card = card_lookup.listed_card(tx, card_id)
        if card is None:
            cause = f"Readers cannot see a card {in_words(tx, [card_id])}, so it cannot be featured."
            raise NotFound(cause, "Choose one that is on the pages.")
        if card.news_since:
            cause = f'"{card.title}" has news, which is an item already.'
            raise Conflict(cause, "Move that item here, or dismiss it first.")
        if tx.get(Feature, (digest.id, card_id)) is None:
            tx.add(Feature(digest_id=digest.id, card_id=card_id))
    record(tx, digest.id, "card featured", card_ids)


def unfeature(tx: Tx, card_ids: Collection[str], draft_id: int | None = None) -> None:
    """Takes featured cards out of a draft, with their notes. Raises NotFound for any other card."""
    tx.lock_editorial()
    digest = drafts.row(tx, draft_id)
    _require_a_choice(card_ids)
    if others := set(card_ids).difference(drafts.features_of(tx, digest)):
        cause = f"That draft does not feature {in_words(tx, others)}, so nothing was changed."
        raise NotFound(cause, "Look at it again.")
    drop_features(tx, digest, card_ids)
    record(tx, digest.id, "feature removed", card_ids)


def move_to_draft(tx: Tx, card_ids: Collection[str], *, source_id: int | None, target_id: int | None) -> None:
    """Moves items, with their notes, to the end of another draft. An id of None is the collecting draft.

    Raises Conflict if news would go to a letter for some topics, or the target has an item for a featured
    card.
    """
    source = drafts.open_for_editing(tx, source_id)
    items = items_for(tx, source.every_item, card_ids)
    target = drafts.row(tx, target_id)
    if target.id == source.id:
        return
    featured = [item.card_id for item in items if item.featured]
    news = [item.card_id for item in items if not item.featured]
    _move_features(tx, featured, source=drafts.row(tx, source.id), target=target)
    _move_news(tx, news, source=drafts.row(tx, source.id), target=target)
    for digest_id in (source.id, target.id):
        record(tx, digest_id, "items moved", card_ids, f" from draft {source.id} to draft {target.id}")


def draft_with(tx: Tx, card_id: str) -> int:
    """Returns the id of the draft that has a card's news, or else of the only one that features it.

    Raises NotFound if there is none, and Conflict if several feature it.
    """
    of_its_news = select(news_places.draft_of(Card.id)).where(Card.id == card_id, news_places.in_some_draft())
    if draft_id := tx.scalar(of_its_news.select_from(Card)):
        return draft_id
    featuring = tx.scalars(drafts.open_drafts().join(Feature).where(Feature.card_id == card_id)).all()
    if not featuring:
        raise NotFound(f"No draft has an item for {in_words(tx, [card_id])}.", "Look at the drafts again.")
    if len(featuring) > 1:
        cause = f"{len(featuring)} drafts feature {in_words(tx, [card_id])}."
        raise Conflict(cause, "Name the one to take it from.", hint="Add --draft ID.")
    return featuring[0].id


def leave_to_an_editor(tx: Tx, card_ids: Collection[str]) -> None:
    """Keeps auto mode from approving a draft while it has the news of one of these cards."""
    for review in reviews_of(tx, card_ids).values():
        review.needs_editor = True


def items_for(tx: Tx, items: Sequence[DraftItem], card_ids: Collection[str]) -> list[DraftItem]:
    """Returns the items for these cards. Raises NotFound if one has none, and InvalidInput for no card."""
    _require_a_choice(card_ids)
    by_id = {item.card_id: item for item in items}
    missing = [card_id for card_id in card_ids if card_id not in by_id]
    if missing:
        cause = f"The draft has no item for {in_words(tx, missing)}, so nothing was changed."
        raise NotFound(cause, "Look at it again.")
    return [by_id[card_id] for card_id in dict.fromkeys(card_ids)]


def reviews_of(tx: Tx, card_ids: Collection[str]) -> dict[str, CardReview]:
    """Returns the review of each card, adding one where there is none yet."""
    found = {}
    for batch in batches(list(card_ids)):
        for review in tx.scalars(select(CardReview).where(CardReview.card_id.in_(batch))):
            found[review.card_id] = review
    new = {card_id: CardReview(card_id=card_id) for card_id in card_ids if card_id not in found}
    tx.add_all(new.values())
    return found | new


def placements_of(tx: Tx, draft: Draft, items: Sequence[DraftItem]) -> dict[str, Placement]:
    """Returns the rows in which these items keep their notes and places, by card id."""
    features = drafts.features_of(tx, drafts.row(tx, draft.id))
    placements: dict[str, Placement] = {
        item.card_id: features[item.card_id] for item in items if item.featured
    }
    placements.update(reviews_of(tx, [item.card_id for item in items if not item.featured]))
    return placements


def record(tx: Tx, draft_id: int, action: audit.Action, card_ids: Collection[str], suffix: str = "") -> None:
    """Notes that a draft was edited just now, and tells the audit trail what was done to which cards."""
    digest = drafts.row(tx, draft_id)
    digest.edited_at = tx.now
    audit.record(tx, action, digest, in_words(tx, card_ids) + suffix)


def in_words(tx: Tx, card_ids: Collection[str]) -> str:
    """Returns the first few titles in quotes. An id that no card has stands for itself."""
    ids = sorted(card_ids)
    titles = {card.id: card.title for card in card_lookup.by_id(tx, ids[:5]).values()}
    return listing([f'"{titles.get(card_id, card_id)}"' for card_id in ids])


def _dismiss_one(tx: Tx, card: Card, review: CardReview, *, listed: bool) -> None:
    if review.dismissed_at:
        review.note = None
    review.dismissed_at = tx.now
    review.settled_before_dismissal = card.settled
    review.listed_by_dismissal = listed and not card.listed
    review.held = review.needs_editor = False
    review.draft_id = None
    card.settle(card.values, tx.now)


def _undo_one(tx: Tx, card: Card, review: CardReview) -> None:
    """Puts a card back as it was before its dismissal, which makes its change news again."""
    before = review.settled_before_dismissal
    if before is not None:
        # A field that has been watched only since then keeps its baseline.
        before = {name: before.get(name, value) for name, value in (card.settled or {}).items()}
    card.settle(before, tx.now)
    review.dismissed_at = review.settled_before_dismissal = None
    if card.reason_values:
        card.settled_reason = ""
    if review.listed_by_dismissal:
        card.listed = review.listed_by_dismissal = False


def _move_news(tx: Tx, card_ids: Collection[str], *, source: Digest, target: Digest) -> None:
    """Moves news to the target, unheld and unplaced. Auto mode leaves what is moved to an editor."""
    if not card_ids:
        return
    _require_room_for_news(target)
    for review in reviews_of(tx, card_ids).values():
        review.draft_id = target.id
        review.held = False
        review.position = review.section_id = None
        if target.collects:
            review.needs_editor = True
    drop_features(tx, source, card_ids)
    mentions.move_notes_with_their_news(tx)


def _move_features(tx: Tx, card_ids: Collection[str], *, source: Digest, target: Digest) -> None:
    """Moves features with their notes. Raises Conflict if the target has one of the cards already."""
    if not card_ids:
        return
    with_news = tx.scalars(select(Card.id).where(news_places.in_draft(target)))
    in_the_target = {*drafts.features_of(tx, target), *with_news}
    if taken := in_the_target.intersection(card_ids):
        cause = f"Draft {target.id} has an item for {in_words(tx, taken)} already, so nothing was moved."
        raise Conflict(cause, "Remove one of the two.")
    features = drafts.features_of(tx, source)
    texts = mentions.texts_of(tx, source)
    for card_id in card_ids:
        features[card_id].digest_id = target.id
        features[card_id].position = features[card_id].section_id = None
        if note := texts.get(TextKey.of_feature(card_id)):
            note.digest_id = target.id
    tx.flush()


def drop_features(tx: Tx, digest: Digest, card_ids: Collection[str]) -> None:
    """Deletes a digest's features of these cards, if it has any, with their notes."""
    features = drafts.features_of(tx, digest)
    dropped = features.keys() & set(card_ids)
    for card_id in dropped:
        tx.delete(features[card_id])
    mentions.forget(tx, digest, {TextKey.of_feature(card_id) for card_id in dropped})


def _require_a_choice(card_ids: Collection[str]) -> None:
    if not card_ids:
        raise InvalidInput("Nothing is ticked.", "Choose at least one item first.", "items")


def _require_news(items: Sequence[DraftItem], done: str) -> None:
    """Raises Conflict if one of the items is featured. `done` names the action in the message."""
    featured = [f'"{item.news.title}"' for item in items if item.featured]
    if featured:
        raise Conflict(
            f"Only news can be {done}, and this is featured: {listing(featured)}.",
            "Remove it from the draft instead.",
            hint="`notifier digest feature CARD_ID --undo` does that.",
        )


def _require_room_for_news(digest: Digest) -> None:
    if digest.topics:
        raise Conflict(
            f"Draft {digest.id} is a letter to some topics, so news in it would miss other readers.",
            "Choose another draft, or address this one to everyone.",
        )
