"""What a restore keeps of the cards: one that was hidden or deleted since the backup stays down."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Text, func, inspect, select

from notifier.cards import card_lookup, mentions, scan_generation
from notifier.cards.records import hiding_rules
from notifier.cards.scan import card_moves
from notifier.cards.sources import builtin_source
from notifier.cards.sources.ledger_reading import STALE
from notifier.core.states import TargetKind
from notifier.store import audit
from notifier.store.models import Card, Event
from notifier.store.state_keys import LAST_SCAN
from notifier.store.transaction import Tx

_WAITS_FOR_ITS_DATE = Card.hiding.cast(Text).contains(hiding_rules.BY_DATE)


def hidden_cards(old: Tx, tx: Tx) -> None:
    """Gives each card that the backup would show, and that is not public in `old`, its state from there."""
    later_ids = _later_ids(old, tx)
    taken_down = _hidden_since(old, tx, later_ids)
    # This comes first, since the backup's texts know a card by the title that it had then.
    mentions.follow(tx, changed=(), taken_down=taken_down)
    for card_id, later_id in taken_down.items():
        _copy_snapshot(old.get_one(Card, later_id), to=tx.get_one(Card, card_id))
        _copy_builtin_record(old, tx, later_id=later_id, card_id=card_id)
        audit.record(tx, "hidden", card_id, "carried over by a restore")
    _keep_editors_hiding(old, tx, later_ids)
    scan_generation.invalidate(tx)
    card_lookup.index_topics(tx)


def _keep_editors_hiding(old: Tx, tx: Tx, later_ids: Mapping[str, str]) -> None:
    """Hides the cards that editors have hidden in `old`, which the ledger would otherwise show again.

    That includes cards that are newer than the backup.
    """
    earlier_ids = {later_id: card_id for card_id, later_id in later_ids.items()}
    for later in old.scalars(select(Card).where(Card.hidden_by_editor)):
        card = tx.get(Card, earlier_ids.get(later.id, later.id))
        if card is None:
            card = Card(id=later.id)
            _copy_snapshot(later, to=card)
            tx.add(card)
        card.hidden_by_editor = True
        card.public = False
        card.news_since = None
        # An outside ledger has it under its later id. The built-in one was restored too.
        if tx.get(Card, later.id) is None and builtin_source.get(tx, card.id) is None:
            card_moves.apply(tx, {card.id: later.id}, by_a_scan=False)


def _hidden_since(old: Tx, tx: Tx, later_ids: Mapping[str, str]) -> dict[str, str]:
    """Returns the id in `old` of each of the backup's cards that has been hidden or deleted since."""
    hidden = set(old.scalars(select(Card.id).where(~Card.public)))
    # Some are hidden in the backup only until their publish date.
    shown = set(tx.scalars(select(Card.id).where(Card.public | _WAITS_FOR_ITS_DATE)))
    changed_in_backup = _last_changes(tx)
    changed_in_old = _last_changes(old)
    found = {}
    for card_id, later_id in later_ids.items():
        if card_id not in shown or later_id not in hidden:
            continue
        # The backup may be the newer of the two, and have published the card since.
        if _is_later(changed_in_backup.get(card_id), than=changed_in_old.get(later_id)):
            continue
        found[card_id] = later_id
    return found


def _later_ids(old: Tx, tx: Tx) -> dict[str, str]:
    """Returns the id in `old` of each of the backup's cards, leaving out those that `old` does not have."""
    in_old = set(old.scalars(select(Card.id)))
    later_ids = {}
    for card_id in tx.scalars(select(Card.id)).all():
        if card_id in in_old:
            later_ids[card_id] = card_id
            continue
        later_id = card_lookup.current_id(old, card_id)
        if later_id in in_old:
            later_ids[card_id] = later_id
    return later_ids


def _last_changes(tx: Tx) -> dict[str, datetime]:
    """Returns the time of each card's latest event."""
    of_cards = select(Event.target, func.max(Event.at)).where(Event.target_kind == TargetKind.CARD)
    return dict(tx.execute(of_cards.group_by(Event.target)).all())


def _is_later(moment: datetime | None, *, than: datetime | None) -> bool:
    if moment is None:
        return False
    return than is None or moment > than


def _copy_snapshot(later: Card, *, to: Card) -> None:
    """Copies all that we store of a card, except its id.

    Its values come too, since a hiding value that goes blank stands only if it is the last known one.
    """
    for name in set(inspect(Card).column_attrs.keys()) - {"id"}:
        setattr(to, name, getattr(later, name))
    # The next scan reads its row anew, and no mail is left that could wait for a doubt to end.
    to.row_hash = STALE if later.row_hash else None
    to.doubt = None


def _copy_builtin_record(old: Tx, tx: Tx, *, later_id: str, card_id: str) -> None:
    """Keeps the next scan of the built-in ledger from publishing the card again."""
    if builtin_source.get(tx, card_id) is None:
        return
    if record := builtin_source.get(old, later_id):
        builtin_source.write(tx, {card_id: record | {"id": card_id}})
        return
    builtin_source.write(tx, {}, remove=[card_id])
    if builtin_source.is_empty(tx):
        # Otherwise a scan would take the empty ledger for a broken one.
        tx.set_state(LAST_SCAN, replace(tx.state(LAST_SCAN), rows=0))
