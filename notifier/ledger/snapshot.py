"""Decides what a card's snapshot becomes when the ledger shows it anew. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from notifier.common.text import fold
from notifier.config.settings import Ledger
from notifier.domain.cards import NO_DETAIL, RESULTS, Detail, fields_only, has_news, moved_fields
from notifier.domain.states import Doubt
from notifier.ledger import hiding
from notifier.ledger.hiding import Hiding
from notifier.ledger.reading import Parsed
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
    blank: list[str] = field(default_factory=list)
    hiding: dict[str, str] = field(default_factory=dict)
    doubt: Doubt | None = None
    settled_reason: str = ""
    reason_values: dict[str, str | None] | None = None


def advance(
    before: Snapshot,
    row: Parsed,
    ledger: Ledger,
    now: datetime,
    *,
    quiet: bool,
    accept_nulls: bool = False,
    quiet_results: bool = False,
) -> Snapshot:
    """The card's snapshot after this row.

    With `quiet`, its new values are settled at once and are no news. `quiet_results` does the same for its
    results alone, unless some are news already. Without `accept_nulls`, a hiding value that has turned NULL
    still hides the card.
    """
    seen = row.card
    values = {name: seen.values[name] or before.watched.get(name) for name in ledger.watch}
    if ledger.watch_evidence:
        values[RESULTS] = seen.detail.result_marks(before.watched.get(RESULTS))
    hid = hiding.columns_that_hid(before.hiding, before.watched, ledger.hidden, ledger.watch)
    said = {
        column: Hiding.STANDS if word == Hiding.NULL and column in hid and not accept_nulls else word
        for column, word in row.hiding.items()
        if column not in values
    }
    # In a watched field, a hiding value that has gone blank stands like any other last known value.
    hidden = hiding.hides(row.hiding | said) or hiding.is_hidden(values, ledger.hidden, ledger.watch)
    public = bool(values[ledger.watch[0]]) and not hidden
    only_a_setting_moved = (
        row.hidden_before
        or (not hid <= ledger.hidden.keys() and Hiding.STANDS in before.hiding.values())
        or (before.row_hash is not None and ledger.watch[0] not in before.watched)
    )
    settled_reason = before.settled_reason
    if public and (quiet or (only_a_setting_moved and not before.public)):
        settled, settled_reason = values, seen.reason
    elif before.settled is None:
        settled = None
    else:
        # A field that is newly watched starts out settled.
        settled = {name: before.settled.get(name, value) for name, value in values.items()}
    if (
        quiet_results
        and settled
        and RESULTS in values
        and RESULTS not in moved_fields(before.settled or {}, before.watched)
    ):
        settled = {**settled, RESULTS: values[RESULTS]}
    title, news = seen.title or before.title or before.id, has_news(public, settled, values)
    reason_values = before.reason_values if seen.reason == before.reason else None
    if seen.reason == settled_reason and moved_fields(fields_only(before.watched), values):
        reason_values = None  # spent, even if a dismissal is undone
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
        row_hash=row.row_hash,
        news_since=(before.news_since or now) if news else None,
        blank=[name for name, value in seen.values.items() if not value],
        hiding=said,
        # A reason that was replaced and then written again is new.
        settled_reason=settled_reason if seen.reason == settled_reason else "",
        reason_values=reason_values or (values if news and seen.reason not in ("", settled_reason) else None),
    )


def withdraw(before: Snapshot, ledger: Ledger, said: Mapping[str, str]) -> Snapshot:
    """The snapshot of a card that is gone or hidden. It keeps its values, so that its return is no news."""
    settled = before.settled and {
        name: before.settled[name] for name in ledger.tracked if name in before.settled
    }
    return replace(
        before,
        public=False,
        row_hash=None,
        news_since=None,
        settled=settled,
        hiding={**before.hiding, **said},
    )


def describe(before: Snapshot, after: Snapshot, ledger: Ledger) -> tuple[Action, str] | None:
    """The action and detail for the card's history, if anything worth noting happened."""
    moves = [
        "new or newly checked results"
        if name == RESULTS
        else f"{ledger.label(name)}: {before.watched[name] or 'unknown'} → {after.watched[name]}"
        for name in moved_fields(before.watched, after.watched)
    ]
    if after.public and not before.public:
        return "created" if before.settled is None else "returned", "; ".join(moves)
    if before.public and not after.public:
        return "hidden", "; ".join(moves)
    return ("changed", "; ".join(moves)) if moves else None
