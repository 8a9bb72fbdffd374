"""Decides what a card's snapshot becomes when the ledger shows it anew. Pure."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from notifier.common.text import fold
from notifier.config.settings import Ledger
from notifier.domain.cards import NO_DETAIL, Detail, has_news, moved_fields
from notifier.ledger.rows import CardRow, is_hidden
from notifier.store.audit import Action


@dataclass(frozen=True)
class Snapshot:
    """A row of `cards`."""

    id: str
    title: str = ""
    summary: str = ""
    url: str = ""
    reason: str = ""
    topics: list[str] = field(default_factory=list)
    detail: Detail = NO_DETAIL
    search: str = ""
    watched: dict[str, str | None] = field(default_factory=dict)
    settled: dict[str, str | None] | None = None
    public: bool = False
    row_hash: str | None = None
    news_since: datetime | None = None


def advance(
    before: Snapshot, seen: CardRow, row_hash: str, ledger: Ledger, now: datetime, quiet: bool
) -> Snapshot:
    """The card's snapshot after this row.

    With `quiet`, its new values are settled at once and are no news.
    """
    values = {name: seen.values[name] or before.watched.get(name) for name in ledger.watch}
    # A hiding value that has gone blank still stands, like any other last known value.
    public = bool(values[ledger.watch[0]]) and not seen.hidden and not is_hidden(values, ledger)
    only_the_setting_moved = before.row_hash is not None and ledger.watch[0] not in before.watched
    if public and (quiet or (only_the_setting_moved and not before.public)):
        settled = values
    elif before.settled is None:
        settled = None
    else:
        # A field that is newly watched starts out settled.
        settled = {name: before.settled.get(name, value) for name, value in values.items()}
    title = seen.title or before.title or before.id
    return Snapshot(
        id=before.id,
        title=title,
        summary=seen.summary,
        url=seen.url,
        reason=seen.reason,
        topics=seen.topics,
        detail=seen.detail,
        search=fold(" ".join([title, before.id, *seen.topics])),
        watched=values,
        settled=settled,
        public=public,
        row_hash=row_hash,
        news_since=(before.news_since or now) if has_news(public, settled, values) else None,
    )


def withdraw(before: Snapshot, ledger: Ledger) -> Snapshot:
    """The snapshot of a card that is gone or hidden. It keeps its values, so that its return is no news."""
    settled = before.settled and {
        name: before.settled[name] for name in ledger.watch if name in before.settled
    }
    return replace(before, public=False, row_hash=None, news_since=None, settled=settled)


def describe(before: Snapshot, after: Snapshot) -> tuple[Action, str] | None:
    """The action and detail for the card's history, if anything worth noting happened."""
    moves = [
        f"{name}: {before.watched[name] or 'unknown'} → {after.watched[name]}"
        for name in moved_fields(before.watched, after.watched)
    ]
    if after.public and not before.public:
        return "created" if before.settled is None else "returned", "; ".join(moves)
    if before.public and not after.public:
        return "hidden", "; ".join(moves)
    return ("changed", "; ".join(moves)) if moves else None
