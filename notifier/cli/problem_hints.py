"""Adds to a problem's message the command that ends the problem."""

from typing import TYPE_CHECKING

from notifier.core.states import ProblemKind

if TYPE_CHECKING:
    from notifier.newsletter.status import ProblemSummary

_HINTS = {
    ProblemKind.RELAY: "If the addresses are at fault, `notifier lift-hold --relay` overrules the hold.",
    ProblemKind.REQUESTS_PAUSED: "`notifier subscribers requests` does that too.",
}


def with_hint(problem: "ProblemSummary") -> str:
    """Returns the problem's message, followed by the command that ends it if there is one."""
    from notifier.cards.sources.ledger_reading import HOW_TO_ACCEPT

    hint = HOW_TO_ACCEPT if problem.acceptable else _HINTS.get(problem.cause, "")
    return f"{problem.message} {hint}".strip()
