"""Why an approved digest no longer tells the truth, now that the ledger has moved."""

from collections.abc import Collection
from itertools import islice
from typing import Any

from sqlalchemy import JSON, ColumnElement, Text, cast, func, select, type_coerce

from notifier.cards import mentions
from notifier.config.settings import Ledger
from notifier.core.batches import batches
from notifier.core.card_facts import fields_only, moved_fields
from notifier.core.states import DigestState, Doubt, ProblemKind
from notifier.core.text import listing
from notifier.store import problems
from notifier.store.models import Card, Digest, Item
from notifier.store.transaction import Tx

_MOST_READ = 200


def against(tx: Tx, digest: Digest) -> list[str]:
    """Returns the reasons to send a digest back, each as a clause. Cards absent in doubt give none."""
    reasons = _against_items(tx, digest)
    if len(reasons) > _MOST_READ:
        return [*reasons[:4], "many more have changed"]
    named = [concern for concern in _certain_concerns(tx, digest) if concern.named]
    # What has become of its own items is among the reasons already.
    its_own = _among_its_items(tx, digest, {concern.card_id for concern in named})
    others = dict.fromkeys(concern.title for concern in named if concern.card_id not in its_own)
    return reasons + [f'its text names "{title}", which is hidden now' for title in others]


def warn(tx: Tx) -> None:
    """Tells the editors of each approved digest that will be sent back, or whose text may be outdated."""
    for digest in tx.scalars(select(Digest).where(Digest.state == DigestState.APPROVED)).all():
        problems.set_to(tx, ProblemKind.AT_RISK, _warning(tx, digest), digest.id)


def same_values() -> ColumnElement[bool]:
    """Returns the condition that an item was frozen with the very values that its card has now."""
    return cast(Item.values, Text) == cast(Card.values, Text)


def _certain_concerns(tx: Tx, digest: Digest) -> list[mentions.Concern]:
    return [concern for concern in mentions.concerns_of(tx, digest) if not concern.in_doubt]


def _warning(tx: Tx, digest: Digest) -> str | None:
    """Returns what the editors must hear of an approved digest, or None if all is well."""
    if reasons := against(tx, digest):
        advice = "Undo its approval to mend it now."
        return f"Digest {digest.id} will be sent back, because {listing(reasons)}. {advice}"
    if hidden := _certain_concerns(tx, digest):
        return (
            f"Digest {digest.id} will go as approved. Its text was written while the draft held "
            f"{mentions.titles(hidden)}, hidden since. If it speaks of that in other words, "
            "undo its approval."
        )
    return None


def _against_items(tx: Tx, digest: Digest) -> list[str]:
    """Returns a clause for each item that is no longer true. It stops once there are over `_MOST_READ`."""
    news = type_coerce(Item.news, JSON)
    # Most items of a large digest are plainly as they were, which the database sees quickly.
    may_differ = (
        ~Card.public
        | ~same_values()
        | news["results"].as_string().is_not(None)
        | (news["title"].as_string() != Card.title)
        | (func.coalesce(news["url"].as_string(), "") != Card.url)
    )
    found = (
        select(Item, Card)
        .join(Card, Card.id == Item.card_id)
        .where(Item.digest_id == digest.id, may_differ, Card.doubt.is_distinct_from(Doubt.ABSENT))
        .order_by(Item.position)
    )
    options: dict[str, Any] = {"populate_existing": True, "yield_per": 200}
    with tx.execute(found.execution_options(**options)) as pairs:
        reasons = (_against_item(item, card, tx.settings.ledger) for item, card in pairs)
        return list(islice(filter(None, reasons), _MOST_READ + 1))


def _against_item(item: Item, card: Card, ledger: Ledger) -> str | None:
    """Returns how the card has moved away from its item, as a clause, or None if it has not."""
    title = f'"{item.news.title}"'
    if not card.public:
        return f"{title} is no longer public"
    if moved := moved_fields(fields_only(item.values), card.values):
        field = moved[0]
        value = ledger.value_label(field, card.values[field] or "")
        return f"the {ledger.label(field)} of {title} is now {value}"
    if not card.detail.has_results([one.result for one in item.news.results]):
        return f"the results of {title} changed"
    if (card.title, card.url) != (item.news.title, item.news.url):
        return f"the title or link of {title} changed"
    return None


def _among_its_items(tx: Tx, digest: Digest, card_ids: Collection[str]) -> set[str]:
    """Returns those of `card_ids` that the digest has an item about."""
    # With + 0, the database goes by the cards and not through the whole digest.
    own = select(Item.card_id).where(Item.digest_id + 0 == digest.id)
    found: set[str] = set()
    for batch in batches(list(card_ids)):
        found.update(tx.scalars(own.where(Item.card_id.in_(batch))))
    return found
