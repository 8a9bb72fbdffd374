"""Prints how the installation stands, for people."""

from datetime import datetime

from notifier.cli.problem_hints import with_hint
from notifier.core.language.words import ENGLISH
from notifier.core.text import count
from notifier.newsletter.status import Overview


def print_status(found: Overview, now: datetime) -> None:
    """Prints a line for each part of the installation, and then each problem."""
    lines = {
        "Ledger": _ledger(found, now),
        "Draft": count(found.draft_items, "item"),
        "Digests": _digests(found),
        "Outbox": _outbox(found, now),
        "Subscribers": _subscribers(found),
    }
    for role, state in found.roles.items():
        lines[role.title()] = state
    for name, value in lines.items():
        print(f"{name:<12} {value}")
    for problem in found.problems:
        print(f"\n{problem.title}, for {ENGLISH.duration(now - problem.since)}: {with_hint(problem)}")


def _ledger(found: Overview, now: datetime) -> str:
    cards = count(found.cards, "card")
    if found.last_scan is None:
        return f"{cards}, not scanned yet"
    return f"{cards}, scanned {ENGLISH.duration(now - found.last_scan)} ago"


def _digests(found: Overview) -> str:
    if not found.under_way:
        return "none under way"
    return ", ".join(f"{digest_id} is {state}" for digest_id, state in found.under_way.items())


def _outbox(found: Overview, now: datetime) -> str:
    mails = ", ".join(f"{number:,} {state}" for state, number in vars(found.outbox).items())
    if found.oldest_waiting is None:
        return mails
    return f"{mails}; the oldest has waited {ENGLISH.duration(now - found.oldest_waiting)}"


def _subscribers(found: Overview) -> str:
    counted = [f"{number:,} {state}" for state, number in found.subscribers.items() if number]
    if not counted:
        return "none"
    return ", ".join(counted)
