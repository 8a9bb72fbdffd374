"""Keeps a card's identity when its id changes: its history, its items, its followers and its old links."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Select, delete, select, update

from notifier.cards import card_lookup, card_names, mentions, news_places
from notifier.cards.records import card_identity
from notifier.cards.scan import snapshot
from notifier.core.batches import batches
from notifier.core.follows import EVERYTHING
from notifier.core.states import TargetKind
from notifier.store import audit
from notifier.store.models import Card, CardMove, CardReview, Event, Feature, Item, Signup, Subscriber
from notifier.store.transaction import Tx

# A card that has been absent for longer is not looked for under other ids.
_WITHIN = timedelta(days=7)
# What an undo gives back to the old id.
_KEPT_FOR_UNDO = (
    "title",
    "summary",
    "url",
    "date",
    "search",
    "sort_key",
    "topics",
    "values",
    "settled",
    "listed",
)


def find(tx: Tx) -> dict[str, str]:
    """Returns the new id of each card that has vanished lately, and is plainly there under another."""
    has_vanished = Card.absent_since >= tx.now - _WITHIN
    vanished = list(_traits(tx, has_vanished))
    if not vanished:
        return {}
    is_present = Card.row_hash.is_not(None)
    is_unannounced = ~Card.listed & Card.id.not_in(news_places.approved_cards())
    return card_identity.moves(
        vanished,
        arrived=_traits(tx, is_present & is_unannounced),
        others=_traits(tx, is_present & ~is_unannounced),
    )


def apply(tx: Tx, new_ids: Mapping[str, str], *, by_a_scan: bool) -> int:
    """Gives each card its new id, and returns how many subscribers follow one of them.

    If a scan has seen the new id already, the two cards become one.
    """
    for old_ids in batches(list(new_ids)):
        cards = card_lookup.by_id(tx, [*old_ids, *(new_ids[old] for old in old_ids)])
        for old in old_ids:
            new = new_ids[old]
            _move(tx, cards[old], new, twin=cards.get(new), by_a_scan=by_a_scan)
        tx.flush()
    _drop_reviews_of_twins(tx, new_ids)
    followers = redirect(tx, new_ids)
    card_names.record_former_names(tx, [(new, old) for old, new in new_ids.items()])
    return followers


def redirect(tx: Tx, new_ids: Mapping[str, str]) -> int:
    """Points all that refers to a card at its new id. Returns how many subscribers follow one of them."""
    tx.replace_values(CardReview.card_id, new_ids)
    _move_features(tx, new_ids)
    tx.replace_values(CardMove.new_id, new_ids)
    tx.replace_values(Event.target, new_ids, Event.target_kind == TargetKind.CARD)
    for old_ids in batches(list(new_ids)):
        for item in tx.scalars(select(Item).where(Item.card_id.in_(old_ids))).all():
            item.card_id = new_ids[item.card_id]
            item.news = replace(item.news, card_id=item.card_id)
        tx.flush()
    mentions.rename(tx, new_ids)
    _move_followers(tx, Signup, new_ids)
    return _move_followers(tx, Subscriber, new_ids)


def forget_events(tx: Tx, action: audit.Action, card_ids: Collection[str]) -> int:
    """Deletes what this scan has said of cards that turn out to have moved. Returns how many events."""
    of_this_scan = delete(Event).where(
        Event.target_kind == TargetKind.CARD, Event.action == action, Event.at == tx.now
    )
    return sum(tx.affected(of_this_scan.where(Event.target.in_(ids))) for ids in batches(list(card_ids)))


def undoable() -> Select[CardMove]:
    """Returns a query for the moves that scans have found, the latest first."""
    return select(CardMove).where(CardMove.before.is_not(None)).order_by(CardMove.id.desc())


def last_undoable(tx: Tx, card_id: str) -> CardMove | None:
    """Returns the move by which a scan last gave a card this id, or None if no scan has."""
    return tx.scalar(undoable().where(CardMove.new_id == card_id).limit(1))


def _traits(tx: Tx, which: ColumnElement[bool]) -> Iterator[card_identity.Traits]:
    found = select(Card.id, Card.url, Card.title, Card.summary, Card.date).where(which)
    with tx.connection().execute(found.execution_options(yield_per=2000)) as rows:
        yield from (card_identity.Traits(*row) for row in rows)


def _move(tx: Tx, card: Card, new: str, *, twin: Card | None, by_a_scan: bool) -> None:
    """Gives the card its new id. `twin` is the card that has that id already, if there is one."""
    _record_move(tx, card, new, by_a_scan=by_a_scan)
    if twin is None:
        card.id = new
    else:
        _merge(tx, card, twin)


def _record_move(tx: Tx, card: Card, new: str, *, by_a_scan: bool) -> None:
    for_undo: dict[str, Any] | None = None
    actor = tx.actor
    if by_a_scan:
        for_undo = {name: getattr(card, name) for name in _KEPT_FOR_UNDO}
        actor = audit.LEDGER
    tx.add(CardMove(old_id=card.id, new_id=new, at=tx.now, before=for_undo))
    audit.record(tx, "card renamed", new, f"from {card.id}", actor=actor)


def _merge(tx: Tx, card: Card, twin: Card) -> None:
    """Lets `twin` take the place of `card`, which is deleted."""
    readers_may_know_it = card.listed or card.settled is not None
    if readers_may_know_it:
        lost = {card.title, card.url} - {twin.title, twin.url, ""}
        card_names.record_former_names(tx, [(twin.id, name) for name in lost])
    twin.hidden_by_editor |= card.hidden_by_editor
    if twin.listed:  # readers know it under its new id, so what was settled there stays
        twin.public = twin.public_in_ledger and not twin.hidden_by_editor
        twin.settle(twin.settled, tx.now)
    else:
        _continue_from(tx, card, twin)
    tx.delete(card)


def _continue_from(tx: Tx, card: Card, twin: Card) -> None:
    """Makes `twin` what it would be if its record had come under the id of `card`."""
    # A field that the record leaves blank keeps its last known value.
    standing = {name: card.values[name] for name in twin.blank if card.values.get(name)}
    twin.values = twin.values | standing
    twin.hiding = snapshot.standing_hiding(card.hiding, twin.hiding, twin.values)
    if twin.row_hash is not None:
        twin.public_in_ledger = snapshot.is_public(twin.values, twin.hiding, tx.settings.ledger)
    twin.public = twin.public_in_ledger and not twin.hidden_by_editor
    twin.listed = card.listed
    twin.settle(_settled(card, twin), tx.now)
    twin.settled_reason = card.settled_reason if card.settled_reason == twin.reason else ""


def _settled(card: Card, twin: Card) -> dict[str, str | None] | None:
    """Returns what readers know of the merged card. A field that `card` never settled makes no news."""
    if card.settled is None:
        return twin.settled
    return {name: card.settled.get(name, value) for name, value in twin.values.items()}


def _drop_reviews_of_twins(tx: Tx, new_ids: Mapping[str, str]) -> None:
    """Deletes the new id's review where the old id has one. A new id's dismissal can no longer be undone."""
    for old_ids in batches(list(new_ids)):
        of_twins = update(CardReview).where(CardReview.card_id.in_([new_ids[old] for old in old_ids]))
        tx.affected(of_twins.values(dismissed_at=None, settled_before_dismissal=None))
        reviewed = tx.scalars(select(CardReview.card_id).where(CardReview.card_id.in_(old_ids))).all()
        tx.affected(delete(CardReview).where(CardReview.card_id.in_([new_ids[old] for old in reviewed])))


def _move_features(tx: Tx, new_ids: Mapping[str, str]) -> None:
    """Points features at the new ids. Where a digest features both ids, the old one's feature stays."""
    for digest_id, old in tx.execute(select(Feature.digest_id, Feature.card_id)).all():
        if old in new_ids:
            tx.affected(
                delete(Feature).where(Feature.digest_id == digest_id, Feature.card_id == new_ids[old])
            )
    tx.replace_values(Feature.card_id, new_ids)


def _move_followers(tx: Tx, model: type[Subscriber | Signup], new_ids: Mapping[str, str]) -> int:
    """Makes those who follow an old id follow the new one. Returns how many they are."""
    choosy = tx.execute(select(model.key, model.follows).where(model.follows != EVERYTHING))
    affected = [row for row in choosy if not new_ids.keys().isdisjoint(row.follows.cards)]
    moved = 0
    for key, follows in affected:
        renamed = replace(follows, cards=frozenset(new_ids.get(card, card) for card in follows.cards))
        theirs = update(model).where(model.key == key, model.follows == follows)
        moved += tx.affected(theirs.values(follows=renamed))
    return moved
