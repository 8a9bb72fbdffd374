"""Prints what a ledger holds, briefly enough to fit a screen however much is wrong with it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from textwrap import indent
from typing import TYPE_CHECKING

from notifier.cli.terminal import warn
from notifier.core.card_facts import DEFAULT_STATUS
from notifier.core.text import count, listing, shorten

if TYPE_CHECKING:
    from notifier.cards.proposal.catalogue_proposal import Proposal
    from notifier.cards.proposal.recent_news import PastItem, RecentNews
    from notifier.cards.scan.ledger_inspection import Inspection

_MOST_CAUSES = 3
_MOST_STATUSES = 6
_MOST_OF_EACH_KIND = 3
# What differs between two messages with one cause: the file, the numbers, and whatever is quoted.
_PARTICULARS = re.compile(r"""^.*?\.\w+(?=[ ,:])|"[^"]*"|'[^']*'|\S*[\d/]\S*""")


def show_catalogue(proposal: "Proposal") -> None:
    """Prints the cards that a proposal finds, its settings, and last the news that it would have found."""
    from notifier.config import ledger_section

    found = proposal.found
    print(f"{count(found.rows, 'card')}, {found.public:,} of them public.")
    _show_statuses(found)
    for note in proposal.unsure:
        print(note)
    show_gaps(found)
    if found.census.hides_by_status:
        print("If drafts are public in this catalogue, add --all-public.")
    for what in proposal.left_out:
        print(f"Left out: {what}.")
    print(f"\n{ledger_section.as_toml(proposal.ledger)}")
    _show_sample(found)
    if "git" in proposal.ledger:
        _show_recent(proposal.recent)


def show_gaps(found: "Inspection") -> None:
    """Prints what the cards lack and what was skipped, with one count for each cause."""
    print(f"{found.without_link:,} without a link and {found.without_summary:,} without a summary.")
    if found.without_link:
        print("Those without a link lead to our card page. Give them a `url`, or set ledger.url_pattern.")
    for line in replace(found.census, skipped_files=[]).lines():
        print(line)
    for line in _by_cause(found.census.skipped_files, "Skipped", "file"):
        print(line)
    for line in _by_cause(found.skipped, "Skipped", "record"):
        print(line)
    for line in _by_cause(found.warnings, "Please note", "case"):
        warn(line)


def _show_statuses(found: "Inspection") -> None:
    """Prints how many public cards have each value of the first watched field, unless none has its own."""
    statuses = next(iter(found.values.values()))
    if set(statuses) <= {DEFAULT_STATUS}:
        return
    counted = [f"{shorten(value, 30)} ({cards:,})" for value, cards in statuses.items()]
    if len(counted) > _MOST_STATUSES:
        counted = [*counted[:_MOST_STATUSES], "rarer ones"]
    print(f"Public, by status: {listing(counted, len(counted))}.")


def _by_cause(messages: Sequence[str], lead: str, noun: str) -> list[str]:
    """Returns a line for each of the commonest causes, with its count and its first message."""
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for message in messages:
        alike[_PARTICULARS.sub("", message)].append(message.rstrip("."))
    causes = sorted(alike.values(), key=len, reverse=True)
    lines = []
    for cases in causes[:_MOST_CAUSES]:
        if len(cases) == 1:
            lines.append(f"{lead}: {cases[0]}.")
        else:
            lines.append(f"{lead} {count(len(cases), noun)} like this: {cases[0]}.")
    rest = sum(len(cases) for cases in causes[_MOST_CAUSES:])
    if rest:
        lines.append(f"…and {count(rest, noun)} with other causes. --json lists them all.")
    return lines


def _show_sample(found: "Inspection") -> None:
    from notifier.ops import first_setup

    if found.sample is None:
        return
    card = replace(found.sample, summary=shorten(found.sample.summary, 100))
    item = first_setup.sample_item(card)
    print("\nReaders would see a new card like this:")
    print(indent(item.strip(), "    "))


def _show_recent(recent: "RecentNews | None") -> None:
    if recent is None:
        print("\nThe history has no earlier cards to compare with, so there is no past news to show.")
        return
    new = [item for item in recent.items if item.before is None]
    changed = [item for item in recent.items if item.before is not None]
    found = f"{count(len(new), 'new card')} and {count(len(changed), 'change')} of status"
    print(f"\nFrom {recent.since} to {recent.until}, this would have found {found}.")
    for item in (*new[-_MOST_OF_EACH_KIND:], *changed[-_MOST_OF_EACH_KIND:]):
        print(f"    {_in_a_line(item)}")


def _in_a_line(item: "PastItem") -> str:
    title = shorten(item.title, 60)
    if item.before is None:
        return f"New: {title}"
    return f"{title}: {shorten(item.before, 25)} → {shorten(item.after, 25)}"
