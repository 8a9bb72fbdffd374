"""Merges the items that several digests have about one card, so that a roundup tells of it once. Pure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from notifier.core.card_facts import MOST_NAMED_RESULTS, Change
from notifier.core.text import fold
from notifier.mail import briefs
from notifier.mail.briefs import Brief
from notifier.mail.entries import Entry

# Of a card that went back and forth, a roundup shows only so many of the last steps.
_MOST_STEPS = 4


def merge(items: Iterable[Brief]) -> list[Brief]:
    """Returns one item for each card: its latest text, with the steps that its fields took."""
    merged: dict[str, Brief] = {}
    later: defaultdict[str, list[Brief]] = defaultdict(list)
    for one in items:
        first = merged.setdefault(one.card_id, one)
        if first is not one:
            later[one.card_id].append(one)
    for card_id, its_later in later.items():
        its_items = [merged[card_id], *its_later]
        entry = _joined(its_items)
        merged[card_id] = briefs.of(entry, _joined, its_items, corrected=bool(entry.notices))
    return list(merged.values())


def joined_changes(changes: Iterable[Change]) -> tuple[Change, ...]:
    """Returns one change for each field, which runs from its first old value to its last new one."""
    by_field: defaultdict[str, list[Change]] = defaultdict(list)
    for change in changes:
        by_field[change.field].append(change)
    return tuple(replace(its[-1], old=its[0].old, path=_path_through(its)) for its in by_field.values())


def _path_through(changes: Sequence[Change]) -> tuple[str, ...]:
    """Returns the values that one field took in turn. A long path has an ellipsis for its middle."""
    path: list[str] = []
    for change in changes:
        steps = change.path
        # If a change starts elsewhere than the last one ended, a dismissed step lies between them.
        if path and fold(path[-1]) == fold(steps[0]):
            steps = steps[1:]
        path += steps
    if len(path) <= _MOST_STEPS + 2:
        return tuple(path)
    return (path[0], "…", *path[-_MOST_STEPS:])


def _joined(items: Sequence[Brief]) -> Entry:
    """Returns one entry for a card's items, which are given oldest first."""
    entries = briefs.entries(items)
    # A featured item tells no step, and must not hide that a later one does.
    news = [entry for entry in entries if entry.kind != "featured"]
    if not news:
        news = entries[-1:]
    distinct_notes = dict.fromkeys(entry.note for entry in entries if entry.note)
    # A result that was new and then checked is told once, as it stands.
    results = {}
    for entry in entries:
        for one in entry.results:
            results[one.result.identity, one.result.score, one.result.date] = one
    no_room_for = max(0, len(results) - MOST_NAMED_RESULTS)
    return replace(
        entries[-1],
        kind=news[0].kind,
        changes=joined_changes(change for entry in news for change in entry.changes),
        note="\n\n".join(distinct_notes),
        results=tuple(results.values())[:MOST_NAMED_RESULTS],
        more_results=sum(entry.more_results for entry in entries) + no_room_for,
        item_ids=tuple(one for entry in entries for one in entry.item_ids),
        notices=tuple(one for entry in entries for one in entry.notices),
    )
