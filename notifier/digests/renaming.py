"""Gives a card a new id, with its history, its items and its followers."""

import json
from dataclasses import replace
from typing import TypeVar

from sqlalchemy import Text, cast, delete, select, update

from notifier.common.errors import Conflict, InvalidInput, NotFound
from notifier.common.text import one_line
from notifier.domain.follows import MAX_NAME, is_card_id
from notifier.drafts import draft as drafts
from notifier.ledger import catalogue, scan
from notifier.ledger.sources import builtin
from notifier.site import Tx
from notifier.store import audit
from notifier.store.models import Card, CardReview, Digest, Event, Item, Signup, Subscriber

Follower = TypeVar("Follower", Subscriber, Signup)


def rename(tx: Tx, old: str, new: str) -> int:
    """Works before or after a scan has seen the new id. Returns how many subscribers follow the card."""
    tx.lock_editorial()
    if new == old or new != one_line(new) or not is_card_id(new):
        raise InvalidInput(
            "That is no new id.", f"Give another, on one line of at most {MAX_NAME} characters."
        )
    card, twin = tx.get(Card, old), tx.get(Card, new)
    if card is None:
        raise NotFound(f'No scan has seen a card "{old}".', "Check its id on the desk.")
    if twin:
        _absorb(tx, card, twin)
    else:
        card.id = new
    tx.affected(update(CardReview).where(CardReview.card_id == old).values(card_id=new))
    tx.affected(update(Event).where(Event.target == f"card {old}").values(target=f"card {new}"))
    for item in tx.scalars(select(Item).where(Item.card_id == old)).all():
        item.card_id, item.news = new, {**item.news, "card_id": new}
    for digest in tx.scalars(select(Digest)):
        digest.written_about = [new if card_id == old else card_id for card_id in digest.written_about]
    _move_followers(tx, Signup, old, new)
    followers = _move_followers(tx, Subscriber, old, new)
    catalogue.note_rename(tx, old, new)
    audit.record(tx, "card renamed", f"card {new}", f"from {old}")
    tx.content_moved()
    tx.flush()
    scan.invalidate(tx)
    if tx.settings.ledger.builtin and (record := builtin.get(tx, old)):
        builtin.write(tx, {new: {**record, "id": new}}, remove=[old])
        scan.scan_builtin(tx)
    return followers


def _absorb(tx: Tx, card: Card, twin: Card) -> None:
    if card.row_hash and twin.row_hash:
        raise Conflict(
            f'The last scan saw both "{card.id}" and "{twin.id}".', "Remove one from the ledger, and scan."
        )
    if twin.id in tx.scalars(drafts.approved_cards()).all():
        raise Conflict(
            f'An approved digest announces "{twin.id}" as new.', "Run `notifier digest cancel` first."
        )
    if twin.settled is None:
        twin.values = {name: value or card.values.get(name) for name, value in twin.values.items()}
        twin.settle(card.settled, tx.now)
    loser = twin.id if tx.get(CardReview, card.id) else card.id
    tx.affected(delete(CardReview).where(CardReview.card_id == loser))
    tx.delete(card)


def _move_followers(tx: Tx, model: type[Follower], old: str, new: str) -> int:
    naming_it = select(model).where(cast(model.follows, Text).contains(json.dumps(old), autoescape=True))
    moved = 0
    for row in tx.scalars(naming_it.with_for_update()).all():
        if old in row.follows.cards:
            row.follows = replace(row.follows, cards=row.follows.cards - {old} | {new})
            moved += 1
    return moved
