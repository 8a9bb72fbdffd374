"""Decides what a card's snapshot becomes when the ledger shows it anew. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple, TypeVar

from notifier.cards.records import hiding_rules
from notifier.cards.records.hiding_rules import Hiding
from notifier.cards.records.seen_cards import SeenCard
from notifier.config.settings import Ledger
from notifier.core.card_facts import NO_DETAIL, RESULTS, Detail, fields_only, has_news, moved_fields
from notifier.core.states import Doubt
from notifier.core.text import fold, natural_key
from notifier.store.audit import Action

T = TypeVar("T")
Values = dict[str, str | None]


@dataclass  # not frozen, since that is slow to make, and a scan makes two for each card
class Snapshot:
    """A row of `cards`, whose model says what each field means."""

    id: str
    title: str = ""
    summary: str = ""
    url: str = ""
    reason: str = ""
    topics: list[str] = field(default_factory=list)
    detail: Detail = NO_DETAIL
    date: str = ""
    search: str = ""
    sort_key: str = ""
    watched: Values = field(default_factory=dict)
    settled: Values | None = None
    public_in_ledger: bool = False
    hidden_by_editor: bool = False
    public: bool = False
    listed: bool = False
    row_hash: str | None = None
    news_since: datetime | None = None
    absent_since: datetime | None = None
    changes_at: datetime | None = None
    blank: list[str] = field(default_factory=list)
    hiding: dict[str, str] = field(default_factory=dict)
    switches: dict[str, str] | None = None
    doubt: Doubt | None = None
    settled_reason: str = ""
    reason_values: Values | None = None


class Quiet(Enum):
    """The reason why a record makes no news. NO means that it may make some."""

    NO = auto()
    # It is part of a baseline, which also lists the card.
    BASELINE = auto()
    # It is a feed's old entry that we see for the first time. Nobody has let it through.
    OLD = auto()


@dataclass(frozen=True)
class Occasion:
    """The settings, time and choices that hold for every card of one scan."""

    ledger: Ledger
    now: datetime
    # A hiding value that has turned NULL no longer hides.
    accept_nulls: bool = False
    # New results are settled at once, unless some are news already.
    quiet_results: bool = False


class _Settled(NamedTuple):
    """What is no longer news about a card. Its `values` are None while the card itself is new."""

    values: Values | None
    reason: str
    listed: bool


def advance(
    before: Snapshot,
    seen: SeenCard,
    occasion: Occasion,
    *,
    row_hash: str,
    quiet: Quiet = Quiet.NO,
    hidden_by_earlier_rules: bool = False,
) -> Snapshot:
    """Returns the card's snapshot once a record has shown it as `seen`."""
    ledger = occasion.ledger
    values = _values(before, seen, ledger)
    said = standing_hiding(before.hiding, seen.hiding, values, accept_nulls=occasion.accept_nulls)
    public_in_ledger = is_public(values, said, ledger)
    public = public_in_ledger and not before.hidden_by_editor
    # A card that only a change of the settings makes public is no news.
    if _only_settings_hid_it(before, ledger, by_earlier_rules=hidden_by_earlier_rules):
        quiet = Quiet.BASELINE

    reason = _or_last_known(seen.reason, before.reason)
    if public and quiet is not Quiet.NO:
        settled = _settled_quietly(before, values, reason=reason, quiet=quiet)
    else:
        still_settled = _still_settled(before, values, occasion)
        settled = _Settled(still_settled, before.settled_reason, listed=before.listed)
    news = has_news(public, settled.values, values)

    title = seen.title or before.title or before.id
    topics = _or_last_known(seen.topics, before.topics)
    summary = _or_last_known(seen.summary, before.summary)
    status = values.get(ledger.watch[0]) or ""
    return Snapshot(
        id=before.id,
        title=title,
        summary=summary,
        url=_or_last_known(seen.url, before.url),
        reason=reason,
        topics=topics,
        detail=seen.detail,
        date=seen.date,
        search=fold(" ".join([title, before.id, *topics, status, summary])),
        sort_key=natural_key(title),
        watched=values,
        settled=settled.values,
        public_in_ledger=public_in_ledger,
        hidden_by_editor=before.hidden_by_editor,
        public=public,
        listed=settled.listed,
        row_hash=row_hash,
        news_since=_news_since(before, occasion.now, news=news),
        changes_at=seen.changes_at,
        blank=[name for name, value in seen.values.items() if not value],
        hiding=said,
        switches=seen.switches or None,
        settled_reason=_reason_still_settled(settled, reason),
        reason_values=_reason_values(before, values, reason=reason, settled_reason=settled.reason, news=news),
    )


def withdraw(before: Snapshot, occasion: Occasion, said: Mapping[str, str]) -> Snapshot:
    """Returns the snapshot of a card that is absent, or whose flawed record plainly hides it by `said`.

    It keeps its values, so that its return is no news.
    """
    settled = before.settled
    if settled:
        settled = {name: settled[name] for name in occasion.ledger.tracked if name in settled}
    absent_since = before.absent_since
    was_present = before.row_hash is not None
    if was_present and not said:
        absent_since = occasion.now
    return replace(
        before,
        public_in_ledger=False,
        public=False,
        row_hash=None,
        news_since=None,
        absent_since=absent_since,
        changes_at=None,
        settled=settled,
        hiding={**before.hiding, **said},
    )


