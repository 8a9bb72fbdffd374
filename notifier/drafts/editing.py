"""What editors do to the draft: write, reorder, hold and dismiss."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from sqlalchemy import select

from notifier.common.batches import batches
from notifier.common.errors import Conflict, InvalidInput, NotFound
from notifier.common.text import listing, many_lines, one_line
from notifier.domain.edits import Edit, EditConflict, to_save
from notifier.drafts import draft as drafts
from notifier.drafts.draft import Draft, DraftItem
from notifier.ledger import catalogue, mentions, scan
from notifier.site import Tx
from notifier.store import audit
from notifier.store.models import Card, CardReview

Direction = Literal["top", "up", "down", "bottom"]

LIMITS = {"subject": 200, "intro": 20_000, "note": 2000}


def open_draft(tx: Tx) -> Draft:
    """Takes the editorial lock, and loads the draft."""
    tx.lock_editorial()
    return drafts.load(tx)


def edit(
    tx: Tx,
    edits: Mapping[str, Edit],
    draft_id: int | None = None,
    fingerprint: str | None = None,
    *,
    shown: str = "",
) -> None:
    """Saves texts, all or none. `edits` is keyed by "subject", "intro", or "note:" and a card's id.

    A text that is given without its `was` counts as confirmed, even if it is unchanged. So does all
    text if `shown` is the draft's fingerprint, since that page had the warning. Raises Conflict if
    the draft is no longer the one with that `draft_id` or `fingerprint`.
    """
    draft = open_draft(tx)
    if fingerprint not in (None, draft.fingerprint):
        raise Conflict("The draft has changed since you read it, so nothing was edited.", "Read it again.")
    current = {"subject": draft.own_subject, "intro": draft.intro}
    current |= {mentions.note_key(item.news.card_id): item.news.note for item in (*draft.items, *draft.held)}
    cleaned = {
        field: Edit(_clean(field, change.text), change.was and _clean(field, change.was, limited=False))
        for field, change in edits.items()
    }
    if draft_id not in (None, draft.id):
        theirs = {field: current[field] for field in cleaned if current.get(field)}
        raise EditConflict(
            theirs, "That draft has been approved meanwhile, so nothing was saved. This is the next one."
        )
    changed = to_save(current, cleaned)
    changed |= {field: one.text for field, one in cleaned.items() if one.was is None}
    for field in changed.keys() - current:
        raise NotFound(
            f"The draft has no item for {_in_words(tx, [field.removeprefix('note:')])}.", "Look at it again."
        )
    if changed:
        _save(tx, draft, changed)
    outright = [field for field, one in cleaned.items() if one.was is None]
    if shown == draft.fingerprint or any(not field.startswith("note:") for field in outright):
        _confirm(
            tx, draft, [mentions.TEXT, mentions.DRAFT, *outright] if outright else drafts.row(tx).mentions
        )
    else:
        _confirm(tx, draft, outright)


def confirm_text(tx: Tx, fingerprint: str) -> None:
    """Takes the subject and intro as checked, if the draft with this fingerprint was waiting for that."""
    draft = open_draft(tx)
    if draft.hidden_since and draft.fingerprint == fingerprint:
        _confirm(tx, draft, drafts.row(tx).mentions)
        _record(tx, "text confirmed", draft.hidden_since)


def confirm_note(tx: Tx, card_id: str, seen: str) -> None:
    """Uses a note that was written for other values. `seen` is the `values_mark` that the editor saw."""
    draft = open_draft(tx)
    [item] = _items(tx, (*draft.items, *draft.held), [card_id])
    if item.values_mark != seen:
        raise Conflict(f"{item.news.title} changed again since you looked.", "Look again.")
    if item.unconfirmed_note:
        _save(tx, draft, {mentions.note_key(card_id): item.unconfirmed_note})


def move(tx: Tx, card_ids: Collection[str], direction: Direction) -> None:
    """Moves items within the draft. Those that are moved keep their order among themselves."""
    draft = open_draft(tx)
    chosen = {item.news.card_id for item in _items(tx, draft.items, card_ids)}
    order = [item.news.card_id for item in draft.items]
    if direction in ("down", "bottom"):
        order.reverse()
    if direction in ("top", "bottom"):
        order.sort(key=lambda card_id: card_id not in chosen)
    for at in range(1, len(order)):
        if order[at] in chosen and order[at - 1] not in chosen:
            order[at - 1], order[at] = order[at], order[at - 1]
    if direction in ("down", "bottom"):
        order.reverse()
    reviews = _reviews(tx, order)
    for position, card_id in enumerate(order):
        reviews[card_id].position = position
    _record(tx, "items reordered", chosen)


def hold(tx: Tx, card_ids: Collection[str], *, held: bool = True) -> None:
    """Keeps items out of the draft until after the next release, or with `held=False` lets them back in."""
    draft = open_draft(tx)
    _items(tx, (*draft.items, *draft.held), card_ids)
    for review in _reviews(tx, card_ids).values():
        review.held = held
    _record(tx, "items held" if held else "items put back", card_ids)


def dismiss(tx: Tx, seen: Mapping[str, str | None]) -> None:
    """Settles cards without telling anyone.

    `seen` maps each id to the `values_mark` that the editor saw, or to None. Raises Conflict if a card has
    changed again since.
    """
    draft = open_draft(tx)
    items = _items(tx, (*draft.items, *draft.held), seen)
    if moved := [
        item.news.title for item in items if seen[item.news.card_id] not in (None, item.values_mark)
    ]:
        raise Conflict(
            f"{listing(moved)} changed again since you looked, so nothing was dismissed.", "Look again."
        )
    reviews = _reviews(tx, seen)
    for card in catalogue.by_id(tx, seen).values():
        review = reviews[card.id]
        if review.dismissed_at:
            review.note = None
        review.dismissed_at, review.settled_before_dismissal, review.held = tx.now, card.settled, False
        review.taken_back = False
        card.settle(card.values, tx.now)
    scan.overtake(tx)
    _record(tx, "items dismissed", seen)


def undo_dismissal(tx: Tx, card_ids: Collection[str]) -> None:
    """Makes dismissed cards news again, from the values that were settled before."""
    tx.lock_editorial()
    undoable = {card.id: (card, review) for card, review in dismissed(tx)}
    for card_id in set(card_ids):
        if card_id not in undoable:
            raise NotFound(
                f"{_in_words(tx, [card_id])} has no dismissal to undo.", "Look at the draft again."
            )
        card, review = undoable[card_id]
        before, now = review.settled_before_dismissal, card.settled or {}
        card.settle(before and {name: before.get(name, value) for name, value in now.items()}, tx.now)
        review.dismissed_at = review.settled_before_dismissal = None
        card.settled_reason = "" if card.reason_values else card.settled_reason
    scan.overtake(tx)
    _record(tx, "dismissal undone", card_ids)


def dismissed(tx: Tx, limit: int | None = None) -> list[tuple[Card, CardReview]]:
    """The dismissals that can be undone, newest first."""
    found = (
        select(Card, CardReview)
        .join(CardReview, CardReview.card_id == Card.id)
        .where(CardReview.dismissed_at.is_not(None), Card.id.not_in(drafts.approved_cards()))
        .order_by(CardReview.dismissed_at.desc(), Card.search)
    )
    return [(card, review) for card, review in tx.execute(found.limit(limit))]


def _save(tx: Tx, draft: Draft, changed: Mapping[str, str]) -> None:
    digest = drafts.row(tx)
    notes = {
        field.removeprefix("note:"): text for field, text in changed.items() if field.startswith("note:")
    }
    values = {item.news.card_id: dict(item.values) for item in (*draft.items, *draft.held)}
    for card_id, review in _reviews(tx, notes).items():
        review.note, review.note_values, review.dismissed_at = notes[card_id], values[card_id], None
    if len(notes) < len(changed):
        digest.subject = changed.get("subject", digest.subject)
        digest.intro = changed.get("intro", digest.intro)
    _note_mentions(tx, draft, changed)
    texts = [f"the {field}" for field in ("subject", "intro") if field in changed]
    digest.edited_at = tx.now
    audit.record(
        tx, "draft edited", digest, listing(texts + [f"the note on {_in_words(tx, notes)}"] * bool(notes))
    )


def _note_mentions(tx: Tx, draft: Draft, changed: Mapping[str, str]) -> None:
    """Notes what the changed texts may speak of. Hidden cards count until an editor confirms the text."""
    digest = drafts.row(tx)
    texts = {field: text for field, text in changed.items() if field.startswith("note:")}
    found = dict(digest.mentions)
    if len(texts) < len(changed):
        texts[mentions.TEXT] = mentions.text_of(digest)
        in_draft = {
            *found.get(mentions.DRAFT, ()),
            *(item.news.card_id for item in (*draft.items, *draft.held)),
        }
        found[mentions.DRAFT] = sorted(in_draft) if texts[mentions.TEXT] else []
    for key, text in texts.items():
        found[key] = [card.id for card in mentions.hidden_among(tx, found.get(key, ()))] if text else []
    digest.mentions = mentions.merged(found, mentions.named_in(tx, texts))


def _confirm(tx: Tx, draft: Draft, keys: Collection[str]) -> None:
    digest = drafts.row(tx)
    digest.mentions = {
        key: [one for one in ids if key not in keys or one not in draft.hidden_since]
        for key, ids in digest.mentions.items()
    }


def _clean(field: str, text: str, *, limited: bool = True) -> str:
    name = field.partition(":")[0]
    text = one_line(text) if name == "subject" else many_lines(text)
    if limited and len(text) > LIMITS[name]:
        raise InvalidInput(
            f"The {name} has {len(text):,} characters.", f"Keep it to {LIMITS[name]:,}.", field
        )
    return text


def _items(tx: Tx, items: Sequence[DraftItem], card_ids: Collection[str]) -> list[DraftItem]:
    by_id = {item.news.card_id: item for item in items}
    if not card_ids:
        raise InvalidInput("Nothing is ticked.", "Choose at least one item first.", "items")
    if missing := [card_id for card_id in card_ids if card_id not in by_id]:
        raise NotFound(
            f"The draft has no item for {_in_words(tx, missing)}, so nothing was changed.",
            "Look at it again.",
        )
    return [by_id[card_id] for card_id in card_ids]


def _reviews(tx: Tx, card_ids: Collection[str]) -> dict[str, CardReview]:
    found = {
        review.card_id: review
        for batch in batches(list(card_ids))
        for review in tx.scalars(select(CardReview).where(CardReview.card_id.in_(batch)))
    }
    new = {card_id: CardReview(card_id=card_id) for card_id in card_ids if card_id not in found}
    tx.add_all(new.values())
    return found | new


def _record(tx: Tx, action: audit.Action, names: Collection[str]) -> None:
    digest = drafts.row(tx)
    digest.edited_at = tx.now
    audit.record(tx, action, digest, _in_words(tx, names))


def _in_words(tx: Tx, card_ids: Collection[str]) -> str:
    """The first few by their titles. An id that no card has stands for itself."""
    ids = sorted(card_ids)
    cards = catalogue.by_id(tx, ids[:5])
    return listing([f'"{cards[one].title if one in cards else one}"' for one in ids])