def describe(before: Snapshot, after: Snapshot, ledger: Ledger) -> tuple[Action, str] | None:
    """Returns the action and detail for the card's history, or None if nothing worth noting happened."""
    moved = moved_fields(before.watched, after.watched)
    moves = "; ".join(_in_words(name, before, after, ledger) for name in moved)
    if after.public == before.public:
        return ("changed", moves) if moves else None
    if before.public:
        return "hidden", moves
    if before.settled is None:
        return "created", moves
    return "returned", moves


def standing_hiding(
    earlier: Mapping[str, str], current: Mapping[str, str], values: Values, *, accept_nulls: bool = False
) -> dict[str, str]:
    """Returns what each hiding column says now, given what it said `earlier`.

    An unknown value keeps the earlier word. A column that hid the card and has turned NULL hides it still,
    unless `accept_nulls`. A watched column is left out unless it hides the card.
    """
    hid = hiding_rules.columns_that_hide(earlier)
    said = {}
    for column, word in current.items():
        if column in values:
            if _watched_column_hides(word, last_known=values[column]):
                said[column] = word
        elif word == Hiding.UNKNOWN:
            said[column] = earlier.get(column, word)
        elif word == Hiding.NULL and column in hid:
            said[column] = word if accept_nulls else Hiding.STANDS
        else:
            said[column] = word
    return said


def is_public(values: Values, said: Mapping[str, str], ledger: Ledger) -> bool:
    """Returns whether the ledger shows a card that it holds with these values and these hiding columns."""
    if not values.get(ledger.watch[0]):
        return False
    if hiding_rules.hides(said):
        return False
    return not hiding_rules.is_hidden(values, ledger.hidden, ledger.watch)


def _watched_column_hides(word: str, *, last_known: str | None) -> bool:
    """Returns whether a watched column's word hides the card by itself.

    An unknown one does only if no value was ever known. Otherwise `is_public` judges the last one.
    """
    if word == Hiding.UNKNOWN:
        return not last_known
    return word == Hiding.YES


def _in_words(name: str, before: Snapshot, after: Snapshot, ledger: Ledger) -> str:
    """Returns how one field has moved, as in "Status: Promising → Solid"."""
    if name == RESULTS:
        return "new or newly checked results"
    return f"{ledger.label(name)}: {before.watched[name] or 'unknown'} → {after.watched[name]}"


def _or_last_known(value: T | None, last_known: T) -> T:
    return last_known if value is None else value


def _values(before: Snapshot, seen: SeenCard, ledger: Ledger) -> Values:
    """Returns the watched values. A blank one keeps its last known value, or else gets its default."""
    values = {
        name: seen.values[name] or before.watched.get(name) or seen.defaults.get(name)
        for name in ledger.watch
    }
    if ledger.watch_evidence:
        values[RESULTS] = seen.detail.marks_of_results(before.watched.get(RESULTS))
    return values


def _only_settings_hid_it(before: Snapshot, ledger: Ledger, *, by_earlier_rules: bool) -> bool:
    """Returns whether the card was hidden by settings that have changed since."""
    if before.public:
        return False
    return by_earlier_rules or _hidden_by_a_dropped_setting(before, ledger)


def _hidden_by_a_dropped_setting(before: Snapshot, ledger: Ledger) -> bool:
    """Returns whether the card was hidden for a NULL or a blank in a column that no longer matters."""
    was_present = before.row_hash is not None
    if was_present and ledger.watch[0] not in before.watched:
        return True
    return any(
        word == Hiding.STANDS and column not in ledger.hidden for column, word in before.hiding.items()
    )


def _settled_quietly(before: Snapshot, values: Values, *, reason: str, quiet: Quiet) -> _Settled:
    """Returns the card's present values as settled. Only a baseline also lists the card."""
    if quiet is Quiet.BASELINE:
        return _Settled(values, reason, listed=True)
    return _Settled(values, reason, listed=before.listed)


def _news_since(before: Snapshot, now: datetime, *, news: bool) -> datetime | None:
    """Returns since when the card has had news without a break, or None if it has none."""
    if not news:
        return None
    return before.news_since or now


def _reason_still_settled(settled: _Settled, reason: str) -> str:
    """Returns the settled reason while the ledger still gives it. One that comes back later is new."""
    if reason != settled.reason:
        return ""
    return settled.reason


def _still_settled(before: Snapshot, values: Values, occasion: Occasion) -> Values | None:
    """Returns the settled values of the fields that are watched now, or None if the card is still new."""
    if before.settled is None:
        return None
    # A field that is newly watched starts out settled.
    settled = {name: before.settled.get(name, value) for name, value in values.items()}
    if occasion.quiet_results and RESULTS in values:
        results_were_news = RESULTS in moved_fields(before.settled, before.watched)
        if not results_were_news:
            settled[RESULTS] = values[RESULTS]
    return settled


def _reason_values(
    before: Snapshot, values: Values, *, reason: str, settled_reason: str, news: bool
) -> Values | None:
    """Returns the values that the card's reason was written for, or None if it explains no news."""
    if reason == before.reason and before.reason_values:
        # A reason that readers were given is spent by the next change, even if a dismissal is undone.
        is_spent = reason == settled_reason and bool(moved_fields(fields_only(before.watched), values))
        if not is_spent:
            return before.reason_values
    is_fresh = reason not in ("", settled_reason)
    if news and is_fresh:
        return values
    return None
